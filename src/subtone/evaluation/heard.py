"""Which clips a model heard in training, as they are or within a longer recording."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from subtone.arrays import Mask
from subtone.audio import RATE
from subtone.audio.cutting import cut
from subtone.audio.decode import stream
from subtone.errors import AudioError
from subtone.features.extractor import UTTERANCE_SECONDS
from subtone.features.pieces import fingerprint
from subtone.model.model import Model
from subtone.progress import track


def was_heard(model: Model, clips: pd.DataFrame) -> Mask:
    """Mark the clips that were in training, and labelled spans that overlap an utterance that was.

    A span read by itself differs in its last bits from the same span cut out of its recording, as
    ``label`` and ``train`` cut it. So the recording is cut again, which needs no features.
    """
    heard = model.has_seen(clips["fingerprint"])
    unsure = clips.reindex(columns=["path", "channel", "start", "end"])
    unsure = unsure[clips["label"].notna() & ~heard]
    unsure = unsure[unsure["path"].isin(unsure["path"][unsure["start"] > 0])]
    recordings = unsure.groupby(["path", "channel"], dropna=False)
    for _, spans in track(recordings, "Looking for training clips", total=recordings.ngroups):
        path, channel = spans[["path", "channel"]].iloc[0]
        for start, end in _heard_spans(model, path, None if pd.isna(channel) else int(channel)):
            heard[spans.index[(spans["start"] < end) & (spans["end"] > start)]] = True
    return heard


def _heard_spans(model: Model, path: str, channel: int | None) -> Iterator[tuple[float, float]]:
    try:
        for offset, samples in cut(stream(Path(path), channel=channel), longest=UTTERANCE_SECONDS):
            if model.has_seen([fingerprint(samples)])[0]:
                yield offset / RATE, (offset + len(samples)) / RATE
    except AudioError:  # Its clips have the reason, or they come from a feature table.
        return
