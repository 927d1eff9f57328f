"""A user's table as it is, whatever its format: named columns of cells, in numbered rows."""

import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from subtone.arrays import Integers
from subtone.clips import arff, delimited, limits
from subtone.clips.columns import (
    ROWS_SEARCHED,
    Columns,
    count_roles,
    find_columns,
    find_header,
    outer_columns,
    role_of,
    width_of,
)
from subtone.clips.frames import as_text, to_arrow
from subtone.clips.paths import is_audio_name
from subtone.clips.text import PADDING, printable, read_text, reading, unescape
from subtone.errors import TableError

TABLE_SUFFIXES = frozenset(
    {".csv", ".tsv", ".tab", ".txt", ".lst", ".arff", ".parquet", ".pq"}
    | {".xlsx", ".xlsm", ".xls", ".ods", ".numbers"}
)
WIDE = 100
"""From this many columns on, Arrow reads a CSV file."""
CELLS_AT_ONCE = 100_000
_TOTALS = ("total", "grand total")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Sheet:
    name: str
    """What messages call it."""
    folder: str
    """Where its relative paths start."""
    table: pa.Table
    rows: Integers
    """The number of each row, as a spreadsheet shows it."""
    header_row: int = 0
    """The number of the header's row, or 0 if the names are not in a row."""
    decimal_comma_likely: bool = False
    origins: Sequence[str] | None = None
    """Where each row is from, if not from a row of one table."""

    def places(self) -> Sequence[str]:
        return self.origins or [f"{self.name}, row {row}" for row in self.rows.tolist()]

    def where(self, position: int) -> str:
        return self.places()[position]

    def where_header(self) -> str:
        return f"{self.name}, row {self.header_row}" if self.header_row else self.name

    def text(self, column: int) -> pa.ChunkedArray:
        """Return a column as text, in which a blank is ``""``."""
        cells = self.table.column(column)
        if pa.types.is_duration(cells.type):
            cells = pc.divide(
                cells.cast(pa.duration("ns")).cast(pa.int64()).cast(pa.float64(), safe=False), 1e9
            )
        if pa.types.is_floating(cells.type):
            cells = pc.if_else(pc.is_nan(cells), None, cells)
        try:
            return cells.cast(pa.large_string()).fill_null("")
        except pa.ArrowException:
            return pa.chunked_array(
                [[as_text(cell) or "" for cell in cells.to_pylist()]], pa.large_string()
            )

    def trimmed(self, column: int) -> pa.ChunkedArray:
        return pc.utf8_trim(self.text(column), PADDING)

    def names_audio(self) -> bool:
        """Whether any cell of the first row is the name of an audio file."""
        head = replace(self, table=self.table.slice(0, 1))
        return any(
            is_audio_name(cell)
            for i in outer_columns(head.table.num_columns)
            for cell in head.text(i).to_pylist()
        )

    def columns(self, column: str | None = None, *, with_labels: bool = True) -> Columns:
        """Find which column is which; ``column`` names that of the labels."""
        head = replace(self, table=self.table.slice(0, ROWS_SEARCHED))
        return find_columns(
            self.table.column_names,
            lambda position: head.trimmed(position).to_pylist(),
            folder=self.folder,
            where=self.where_header(),
            column=column,
            with_labels=with_labels,
        )


def table_format(path: Path) -> Literal["delimited", "workbook", "parquet", "arff"]:
    """Tell a table's format by its first bytes, since files get renamed."""
    with reading(path, "a table"), path.open("rb") as file:
        magic = file.read(4)
    if magic == b"\xd0\xcf\x11\xe0" or path.suffix.lower() in (".ods", ".numbers"):
        raise TableError(f"Cannot read {path}. Save it as XLSX, with no password, or as CSV.")
    if magic == b"PK\x03\x04":
        return "workbook"
    if magic == b"PAR1":
        return "parquet"
    return "arff" if path.suffix.lower() == ".arff" else "delimited"


def read_sheet(path: Path, *, most_rows: int | None = None) -> Sheet:
    """Read a CSV, TSV, XLSX, Parquet or ARFF file, or only about its first ``most_rows``."""
    kind = table_format(path)
    if kind == "parquet":
        return _read_parquet(path, most_rows)
    if kind == "workbook":
        from subtone.clips import workbook

        with workbook.open_workbook(path) as book:
            page = workbook.find_worksheet(book, path)
            return _from_rows(path, islice(workbook.read_rows(page), most_rows))
    text, encoding = read_text(path, limit=limits.MAX_TEXT_BYTES)
    if most_rows is None and not encoding.lower().startswith(("ascii", "utf")):
        log.info("Read %s as %s. If its letters come out wrong, save it as UTF-8.", path, encoding)
    if kind == "arff":
        names, header_row, data = arff.to_csv(text, name=str(path))
        return _read_body(path, names, header_row, data, ",", most_rows)
    return parse_delimited(path, text, most_rows=most_rows)


def parse_delimited(path: Path, text: str, *, most_rows: int | None = None) -> Sheet:
    delimiter = delimited.find_delimiter(text)
    head = list(islice(delimited.records(text, delimiter, name=path), ROWS_SEARCHED))
    names, header_row = _find_names(path, [record.cells for record in head])
    body = text[sum(len(record.text) for record in head[:header_row]) :]
    sheet = _read_body(path, names, header_row, body, delimiter, most_rows)
    names = unescape(pa.array(sheet.table.column_names)).to_pylist()
    columns = sheet.table.columns
    table = pa.table([unescape(cells) for cells in columns] if "'" in body else columns, names)
    return replace(sheet, table=table, decimal_comma_likely=delimiter != ",")


