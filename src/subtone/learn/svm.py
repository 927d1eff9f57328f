"""The linear support vector machine: a baseline, and the last stage of the other baselines."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, ClassVar, NamedTuple

import numpy as np
from scipy.linalg import solve_triangular
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from subtone.arrays import Floats, Integers
from subtone.learn.base import UNLABELLED
from subtone.learn.graph import Graph
from subtone.learn.tuning import (
    POSITIVE,
    Scorer,
    Setting,
    Split,
    TunedLearner,
    class_balance,
    estimator,
    grid,
)

COSTS = (1.0, 0.1, 10.0, 100.0)
JITTER = 1e-9
"""Lets rows that depend on others be factorised."""


class Linear(NamedTuple):
    weights: Floats
    bias: Floats

    def scores(self, X: Floats) -> Floats:
        return X @ self.weights + self.bias

    def write(self, graph: Graph, x: str) -> str:
        return graph.affine(x, self.weights, self.bias)


def train_svms(
    X: Floats, y: Integers, costs: Sequence[float], *, weights: Floats | None = None
) -> Iterator[Linear]:
    """Train a class-balanced, one-against-the-rest SVM on the labelled rows, for each cost.

    Rows are standardised and scaled to a mean squared length of 1, so that a cost means the same
    for any number of columns. ``weights`` has one value for each labelled row.
    """
    X, y = X[y != UNLABELLED].astype(np.float64), y[y != UNLABELLED]
    scaler = StandardScaler().fit(X)
    scale = scaler.scale_ * np.sqrt(X.shape[1])
    X = (X - scaler.mean_) / scale
    coordinates = _within_span(X)
    balance = class_balance(y) * (1 if weights is None else weights)
    for cost in costs:
        # The dual solver draws on one generator for the whole process, so threads would upset it.
        svm = LinearSVC(C=cost, dual=False, tol=0.001).fit(coordinates, y, sample_weight=balance)
        slopes, bias = svm.coef_.T, svm.intercept_
        if len(bias) == 1:
            slopes, bias = slopes * [-1, 1], bias * [-1, 1]
        if coordinates is not X:
            slopes = X.T @ solve_triangular(coordinates, slopes, lower=True, trans="T")
        slopes = slopes / scale[:, None]
        yield Linear(slopes, bias - scaler.mean_ @ slopes)


def _within_span(X: Floats) -> Floats:
    """Swap wide rows for coordinates in their own span, where the same SVM trains sooner.

    These are triangular, and the solver skips their zeros.
    """
    if X.shape[1] < 2 * len(X) or not X.any():
        return X
    return np.linalg.cholesky(X @ X.T + JITTER * np.eye(len(X)))


@estimator
class SVMLearner(TunedLearner):
    """A method that ends in a linear SVM.

    Parameters
    ----------
    cost : float, optional
        The SVM's C times its number of inputs. By default the best of 0.1, 1, 10 and 100.
    """

    cost: float | None = None

    _parameter_constraints: ClassVar[dict[str, Any]] = {"cost": [POSITIVE, None]}

    def _preparations(self) -> list[Setting]:
        """List the settings to try for whatever comes before the SVM."""
        return [{}]

    @abstractmethod
    def _train_costs(
        self, split: Split, preparation: Setting, costs: list[float]
    ) -> Iterator[Scorer]:
        """Prepare once, and train an SVM for each cost."""

    def _candidates(self) -> list[Setting]:
        costs = grid(cost=COSTS if self.cost is None else [self.cost])
        return [preparation | cost for preparation in self._preparations() for cost in costs]

    def _train(self, split: Split, settings: Sequence[Setting]) -> Iterator[Scorer]:
        for preparation, alike in groupby(settings, key=_without_cost):
            yield from self._train_costs(split, preparation, [each["cost"] for each in alike])


def _without_cost(setting: Setting) -> Setting:
    return {name: value for name, value in setting.items() if name != "cost"}


class SVMClassifier(SVMLearner):
    """A linear SVM on standardised features. Unlabelled rows are ignored.

    See ``SVMLearner`` and ``TunedLearner`` for the parameters.
    """

    uses_unlabelled = False

    def _train_costs(
        self, split: Split, preparation: Setting, costs: list[float]
    ) -> Iterator[Scorer]:
        return train_svms(split.X, split.y, costs)
