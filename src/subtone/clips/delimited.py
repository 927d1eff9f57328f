"""CSV and its relatives, in and out."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from subtone.clips.columns import ROWS_SEARCHED, count_roles, find_header, width_of
from subtone.clips.frames import as_strings, float_runs
from subtone.clips.paths import is_audio_name
from subtone.clips.text import escape
from subtone.errors import TableError

DELIMITERS = ",;\t|"
_CHARACTERS_SEARCHED = 1_000_000


class Record(NamedTuple):
    cells: list[str]
    text: str
    """As in the file, with its line ending."""


def records(text: str, delimiter: str, *, name: object, first_row: int = 1) -> Iterator[Record]:
    """Split text into the rows that a spreadsheet would show."""
    lines: list[str] = []

    def read_lines() -> Iterator[str]:
        for line in _lines(text):
            lines.append(line)
            yield line

    row = first_row
    try:
        for cells in csv.reader(read_lines(), delimiter=delimiter, skipinitialspace=True):
            # A stray quote within a line is harmless, but one left open swallows the next rows.
            if len(lines) > 1:
                next(csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True))
                if _swallows_a_row(cells, delimiter):
                    raise csv.Error("it runs over the next row")
            yield Record(cells, "".join(lines))
            lines.clear()
            row += 1
    except csv.Error as error:
        raise TableError(
            f"{name}, row {row}: a quotation mark is not closed, or a cell is too long ({error})."
        ) from None


def _swallows_a_row(cells: list[str], delimiter: str) -> bool:
    """Whether two stray quotation marks, such as ditto marks, have joined rows into one cell."""
    return any(
        cell.count(delimiter) >= max(len(cells) - 1, 1)
        and any(map(is_audio_name, re.split(rf"[\r\n{delimiter}]", cell)))
        for cell in cells
        if "\n" in cell or "\r" in cell
    )


def split_as_written(record: str, delimiter: str) -> tuple[list[str], str]:
    """Return a row's cells with their quotation marks and padding, and its line ending."""
    body = record.rstrip("\r\n")
    cell = re.compile(rf'((?: *"(?:[^"]|"")*+")?[^{delimiter}]*)[{delimiter}]')
    return cell.findall(body + delimiter), record[len(body) :]


def _lines(text: str) -> Iterator[str]:
    """Split at line endings only, a block at a time, as StringIO takes four bytes a character."""
    start = 0
    while start < len(text):
        end = text.find("\n", start + 2**16) + 1 or len(text)
        yield from io.StringIO(text[start:end], newline="")
        start = end


def find_delimiter(text: str) -> str:
    """Choose the delimiter that shows the best header, and then the most regular rows."""
    head = text[:_CHARACTERS_SEARCHED]

    def merit(delimiter: str) -> tuple[int, bool, int]:
        rows: list[list[str]] = [[]]
        with suppress(TableError):  # The rows before it will do; the real reading reports it.
            rows += (r.cells for r in islice(records(head, delimiter, name=""), ROWS_SEARCHED))
        position = find_header(rows)
        header, body = rows[position], rows[position + 1 :]
        regular = all(width_of(row) <= len(header) for row in body)
        return count_roles(header), regular, len(header)

    return max(DELIMITERS, key=merit)


def read_regular(text: str, delimiter: str, *, width: int) -> pa.Table | None:
    """Read many times faster than ``records``, if every row has all its cells."""
    from pyarrow import csv as arrow_csv

    names = [str(position) for position in range(width)]
    try:
        return arrow_csv.read_csv(
            pa.py_buffer(text.encode()),
            arrow_csv.ReadOptions(column_names=names, block_size=2**26),
            arrow_csv.ParseOptions(
                delimiter=delimiter, newlines_in_values=True, ignore_empty_lines=False
            ),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid:
        return None


def format_row(cells: Sequence[str], delimiter: str) -> str:
    return delimiter.join(format_text(pa.array(cells, pa.string())).to_pylist())


def format_text(cells: pa.Array) -> pa.Array:
    """Make cells safe for spreadsheets, and quote those that any delimiter would split."""
    cells = escape(cells.fill_null(""))
    in_quotes = pc.binary_join_element_wise('"', pc.replace_substring(cells, '"', '""'), '"', "")
    return pc.if_else(pc.match_substring_regex(cells, '[",;|\t\r\n]|^ '), in_quotes, cells)


def format_floats(block: pd.DataFrame, delimiter: str, *, missing: str = "") -> pa.Array:
    """Join each row's numbers, in the fewest digits that read back the same.

    All cells are converted in one call, since a call a column is slow for thousands of columns.
    """
    values = np.ascontiguousarray(block.to_numpy()).ravel()
    cells = pa.array(values, from_pandas=True).cast(pa.string())
    # Without its ".0", a column of whole numbers would be read as integers.
    whole = pa.array(values == np.trunc(values))
    pointed = pc.replace_substring_regex(cells.filter(whole), r"^(-?\d+)$", r"\1.0")
    cells = pc.replace_with_mask(cells, whole, pointed).fill_null(missing)
    starts = np.arange(0, values.size + 1, block.shape[1])
    return pc.binary_join(pa.ListArray.from_arrays(starts, cells), delimiter)


def join_rows(parts: Sequence[pa.Array], delimiter: str) -> str:
    return "\n".join([*pc.binary_join_element_wise(*parts, delimiter).to_pylist(), ""])


def format_rows(frame: pd.DataFrame, delimiter: str) -> str:
    def format_run(run: pd.DataFrame | pd.Series) -> pa.Array:
        if isinstance(run, pd.DataFrame):
            return format_floats(run, delimiter)
        cells = as_strings(run)
        return cells.fill_null("") if run.dtype.kind in "iuf" else format_text(cells)

    return join_rows([format_run(run) for run in float_runs(frame)], delimiter)
