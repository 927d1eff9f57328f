"""What the annotation formats share: recordings, with named tiers of labelled spans."""

import re
from collections.abc import Container, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import pandas as pd

from subtone.audio.decode import probe
from subtone.clips.columns import is_rater, role_of, simplify
from subtone.clips.text import quoted
from subtone.errors import AudioError, TableError

Record: TypeAlias = dict[str, Any]
"""A clip's cells, with its ``origin``: a line, an interval or a task."""

_TIER_NAME = re.compile(
    r"(?P<kind>.*?)(?:@(?P<speaker>.+?))?(?: \[channel (?P<channel>\d+)\])?(?: \[\d+\])?", re.DOTALL
)
_SPEAKER_FIRST = re.compile(r"(?P<speaker>.+?)(?: - (?P<kind>.+)| \((?P<bracketed>.+)\))")


class Span(NamedTuple):
    start: float
    end: float
    label: str
    speaker: str | None = None
    channel: int | None = None
    confidence: float | None = None


class Tier(NamedTuple):
    name: str
    spans: list[Span]
    speaker: str | None = None


class Recording(NamedTuple):
    file: str
    path: str
    spans: list[Span]

    def seconds(self) -> float:
        return max([_duration(self.path), *(span.end for span in self.spans)])


def choose_names(
    names: Iterable[str], column: str | None, path: Path, *, empty: Container[str] = ()
) -> list[str]:
    """Choose the tiers that hold the labels: those asked for, those named so, or the only one."""
    kinds = {name: _parse(name)[0] for name in names}
    if column is not None:
        chosen = [name for name in kinds if name == column] or [
            name for name in kinds if simplify(column) in (simplify(name), simplify(kinds[name]))
        ]
        if not chosen:
            raise TableError(f"{path}: no tier is named {column!r}. It has {quoted(kinds)}.")
        return chosen
    named = [name for name in kinds if role_of(kinds[name]) == "label"]
    named = named or [name for name in kinds if is_rater(name)]
    chosen = [name for name in named or kinds if name not in empty]
    different = {simplify(kinds[name]) for name in chosen if not is_rater(name)}
    if len(different if named else chosen) > 1:
        raise TableError(
            f"{path}: any of the tiers {quoted(chosen)} could hold the labels. "
            "Choose one with --column, or name it 'emotion'."
        )
    return chosen


def _parse(name: str) -> tuple[str, str | None, str | None]:
    """Split ``emotion@Ana``, ``Ana - emotion`` or ``Ana (emotion)`` into kind, speaker, channel."""
    parts = _TIER_NAME.fullmatch(name)
    assert parts is not None
    if not parts["speaker"] and (other := _SPEAKER_FIRST.fullmatch(parts["kind"])):
        speaker = None if is_rater(other["speaker"]) else other["speaker"]
        return other["kind"] or other["bracketed"], speaker, parts["channel"]
    return parts["kind"], parts["speaker"], parts["channel"]


def to_records(path: Path, tiers: Sequence[Tier], column: str | None, unit: str) -> list[Record]:
    """Make a clip of each labelled span of the chosen tiers; with none, of the whole recording."""
    filled = [tier for tier in tiers if any(span.label.strip() for span in tier.spans)]
    empty = {tier.name for tier in tiers} - {tier.name for tier in filled}
    names = choose_names((tier.name for tier in tiers), column, path, empty=empty)
    chosen = [tier for tier in filled if tier.name in names]
    if len(chosen) > len({tier.name for tier in chosen}):
        raise TableError(
            f"{path}: several tiers are named {quoted(names)}. Give each its own name."
        )
    records: list[Record] = []
    for tier in chosen:
        _, speaker, channel = _parse(tier.name)
        records += (
            {"start": span.start, "end": span.end, "label": span.label}
            | {"speaker": tier.speaker or speaker, "channel": channel}
            | {"origin": f"{path}, tier {tier.name!r}, {unit} {number}"}
            for number, span in enumerate(tier.spans, start=1)
            if span.label.strip()
        )
    return records or [{"origin": str(path)}]


def split_recordings(predictions: pd.DataFrame) -> list[Recording]:
    """Gather each recording's labelled rows. Any other row would read back as a class."""
    recordings: dict[str, Recording] = {}
    for row in predictions.astype(object).where(predictions.notna(), None).to_dict("records"):
        if row.get("status") == "unreadable":
            continue
        path = row.get("path") or str(Path(row["file"]).absolute())
        spans = recordings.setdefault(path, Recording(row["file"], path, [])).spans
        if row["label"] is not None:
            start, end = row["start"] or 0.0, row["end"] or _duration(path)
            about = (row.get(name) for name in ("speaker", "channel", "confidence"))
            if end - start >= 0.001:
                spans.append(Span(start, end, str(row["label"]), *about))
    return list(recordings.values())


def arrange_tiers(spans: Iterable[Span]) -> list[Tier]:
    """Give each speaker and channel a tier, and further ones where their spans overlap."""
    layers: dict[tuple[str | None, int | None], list[list[Span]]] = {}
    for span in sorted(spans, key=lambda span: span[:2]):
        own = layers.setdefault((span.speaker, span.channel), [])
        if free := next((layer for layer in own if layer[-1].end <= span.start), None):
            free.append(span)
        else:
            own.append([span])
    tiers: list[Tier] = []
    for (speaker, channel), own in layers.items():
        name = "emotion" + (f"@{' '.join(speaker.split())}" if speaker else "")
        name += "" if channel is None else f" [channel {channel}]"
        tiers += (Tier(name + (f" [{i + 1}]" if i else ""), s, speaker) for i, s in enumerate(own))
    return tiers or [Tier("emotion", [])]


def _duration(path: str) -> float:
    try:
        return probe(Path(path)).seconds or 0.0
    except AudioError:
        return 0.0
