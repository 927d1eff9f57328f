"""Standing in for the speakers that a table does not name.

Folds need each speaker to be whole within a group; several may well share one. So the groups are
few and coarse.
"""

from collections.abc import Iterator
from pathlib import PurePath

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import fcluster, ward
from sklearn.metrics import pairwise_distances_argmin
from sklearn.preprocessing import StandardScaler, normalize
from sklearn.utils.extmath import randomized_svd

from subtone.arrays import Floats, Integers
from subtone.model.dataset import Dataset

GROUPS = 10
COMPONENTS = 80
CLIPS_PER_COMPONENT = 5
MOST_ROWS = 3000


def known_speakers(clips: pd.DataFrame) -> pd.Series:
    """Give the speakers that the user named.

    Splitting channels names them after their file, which hides anyone who is in several calls.
    """
    names = clips.reindex(columns=["speaker"])["speaker"].astype("str")
    if "channel" not in clips:
        return names
    files = clips["file"].map(lambda file: PurePath(file).name)
    stand_ins = (files + " channel " + clips["channel"].astype("str")).astype("str")
    return names.mask(names.map(lambda name: PurePath(name).name, na_action="ignore") == stand_ins)


def name_voices(dataset: Dataset, *, together: Integers, seed: int) -> pd.Series:
    """Fill the blank speakers with the names of groups of similar voices.

    Clips with the same number in ``together`` are in the same group. A group that holds clips of
    known speakers takes the name of the commonest.
    """
    clips = dataset.clips
    given = known_speakers(clips)
    rows = np.flatnonzero(~np.isnan(dataset.X[:, 0]))
    rng = np.random.default_rng(seed)
    groups = np.zeros(len(clips), dtype=int)
    if len(np.unique(together[rows])) > 1:
        points = pd.DataFrame(_voice_space(dataset, rows, rng)).groupby(together[rows]).mean()
        for found in _finer_and_finer(normalize(np.ascontiguousarray(points)), rng):
            # A clip with no features cannot leak, so any group will do.
            groups = (
                pd.Series(found, points.index).reindex(together, fill_value=found[0]).to_numpy()
            )
            if pd.Series(groups).groupby(clips["label"]).nunique().min() > 1:
                break
    known = pd.DataFrame({"group": groups, "speaker": given}).value_counts().index
    commonest = dict(reversed(known.tolist()))
    numbers = pd.factorize(groups)[0] + 1
    names = [commonest.get(group, f"voice {n}") for group, n in zip(groups, numbers, strict=True)]
    return given.fillna(pd.Series(names, dtype="str"))


def _voice_space(dataset: Dataset, rows: Integers, rng: np.random.Generator) -> Floats:
    """Whiten, since the largest components follow emotion and words rather than the speaker."""
    chosen = dataset.features.teacher_columns()
    columns = np.arange(dataset.X.shape[1]) if chosen is None else np.asarray(chosen)
    sample = dataset.X[np.ix_(rng.permutation(rows)[:MOST_ROWS], columns)]
    scaler = StandardScaler().fit(sample)
    count = min(COMPONENTS, len(columns), len(sample) // CLIPS_PER_COMPONENT + 1)
    _, sizes, axes = randomized_svd(scaler.transform(sample), count, random_state=0)
    basis = axes.T / (sizes + 1e-3 * sizes[0] + 1e-9)
    blocks = np.array_split(rows, len(rows) // MOST_ROWS + 1)
    return np.vstack([scaler.transform(dataset.X[np.ix_(b, columns)]) @ basis for b in blocks])


def _finer_and_finer(points: Floats, rng: np.random.Generator) -> Iterator[Integers]:
    """Yield groupings of the points. A finer one serves if a class would lie in only one group."""
    sample = points[rng.permutation(len(points))[:MOST_ROWS]]
    tree, nearest = ward(sample), pairwise_distances_argmin(points, sample)
    fewest = int(np.clip(len(points) // 2, 2, GROUPS))
    for count in (fewest, 2 * fewest, 4 * fewest):
        yield fcluster(tree, count, "maxclust")[nearest]
