"""Spreading a few labels over the unlabelled clips."""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from subtone.arrays import Floats, Integers, Mask
from subtone.learn.base import UNLABELLED
from subtone.learn.guided.algebra import LeaveOneOut, one_hot, unit_rows
from subtone.learn.guided.student import fit_student

AXES = 150
LABEL_WEIGHT = 3.0
PENALTY = 2.0
TEMPERATURE = 0.3
"""Of the soft labels, in units of the scores' spread."""
HELD_ROUNDS = 13
FREE_ROUNDS = 3
FIRMNESS = 0.95
"""How hard the soft labels are held to the shares, from 0 to 1."""


class Guesses(NamedTuple):
    targets: Floats
    """The real and the soft labels, in shape (clips, classes)."""
    steady: Mask
    """The labelled rows, and those that ended in the class which the labels alone gave them."""


def teach(points: Floats, y: Integers, shares: Floats | None) -> Guesses:
    """Label every row softly, by refitting a ridge classifier to its own guesses.

    Left to itself, self-training lets one class swallow its neighbours, so the classes are held
    to ``shares``. If those are unknown, they are held equal until they have formed, then let go.
    """
    pool, targets = y == UNLABELLED, one_hot(y)
    if not pool.any():
        return Guesses(targets, ~pool)
    classes = targets.shape[1]
    centre = (targets / targets.sum(axis=0)).mean(axis=1) @ points
    points = unit_rows(points - centre)
    weights = np.where(pool, 1, LABEL_WEIGHT).astype(np.float32)
    ridge = LeaveOneOut(points, weights, penalty=PENALTY)
    scores = first_scores = fit_student(points, y, targets, ~pool).score(points)

    schedule = [FIRMNESS] * HELD_ROUNDS
    if shares is None:
        shares = np.full(classes, 1 / classes, np.float32)
        schedule += [0] * FREE_ROUNDS
    for firmness in schedule:
        guesses = softmax(scores[pool] / (TEMPERATURE * scores[pool].std() + 1e-9), axis=1)
        targets[pool] = _pull_to_shares(guesses + 1e-12, shares, firmness)
        scores = ridge.predict(targets)
    return Guesses(targets, ~pool | (targets.argmax(axis=1) == first_scores.argmax(axis=1)))


def _pull_to_shares(guesses: Floats, shares: Floats, firmness: float) -> Floats:
    """Scale the classes as in unbalanced optimal transport (Sinkhorn's iteration)."""
    gains = np.ones_like(shares)
    for _ in range(10):
        gains = (shares * len(guesses) / (1 / (guesses @ gains) @ guesses)) ** firmness
    return guesses * gains / (guesses @ gains)[:, None]
