"""Noticing audio that is unlike anything in training."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from subtone.arrays import Floats, Integers, Mask, View


@dataclass(frozen=True)
class Familiarity:
    """How far from the training clips a clip may lie."""

    mean: Floats
    scale: Floats
    limit: Floats

    @classmethod
    def fit(cls, X: Floats, speakers: Integers, views: Mapping[str, View]) -> Self:
        """Learn from the training rows, their speakers (-1: unknown) and their views."""
        sample = X[:: len(X) // 2000 + 1]
        mean, scale = sample.mean(axis=0), sample.std(axis=0) + 1e-6
        return cls(
            mean, scale, np.asarray(1.5 * np.abs((sample - mean) / scale).mean(axis=1).max())
        )

    def is_unfamiliar(self, X: Floats) -> Mask:
        """Judge each row on its own."""
        return np.abs((X - self.mean) / self.scale).mean(axis=1) > self.limit
