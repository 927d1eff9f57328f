"""From labels to a student, in a space that has already been found."""

from dataclasses import dataclass

import numpy as np

from subtone.arrays import Floats, Integers
from subtone.learn.base import UNKNOWN_SPEAKER, UNLABELLED
from subtone.learn.guided import teacher
from subtone.learn.guided.algebra import one_hot
from subtone.learn.guided.shares import estimate_shares
from subtone.learn.guided.space import Space
from subtone.learn.guided.student import Student
from subtone.learn.guided.trust import Verdict, check_on_labels
from subtone.learn.guided.voices import find_offsets, find_voices, is_well_known

LEAST_CONTRAST_KEPT = 0.5
"""Speakers or sentences are not set aside if that would leave less of the classes' contrast."""
WIDEST = 3
LEAST_SPREAD_KEPT = 0.4
"""Of that many widest axes. Speakers who each show one emotion leave about a quarter."""
FEWEST_PER_CLASS = 5
"""Of unlabelled clips."""


@dataclass(frozen=True)
class Lesson:
    """What was learned, and what the training clips decided on the way."""

    student: Student
    """Maps points of the space to log odds."""
    targets: Floats
    """The real and the soft labels, in shape (clips, classes)."""
    verdict: Verdict
    sentences: int
    """How many repeated sentences were set aside."""
    voices: int
    """How many groups of like voices stood in for speakers that were not named."""
    speakers_set_aside: bool
    shares_are_unequal: bool


def learn(space: Space, y: Integers, speakers: Integers | None = None, *, seed: int = 0) -> Lesson:
    """Teach and fit a student. Classes and speakers count from 0, with -1 for none."""
    points, scripts = space.without_scripts(space.points), space.scripts
    if not _keeps_contrast(points, space.points, y):
        points, scripts = space.points, scripts[:, :0]

    widest = points[:, : teacher.AXES]
    speakers = np.full(len(y), UNKNOWN_SPEAKER) if speakers is None else speakers
    named = is_well_known(speakers)
    voices = speakers if named.all() else find_voices(widest, one_hot(y))
    offsets = np.where(named[:, None], find_offsets(widest, speakers), find_offsets(widest, voices))
    groups = np.where(named, speakers, -1 - voices)
    is_ambiguous = _may_be_classes(offsets, widest, y, groups)
    speakers_set_aside = not is_ambiguous and _keeps_contrast(widest - offsets, widest, y)
    teacher_points = widest - offsets if speakers_set_aside else widest

    shares = estimate_shares(teacher_points, y) if UNLABELLED in y else None
    rng = np.random.default_rng(seed)
    # The teacher needs each class to show as a cluster, which it may not in such a pool.
    is_small = np.sum(y == UNLABELLED) < FEWEST_PER_CLASS * (y.max() + 1)
    doubtful = bool(is_small or is_ambiguous or shares is not None)
    verdict = check_on_labels(points, teacher_points, y, groups, shares, rng, doubtful=doubtful)
    guesses = teacher.teach(teacher_points, y, shares)
    return Lesson(
        verdict.train(points, y, guesses),
        guesses.targets,
        verdict,
        sentences=scripts.shape[1] + 1 if scripts.size else 0,
        voices=len(np.unique(voices[~named])),
        speakers_set_aside=speakers_set_aside,
        shares_are_unequal=shares is not None,
    )


def _may_be_classes(offsets: Floats, points: Floats, y: Integers, groups: Integers) -> bool:
    """Tell whether voices fill the widest axes, while the labels cannot tell them from emotions.

    They can as soon as two of them share a class or a speaker.
    """
    labelled = y != UNLABELLED
    if any(len(np.unique(each[labelled])) < labelled.sum() for each in (y, groups)):
        return False
    after, before = (each[:, :WIDEST].var(axis=0).sum() for each in (points - offsets, points))
    return bool(after < LEAST_SPREAD_KEPT * before)


def _keeps_contrast(after: Floats, before: Floats, y: Integers) -> bool:
    def contrast(points: Floats) -> float:
        """Sum, over pairs of labelled clips, their likeness times how far their classes agree."""
        points, members = points[y != UNLABELLED], one_hot(y[y != UNLABELLED])
        points, members = points - points.mean(axis=0), members - members.mean(axis=0)
        with_self = np.square(members).sum(axis=1) @ np.square(points).sum(axis=1)
        return float(np.square(members.T @ points).sum() - with_self)

    return contrast(after) >= LEAST_CONTRAST_KEPT * contrast(before)
