"""The clips that could be labelled, and how alike they sound."""

import numpy as np
import pandas as pd
from sklearn.preprocessing import normalize

from subtone.arrays import Floats
from subtone.clips.read import Clips
from subtone.errors import DataError
from subtone.features.extractor import Extractor
from subtone.learn.guided.space import find_space
from subtone.model.classifier import _voices as number_voices
from subtone.model.dataset import Dataset, load_dataset
from subtone.model.training import report_left_out

AXES = 150
EMPHASIS = 0.35
"""The power of its own spread that stretches an axis, as the widest carry most emotion."""
CLIPS_OF_DOUBT = 2
"""A voice's mean is drawn towards everyone's, as if by this many more clips."""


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
        by_voice = pd.DataFrame(points).groupby(self.voices)
        offsets = by_voice.sum().div(by_voice.size() + CLIPS_OF_DOUBT, axis=0).to_numpy(np.float32)
        self.points = _emphasise(points)
        """A row of unit length for each clip."""
        self.within_voice = _emphasise(points - offsets[self.voices])
        """The same, for how a clip differs from its speaker's others."""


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
    return normalize(points * points.std(axis=0) ** EMPHASIS)
