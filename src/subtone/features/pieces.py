"""A clip as pieces small enough to describe, and their descriptions put together again."""

import hashlib
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from subtone.arrays import Floats, Samples
from subtone.audio import RATE
from subtone.audio.cutting import cut, windows
from subtone.audio.decode import stream
from subtone.errors import AudioError, TooLongError
from subtone.features.records import Description, Request, Status

NO_SPEECH_FOUND = "no speech was found"
SHORTEST_SECONDS = 0.25


@dataclass(frozen=True, slots=True)
class Piece:
    request: Request
    start: float
    samples: Samples
    views: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Ending:
    """Follows the last piece of a clip, with what only the end of decoding can tell."""

    request: Request
    seconds: float
    notes: str = ""
    error: str = ""


Outcome: TypeAlias = tuple[Request, Description] | Ending


def split(
    request: Request, *, window_seconds: float, utterance_seconds: float, always_cut: bool
) -> Iterator[Piece | Ending]:
    length = 0
    notes: list[str] = []

    def blocks() -> Iterator[Samples]:
        nonlocal length
        if isinstance(request.source, np.ndarray):
            source: Iterable[Samples] = [request.source]
        else:
            start, end, channel = request.start, request.end, request.channel
            source = stream(request.source, start=start, end=end, channel=channel)
        for block in source:
            length += len(block)
            if request.max_seconds and length > request.max_seconds * RATE:
                raise TooLongError(f"The audio is over the limit of {request.max_seconds:g} s.")
            yield block
        notes.extend(getattr(source, "notes", ()))

    if request.cut:
        stretches = cut(blocks(), longest=utterance_seconds, always=always_cut)
    else:
        stretches = windows(blocks(), seconds=window_seconds)
    try:
        for index, (offset, samples) in enumerate(stretches):
            if len(samples) >= SHORTEST_SECONDS * RATE:
                views = (
                    () if request.cut and index >= request.utterances_with_views else request.views
                )
                start = round((request.start or 0) + offset / RATE, 7)
                yield Piece(request, start, np.ascontiguousarray(samples), views)
    except AudioError as error:
        where = f" ({request.origin})" if request.origin else ""
        yield Ending(request, length / RATE, error=f"{str(error).rstrip('.')}{where}")
    else:
        yield Ending(request, length / RATE, "; ".join(notes))


def assemble(results: Iterable[Outcome]) -> Iterator[Description]:
    """Yield a description for each utterance of a clip that is cut, and one for any other clip."""
    latest: Description | None = None
    for result in results:
        if isinstance(result, Ending):
            yield from _conclude(latest, result)
            latest = None
            continue
        request, piece = result
        if latest is None or _worth(piece) > _worth(latest):
            latest = piece
        elif _worth(piece) == _worth(latest):
            if request.cut and piece.status is Status.OK:
                yield latest
                latest = piece
            else:
                latest = _merge(latest, piece)


def fingerprint(content: bytes | Samples) -> str:
    return hashlib.sha256(content if isinstance(content, bytes) else content.data).hexdigest()[:32]


def _worth(piece: Description) -> tuple[bool, bool]:
    """Pieces with speech displace those without, which displace silent ones."""
    return piece.status is Status.OK, piece.vector is not None


def _merge(first: Description, second: Description) -> Description:
    seconds = first.seconds + second.seconds

    def mean(one: Floats, other: Floats) -> Floats:
        return one + (other - one) * np.float32(second.seconds / seconds)

    merged = replace(
        first,
        end=second.end,
        seconds=seconds,
        fingerprint=fingerprint((first.fingerprint + second.fingerprint).encode()),
        views={name: mean(first.views[name], view) for name, view in second.views.items()},
    )
    if first.vector is None or second.vector is None:
        return merged
    return replace(merged, vector=mean(first.vector, second.vector))


def _conclude(latest: Description | None, ending: Ending) -> Iterator[Description]:
    request = ending.request
    start = request.start or 0.0
    end = round(start + ending.seconds, 7)
    if request.end is not None and abs(request.end - end) < 2 / RATE:
        end = request.end
    is_utterance = request.cut and latest is not None and latest.status is Status.OK
    if ending.error:
        if latest and is_utterance:
            yield latest
            start = latest.end
        end = math.nan if request.end is None else request.end
        yield Description(request.row, start, end, Status.UNREADABLE, ending.error)
        return
    if ending.seconds < SHORTEST_SECONDS:
        reason = f"{ending.seconds:.3f} s long; at least {SHORTEST_SECONDS} s is needed"
        latest = Description(request.row, start, end, Status.TOO_SHORT, reason)
    elif latest is None:
        latest = Description(request.row, start, end, Status.NO_SPEECH, NO_SPEECH_FOUND)
    elif not is_utterance or math.isclose(latest.seconds, ending.seconds):
        latest = replace(latest, start=start, end=end)
    yield replace(latest, reason="; ".join(filter(None, [latest.reason, ending.notes])))
