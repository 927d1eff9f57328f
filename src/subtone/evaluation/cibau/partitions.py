"""The paper's balanced partitions, which share speakers, and ones that leave a speaker out."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from subtone.arrays import Integers
from subtone.clips.text import quoted
from subtone.errors import DataError
from subtone.evaluation.cibau.paper import HELD_SHARE

FEWEST_CLIPS = 3


class Partition(NamedTuple):
    """Row numbers. The paper calls ``picking`` its test set, and ``scored`` its validation set."""

    training: Integers
    picking: Integers
    """These pick the epoch. If there are none, a method holds out some of ``training`` itself."""
    scored: Integers


def balanced_partitions(labels: pd.Series, count: int, *, seed: int) -> list[Partition]:
    """Draw as many clips of each class as the smallest has. A larger count adds to the list."""
    classes = labels.groupby(labels).indices
    smallest, size = min(((name, len(rows)) for name, rows in classes.items()), key=lambda c: c[1])
    if size < FEWEST_CLIPS:
        raise DataError(
            f"A partition needs {FEWEST_CLIPS} labelled clips of each class, "
            f"but {quoted([str(smallest)])} has {size}."
        )
    held = round(size * HELD_SHARE)
    random = np.random.default_rng(seed)

    def draw() -> Partition:
        drawn = np.array([random.permutation(rows)[:size] for rows in classes.values()])
        return Partition(*map(np.ravel, np.hsplit(drawn, [size - 2 * held, size - held])))

    return [draw() for _ in range(count)]


def speaker_partitions(clips: pd.DataFrame) -> list[Partition]:
    """Score each speaker on what all the others teach. There are none without speakers to spare.

    That needs every clip's speaker, and two speakers of each class.
    """
    speakers = clips.reindex(columns=["speaker"])["speaker"]
    if speakers.isna().any() or speakers.groupby(clips["label"]).nunique().min() < 2:
        return []
    everyone = np.arange(len(clips))
    return [
        Partition(np.delete(everyone, rows), everyone[:0], np.asarray(rows))
        for rows in speakers.groupby(speakers).indices.values()
    ]
