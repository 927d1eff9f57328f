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
from subtone.model.dataset import Dataset
from subtone.model.training import fit_learner

TURNS_PER_RANDOM_CLIP = 4
FEWEST_CHECKED = 5
FOLDS = 3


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


def estimate_accuracy(dataset: Dataset, sample: Integers, *, seed: int = 0) -> Estimate | None:
    """Score the default method on ``sample``, hiding its labels a part at a time."""
    if len(sample) < FEWEST_CHECKED:
        return None
    labels = dataset.clips["label"].to_numpy(dtype=object)
    right = 0
    for fold in range(FOLDS):
        rows = sample[fold::FOLDS]
        shown = labels.copy()
        shown[rows] = None
        classes = np.sort(pd.unique(shown[pd.notna(shown)]))
        codes = np.zeros(len(rows), dtype=int)
        if len(classes) > 1:
            codes = fit_learner(dataset.with_labels(shown), seed=seed).predict(dataset.X[rows])
        right += int(np.sum(classes[codes] == labels[rows]))
    low, high = binomtest(right, len(sample)).proportion_ci(method="wilson")
    baseline = pd.Series(labels[sample]).value_counts(normalize=True).iloc[0]
    return Estimate(right / len(sample), float(low), float(high), float(baseline), len(sample))
