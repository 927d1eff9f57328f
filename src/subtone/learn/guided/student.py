"""The linear classifier that a model keeps."""

from dataclasses import dataclass

import numpy as np

from subtone.arrays import Floats, Integers, Mask
from subtone.learn.base import UNLABELLED
from subtone.learn.guided.algebra import solve_ridge

LABEL_WEIGHT = 2.0
PENALTY = 0.06
"""Times the root of the rows' weight, so that it counts for less as they grow."""


@dataclass(frozen=True)
class Student:
    weights: Floats
    bias: Floats

    def score(self, points: Floats) -> Floats:
        return points @ self.weights + self.bias


def fit_student(points: Floats, y: Integers, targets: Floats, rows: Mask) -> Student:
    """Fit a ridge classifier to the soft ``targets`` of some rows, with every class weighted alike.

    Rows that have a label in ``y`` count for more.
    """
    weights = np.where(y[rows] == UNLABELLED, 1, LABEL_WEIGHT).astype(np.float32)
    masses = targets[rows] * weights[:, None]
    totals = masses.sum(axis=0)
    masses *= totals.mean() / totals
    row_weights = masses.sum(axis=1)
    points = points[rows]
    mean = row_weights @ points / row_weights.sum()
    points -= mean
    right = points.T @ masses
    points *= np.sqrt(row_weights)[:, None]
    weights = solve_ridge(points.T @ points, right, penalty=PENALTY * float(totals.sum()) ** 0.5)
    return Student(weights, -mean @ weights)