def from_frame(frame: pd.DataFrame, *, name: str = "DataFrame") -> Sheet:
    """Take a DataFrame as a sheet, with its rows counted from 0 and any named index as columns."""
    if named := [level for level in frame.index.names if level and level not in frame.columns]:
        frame = pd.concat([frame.index.to_frame()[named], frame], axis=1)
    limits.check_shape(name, rows=len(frame), columns=frame.shape[1])
    return Sheet(name, os.curdir, to_arrow(frame), np.arange(len(frame)))


def _sheet(path: Path, table: pa.Table, rows: Integers, header_row: int = 0) -> Sheet:
    return Sheet(printable(str(path)), str(path.parent), table, rows, header_row)


def _read_parquet(path: Path, most_rows: int | None) -> Sheet:
    from pyarrow import parquet

    with reading(path, "Parquet"), path.open("rb") as handle:
        file = parquet.ParquetFile(handle)
        about = file.metadata
        limits.check_shape(path, rows=about.num_rows, columns=about.num_columns)
        unpacked = sum(about.row_group(i).total_byte_size for i in range(about.num_row_groups))
        limits.check_size(f"{path}, unpacked,", unpacked, limits.MAX_PARQUET_BYTES)
        if most_rows and about.num_rows:
            table = pa.table(next(file.iter_batches(most_rows)))
        else:
            table = file.read()
        table.validate(full=True)
    return _sheet(path, table, np.arange(len(table)) + 1)


def _from_rows(path: Path, rows: Iterator[list[str]]) -> Sheet:
    head = list(islice(rows, ROWS_SEARCHED))
    names, header_row = _find_names(path, head)
    return _collect(path, names, header_row, chain(head[header_row:], rows))


def _find_names(path: Path, head: list[list[str]]) -> tuple[list[str], int]:
    """Return the columns' names and the number of their row: 0 for a bare list of files."""
    if not any(map(width_of, head)):
        raise TableError(f"{path} is empty.")
    position = find_header(head)
    names = [name.strip(PADDING) for name in head[position]]
    limits.check_shape(path, columns=len(names))
    if not any(map(is_audio_name, names)) or (count_roles(names) and "file" in map(role_of, names)):
        return names, position + 1
    if max(map(width_of, head)) == 1:
        return ["file"], 0
    raise TableError(
        f"{path}, row {position + 1}: the table has no header. Add a first row that names the "
        "columns, such as: file,label,speaker"
    )


def _read_body(
    path: Path, names: list[str], header_row: int, body: str, delimiter: str, most_rows: int | None
) -> Sheet:
    limits.check_shape(path, rows=body.count("\n"), columns=len(names))
    split = partial(delimited.records, delimiter=delimiter, name=path, first_row=header_row + 1)
    if len(names) >= WIDE:
        if most_rows:
            body = "".join(record.text for record in islice(split(body), most_rows))
        table = delimited.read_regular(body, delimiter, width=len(names))
        if table is not None and not _has_gaps(table, names):
            rows = np.arange(len(table)) + header_row + 1
            return _sheet(path, table.rename_columns(names), rows, header_row)
    return _collect(path, names, header_row, (r.cells for r in islice(split(body), most_rows)))


def _has_gaps(table: pa.Table, names: list[str]) -> bool:
    """Whether any row may be of a kind that only ``_collect`` leaves out."""
    suspects = pa.array(["", names[0].lower(), *_TOTALS])
    return pc.any(pc.is_in(pc.utf8_lower(table.column(0)), suspects)).as_py()


def _collect(path: Path, names: list[str], header_row: int, rows: Iterable[list[str]]) -> Sheet:
    """Gather the rows under a header, but for empty ones, comments, totals and repeated headers."""
    width, numbers = len(names), []
    labels = [str(position) for position in range(width)]

    def kept() -> Iterator[list[str]]:
        for number, row in enumerate(rows, start=header_row + 1):
            if number > limits.MAX_ROWS:
                limits.check_shape(path, rows=number - header_row)
            if not "".join(row).strip(PADDING) or _is_aside(row, names):
                continue
            if len(row) != width:
                if width_of(row) > width:
                    raise TableError(
                        f"{path}, row {number}: it has {width_of(row)} cells, but the header has "
                        f"{width}. Put quotation marks round any cell that holds the separator."
                    )
                row = (row + [""] * width)[:width]
            numbers.append(number)
            yield row

    remaining = kept()
    parts = [pa.table([pa.array([], pa.string())] * width, labels)]
    while block := list(islice(remaining, CELLS_AT_ONCE // width + 1)):
        parts.append(
            pa.table([pa.array(cells, pa.string()) for cells in zip(*block, strict=True)], labels)
        )
        limits.check_shape(path, rows=len(numbers), columns=width)
    table = pa.concat_tables(parts).rename_columns(names)
    return _sheet(path, table, np.array(numbers, int), header_row)


def _is_aside(row: list[str], names: list[str]) -> bool:
    if row[0].lower() in _TOTALS:
        return not any(map(is_audio_name, row))
    if row[0].startswith(("#", "```")):
        return not any(map(is_audio_name, row)) and width_of(row) < max(len(names), 2)
    return row[0].lstrip("\ufeff") == names[0] and [cell.strip(PADDING) for cell in row] == names
