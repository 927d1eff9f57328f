"""Feature tables in and out, as CSV, Parquet or ARFF: ours, and those of other tools."""

import logging
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from subtone.clips.columns import Columns, role_of, simplify
from subtone.clips.labels import check_classes, unify_spellings
from subtone.clips.read import Clips, Source, list_sources
from subtone.clips.sheet import TABLE_SUFFIXES, Sheet, from_frame, read_sheet
from subtone.clips.table import from_sheet
from subtone.clips.text import quoted
from subtone.clips.times import MISSING
from subtone.errors import TableError

FEWEST_FEATURES = 10
FEWEST_FEATURES_BESIDE_FILES = 20
"""Columns of fractions that make a feature table. A clip table may well hold a dozen ratings."""
ROWS_SAMPLED = 60

_BOOKKEEPING = re.compile(
    r"(?:fold|draw|split|unnamed)\d*|(?:row|instance|frame)?(?:id|index|number|time)"
    r"|(?:label|class|emotion|target|speaker)(?:id|index|idx|code|num|number|int|encoded)"
    r"|name|status|reason|featureset|fingerprint|confidence|session|gender|sex"
    r"|arousal|valence|dominance|activation|"
)
_NO_VALUE = pa.array(sorted(MISSING | {"?", "--undefined--"}))
_LIKE_A_NUMBER = r"^[-+\x{2212}(]?\d[\d.,'\x{2019}\pZ]*([eE][-+]?\d+)?[-)]?$"

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class FeatureTable:
    """The path of a table known to hold features, with the name of its label column if chosen."""

    path: Path
    column: str | None = None

    def __fspath__(self) -> str:
        return str(self.path)


def is_feature_table(source: Clips) -> bool:
    """Whether ``source`` is one table that holds features, to use in place of audio."""
    if isinstance(source, FeatureTable):
        return True
    if isinstance(source, Iterator) or len(sources := list_sources(source)) != 1:
        return False
    if isinstance(table := sources[0], pd.DataFrame):
        floats = sum(dtype.kind == "f" for dtype in table.dtypes)
        if floats < FEWEST_FEATURES and ("feature_set" not in table or floats <= 2):
            return False
        sheet = from_frame(table.head(ROWS_SAMPLED))
    elif (suffix := Path(table).suffix.lower()) not in TABLE_SUFFIXES or suffix == ".arff":
        return suffix == ".arff"
    else:
        try:
            sheet = read_sheet(Path(table), most_rows=ROWS_SAMPLED)
        except TableError:
            return False  # Reading it as clips will say what is wrong.
    return _holds_features(sheet)


def _holds_features(sheet: Sheet) -> bool:
    names = sheet.table.column_names
    candidates = [i for i, name in enumerate(names) if _may_be_feature(name) and not role_of(name)]
    if "feature_set" in names:
        return bool(candidates)
    lists_files = "file" in map(role_of, names) or sheet.names_audio()
    needed = FEWEST_FEATURES_BESIDE_FILES if lists_files else FEWEST_FEATURES
    for position in candidates:
        if (values := _numbers(sheet, position)) is None:
            needed -= _mostly_numbers(sheet, position)
        else:
            needed -= bool((np.modf(values)[0] != 0)[np.isfinite(values)].any())
        if not needed:
            return True
    return False


