"""An SVM whose labelled rows are weighted by how much they resemble the unlabelled ones.

The weights come from unconstrained least-squares importance fitting (Kanamori, Hido and Sugiyama,
2009), which is one of the transfer baselines of Deng et al.
"""

from collections.abc import Iterator
from itertools import product

import numpy as np
from sklearn.metrics import euclidean_distances
from sklearn.model_selection import KFold
from sklearn.preprocessing import StandardScaler

from subtone.arrays import Floats
from subtone.learn.base import UNLABELLED
from subtone.learn.svm import SVMLearner, train_svms
from subtone.learn.tuning import PoolLearner, Scorer, Setting, Split, estimator

CENTRES = 100
WIDTHS = (0.25, 0.5, 1.0, 2.0, 4.0)
"""Of the Gaussians, over the median distance to a centre."""
PENALTIES = (0.001, 0.01, 0.1, 1.0, 10.0)
LEAST_WEIGHT = 0.001
"""So that no class drops out of training altogether."""


@estimator
class ULSIFSVM(PoolLearner, SVMLearner):
    """An importance-weighted linear SVM. With no unlabelled rows it is the plain one.

    See ``PoolLearner`` and ``SVMLearner`` for the parameters.
    """

    def _train_costs(
        self, split: Split, preparation: Setting, costs: list[float]
    ) -> Iterator[Scorer]:
        pool, weights = split.y == UNLABELLED, None
        if np.count_nonzero(pool) > 1:
            rows = StandardScaler().fit_transform(split.X)
            weights = importance(rows[~pool], rows[pool], seed=split.seed)
            weights = np.maximum(weights / (weights.mean() or 1.0), LEAST_WEIGHT)
        return train_svms(split.X, split.y, costs, weights=weights)


def importance(source: Floats, target: Floats, *, seed: int) -> Floats:
    """Estimate, at each source row, the target's density over the source's.

    The ratio is a sum of Gaussians on target rows. Their width and the ridge penalty are those
    with the least cross-validated squared error.
    """
    centres = target[np.random.default_rng(seed).permutation(len(target))[:CENTRES]]
    squares = [euclidean_distances(rows, centres, squared=True) for rows in (source, target)]
    typical = float(np.median(np.concatenate(squares))) or 1.0
    bases = [
        [np.exp(-side.astype(np.float64) / (2 * width**2 * typical)) for side in squares]
        for width in WIDTHS
    ]
    folds = KFold(min(5, len(source), len(target)), shuffle=True, random_state=seed)
    splits = list(zip(folds.split(source), folds.split(target), strict=True))

    def error(choice: tuple[list[Floats], float]) -> float:
        (at_source, at_target), penalty = choice
        total = 0.0
        for (source_fit, source_held), (target_fit, target_held) in splits:
            heights = _fit_heights(at_source[source_fit], at_target[target_fit], penalty)
            total += np.mean((at_source[source_held] @ heights) ** 2) / 2
            total -= np.mean(at_target[target_held] @ heights)
        return total

    (at_source, at_target), penalty = min(product(bases, PENALTIES), key=error)
    return at_source @ _fit_heights(at_source, at_target, penalty)


def _fit_heights(at_source: Floats, at_target: Floats, penalty: float) -> Floats:
    moments = at_source.T @ at_source / len(at_source) + penalty * np.eye(at_source.shape[1])
    return np.maximum(np.linalg.solve(moments, at_target.mean(axis=0)), 0)
