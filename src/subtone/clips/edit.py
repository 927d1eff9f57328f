"""Changing some cells of a user's table, and keeping all else as they had it."""

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TypeAlias

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from subtone.clips import delimited, limits
from subtone.clips.columns import in_milliseconds
from subtone.clips.sheet import Sheet, parse_delimited, read_sheet, table_format
from subtone.clips.table import from_sheet
from subtone.clips.text import read_text
from subtone.clips.times import decimal_mark
from subtone.errors import TableError
from subtone.files import atomic_write

Value: TypeAlias = str | float | None

OUR_RATER = "label0"
"""In a table with a column for each rater, new labels join as one more rater."""


def read_rows(path: Path, *, column: str | None = None) -> pd.DataFrame:
    """Return a table's clips indexed by row number, before raters and spellings are merged."""
    sheet = read_sheet(path)
    return from_sheet(sheet, sheet.columns(column))


def open_editor(path: Path, *, column: str | None = None) -> "Editor":
    """Open the table as it now is on disk. Save it to the draft of an ``atomic_write``."""
    kind = table_format(path)
    if kind == "arff":
        raise TableError(f"Labels cannot be saved into {path}. Use a CSV, XLSX or Parquet table.")
    if kind == "delimited":
        return _TextEditor(path, column)
    return _WorkbookEditor(path, column) if kind == "workbook" else _ParquetEditor(path, column)


@contextmanager
def edit_table(path: Path, *, column: str | None = None) -> Iterator["Editor"]:
    """Yield an editor of the table, and save its changes atomically."""
    editor = open_editor(path, column=column)
    yield editor
    with atomic_write(path) as draft:
        editor.save(draft)


class Editor(ABC):
    """Cells are named by role (``file``, ``label``, ``start``...), whatever the table calls them.

    A missing column is added. Rows have the numbers that ``read_rows`` gives them.
    """

    def __init__(self, sheet: Sheet, column: str | None) -> None:
        self.sheet = sheet
        self.names: list[str] = sheet.table.column_names
        self.last_row = int(sheet.rows[-1]) if len(sheet.rows) else sheet.header_row
        found = sheet.columns(column)
        self._roles = dict(found.roles)
        self._raters = found.labels if len(found.labels) > 1 else []
        if len(found.labels) == 1:
            self._roles["label"] = found.labels[0]

    def set(self, row: int, **cells: Value) -> None:
        """Change cells of a row; ``None`` or NaN blanks one."""
        if "end" in cells and "duration" in self._roles:
            cells["duration"] = float(cells.pop("end") or math.nan) - float(cells.get("start") or 0)
        for role, value in cells.items():
            if not pd.isna(value) or role in self._roles or (role == "label" and self._raters):
                position = self._column(role)
                if isinstance(value, float) and in_milliseconds(self.names[position]):
                    value = round(value * 1000, 6)
                self._put(row, position, None if pd.isna(value) else value)

    def append(self, *, like: int | None = None, **cells: Value) -> int:
        """Add a row below the last, as a copy of the row ``like`` if given. Return its number."""
        self.last_row += 1
        self._insert(self.last_row, like)
        for rater in self._raters:
            self._put(self.last_row, rater, None)
        self.set(self.last_row, **cells)
        return self.last_row

    def remove(self, row: int) -> None:
        """Remove a row, so that those below it move up."""
        self._delete(row)
        self.last_row -= 1

    def _column(self, role: str) -> int:
        if role not in self._roles:
            name = OUR_RATER if role == "label" and self._raters else role
            if name not in self.names:
                self.names.append(name)
                self._add_column(name)
            self._roles[role] = self.names.index(name)
        return self._roles[role]

    def _add_column(self, name: str) -> None:
        self._put(self.sheet.header_row, len(self.names) - 1, name)

    @abstractmethod
    def _put(self, row: int, position: int, value: Value) -> None: ...

    @abstractmethod
    def _insert(self, row: int, like: int | None) -> None: ...

    @abstractmethod
    def _delete(self, row: int) -> None: ...

    @abstractmethod
    def save(self, draft: Path) -> None: ...


