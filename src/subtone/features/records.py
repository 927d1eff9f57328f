"""What goes into extraction, and what comes out."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from subtone.arrays import Floats, Samples


class Status(StrEnum):
    OK = "ok"
    NO_SPEECH = "no-speech"
    TOO_SHORT = "too-short"
    UNREADABLE = "unreadable"
    UNCERTAIN = "uncertain"


@dataclass(frozen=True, slots=True)
class Request:
    """One clip to describe. ``row`` comes back with its descriptions."""

    row: int
    source: Path | bytes | Samples
    start: float | None = None
    end: float | None = None
    channel: int | None = None
    origin: str = ""
    cut: bool = False
    """Describe each utterance of a long clip, rather than the clip as a whole."""
    labelled: bool = False
    """The user has heard speech here, so describe it even if the check finds none."""
    views: tuple[str, ...] = ()
    utterances_with_views: int = 1
    max_seconds: float | None = None


@dataclass(frozen=True, slots=True)
class Description:
    """The outcome for a clip or an utterance. Times count from the start of the file."""

    row: int
    start: float
    end: float
    status: Status
    reason: str = ""
    fingerprint: str = ""
    """A hash of the decoded samples."""
    seconds: float = 0.0
    """How much audio the vector stands for."""
    vector: Floats | None = None
    views: Mapping[str, Floats] = field(default_factory=dict)


def make_requests(clips: pd.DataFrame, **settings: Any) -> Iterator[Request]:
    """Make a request, with the same ``settings``, for each row of a clip table."""
    fields = clips.reindex(columns=["path", "start", "end", "channel", "origin"]).astype(object)
    rows = fields.where(fields.notna(), None).itertuples(index=False, name=None)
    for row, (path, start, end, channel, origin) in enumerate(rows):
        yield Request(row, Path(path), start, end, channel, origin or "", **settings)


def tabulate(clips: pd.DataFrame, descriptions: list[Description]) -> pd.DataFrame:
    """Give each description the row of its clip, with its own span and outcome."""
    outcome = {
        "start": np.array([each.start for each in descriptions], dtype=float),
        "end": np.array([each.end for each in descriptions], dtype=float),
        "status": pd.array([each.status.value for each in descriptions], dtype="str"),
        "reason": pd.array([each.reason for each in descriptions], dtype="str"),
        "fingerprint": pd.array([each.fingerprint for each in descriptions], dtype="str"),
    }
    rows = np.array([description.row for description in descriptions], dtype=np.intp)
    given = {name: column.array.take(rows) for name, column in clips.items()}
    return pd.DataFrame(given | outcome, copy=False)
