"""Letting the labels decide how far the unlabelled clips are trusted, and how sure to be."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from subtone.arrays import Floats, Integers, Mask
from subtone.learn.base import UNLABELLED
from subtone.learn.guided.student import fit_student
from subtone.learn.guided.teacher import teach
from subtone.learn.tuning import fit_sharpness, mean_recall

TRUSTS = (0.0, 0.1, 1.0)
HEAD_STARTS = (0.0, 1.0, 2.0)
"""Prior log odds of each. With few labels the check is noisy, and the pool usually helps."""
FOLDS = 5
MOST_LABELLED = 2000
MOST_UNLABELLED = 2000
UNCHECKED_SHARPNESS = 4.0


@dataclass(frozen=True)
class Verdict:
    trust: float
    sharpness: float
    """The factor that turns the student's scores into honest log odds."""
    recalls: dict[float, float]
    """The UAR on held-out labels at each trust; empty if none could be held out."""


def check_on_labels(
    points: Floats,
    teacher_points: Floats,
    y: Integers,
    speakers: Integers,
    shares: Floats | None,
    rng: np.random.Generator,
) -> Verdict:
    """Hold out speakers in turn, teach and learn without them, and score their labelled clips."""
    rows = _sample(y, rng)
    points, teacher_points, y = points[rows], teacher_points[rows], y[rows]
    trusts = TRUSTS if UNLABELLED in y else TRUSTS[:1]
    scores = np.zeros((len(trusts), len(y), y.max() + 1))
    scored = np.zeros(len(y), dtype=bool)
    for held in _hold_out(y, speakers[rows], rng):
        targets = teach(teacher_points[~held], y[~held], shares)
        for each, trust in zip(scores, trusts, strict=True):
            student = fit_student(points[~held], y[~held], targets, trust=trust)
            each[held] = student.score(points[held])
        scored |= held & (y != UNLABELLED)
    if not scored.any():
        return Verdict(trusts[-1], UNCHECKED_SHARPNESS, {})
    scores, y = scores[:, scored], y[scored]
    sharpnesses, losses = np.transpose([fit_sharpness(each, y) for each in scores])
    best = np.argmax(HEAD_STARTS[: len(trusts)] - losses * len(y))
    recalls = {trust: mean_recall(each, y) for trust, each in zip(trusts, scores, strict=True)}
    return Verdict(trusts[best], sharpnesses[best], recalls)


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
