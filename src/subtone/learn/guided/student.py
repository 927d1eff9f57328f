"""The linear classifier that a model keeps."""

from dataclasses import dataclass

import numpy as np

from subtone.arrays import Floats, Integers
from subtone.learn.base import UNLABELLED
from subtone.learn.guided.algebra import solve_ridge

LABEL_WEIGHT = 2.0
PENALTY = 2.5


@dataclass(frozen=True)
class Student:
    weights: Floats
    bias: Floats

    def score(self, points: Floats) -> Floats:
        return points @ self.weights + self.bias


def fit_student(points: Floats, y: Integers, targets: Floats, *, trust: float) -> Student:
    """Fit a ridge classifier to soft ``targets``, with every class weighted alike.

    A row that is unlabelled in ``y`` has the weight ``trust``.
    """
    if not trust:
        points, targets, y = (each[y != UNLABELLED] for each in (points, targets, y))
    masses = targets * np.where(y == UNLABELLED, trust, LABEL_WEIGHT).astype(np.float32)[:, None]
    totals = masses.sum(axis=0)
    masses *= totals.mean() / totals
    row_weights = masses.sum(axis=1)
    mean = row_weights @ points / row_weights.sum()
    centred = points - mean
    right = centred.T @ masses
    centred *= np.sqrt(row_weights)[:, None]
    weights = solve_ridge(centred.T @ centred, right, penalty=PENALTY)
    return Student(weights, -mean @ weights)