def read_feature_table(source: Clips) -> tuple[pd.DataFrame, NDArray[np.float32], list[str]]:
    """Return the clip table, the features, with NaN where they are missing, and their names."""
    (table,) = list_sources(source)
    sheet = _read(table)
    found = sheet.columns(table.column if isinstance(table, FeatureTable) else None)
    names = sheet.table.column_names
    candidates = [
        i for i, name in enumerate(names) if i not in found.used and _may_be_feature(name)
    ]
    ours = "feature_set" in names
    read = ((i, _feature(sheet, i, may_be_blank=ours)) for i in candidates)
    features = {i: values for i, values in read if values is not None}
    if not features or not len(sheet.rows):
        lacking = "columns of numbers" if len(sheet.rows) else "rows"
        raise TableError(f"{sheet.name} has no {lacking}.")
    columns = [names[position] for position in features]
    if repeated := [name for name, count in Counter(columns).items() if count > 1]:
        raise TableError(f"{sheet.name}: several columns are named {quoted(repeated)}.")

    rest = [position for position in range(len(names)) if position not in features]
    if not ours and (others := [names[i] for i in rest if i not in found.used]):
        log.info(
            "%s: %d columns are features, and not %s.", sheet.name, len(columns), quoted(others)
        )
    if len(found.labels) > 1:
        raise TableError(f"{sheet.name}: a feature table takes one label column. Name it 'label'.")
    roles = {role: rest.index(position) for role, position in found.roles.items()}
    about = Columns(roles, [rest.index(position) for position in found.labels])
    clips = from_sheet(replace(sheet, table=sheet.table.select(rest)), about, needs_files=False)
    if not ours and "name" in clips and "file" not in roles:
        clips = _as_opensmile_means(clips)
    clips = clips.assign(label=unify_spellings(clips["label"])).reset_index(drop=True)
    check_classes(clips)
    return clips, np.ascontiguousarray(np.array(list(features.values())).T), columns


def _as_opensmile_means(clips: pd.DataFrame) -> pd.DataFrame:
    """Its CSV keeps ARFF's habits: ``?`` is no class, and a quoted ``name`` is the clip's."""
    clips = clips.assign(label=clips["label"].mask(clips["label"] == "?"))
    if clips["name"].is_unique:
        clips["file"] = clips["name"].str.strip("'").fillna(clips["file"])
    return clips


def _read(table: Source) -> Sheet:
    return from_frame(table) if isinstance(table, pd.DataFrame) else read_sheet(Path(table))


def _may_be_feature(name: str) -> bool:
    """Rule out what would give the label away, or says nothing of the sound."""
    return not (name.startswith("p_") or _BOOKKEEPING.fullmatch(simplify(name)))


def _numbers(sheet: Sheet, position: int, rows: slice = slice(None)) -> NDArray[np.float32] | None:
    """Return a column's numbers, or ``None`` if any of its cells is text."""
    cells = sheet.table.column(position)[rows]
    if not (pa.types.is_floating(cells.type) or pa.types.is_integer(cells.type)):
        if cells.type not in (pa.string(), pa.large_string()):
            return None
        try:
            cells = pc.if_else(pc.equal(cells, ""), None, cells).cast(pa.float32())
        except pa.ArrowInvalid:
            cells = pc.replace_substring(pc.utf8_trim_whitespace(cells), "\u2212", "-")
            cells = pc.if_else(pc.is_in(pc.utf8_lower(cells), _NO_VALUE), None, cells)
            if sheet.decimal_comma_likely:
                cells = pc.replace_substring(cells, ",", ".")
    try:
        return cells.cast(pa.float32(), safe=False).to_numpy()
    except pa.ArrowInvalid:
        return None


def _mostly_numbers(sheet: Sheet, position: int) -> bool:
    cells = sheet.trimmed(position)
    numeric = pc.match_substring_regex(cells, _LIKE_A_NUMBER).to_numpy()
    filled = ~pc.is_in(pc.utf8_lower(cells), _NO_VALUE).to_numpy()
    return bool(2 * numeric.sum() > filled.sum())


def _feature(sheet: Sheet, position: int, *, may_be_blank: bool) -> NDArray[np.float32] | None:
    """Return a column of numbers, leave out one of text, and refuse one that mixes them."""
    if (values := _numbers(sheet, position)) is not None:
        return values if may_be_blank or np.isfinite(values).any() else None
    if not _mostly_numbers(sheet, position):
        return None
    cells = sheet.trimmed(position)
    row = next(i for i in range(len(cells)) if _numbers(sheet, position, slice(i, i + 1)) is None)
    raise TableError(
        f"{sheet.where(row)}: {quoted([cells[row].as_py()])} in the column "
        f"{quoted([sheet.table.field(position).name])} is not a plain number, such as -1234.5."
    )
