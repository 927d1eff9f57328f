"""Excel workbooks, in and out."""

import datetime
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import openpyxl
import pandas as pd
from openpyxl.cell import WriteOnlyCell
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.utils.cell import range_boundaries
from openpyxl.utils.escape import unescape

from subtone.clips import limits
from subtone.clips.columns import ROWS_SEARCHED, role_of
from subtone.clips.paths import is_audio_name
from subtone.clips.text import quoted, reading
from subtone.errors import SubtoneError, TableError

EXCEL_ROWS, EXCEL_COLUMNS = 1_048_576, 16_384

_MERGED = re.compile(rb'<(?:\w+:)?mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')


@contextmanager
def open_workbook(path: Path, *, editable: bool = False) -> Iterator[Any]:
    with reading(path, "an Excel workbook"), warnings.catch_warnings(), path.open("rb") as file:
        warnings.filterwarnings("ignore", module="openpyxl")  # About styles that we do not read.
        unpacked = sum(member.file_size for member in zipfile.ZipFile(file).infolist())
        limits.check_size(f"{path}, unpacked,", unpacked, limits.MAX_MARKUP_BYTES)
        yield openpyxl.load_workbook(
            file,
            read_only=not editable,
            data_only=not editable,
            rich_text=editable,
            keep_vba=editable and path.suffix.lower() == ".xlsm",
        )


def find_worksheet(book: Any, path: Path) -> Any:
    """Return the one visible worksheet that lists files."""
    visible = [page for page in book.worksheets if page.sheet_state == "visible"]
    with_files = [page for page in visible if _lists_files(page)]
    if len(with_files) > 1:
        raise TableError(
            f"{path}: the worksheets {quoted(page.title for page in with_files)} each list files. "
            "Hide all but one, or save that one as its own file."
        )
    return (with_files or visible or book.worksheets)[0]


def _lists_files(page: Any) -> bool:
    head = [[cell for cell in row if cell] for row in islice(_rows(page), ROWS_SEARCHED)]
    has_header = any(len(row) > 1 and "file" in map(role_of, row) for row in head)
    return has_header or sum(any(map(is_audio_name, row)) for row in head) > 1


def read_rows(page: Any) -> Iterator[list[str]]:
    """Yield the rows of a read-only worksheet. A cell merged down holds for each of its rows."""
    merged: dict[int, list[tuple[int, int]]] = {}
    with page._get_source() as markup:  # openpyxl lists merged cells only if it loads every cell.
        for cells in _MERGED.findall(markup.read()):
            left, top, _, bottom = range_boundaries(cells.decode())
            merged.setdefault(top, []).append((left - 1, bottom))
    above: list[tuple[int, int, str]] = []
    for number, row in enumerate(_rows(page), start=1):
        above = [cell for cell in above if cell[1] >= number]
        for position, _, text in above if any(row) else ():
            row += [""] * (position + 1 - len(row))
            row[position] = text
        above += ((i, bottom, row[i]) for i, bottom in merged.get(number, ()) if i < len(row))
        yield row


def _rows(page: Any) -> Iterator[list[str]]:
    if page.parent.read_only:
        page.reset_dimensions()  # Many programs write wrong ones.
    return ([_as_shown(cell) for cell in row] for row in page.iter_rows())


def _as_shown(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, str):
        return unescape(value)
    if isinstance(value, datetime.time) and "s" not in cell.number_format.lower():
        return f"{value.hour}:{value.minute:02}"  # Whoever types 1:05 means 65 s, not Excel's hour.
    if isinstance(value, datetime.timedelta):
        return str(value.total_seconds())
    if isinstance(value, int | float) and not isinstance(value, bool) and value % 1 == 0:
        # Speaker 01 is often the number 1, formatted as "00".
        return str(int(value)).zfill(
            0 if cell.number_format.strip("0") else len(cell.number_format)
        )
    return str(value)


def set_text(cell: Any, text: str) -> Any:
    """Store text that Excel will not take for a formula, even once the cell is edited."""
    text = text.replace("_x", "_x005F_x") if unescape(text) != text else text
    cell.value = ILLEGAL_CHARACTERS_RE.sub(lambda c: f"_x{ord(c[0]):04X}_", text).replace(
        "\r", "_x000D_"
    )
    cell.data_type = "s"
    if text.startswith(("=", "+", "-", "@")):
        cell.quotePrefix = True
    return cell


def write_workbook(frames: Iterable[pd.DataFrame], draft: Path) -> None:
    book = openpyxl.Workbook(write_only=True)
    page = book.create_sheet("clips")
    page.freeze_panes = "A2"
    written = 0
    try:
        for position, frame in enumerate(frames):
            written += len(frame)
            if written >= EXCEL_ROWS or frame.shape[1] > EXCEL_COLUMNS:
                raise SubtoneError(
                    f"Excel holds {EXCEL_ROWS:,} rows and {EXCEL_COLUMNS:,} columns. "
                    "Write CSV or Parquet instead."
                )
            rows = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
            for row in rows if position else [list(frame.columns), *rows]:
                page.append(
                    [set_text(WriteOnlyCell(page), v) if isinstance(v, str) else v for v in row]
                )
    finally:
        page.close()
    book.save(draft)
