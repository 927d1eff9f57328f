"""Scores of predicted labels, in percent. A clip given no label (None or NaN) counts as wrong."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from subtone.arrays import Floats

LEVEL = 0.95
NO_LABEL = ""
"""The confusion matrix's column for clips given no label. No class can have this name."""


def accuracy(truth: ArrayLike, predicted: ArrayLike) -> float:
    return float(100 * _hits(truth, predicted).mean())


def recalls(truth: ArrayLike, predicted: ArrayLike) -> pd.Series:
    """Give the recall of each class in ``truth``, in sorted order.

    Here and below, ``predicted`` may have the shape (draws, clips), for the mean over the draws.
    """
    return 100 * pd.Series(_hits(truth, predicted)).groupby(np.asarray(truth)).mean()


def uar(truth: ArrayLike, predicted: ArrayLike) -> float:
    """Give the unweighted average recall: the mean recall of the classes in ``truth``."""
    return float(recalls(truth, predicted).mean())


def uar_interval(truth: ArrayLike, predicted: ArrayLike, groups: ArrayLike) -> tuple[float, float]:
    """Give a 95% interval for the UAR on other speakers, or NaN if ``groups`` has only one.

    A speaker's clips are right or wrong together, so they are worth fewer than their number. A
    jackknife over speakers tells how many, and Wilson's interval for that many keeps its width
    near 0 and 100. With a dozen speakers, a bootstrap would be too narrow.
    """
    classes = pd.factorize(np.asarray(truth, dtype=object))[0]
    speakers = pd.factorize(np.asarray(groups, dtype=object), use_na_sentinel=False)[0]
    count = speakers.max() + 1
    if count < 2:
        return np.nan, np.nan
    clips, right = np.zeros((2, count, classes.max() + 1))
    np.add.at(clips, (speakers, classes), 1)
    np.add.at(right, (speakers, classes), _hits(truth, predicted))
    by_class = right.sum(axis=0) / clips.sum(axis=0)
    others = clips.sum(axis=0) - clips
    # A class that has one speaker is unknown without them, and so counts as chance.
    without = np.full_like(clips, 1 / len(by_class))
    np.divide(right.sum(axis=0) - right, others, out=without, where=others > 0)
    score, variance = by_class.mean(), (count - 1) * without.mean(axis=1).var()
    worth = len(by_class) ** 2 / (1 / clips.sum(axis=0)).sum()
    if variance > 0 and 0 < score < 1:
        worth = min(worth, score * (1 - score) / variance)
    slack = stdtrit(count - 1, (1 + LEVEL) / 2) ** 2 / worth
    centre = (score + slack / 2) / (1 + slack)
    reach = np.sqrt(slack * score * (1 - score) + slack**2 / 4) / (1 + slack)
    return float(100 * max(0, centre - reach)), float(100 * min(1, centre + reach))


def confusion(
    truth: ArrayLike, predicted: ArrayLike, classes: Sequence[Any] | None = None
) -> pd.DataFrame:
    """Count the clips of each true class (a row) by their predicted class (a column)."""
    guesses = np.asarray(predicted, dtype=object)
    actual = np.broadcast_to(np.asarray(truth, dtype=object), guesses.shape).ravel()
    given = pd.notna(guesses.ravel())
    names = sorted({*actual, *guesses.ravel()[given]}) if classes is None else list(classes)
    columns = pd.Index(names if given.all() else [*names, NO_LABEL], name="predicted")
    cells = columns.get_indexer(pd.Index(np.where(given, guesses.ravel(), NO_LABEL)))
    counts = np.zeros((len(names), len(columns)), dtype=int)
    np.add.at(counts, (columns.get_indexer(pd.Index(actual)), cells), 1)
    table = pd.DataFrame(counts, pd.Index(names, name="true"), columns)
    return table.iloc[np.flatnonzero(counts.any(axis=1))]


def row_shares(counts: pd.DataFrame) -> pd.DataFrame:
    """Turn a confusion matrix into the percentage of each true class."""
    return 100 * counts.div(counts.sum(axis=1), axis=0)


def calibration(confidence: ArrayLike, right: ArrayLike, *, bins: int = 10) -> pd.DataFrame:
    """Sort predictions into equally full bins, and give ``confidence``, ``right`` and ``clips``."""
    clips = pd.DataFrame({"confidence": np.asarray(confidence), "right": np.asarray(right)})
    clips = 100 * clips.dropna().astype(float)
    by_bin = clips.groupby((clips["confidence"].rank(method="min") - 1) * bins // len(clips))
    return by_bin.mean().assign(clips=by_bin.size()).reset_index(drop=True)


def calibration_error(bins: pd.DataFrame) -> float:
    """Give the mean gap, in points, between confidence and being right."""
    gaps = (bins["confidence"] - bins["right"]).abs()
    return float(np.average(gaps, weights=bins["clips"])) if len(bins) else np.nan


def _hits(truth: ArrayLike, predicted: ArrayLike) -> Floats:
    actual, guesses = np.asarray(truth, dtype=object), np.asarray(predicted, dtype=object)
    return np.atleast_2d(guesses == actual).mean(axis=0)
