"""The clips that could be labelled, and how alike they sound."""

from typing import TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.special import softmax

from subtone.arrays import Floats
from subtone.clips.read import Clips
from subtone.errors import DataError
from subtone.features.extractor import Extractor
from subtone.learn.guided.algebra import unit_rows
from subtone.learn.guided.lesson import learn
from subtone.learn.guided.space import find_space
from subtone.learn.guided.voices import find_offsets
from subtone.model.classifier import number_voices
from subtone.model.dataset import Dataset, load_dataset
from subtone.model.training import report_left_out

Labels: TypeAlias = NDArray[np.object_]
"""A label for each clip of a pool, or else None or NaN."""

AXES = 150
EMPHASIS = 0.35
"""The power of its own spread that stretches an axis, as the widest carry most emotion."""


class Pool:
    """Usable clips, placed in the default method's space. Placing them needs no labels."""

    def __init__(self, dataset: Dataset, *, seed: int = 0) -> None:
        self.dataset = dataset
        self.seed = seed
        self.voices = number_voices(dataset.clips)
        teacher_columns = dataset.features.teacher_columns()
        self.space = find_space(
            dataset.X, views=dataset.views, teacher_columns=teacher_columns, seed=seed
        )
        points = self.space.without_scripts(self.space.points)[:, :AXES]
        self.points = _emphasise(points)
        """A row of unit length for each clip."""
        self.within_voice = _emphasise(points - find_offsets(points, self.voices))
        """The same, for how a clip differs from its speaker's others."""

    def predict(self, labels: ArrayLike, points: Floats | None = None) -> pd.DataFrame:
        """Train the default method on some labels, and give each clip's chance of each class.

        This skips finding the space, the slow part. ``points`` of the space stand in for the clips.
        """
        y, classes = pd.factorize(np.asarray(labels, dtype=object), sort=True)
        points = self.space.points if points is None else points
        if len(classes) < 2:
            return pd.DataFrame(np.ones((len(points), len(classes))), columns=classes)
        speakers = pd.factorize(self.dataset.clips.reindex(columns=["speaker"])["speaker"])[0]
        student = learn(self.space, y, speakers, seed=self.seed).student
        return pd.DataFrame(softmax(student.score(points), axis=1), columns=classes)


def load_pool(
    clips: Clips, *, unlabelled: Clips | None = None, extractor: Extractor, seed: int = 0
) -> Pool:
    """Describe clips as training does, so that it finds them cached, and keep the usable ones."""
    dataset = load_dataset(clips, unlabelled=unlabelled, extractor=extractor, with_views=True)
    report_left_out(dataset.clips[~dataset.usable])
    if not dataset.usable.any():
        raise DataError("None of the clips holds speech that can be read.")
    labelled_first = dataset.clips[dataset.usable].sort_values("label", kind="stable")
    is_copy = labelled_first["fingerprint"].duplicated() & labelled_first["label"].isna()
    dataset.X[is_copy.index[is_copy]] = np.nan  # Nobody wants to hear a clip twice.
    return Pool(dataset.close_up(), seed=seed)


def _emphasise(points: Floats) -> Floats:
    return unit_rows(points * points.std(axis=0) ** EMPHASIS)
