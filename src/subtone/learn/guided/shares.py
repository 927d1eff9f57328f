"""Estimating each class's share of the unlabelled clips."""

import numpy as np
from scipy.special import logsumexp, softmax

from subtone.arrays import Floats, Integers
from subtone.learn.base import UNLABELLED
from subtone.learn.guided.algebra import one_hot

AXES = 12
GUESSES = 4000
CAUTION = 2.0
"""Divides the evidence, since clips of one speaker are not independent."""
LEAST_EVIDENCE = 3.0
"""A log Bayes factor: odds of 20 to 1."""


def estimate_shares(points: Floats, y: Integers) -> Floats | None:
    """Find the mixture of the labelled classes' means that gives the unlabelled clips' mean.

    This uses no guessed label, so a teacher's mistakes cannot feed it. Gives ``None`` unless the
    classes are plainly unequal: a few labels cannot measure small differences.
    """
    labelled = y != UNLABELLED
    members = one_hot(y[labelled]).astype(np.float64)
    counts, classes = members.sum(axis=0), members.shape[1]
    points = points[:, : max(AXES, classes)]
    means = members.T @ points[labelled] / counts[:, None]
    # The spread within a class, drawn towards that of all clips by three imagined ones.
    squares = np.square(points[labelled] - members @ means).sum(axis=0) + 3 * points.var(axis=0)
    spread = np.sqrt(squares / (counts.sum() - classes + 3)) + 1e-9
    gaps = (means - points[~labelled].mean(axis=0)) / spread

    def log_likelihood(shares: Floats) -> Floats:
        error = shares**2 @ (1 / counts) + 1 / np.count_nonzero(~labelled)
        return -np.square(shares @ gaps).sum(axis=-1) / error / (2 * CAUTION)

    guesses = _draw_shares(counts)
    fits = log_likelihood(guesses)
    evidence = logsumexp(fits, b=1 / GUESSES) - log_likelihood(np.full(classes, 1 / classes))
    return (softmax(fits) @ guesses).astype(np.float32) if evidence > LEAST_EVIDENCE else None


def _draw_shares(counts: Floats) -> Floats:
    """Sample the prior: mildly to very uneven, half around equal shares and half the labels'."""
    logarithms = np.random.default_rng(0).standard_normal((GUESSES, len(counts)))
    logarithms *= np.geomspace(0.3, 2.5, GUESSES)[:, None]
    logarithms[::2] += np.log(counts)
    return softmax(logarithms, axis=1)
