"""Which clips would teach the most."""

from collections.abc import Sequence

import numpy as np

from subtone.arrays import Integers
from subtone.model.dataset import Dataset


class Chooser:
    def __init__(self, dataset: Dataset, *, seed: int = 0) -> None:
        self._X = dataset.X

    def choose(self, y: Integers, n: int, *, taken: Sequence[int] = ()) -> list[int]:
        """Pick the open clips nearest to the mean."""
        rows = np.setdiff1d(np.flatnonzero(y < 0), taken)
        distances = np.linalg.norm(self._X[rows] - self._X.mean(axis=0), axis=1)
        return rows[np.argsort(distances)[:n]].tolist()
