"""Praat TextGrids, long and short."""

import re
from pathlib import Path

from praatio.utilities import textgrid_io

from subtone.clips.annotations.tiers import Record, Recording, Span, Tier, arrange_tiers, to_records
from subtone.clips.text import read_text
from subtone.errors import TableError

# As Praat defines both forms: only free-standing numbers and quoted texts count.
_TOKEN = re.compile(r'"((?:[^"]|"")*+)"|!.*|(?<![^\s=])([-+]?[\d.]+(?:[eE][-+]?\d+)?)(?!\S)')


def read(path: Path, column: str | None) -> list[Record]:
    content = read_text(path).content
    try:
        tiers = _parse(content)
    except (StopIteration, ValueError, OverflowError):
        raise TableError(f"{path} is cut off, or is not a TextGrid saved as text.") from None
    return to_records(path, tiers, column, "interval")


def _parse(content: str) -> list[Tier]:
    """Read the interval tiers. praatio would drop the rest of a damaged tier without a word."""
    tokens = (found for found in _TOKEN.finditer(content) if found.lastindex)

    def take(group: int) -> str:
        if (token := next(tokens)[group]) is None:
            raise ValueError
        return token

    def text() -> str:
        return take(1).replace('""', '"')

    def number() -> float:
        return float(take(2))

    _, kind, _, _, count = text(), text(), number(), number(), number()
    if kind != "TextGrid":
        raise ValueError
    tiers = []
    for _ in range(int(count)):
        kind, name, _, _, size = text(), text(), number(), number(), number()
        if kind == "IntervalTier":
            tiers.append(Tier(name, [Span(number(), number(), text()) for _ in range(int(size))]))
        else:
            for _ in range(int(size)):
                number(), text()
    if next(tokens, None):
        raise ValueError
    return tiers


def render(recording: Recording, output: Path) -> str:
    extent = {"xmin": 0.0, "xmax": recording.seconds() or 1.0}
    tiers = [
        {"class": "IntervalTier", "name": name, "entries": [span[:3] for span in spans], **extent}
        for name, spans, _ in arrange_tiers(recording.spans)
    ]
    return textgrid_io.getTextgridAsStr({"tiers": tiers, **extent}, "long_textgrid", True)
