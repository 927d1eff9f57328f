"""Setting labelled rows aside for validation, however few there are."""

import numpy as np
from numpy.typing import ArrayLike

from subtone.arrays import Integers, Mask
from subtone.errors import DataError, UsageError
from subtone.learn.base import UNKNOWN_SPEAKER, UNLABELLED


def validation_folds(
    y: Integers, speakers: Integers, *, random: np.random.RandomState, folds: int = 5
) -> list[Mask]:
    """Cut each class evenly into at most ``folds`` parts, and return the rows of each part.

    A speaker's rows stay together as far as even parts allow. Every class keeps a row outside
    each fold, so a class's only row is never held out, and the list may be empty.
    """
    voice = random.permutation(speakers.max() + 2)[speakers - UNKNOWN_SPEAKER]
    order = np.lexsort((random.permutation(len(y)), voice))
    fold = np.full(len(y), -1)
    for label in np.unique(y[y != UNLABELLED]):
        rows = order[y[order] == label]
        if len(rows) > 1:
            fold[rows] = np.arange(len(rows)) * folds // len(rows)
    return [fold == number for number in np.unique(fold[fold >= 0])]


def hold_out(
    y: Integers, speakers: Integers, *, random: np.random.RandomState, one_in: int = 5
) -> Mask:
    """Pick one in ``one_in`` of each class's rows, rounded up; none if it has only one."""
    folds = validation_folds(y, speakers, random=random, folds=one_in)
    return folds[0] if folds else np.zeros(len(y), dtype=bool)


def given_rows(y: Integers, numbers: ArrayLike) -> Mask:
    """Check the rows that the user lists for validation, and mark them."""
    held = np.isin(np.arange(len(y)), numbers)
    if held.sum() != np.size(numbers) or not held.any() or UNLABELLED in y[held]:
        raise UsageError("validation must list the numbers of labelled rows, each once.")
    if not np.isin(y[held], y[~held]).all():
        raise DataError("The validation rows leave a class with no label to train on.")
    return held
