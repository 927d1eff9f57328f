"""Labels that the other labels speak against."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import softmax

from subtone.arrays import Floats, Integers
from subtone.labelling.pool import Pool

FEWEST_OF_A_CLASS = 3
"""With fewer, the others say too little of the class to judge one."""
SHARPNESSES = np.geomspace(1, 60, 20)
SLIP_RATES = np.geomspace(0.01, 0.2, 6)


def find_doubts(pool: Pool, given: ArrayLike) -> pd.DataFrame:
    """Give ``sounds_like`` and ``doubt`` for each label that is more likely wrong than right.

    The index is the clip's row in the pool.
    """
    labels = pd.Series(np.asarray(given, dtype=object), dtype="str")
    labels = labels[labels.map(labels.value_counts()) >= FEWEST_OF_A_CLASS]
    y, classes = pd.factorize(labels)
    sounds_like = y
    doubt: Floats = np.zeros(len(y))
    if len(classes) > 1:
        # Either view may be the better: some speakers show one emotion, and others all.
        points = np.hstack([pool.points[labels.index], pool.within_voice[labels.index]])
        scores = _score_each_without_its_label(points / np.sqrt(2), y)
        sounds_like, doubt = scores.argmax(axis=1), _chance_of_a_slip(scores, y)
    doubts = pd.DataFrame({"sounds_like": classes[sounds_like], "doubt": doubt}, labels.index)
    doubts = doubts[(doubt > 0.5) & (sounds_like != y)]
    return doubts.sort_values("doubt", ascending=False, kind="stable").round(3)


def _score_each_without_its_label(points: Floats, y: Integers) -> Floats:
    """Leave-one-out ridge regression, in closed form."""
    Z, targets = np.column_stack([points, np.ones(len(y))]), np.eye(y.max() + 1)[y]
    solved = np.linalg.solve(Z.T @ Z + np.eye(Z.shape[1]), Z.T)
    leverage = np.einsum("ij,ji->i", Z, solved)[:, None]
    return (Z @ (solved @ targets) - leverage * targets) / (1 - leverage)


def _chance_of_a_slip(scores: Floats, y: Integers) -> Floats:
    """Apply Bayes' rule to a labeller who at times presses a key at random.

    Neither how often they do, nor how far to trust the scores, is known. So average over both,
    by how well each pair explains all the labels.
    """
    own = np.stack([softmax(each * scores, axis=1)[np.arange(len(y)), y] for each in SHARPNESSES])
    rates = SLIP_RATES[:, None, None]
    by_slip = rates * (1 - own) / (scores.shape[1] - 1)
    likelihood = by_slip + (1 - rates) * own
    return np.tensordot(softmax(np.log(likelihood).sum(axis=2)), by_slip / likelihood)
