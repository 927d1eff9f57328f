"""Which part of its recording each row of a sheet stands for."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from subtone.arrays import Floats
from subtone.clips.columns import ROWS_SEARCHED, Columns, in_milliseconds, outer_columns, simplify
from subtone.clips.sheet import Sheet
from subtone.clips.text import quoted
from subtone.clips.times import decimal_mark, parse_times
from subtone.errors import TableError

_OTHER_UNIT = re.compile(r"(?:start|begin|onset)\w*?(?:sample|frame|min(?:ute)?)s?")


def read_spans(sheet: Sheet, roles: dict[str, int]) -> tuple[Floats, Floats]:
    """Return each row's start and end in seconds, with NaN for a blank."""
    cells: dict[str, list[str]] = {
        role: sheet.trimmed(roles[role]).to_pylist()
        for role in ("start", "end", "duration")
        if role in roles
    }
    everything = [cell for column in cells.values() for cell in column]
    mark = decimal_mark(everything, comma_likely=sheet.decimal_comma_likely)

    def seconds(role: str) -> Floats:
        if role not in roles:
            return np.full(len(sheet.rows), np.nan)
        return parse_times(
            cells[role],
            mark=mark,
            milliseconds=in_milliseconds(sheet.table.field(roles[role]).name),
            where=lambda position: f"{sheet.where(position)}: the {role}",
        )

    start = seconds("start")
    end = np.nan_to_num(start) + seconds("duration") if "duration" in roles else seconds("end")
    for position in np.flatnonzero(end < start)[:1]:
        raise TableError(
            f"{sheet.where(position)}: the end ({end[position]:g} s) is before the start "
            f"({start[position]:g} s)."
        )
    return start, end


def refuse_unnamed_spans(sheet: Sheet, columns: Columns, paths: pd.Series) -> None:
    """Refuse spans under names that we do not know, rather than take whole files for them."""
    head = replace(sheet, table=sheet.table.slice(0, ROWS_SEARCHED))
    for position, start, end in _rising_pairs(head, columns):
        names = sheet.table.column_names[position : position + 2]
        if (
            position == columns.roles.get("start")
            or _OTHER_UNIT.fullmatch(simplify(names[0]))
            or _follow_each_other(paths[:ROWS_SEARCHED], start, end)
        ):
            raise TableError(
                f"{sheet.where_header()}: the columns {quoted(names)} look like spans. If so, give "
                "them in seconds and name them 'start' and 'end'. If not, remove one of them."
            )


def _rising_pairs(sheet: Sheet, columns: Columns) -> Iterator[tuple[int, Floats, Floats]]:
    """Yield neighbouring columns of times, with no role, of which the second is always later."""
    free = set(outer_columns(sheet.table.num_columns)) - columns.used
    firsts = free | {columns.roles.get("start", -1)}
    for position in sorted(i for i in firsts if i >= 0 and i + 1 in free):
        try:
            start, end = read_spans(sheet, {"start": position, "end": position + 1})
        except TableError:
            continue
        given = ~np.isnan(end - start)
        if given.any() and (end > start)[given].all():
            yield position, start, end


def _follow_each_other(paths: pd.Series, start: Floats, end: Floats) -> bool:
    """Whether a file has several rows, and their spans mostly do not overlap."""
    spans = pd.DataFrame({"path": paths, "start": start, "end": end}).dropna().drop_duplicates()
    spans = spans.sort_values("start")
    gaps = (spans["start"] - spans.groupby("path")["end"].shift()).dropna()
    return bool((gaps >= 0).mean() > 0.5)
