"""The space that teacher and student work in. Finding it needs no labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import linalg
from sklearn.utils import gen_batches

from subtone.arrays import Floats, Integers, View
from subtone.learn.guided.scripts import find_scripts

DIMENSIONS = 1024
MOST_CLIPS = 2000
"""A sample of this many sets the axes."""
MOST_MOVES = 4200
ROWS_AT_ONCE = 512

REACH = 2
"""In ranges of a column. One that barely varied in training must not outvote the rest later."""
WORD_WEIGHT = 0.5
"""Of a column that is not the teacher's."""
FLOOR = 0.001
"""A direction is halved in power if this share of a view's movement lies along it."""


@dataclass(frozen=True)
class Space:
    """A linear map of the features, with its widest axis first."""

    bounds: tuple[Floats, Floats]
    """Each column is first clipped to these."""
    mean: Floats
    basis: Floats
    points: Floats
    """The training clips, in shape (clips, axes)."""
    scripts: Floats
    """Orthonormal columns that tell apart sentences which many of the clips repeat."""

    def project(self, X: Floats, rows: Integers | None = None) -> Floats:
        rows = np.arange(len(X)) if rows is None else rows
        points = np.empty((len(rows), self.basis.shape[1]), np.result_type(X, self.basis))
        for batch in gen_batches(len(rows), ROWS_AT_ONCE):
            points[batch] = (X[rows[batch]].clip(*self.bounds) - self.mean) @ self.basis
        return points

    def without_scripts(self, points: Floats) -> Floats:
        return points - points @ self.scripts @ self.scripts.T if self.scripts.size else points


def find_space(
    X: Floats,
    *,
    views: Mapping[str, View] | None = None,
    teacher_columns: Sequence[int] | None = None,
    rows: Integers | None = None,
    seed: int = 0,
) -> Space:
    """Shrink the directions along which clips differ from their views, and keep the widest.

    This does in closed form what a linear denoising autoencoder would, with corruptions that
    belong to speech. ``X`` is read in blocks, and never copied whole. Only its ``rows``, by
    default all, become points.
    """
    rng = np.random.default_rng(seed)
    sample = X[np.sort(rng.permutation(len(X))[:MOST_CLIPS])]
    is_voice = np.full(X.shape[1], teacher_columns is None)
    is_voice[[] if teacher_columns is None else np.asarray(teacher_columns)] = True

    reach = REACH * np.ptp(sample, axis=0)
    bounds = sample.min(axis=0) - reach, sample.max(axis=0) + reach
    mean = sample.mean(axis=0, dtype=np.float64).astype(np.float32)
    sample -= mean
    gains = _find_gains(sample, np.where(is_voice, 1, WORD_WEIGHT))
    sample *= gains
    axes = _find_axes(sample, _gather_moves(X, views or {}, bounds, gains, rng))
    sentences = find_scripts(voice=sample[:, is_voice], words=sample[:, ~is_voice])
    scripts = np.linalg.qr(axes.T @ (sample.T @ sentences))[0]
    space = Space(bounds, mean, gains[:, None] * axes, axes[:0], scripts)
    return replace(space, points=space.project(X, rows))


def _find_gains(centred: Floats, weights: Floats) -> Floats:
    """Standardise and weight the columns, to a total variance of 1."""
    spread = np.sqrt(np.einsum("ij,ij->j", centred, centred, dtype=np.float64) / len(centred))
    weights = weights * (np.ptp(centred, axis=0) > 0)
    gains = weights / np.where(weights > 0, spread, 1) / (np.linalg.norm(weights) or 1)
    return gains.astype(np.float32)


def _gather_moves(
    X: Floats,
    views: Mapping[str, View],
    bounds: tuple[Floats, Floats],
    gains: Floats,
    rng: np.random.Generator,
) -> Floats:
    """Stack the steps from clips to their views, each view's with a total square of 1.

    So a faint corruption, which moves clips little, is ignored as thoroughly as a loud one.
    """
    samples = [rng.permutation(len(v.rows))[: MOST_MOVES // len(views)] for v in views.values()]
    moves = np.empty((sum(map(len, samples)), X.shape[1]), np.float32)
    parts = np.split(moves, np.cumsum([len(some) for some in samples], dtype=int))
    for view, some, steps in zip(views.values(), samples, parts, strict=False):
        np.subtract(view.X[some].clip(*bounds), X[view.rows[some]].clip(*bounds), out=steps)
        steps *= gains
        steps /= np.linalg.norm(steps) or 1
    return moves


def _find_axes(clips: Floats, moves: Floats) -> Floats:
    """Give the principal axes of ``clips`` in the metric (I + movesᵀ moves / FLOOR)⁻¹.

    By Woodbury's identity, all of it works on products of rows, however many columns there are.
    """
    products = moves @ moves.T
    # The second term keeps rounding from breaking the factorisation if some moves are huge.
    products[np.diag_indices_from(products)] += FLOOR + 1e-5 * products.trace()
    root = linalg.cholesky(products.T, lower=True, overwrite_a=True, check_finite=False)
    shared = linalg.solve_triangular(root, moves @ clips.T, lower=True, check_finite=False)
    powers, vectors = linalg.eigh(clips @ clips.T - shared.T @ shared, driver="evd")
    count = np.count_nonzero(powers[-DIMENSIONS:] > 1e-5 * powers[-1])
    if not count:  # All the clips are the same.
        return np.zeros((clips.shape[1], 1), np.float32)
    powers, vectors = powers[::-1][:count], vectors[:, ::-1][:, :count]
    # The last factor gives the clips a mean squared length of 1.
    vectors = vectors / np.sqrt(powers * powers.sum() / len(clips))
    undone = linalg.solve_triangular(root, shared @ vectors, lower=True, trans="T")
    return clips.T @ vectors - moves.T @ undone