class _TextEditor(Editor):
    """Cells that are not changed keep their very bytes."""

    def __init__(self, path: Path, column: str | None) -> None:
        text, encoding = read_text(path, limit=limits.MAX_TEXT_BYTES)
        super().__init__(parse_delimited(path, text), column)
        _require_header(self.sheet)
        self._encoding, self._fits_encoding = encoding, True
        self._letters = None if "utf" in encoding.lower() else set(text)
        self._delimiter = delimited.find_delimiter(text)
        self._newline = found[0] if (found := re.search(r"\r\n?|\n", text)) else "\n"
        self._records = [r.text for r in delimited.records(text, self._delimiter, name=str(path))]

    def _put(self, row: int, position: int, value: Value) -> None:
        if isinstance(value, str):
            cell = delimited.format_row([value], self._delimiter)
            if self._letters is not None:
                self._fits_encoding &= all(c.isascii() or c in self._letters for c in cell)
        else:
            cell = "" if value is None else str(value).replace(".", self._decimal_mark)
            cell = f'"{cell}"' if self._delimiter in cell else cell
        self._put_as_written(row, position, cell)

    def _put_as_written(self, row: int, position: int, cell: str) -> None:
        cells, ending = delimited.split_as_written(self._records[row - 1], self._delimiter)
        cells += [""] * (len(self.names) - len(cells))
        cells[position] = cell
        self._records[row - 1] = self._delimiter.join(cells) + ending

    @cached_property
    def _decimal_mark(self) -> str:
        positions = [self._roles.get(role) for role in ("start", "end", "duration")]
        present = [p for p in positions if p is not None and p < self.sheet.table.num_columns]
        cells = [cell for p in present for cell in self.sheet.trimmed(p).to_pylist()]
        return (
            decimal_mark(cells, comma_likely=self._delimiter == ";" or any("," in c for c in cells))
            or "."
        )

    def _add_column(self, name: str) -> None:
        super()._add_column(name)
        # Stricter programs than ours refuse rows shorter than the header.
        for row in range(self.sheet.header_row + 1, self.last_row + 1):
            if self._records[row - 1].strip():
                self._put_as_written(row, len(self.names) - 1, "")

    def _insert(self, row: int, like: int | None) -> None:
        if not self._records[row - 2].endswith(("\r", "\n")):
            self._records[row - 2] += self._newline
        self._records.insert(row - 1, self._records[like - 1] if like else self._newline)

    def _delete(self, row: int) -> None:
        del self._records[row - 1]

    def save(self, draft: Path) -> None:
        # A new letter may not fit an old code page, or may get it taken for another.
        encoding = self._encoding if self._fits_encoding else "utf-8-sig"
        draft.write_bytes("".join(self._records).encode(encoding))


class _WorkbookEditor(Editor):
    def __init__(self, path: Path, column: str | None) -> None:
        from subtone.clips import workbook

        super().__init__(read_sheet(path), column)
        _require_header(self.sheet)
        with workbook.open_workbook(path, editable=True) as book:
            self._page = workbook.find_worksheet(book, path)
        # openpyxl keeps a formula but drops its result.
        for other in book.worksheets:
            for cell in (
                cell for row in other.iter_rows() for cell in row if cell.data_type == "f"
            ):
                raise TableError(
                    f"{path} has a formula in {other.title}!{cell.coordinate}, whose result "
                    "would be lost in saving. Save the table as CSV, and label that."
                )

    def _put(self, row: int, position: int, value: Value) -> None:
        from subtone.clips.workbook import set_text

        cell = self._page.cell(row, position + 1)
        if cell.coordinate in self._page.merged_cells:
            raise TableError(f"{self.sheet.name}: unmerge the cell {cell.coordinate} to change it.")
        if isinstance(value, str):
            set_text(cell, value)
        else:
            cell.value, cell.number_format = value, "General"

    def _insert(self, row: int, like: int | None) -> None:
        self._page.insert_rows(row)
        for source in self._page[like] if like else ():
            copy = self._page.cell(row, source.column, source.value)
            copy.data_type, copy.number_format = source.data_type, source.number_format

    def _delete(self, row: int) -> None:
        self._page.delete_rows(row)

    def save(self, draft: Path) -> None:
        self._page.parent.save(draft)


class _ParquetEditor(Editor):
    """Columns keep their types, unless a new cell does not fit, when they become text."""

    def __init__(self, path: Path, column: str | None) -> None:
        super().__init__(read_sheet(path), column)
        self._table = self.sheet.table

    def _put(self, row: int, position: int, value: Value) -> None:
        column = self._table.column(position)
        if isinstance(value, str) or not (value is None or pa.types.is_floating(column.type)):
            column = replace(self.sheet, table=self._table).text(position)
            column = pc.if_else(pc.equal(column, ""), None, column)
        cell = pa.array([value]).cast(column.type)
        parts = [*column[: row - 1].chunks, cell, *column[row:].chunks]
        self._table = self._table.set_column(
            position, self.names[position], pa.chunked_array(parts)
        )

    def _add_column(self, name: str) -> None:
        kind = pa.float64() if name in ("start", "end") else pa.string()
        self._table = self._table.append_column(name, pa.nulls(len(self._table), kind))

    def _insert(self, row: int, like: int | None) -> None:
        order = pa.array([*range(row - 1), like and like - 1], pa.int64())
        self._table = self._table.take(order)

    def _delete(self, row: int) -> None:
        self._table = pa.concat_tables([self._table[: row - 1], self._table[row:]])

    def save(self, draft: Path) -> None:
        from pyarrow import parquet

        parquet.write_table(self._table, draft)


def _require_header(sheet: Sheet) -> None:
    if not sheet.header_row:
        raise TableError(f"To hold labels, {sheet.name} needs a first row that says: file")
