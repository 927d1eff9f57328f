"""Small pieces of arithmetic that the steps share."""

import numpy as np
from scipy import linalg

from subtone.arrays import Floats, Integers


def one_hot(codes: Integers) -> Floats:
    """Give a column to each code from 0, and a row of zeros to -1."""
    return (codes[:, None] == np.arange(codes.max() + 1)).astype(np.float32)


def unit_rows(points: Floats) -> Floats:
    return points / (np.linalg.norm(points, axis=1, keepdims=True) + 1e-12)


def solve_ridge(products: Floats, right: Floats, *, penalty: float) -> Floats:
    penalised = products + penalty * np.eye(len(products), dtype=products.dtype)
    factor = linalg.cho_factor(penalised, check_finite=False)
    return linalg.cho_solve(factor, right, check_finite=False)


class LeaveOneOut:
    """Ridge regression that predicts each row from the others, so none confirms its own target."""

    def __init__(self, points: Floats, weights: Floats, *, penalty: float) -> None:
        self._weights = weights / weights.sum()
        self._points = points - self._weights @ points
        weighted = self._points.T * weights
        identity = np.eye(points.shape[1], dtype=points.dtype)
        self._solver = solve_ridge(weighted @ self._points, identity, penalty=penalty) @ weighted
        self._leverage = np.einsum("ij,ji->i", self._points, self._solver)[:, None]

    def predict(self, targets: Floats) -> Floats:
        mean = self._weights @ targets
        centred = targets - mean
        fitted = self._points @ (self._solver @ centred)
        return mean + (fitted - self._leverage * centred) / (1 - self._leverage)
