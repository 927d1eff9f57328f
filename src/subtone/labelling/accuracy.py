"""An estimate of accuracy that choosing clips actively does not bend.

Chosen clips are unusually typical at first and unusually hard later, so cross-validation over
all labels misleads. Instead, each clip has a fixed place in a random order, and some of the
labeller's turns go to that order. Its labelled beginning is a fair sample, however the other
labels came about, and it can be found again from the table alone.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import binomtest

from subtone.arrays import Integers, Mask
from subtone.labelling.pool import Labels, Pool

TURNS_PER_RANDOM_CLIP = 4
FEWEST_CHECKED = 5
FOLDS = 5


class Estimate(NamedTuple):
    share: float
    """Of the sample, the share that a model trained without those labels gets right."""
    low: float
    high: float
    """The ends of Wilson's 95% interval."""
    baseline: float
    """The share of the sample's commonest class."""
    checked: int


def fair_sample(order: Integers, labelled: Mask) -> Integers:
    """Return the clips of a random ``order`` that come before the first one with no label."""
    return order[np.logical_and.accumulate(labelled[order])]


def estimate_accuracy(pool: Pool, labels: Labels, sample: Integers) -> Estimate | None:
    """Score the default method on ``sample``, hiding its labels a part at a time."""
    if len(sample) < FEWEST_CHECKED:
        return None
    right = 0
    for fold in range(FOLDS):
        rows = sample[fold::FOLDS]
        shown = labels.copy()
        shown[rows] = None
        right += int(np.sum(pool.predict(shown).iloc[rows].idxmax(axis=1) == labels[rows]))
    low, high = binomtest(right, len(sample)).proportion_ci(method="wilson")
    baseline = pd.Series(labels[sample]).value_counts(normalize=True).iloc[0]
    return Estimate(right / len(sample), float(low), float(high), float(baseline), len(sample))
