"""A scorer and a splitter for scikit-learn's searches, whose own take ``-1`` for a class."""

from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.metrics import recall_score
from sklearn.model_selection import BaseCrossValidator
from sklearn.utils import _safe_indexing, check_consistent_length, check_random_state

from subtone.arrays import Integers
from subtone.errors import DataError, UsageError
from subtone.learn.base import is_labelled


def uar_scorer(estimator: Any, X: ArrayLike, y: ArrayLike) -> float:
    """Score the labelled rows by unweighted average recall, from 0 to 1. Pass it as ``scoring``."""
    rows = np.flatnonzero(is_labelled(y))
    if not len(rows):
        raise DataError("None of the test rows has a label. Split them with SpeakerFolds.")
    truth = np.array(np.asarray(y)[rows].tolist())  # Without the -1s, objects have one type.
    predicted = np.array(estimator.predict(_safe_indexing(X, rows)).tolist())
    return float(recall_score(truth, predicted, labels=np.unique(truth), average="macro"))


class SpeakerFolds(BaseCrossValidator):
    """Test on labelled rows only, and train on every row of the other speakers.

    Each labelled row is tested once, and the folds are as even in each class as whole speakers
    allow. A row whose group is ``None`` or NaN stands alone, as all do without ``groups``.

    Parameters
    ----------
    n_splits : the number of folds
    random_state : breaks ties between speakers with equally many labels
    """

    __metadata_request__split: ClassVar[dict[str, bool]] = {"groups": True}

    def __init__(self, n_splits: int = 5, *, random_state: int | None = 0) -> None:
        self.n_splits = n_splits
        self.random_state = random_state

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return self.n_splits

    def split(
        self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None
    ) -> Iterator[tuple[Integers, Integers]]:
        """Yield the positions of each fold's training rows and test rows."""
        check_consistent_length(X, y, groups)
        labelled = is_labelled(y)
        speakers = np.full(len(labelled), -1)
        if groups is not None:
            speakers = pd.factorize(np.asarray(groups, dtype=object))[0]
        speakers = np.where(speakers < 0, len(speakers) + np.arange(len(speakers)), speakers)
        folds = np.full(len(labelled), -1)
        folds[labelled] = deal_folds(
            np.asarray(y)[labelled], speakers[labelled], self.n_splits, seed=self.random_state
        )
        for fold in range(self.n_splits):
            test = np.flatnonzero(folds == fold)
            yield np.flatnonzero(~np.isin(speakers, speakers[test])), test


def deal_folds(labels: ArrayLike, groups: ArrayLike, folds: int, *, seed: int | None) -> Integers:
    """Give each row its fold. No group is parted, no fold is empty, and classes are spread out."""
    if folds < 2:
        raise UsageError(f"Cross-validation needs at least 2 folds, not {folds}.")
    members, names = pd.factorize(np.asarray(groups))
    if len(names) < folds:
        raise DataError(
            f"{folds} folds need labels from at least {folds} speakers, but there are {len(names)}."
        )
    classes = pd.factorize(np.asarray(labels))[0]
    shares = np.zeros((len(names), classes.max() + 1))
    np.add.at(shares, (members, classes), 1 / np.bincount(classes)[classes])
    ties = check_random_state(seed).permutation(len(names))
    loads, dealt = np.zeros((folds, shares.shape[1])), np.zeros(len(names), dtype=int)
    for group in np.lexsort((ties, -shares.max(axis=1).round(9))):
        dealt[group] = np.lexsort((loads.sum(axis=1), loads @ shares[group]))[0]
        loads[dealt[group]] += shares[group]
    return dealt[members]
