"""From a sheet, as the user wrote it, to the clip table that the rest of subtone works with."""

from collections.abc import Sequence
from pathlib import Path
from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from subtone.clips.columns import Columns, simplify
from subtone.clips.labels import blank_unlabelled
from subtone.clips.paths import locate_all
from subtone.clips.sheet import Sheet, from_frame
from subtone.clips.spans import read_spans, refuse_unnamed_spans
from subtone.clips.text import printable, quoted
from subtone.clips.times import MISSING
from subtone.errors import TableError

COLUMNS = ("file", "path", "origin", "label", "start", "end")
OPTIONAL_COLUMNS = ("speaker", "channel")

# Unlike Arrow's strings, Python's can hold file names that are not valid text.
PATH_TYPE = pd.StringDtype("python", na_value=np.nan)
FORMULA_ERRORS = ("#N/A", "#REF!", "#VALUE!", "#NAME?")
"""What Excel writes where, say, a lookup finds no label for a file."""
SIDES = {"left": 0, "l": 0, "a": 0, "right": 1, "r": 1, "b": 1}


def from_files(files: Sequence[str], paths: Sequence[str]) -> pd.DataFrame:
    """Make the clip table of whole, unlabelled files."""
    clips = pd.DataFrame(
        {
            "file": pd.Series([printable(file) for file in files], dtype="str"),
            "path": pd.Series(paths, dtype=PATH_TYPE),
        }
    )
    return clips.assign(origin="", label=pd.Series(dtype="str"), start=np.nan, end=np.nan)


def from_sheet(sheet: Sheet, columns: Columns, *, needs_files: bool = True) -> pd.DataFrame:
    """Make the clip table of a sheet, indexed by row number: one row for each row and rater."""
    roles = columns.roles
    origins = sheet.places()
    if needs_files or "file" in roles:
        files = _files(sheet, roles.get("file"))
        clips = from_files(files, locate_all(files, sheet.folder))
    else:
        clips = from_files(origins, [str(Path(origin).absolute()) for origin in origins])
    clips["origin"] = pd.Series(origins, dtype="str")
    clips = clips.assign(**_read_roles(sheet, roles))
    if "end" not in roles and "duration" not in roles:
        refuse_unnamed_spans(sheet, columns, clips["path"])
    if "speaker" in roles and columns.labels:
        _refuse_listeners(sheet, roles["speaker"], clips)
    clips = pd.concat([clips, _other_columns(sheet, columns)], axis=1).set_axis(sheet.rows)
    by_rater = [clips.assign(label=_labels(sheet, rater).array) for rater in columns.labels]
    if len(by_rater) < 2:
        return by_rater[0] if by_rater else clips
    given = [votes[votes["label"].notna()] for votes in by_rater[1:]]
    return pd.concat([by_rater[0], *given]).sort_index(kind="stable")


def is_clip_table(source: object) -> bool:
    return isinstance(source, pd.DataFrame) and set(COLUMNS) <= set(source.columns)


def restore_types(clips: pd.DataFrame) -> pd.DataFrame:
    """Read again those columns of a clip table that its user may have changed."""
    types = {"start": "float64", "end": "float64", "speaker": "str", "channel": "Int64"}
    changed = any(clips[name].dtype != kind for name, kind in types.items() if name in clips)
    names = ["label", *(name for name in types if changed and name in clips)]
    sheet = from_frame(clips[names].reset_index(drop=True))
    roles = {name: position for position, name in enumerate(names)}
    columns = {"label": _labels(sheet, 0), **(_read_roles(sheet, roles) if changed else {})}
    return clips.reset_index(drop=True).assign(**columns)


def _read_roles(sheet: Sheet, roles: dict[str, int]) -> dict[str, pd.Series]:
    start, end = read_spans(sheet, roles)
    columns = {"start": pd.Series(start), "end": pd.Series(end)}
    if "speaker" in roles:
        columns["speaker"] = _names(sheet, roles["speaker"])
    if "channel" in roles:
        columns["channel"] = _channels(sheet, roles["channel"])
    return columns


def _refuse_listeners(sheet: Sheet, column: int, clips: pd.DataFrame) -> None:
    """In a listening study, the participants are raters, and several share each clip."""
    name = sheet.table.field(column).name
    if not simplify(name).startswith(("participant", "subject")):
        return
    clip = [name for name in ("path", "start", "end", "channel") if name in clips]
    shared = clips.duplicated(clip) & ~clips.duplicated([*clip, "speaker"])
    for position in np.flatnonzero(shared & clips["speaker"].notna())[:1]:
        raise TableError(
            f"{sheet.where(position)}: this clip has more than one {quoted([name])}. Name that "
            "column 'rater' if it says who listened, or 'speaker' if it says who spoke."
        )


def _files(sheet: Sheet, column: int | None) -> list[str]:
    if column is None:
        raise TableError(
            f"{sheet.where_header()}: no column names the audio files. Name one 'file'. "
            f"The columns are {quoted(sheet.table.column_names)}."
        )
    if pa.types.is_nested(kind := sheet.table.field(column).type) or pa.types.is_binary(kind):
        raise TableError(f"{sheet.name} holds audio itself. Save that as files, and list those.")
    files = sheet.trimmed(column).to_pylist()
    if "" in files:
        raise TableError(f"{sheet.where(files.index(''))}: the file is blank.")
    return files


def _labels(sheet: Sheet, column: int) -> pd.Series:
    return blank_unlabelled(_names(sheet, column))


def _names(sheet: Sheet, column: int) -> pd.Series:
    cells = sheet.trimmed(column)
    if not pc.all(pc.string_is_ascii(cells), min_count=0).as_py():
        cells = pa.chunked_array([[normalize("NFC", cell) for cell in cells.to_pylist()]])
    return _missing_if(cells, "", *FORMULA_ERRORS).to_pandas().astype("str")


def _missing_if(cells: pa.ChunkedArray, *blanks: str) -> pa.ChunkedArray:
    return pc.if_else(pc.is_in(cells, pa.array(blanks)), None, cells)


def _channels(sheet: Sheet, column: int) -> pd.Series:
    cells = sheet.trimmed(column).to_pylist()
    numbers: dict[str, int | None] = {}
    for cell in dict.fromkeys(cells):
        name = cell.lower().removesuffix(".0")
        if name in MISSING or name in SIDES:
            numbers[cell] = SIDES.get(name)
        elif name.isdecimal() and len(name) < 6:
            numbers[cell] = int(name)
        else:
            raise TableError(
                f"{sheet.where(cells.index(cell))}: the channel is {quoted([cell])}. Write a "
                "number counted from 0, or 'left' or 'right'; or rename the column."
            )
    return pd.Series([numbers[cell] for cell in cells], dtype="Int64")


def _other_columns(sheet: Sheet, columns: Columns) -> pd.DataFrame:
    others: dict[str, pa.ChunkedArray] = {}
    used = columns.used - {columns.roles.get("duration")}
    for position, name in enumerate(sheet.table.column_names):
        if position in used or not name:
            continue
        while name in others or name in COLUMNS or name in OPTIONAL_COLUMNS:
            name += "_"
        others[name] = _missing_if(sheet.text(position), "")
    return pa.table(others).to_pandas() if others else pd.DataFrame(index=range(len(sheet.rows)))
