"""What the annotation formats share: recordings, with named tiers of labelled spans."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from subtone.audio.decode import probe
from subtone.clips.columns import is_rater, role_of, simplify
from subtone.clips.paths import Finder, is_audio_name
from subtone.clips.sheet import Sheet, from_records
from subtone.clips.text import quoted
from subtone.errors import AudioError, TableError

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


def choose_names(names: Iterable[str], column: str | None, path: Path) -> list[str]:
    """Choose the tiers that hold the labels: those asked for, those named so, or the only one."""
    names = list(dict.fromkeys(names))
    if column is not None:
        chosen = [name for name in names if name == column] or [
            name
            for name in names
            if simplify(column) in (simplify(name), simplify(_parse(name)[0]))
        ]
        if not chosen:
            raise TableError(
                f"{path}: no tier with labels is named {column!r}. It has {quoted(names)}."
            )
        return chosen
    kinds = {name: _parse(name)[0] for name in names}
    chosen = [name for name in names if role_of(kinds[name]) == "label"]
    chosen = chosen or [name for name in names if is_rater(name)]
    if chosen and len({simplify(kinds[name]) for name in chosen if not is_rater(name)}) < 2:
        return chosen
    if len(names) > 1:
        raise TableError(
            f"{path}: any of the tiers {quoted(chosen or names)} could hold the labels. "
            "Choose one with --column, or name it 'emotion'."
        )
    return names


def _parse(name: str) -> tuple[str, str | None, str | None]:
    """Split ``emotion@Ana``, ``Ana - emotion`` or ``Ana (emotion)`` into kind, speaker, channel."""
    parts = _TIER_NAME.fullmatch(name)
    assert parts is not None
    if not parts["speaker"] and (other := _SPEAKER_FIRST.fullmatch(parts["kind"])):
        speaker = None if is_rater(other["speaker"]) else other["speaker"]
        return other["kind"] or other["bracketed"], speaker, parts["channel"]
    return parts["kind"], parts["speaker"], parts["channel"]


def tiers_to_sheet(
    path: Path, tiers: Sequence[Tier], *, audio: str, column: str | None, unit: str
) -> Sheet:
    """Make a clip of each labelled span of the chosen tiers."""
    tiers = [tier for tier in tiers if any(span.label.strip() for span in tier.spans)]
    names = choose_names((tier.name for tier in tiers), column, path)
    chosen = [tier for tier in tiers if tier.name in names]
    if len(chosen) > len(names):
        raise TableError(
            f"{path}: several tiers are named {quoted(names)}. Give each its own name."
        )
    records, numbers = [], []
    for tier in chosen:
        _, speaker, channel = _parse(tier.name)
        for number, span in enumerate(tier.spans, start=1):
            if span.label.strip():
                cells = {"file": audio, "start": span.start, "end": span.end, "label": span.label}
                records.append(cells | {"speaker": tier.speaker or speaker, "channel": channel})
                numbers.append(number)
    return from_records(path, records, numbers=numbers, unit=unit)


def find_audio(annotation: Path, hints: Sequence[str] = ()) -> str:
    """Name the recording of an annotation file: one that it links to, or its namesake."""
    finder = Finder(str(annotation.parent))
    stem = annotation.stem
    bases = [hint.replace("\\", "/").rpartition("/")[2] for hint in hints]
    stems = [stem, *(os.path.splitext(name)[0] for name in (*bases, stem))]
    for name in (*hints, *bases, *(s + suffix for s in stems for suffix in (".wav", ""))):
        if name and (found := finder.find(name)) and is_audio_name(found):
            return os.path.relpath(found, finder.folder) if name not in hints else name
    return bases[0] if bases else stem + ".wav"


def split_recordings(predictions: pd.DataFrame) -> list[Recording]:
    """Gather each recording's labelled rows. Any other row would read back as a class."""
    recordings: dict[str, Recording] = {}
    for row in predictions.astype(object).where(predictions.notna(), None).to_dict("records"):
        if row.get("status") == "unreadable":
            continue
        path = os.path.abspath(row.get("path") or row["file"])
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
    tiers = []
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
