"""Times as people and programs write them, in seconds."""

import math
import re
from collections.abc import Callable, Sequence

import numpy as np

from subtone.arrays import Floats
from subtone.errors import TableError

MISSING = frozenset({"", "-", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "<na>"})

_CLOCK = re.compile(r"(?:(\d+) days?,? )?(?:(\d+):)?(\d+):([0-5]?\d(?:[.,]\d+)?)")
_NUMBER = re.compile(r"\+?((?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?)\s*(ms|s|secs?|seconds?)?")
_GROUPED = re.compile(r"[1-9]\d{0,2}([,. '\u2019\u00a0\u202f])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?")
_MARK_OR_GROUP = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")


def decimal_mark(cells: Sequence[str], *, comma_likely: bool) -> str | None:
    """Find which of ``.`` and ``,`` a table uses in its times; ``None`` if they do not show."""
    everything = "".join(cells)
    if "," not in everything:
        return "," if comma_likely and "." not in everything else "."
    marks = set()
    for cell in cells:
        if (
            not _MARK_OR_GROUP.fullmatch(cell)
            and (last := max(cell.rfind("."), cell.rfind(","))) >= 0
        ):
            marks.add(cell[last])
    if marks:
        return marks.pop() if len(marks) == 1 else None
    return "," if comma_likely and "." not in everything else "."


def parse_times(
    cells: Sequence[str], *, mark: str | None, milliseconds: bool, where: Callable[[int], str]
) -> Floats:
    """Read a column of times; a blank is NaN. ``where`` names the cell at a position."""
    seconds = np.empty(len(cells))
    for position, cell in enumerate(cells):
        try:
            seconds[position] = _parse(cell.lower(), mark, 1000 if milliseconds else 1)
        except ValueError as error:
            raise TableError(f"{where(position)} is {cell[:60]!r}, which {error}.") from None
    return seconds


def _parse(cell: str, mark: str | None, per_second: int) -> float:
    if mark == "." and cell.replace(".", "", 1).isdecimal() and len(cell) < 30:
        return float(cell) / per_second
    if cell in MISSING:
        return math.nan
    if _MARK_OR_GROUP.fullmatch(cell):
        if cell[-4] != mark:
            plain, fraction = cell[:-4] + cell[-3:], f"{cell[:-4]}.{cell[-3:]}"
            raise ValueError(
                f"could be {plain} or {fraction}. Write all times with a decimal point, and "
                "without thousands separators"
            )
    elif grouped := _GROUPED.fullmatch(cell):
        cell = cell.replace(grouped[1], "")
    seconds = math.inf
    if clock := _CLOCK.fullmatch(cell):
        days, hours, minutes, rest = (float(n.replace(",", ".")) for n in clock.groups("0"))
        seconds = round(((days * 24 + hours) * 60 + minutes) * 60 + rest, 9)
    elif number := _NUMBER.fullmatch(cell):
        divisor = per_second if number[2] is None else 1000 if number[2] == "ms" else 1
        seconds = float(number[1].replace(",", ".")) / divisor
    elif cell.startswith(("-", "\u2212")):
        if cell[1:].strip("0.,") == "":
            return 0.0
        raise ValueError("is before the start of the recording")
    if not math.isfinite(seconds):
        raise ValueError("is not a time. Write seconds, such as 83.5, or h:mm:ss")
    return seconds
