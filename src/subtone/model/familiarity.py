"""Noticing audio that is unlike anything in training."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from subtone.arrays import Floats, Integers, Mask

MOST_CLIPS = 600
MOST_AXES = 10
CLIPS_PER_AXIS = 10
MARGIN = 1.15
"""Over the distance within which 98% of held-out training clips lie."""
ROWS_AT_ONCE = 1024


@dataclass(frozen=True)
class Familiarity:
    """How far a clip may lie from the main axes of the training clips.

    Emotions and voices vary along those axes. Other languages, rooms and sounds leave them.
    """

    mean: Floats
    scale: Floats
    axes: Floats
    limit: Floats

    @classmethod
    def fit(cls, X: Floats, speakers: Integers) -> Self:
        """Take the axes from half of the speakers (-1: unknown), and the limit from the rest."""
        rows = np.random.default_rng(0).permutation(len(X))[:MOST_CLIPS]
        held = np.arange(len(rows)) % 2 == 1
        by_speaker = np.where(speakers[rows] < 0, held, speakers[rows] % 2 == 1)
        if 0.25 <= by_speaker.mean() <= 0.75:
            held = by_speaker
        known = X[rows[~held]]
        mean, scale = known.mean(axis=0), X[rows].std(axis=0)
        scale[np.ptp(X[rows], axis=0) == 0] = np.inf
        known = (known - mean) / scale
        count = min(MOST_AXES, len(known) // CLIPS_PER_AXIS, X.shape[1] // 2)
        widest = np.linalg.eigh(known @ known.T)[1][:, ::-1][:, :count]
        draft = cls(mean, scale, np.linalg.qr(known.T @ widest)[0], np.zeros(()))
        limit = MARGIN * np.quantile(draft._distances(X[rows[held]]), 0.98)
        return replace(draft, limit=np.asarray(limit))

    def is_unfamiliar(self, X: Floats) -> Mask:
        """Judge each row on its own."""
        blocks = np.array_split(X, len(X) // ROWS_AT_ONCE + 1)
        return np.concatenate([self._distances(block) for block in blocks]) > self.limit

    def _distances(self, X: Floats) -> Floats:
        standard = (X - self.mean) / self.scale
        return np.linalg.norm(standard - standard @ self.axes @ self.axes.T, axis=1)
