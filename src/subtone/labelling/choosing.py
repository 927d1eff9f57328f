"""Which clips would teach the most.

A Bayesian linear model knows, before any label is given, how much the label of one clip would
cut its variance on all the others: this is V-optimal experimental design. Once two classes have
labels, a rough classifier tilts the choice towards rare classes and close calls.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import softmax

from subtone.arrays import Floats, Integers
from subtone.labelling.pool import Pool

CANDIDATES = 4000
NOISE = 3.0
"""The variance of a label, where that of a clip's score starts at 1."""
TEMPERATURE = 0.15
NEW_VOICE_BONUS = 1.5
MOST_SHARES = 2
"""While others have clips left, no voice gets more than this many times its share of labels."""


def choose(pool: Pool, labels: ArrayLike, n: int, *, taken: Sequence[int] = ()) -> list[int]:
    """Return the rows of up to ``n`` clips with no label, best first, and none of ``taken``."""
    y = pd.factorize(np.asarray(labels, dtype=object))[0]
    known = y >= 0
    known[list(taken)] = True
    order = np.random.default_rng(pool.seed).permutation(len(y))
    rows = order[~known[order]][: max(CANDIDATES, 2 * n)]
    if not len(rows):
        return []

    chances = _guess_classes(pool.within_voice, y, rows)
    # Weighting clips by the inverse of their class's size aims at UAR rather than accuracy.
    weights = chances @ (1 / chances.sum(axis=0))
    design = _Design(pool.within_voice[rows], pool.within_voice[known], weights)
    ranked = np.sort(np.pad(chances, [(0, 0), (1, 0)]), axis=1)
    closeness = 1.001 - (ranked[:, -1] - ranked[:, -2])
    by_class = np.bincount(y[y >= 0], minlength=1).clip(1).astype(float)
    voices = pool.voices[rows]
    by_voice = np.bincount(pool.voices[known], minlength=pool.voices.max() + 1)
    shares = np.maximum(np.bincount(pool.voices) / len(y), 1 / len(by_voice))

    is_open, chosen = np.ones(len(rows), dtype=bool), []
    for _ in range(min(n, len(rows))):
        rarity = chances @ (1 / by_class)
        worth = design.gains() * np.sqrt(closeness * rarity) * _favour(by_voice, shares)[voices]
        best = int(np.argmax(np.where(is_open, worth, -np.inf)))
        design.observe(best)
        is_open[best] = False
        by_class += chances[best]
        by_voice[voices[best]] += 1
        chosen.append(int(rows[best]))
    return chosen


class _Design:
    """The posterior of a linear model, kept as what each candidate's label would do to it."""

    def __init__(self, candidates: Floats, known: Floats, weights: Floats) -> None:
        covariance = np.linalg.inv(np.eye(known.shape[1]) + known.T @ known / NOISE)
        self._points = candidates
        self._steps = candidates @ covariance.astype(np.float32)
        self._effects = self._steps @ ((candidates.T * weights.astype(np.float32)) @ candidates)

    def gains(self) -> Floats:
        """Give the fall in the weighted variance of all candidates that each label would bring."""
        return np.vecdot(self._steps, self._effects) / (
            np.vecdot(self._steps, self._points) + NOISE
        )

    def observe(self, row: int) -> None:
        covariances = self._points @ self._steps[row]
        shares = covariances / (covariances[row] + NOISE)
        self._steps -= np.outer(shares, self._steps[row])
        self._effects -= np.outer(shares, self._effects[row])


def _guess_classes(points: Floats, y: Integers, rows: Integers) -> Floats:
    """Give ``rows`` a chance of each class, by ridge regression on the labels alone."""
    if y.max() < 1:
        return np.ones((len(rows), 1))
    with_bias = partial(np.pad, pad_width=[(0, 0), (0, 1)], constant_values=0.5)
    Z, others = with_bias(points[y >= 0]), with_bias(points[rows])
    targets = np.eye(y.max() + 1)[y[y >= 0]]
    scores = others @ np.linalg.solve(Z.T @ Z + np.eye(Z.shape[1]), Z.T @ targets)
    return softmax(scores / TEMPERATURE, axis=1)


def _favour(by_voice: Integers, shares: Floats) -> Floats:
    """Weigh each voice by how many clips it has had."""
    has_had_enough = by_voice >= MOST_SHARES * shares * (by_voice.sum() + 1)
    return np.select([by_voice == 0, has_had_enough], [NEW_VOICE_BONUS, 1e-3], 1.0)
