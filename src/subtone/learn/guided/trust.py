"""Letting the labels decide how far the unlabelled clips are trusted, and how sure to be."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from scipy.special import softmax

from subtone.arrays import Floats, Integers, Mask
from subtone.learn.base import UNLABELLED
from subtone.learn.guided.shares import CAUTION
from subtone.learn.guided.student import Student, fit_student
from subtone.learn.guided.teacher import Guesses, teach
from subtone.learn.tuning import fit_sharpness, mean_recall

FOLDS = 5
MOST_LABELLED = 2000
MOST_UNLABELLED = 2000
UNCHECKED_SHARPNESS = 3.0
"""Modest, for when every class has only one label and none can be held out."""


class Trust(StrEnum):
    """Which of the teacher's guesses the student learns from."""

    NONE = "none"
    STEADY = "steady"
    ALL = "all"

    def select(self, y: Integers, guesses: Guesses) -> Mask:
        if self is Trust.NONE:
            return y != UNLABELLED
        return guesses.steady if self is Trust.STEADY else np.ones(len(y), dtype=bool)


HEAD_START = 2.5
"""Prior log odds for the pool, or against a doubtful one. With few labels the check is noisy."""


@dataclass(frozen=True)
class Verdict:
    weights: dict[Trust, float]
    """The student is a mean of one for each extent of trust, with these weights."""
    sharpness: float
    """The factor that turns the student's scores into honest log odds."""
    recalls: dict[Trust, float]
    """The UAR on held-out labels; empty if none could be held out."""

    @property
    def trust(self) -> Trust:
        """The extent that weighs most, and of equals the furthest."""
        return max(reversed(self.weights), key=self.weights.__getitem__)

    def train(self, points: Floats, y: Integers, guesses: Guesses) -> Student:
        """Give the student, whose scores are log odds."""
        students = (
            fit_student(points, y, guesses.targets, trust.select(y, guesses))
            for trust in self.weights
        )
        factors = self.sharpness * np.fromiter(self.weights.values(), np.float32)
        weights, biases = zip(*((each.weights, each.bias) for each in students), strict=True)
        return Student(np.tensordot(factors, weights, axes=1), factors @ np.array(biases))


def check_on_labels(
    points: Floats,
    teacher_points: Floats,
    y: Integers,
    speakers: Integers,
    shares: Floats | None,
    rng: np.random.Generator,
    *,
    doubtful: bool,
) -> Verdict:
    """Hold out speakers in turn, teach and learn without them, and score their labelled clips."""
    rows = _sample(y, rng)
    points, teacher_points, y = points[rows], teacher_points[rows], y[rows]
    trusts = list(Trust) if UNLABELLED in y else [Trust.NONE]
    head_start = -HEAD_START if doubtful else HEAD_START
    odds = np.array([0 if trust is Trust.NONE else head_start for trust in trusts])
    scores = np.zeros((len(trusts), len(y), y.max() + 1))
    scored = np.zeros(len(y), dtype=bool)
    for held in _hold_out(y, speakers[rows], rng):
        kept, labels = points[~held], y[~held]
        guesses = teach(teacher_points[~held], labels, shares)
        for each, trust in zip(scores, trusts, strict=True):
            student = fit_student(kept, labels, guesses.targets, trust.select(labels, guesses))
            each[held] = student.score(points[held])
        scored |= held & (y != UNLABELLED)
    if not scored.any():
        return Verdict(dict(zip(trusts, softmax(odds), strict=True)), UNCHECKED_SHARPNESS, {})
    scores, y = scores[:, scored], y[scored]
    losses = np.array([fit_sharpness(each, y)[1] for each in scores])
    weights = softmax(odds - losses * len(y) / CAUTION)
    sharpness, _ = fit_sharpness(np.tensordot(weights, scores, axes=1), y)
    recalls = {trust: mean_recall(each, y) for trust, each in zip(trusts, scores, strict=True)}
    return Verdict(dict(zip(trusts, weights, strict=True)), sharpness, recalls)


def _sample(y: Integers, rng: np.random.Generator) -> Integers:
    """Bound the work, and keep every class."""
    order, each = rng.permutation(len(y)), MOST_LABELLED // (y.max() + 1)
    limits = {UNLABELLED: MOST_UNLABELLED} | dict.fromkeys(range(y.max() + 1), each)
    return np.concatenate([order[y[order] == label][:limit] for label, limit in limits.items()])


def _hold_out(y: Integers, speakers: Integers, rng: np.random.Generator) -> Iterator[Mask]:
    """Yield the rows of each fold. Labels stay behind if their class would have no others."""
    labelled = y != UNLABELLED
    if len(np.unique(speakers[labelled])) < 3:
        speakers = np.arange(len(y))
    speakers = np.unique(speakers, return_inverse=True)[1]
    # Dealing out the speakers with most labels first gives every fold some.
    order = np.argsort(rng.random(speakers.max() + 1) - np.bincount(speakers, labelled))
    folds = np.argsort(order)[speakers] % FOLDS
    for fold in range(FOLDS):
        held = (folds == fold) & (~labelled | np.isin(y, y[folds != fold]))
        if labelled[held].any():
            yield held
