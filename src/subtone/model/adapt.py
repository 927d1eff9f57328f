"""Adapting to a speaker: taking away what sets their voice apart from those in training."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from subtone.arrays import Floats, Integers


@dataclass(frozen=True)
class Adapter:
    """Moves each speaker's clips to where the training speakers' lie."""

    mean: Floats

    @classmethod
    def fit(cls, X: Floats, probabilities: Floats, speakers: Integers) -> Self:
        """Learn from the training rows, the model's output on them, and speakers (-1: unknown)."""
        return cls(X.mean(axis=0))

    def apply(self, X: Floats, speakers: Integers, classify: Callable[[Floats], Floats]) -> Floats:
        """Classify the rows of ``X``, each in the light of its speaker's other rows."""
        moved = X.copy()
        for speaker in np.unique(speakers[speakers >= 0]):
            rows = speakers == speaker
            moved[rows] -= (X[rows] - self.mean).sum(axis=0) / (rows.sum() + 5)
        return classify(moved)
