"""Baselines that label the unlabelled pool, and train a linear SVM on the result."""

import warnings
from abc import abstractmethod
from collections.abc import Iterator
from numbers import Real
from typing import Any, ClassVar, Literal

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.exceptions import ConvergenceWarning
from sklearn.neighbors import kneighbors_graph
from sklearn.preprocessing import StandardScaler
from sklearn.semi_supervised import LabelPropagation, LabelSpreading, SelfTrainingClassifier
from sklearn.utils._param_validation import Interval

from subtone.arrays import Floats
from subtone.learn.base import UNLABELLED
from subtone.learn.svm import SVMClassifier, SVMLearner, train_svms
from subtone.learn.tuning import (
    COUNT,
    POSITIVE,
    PoolLearner,
    Scorer,
    Setting,
    Split,
    estimator,
    grid,
)

NEIGHBOURS = (7, 30)
GAMMAS = (10.0, 1.0, 30.0)
LARGEST_POOL = 2_000
"""These methods train dozens of SVMs on the whole pool."""


@estimator
class SelfTrainingSVM(PoolLearner, SVMLearner):
    """An SVM that labels the pool itself, the surest rows first, and is refitted on each share.

    Parameters
    ----------
    rounds : int
        The number of equal shares in which the pool is labelled.
    """

    rounds: int = 10
    largest_pool: int | Literal["auto"] | None = LARGEST_POOL

    _parameter_constraints: ClassVar[dict[str, Any]] = {"rounds": [COUNT]}

    def _train_costs(
        self, split: Split, preparation: Setting, costs: list[float]
    ) -> Iterator[Scorer]:
        share = int(np.ceil(np.count_nonzero(split.y == UNLABELLED) / self.rounds))
        for cost in costs:
            svm = SVMClassifier(cost=cost, validation="none")
            if not share:
                yield svm.fit(split.X, split.y).scorer_
                continue
            teacher = SelfTrainingClassifier(svm, criterion="k_best", k_best=share, max_iter=None)
            yield teacher.fit(split.X, split.y).estimator_.scorer_


@estimator
class GraphSVM(PoolLearner, SVMLearner):
    """Labels flow along a graph that joins each row to its nearest, with Gaussian weights.

    Parameters
    ----------
    neighbours : int, optional
        Edges from each row. By default the better of 7 and 30.
    gamma : float, optional
        An edge weighs ``exp(-gamma * d)``, where ``d`` is its squared length over the mean for all
        edges. By default the best of 1, 10 and 30.
    """

    neighbours: int | None = None
    gamma: float | None = None
    largest_pool: int | Literal["auto"] | None = LARGEST_POOL

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "neighbours": [COUNT, None],
        "gamma": [POSITIVE, None],
    }

    @abstractmethod
    def _labeller(self, **kernel: Any) -> Any:
        """Return scikit-learn's estimator."""

    def _preparations(self) -> list[Setting]:
        return grid(
            neighbours=NEIGHBOURS if self.neighbours is None else [self.neighbours],
            gamma=GAMMAS if self.gamma is None else [self.gamma],
        )

    def _train_costs(
        self, split: Split, preparation: Setting, costs: list[float]
    ) -> Iterator[Scorer]:
        y = split.y
        if UNLABELLED in y:
            weights = gaussian_graph(split.X, **preparation)
            with warnings.catch_warnings():
                # Labels settle long before their shares do.
                warnings.simplefilter("ignore", ConvergenceWarning)
                flow = self._labeller(kernel=lambda *_: weights).fit(split.X, y)
            reached = (y == UNLABELLED) & (flow.label_distributions_.sum(axis=1) > 0)
            y = np.where(reached, flow.transduction_, y)
        return train_svms(split.X, y, costs)


def gaussian_graph(X: Floats, *, neighbours: int, gamma: float) -> csr_matrix:
    """Return the symmetric, sparse edge weights between standardised rows."""
    rows = StandardScaler().fit_transform(X)
    edges = kneighbors_graph(rows, min(neighbours, len(X) - 1), mode="distance").astype(np.float64)
    squares = edges.data**2
    edges.data = np.exp(-gamma * squares / (squares.mean() or 1.0)) + np.finfo(np.float32).tiny
    return edges.maximum(edges.T)


class LabelPropagationSVM(GraphSVM):
    """Label propagation (Zhu and Ghahramani, 2002), then an SVM. See ``GraphSVM``."""

    def _labeller(self, **kernel: Any) -> Any:
        return LabelPropagation(**kernel)


@estimator
class LabelSpreadingSVM(GraphSVM):
    """Label spreading (Zhou et al., 2003), then an SVM. See ``GraphSVM``.

    Parameters
    ----------
    alpha : float
        How much of its label a row takes from its neighbours.
    """

    alpha: float = 0.2

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "alpha": [Interval(Real, 0, 1, closed="neither")]
    }

    def _labeller(self, **kernel: Any) -> Any:
        return LabelSpreading(alpha=self.alpha, **kernel)
