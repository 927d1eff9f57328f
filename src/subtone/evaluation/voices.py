"""Standing in for the speakers that a table does not name."""

import numpy as np
import pandas as pd

from subtone.arrays import Integers
from subtone.model.dataset import Dataset


def name_voices(dataset: Dataset, *, together: Integers, seed: int) -> pd.Series:
    """Fill the blank speakers with the names of similar voices.

    Clips with the same number in ``together`` get the same name. A group of voices in which most
    clips have a speaker takes that speaker's name.
    """
    given = dataset.clips.reindex(columns=["speaker"])["speaker"].astype("str")
    rows = np.flatnonzero(~np.isnan(dataset.X[:, 0]))
    found = pd.Series(_cluster(dataset.take(rows), seed), rows).reindex(given.index)
    found = pd.Series(together).map(_commonest(found, together)).fillna(-1)
    made_up = "voice " + pd.Series(pd.factorize(found)[0] + 1).astype("str")
    return given.fillna(found.map(_commonest(given, found.to_numpy()))).fillna(made_up)


def _cluster(dataset: Dataset, seed: int) -> Integers:
    from sklearn.cluster import KMeans
    from sklearn.preprocessing import scale

    return KMeans(min(10, len(dataset)), random_state=seed).fit_predict(scale(dataset.X))


def _commonest(values: pd.Series, groups: Integers) -> pd.Series:
    counts = pd.DataFrame({"group": groups, "value": values}).value_counts().reset_index()
    return counts.drop_duplicates("group").set_index("group")["value"]
