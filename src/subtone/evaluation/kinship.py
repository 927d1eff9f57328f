"""What ties clips together, so that one of them in training would give the others away."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from sklearn.neighbors import NearestNeighbors

from subtone.arrays import Floats, Integers, Mask
from subtone.evaluation.voices import known_speakers, name_voices
from subtone.model.dataset import Dataset

SKETCH_COLUMNS = 128
ROWS_PER_BLOCK = 2048
NEIGHBOURS = 4
COPY_DISTANCE = 0.55
"""The most that a copy is from its clip, as a share of the way to the last of its neighbours."""
FEWEST_COLUMNS_TO_TELL_COPIES = 100


@dataclass(frozen=True)
class Kinship:
    """For each clip, the numbers of its speaker, its source recording and its set of copies."""

    voices: pd.Series
    """What to call each clip's speaker. A guess never passes for a given name. NaN if unknown."""
    speakers: Integers
    recordings: Integers
    copies: Integers

    @classmethod
    def of(cls, dataset: Dataset, *, find_voices: bool = True, seed: int = 0) -> Self:
        clips = dataset.clips.reindex(columns=["path", "recording"])
        recordings = connect([number(clips["path"]), number(clips["recording"])])
        copies = find_copies(dataset)
        voices = given = known_speakers(dataset.clips)
        if find_voices and given.isna().any():
            voices = name_voices(dataset, together=connect([recordings, copies]), seed=seed)
        names = given.fillna(voices.mask(voices.isin(given), "like " + voices))
        return cls(names, number(voices), recordings, copies)

    def blocks(self, rows: Mask) -> Integers:
        """Number the smallest sets of ``rows`` that share nothing with each other."""
        return connect(tie[rows] for tie in self._ties)

    def related_to(self, rows: Mask) -> Mask:
        """Mark ``rows``, and every clip that shares anything with one of them."""
        return np.logical_or.reduce([np.isin(tie, tie[rows]) for tie in self._ties])

    @property
    def _ties(self) -> tuple[Integers, ...]:
        return self.speakers, self.recordings, self.copies


def number(names: pd.Series) -> Integers:
    """Number equal names alike, and give each blank a number of its own."""
    codes = pd.factorize(names)[0]
    return np.where(codes < 0, codes.max(initial=0) + 1 + np.arange(len(codes)), codes)


def connect(ties: Iterable[Integers]) -> Integers:
    """Number the sets of rows that a chain of equal numbers, in any of ``ties``, joins."""
    leaders = []
    for tie in ties:
        _, first, group = np.unique(tie, return_index=True, return_inverse=True)
        leaders.append(first[group])
    count = len(leaders[0])
    return _join(count, np.tile(np.arange(count), len(leaders)), np.concatenate(leaders))


def _join(count: int, these: Integers, those: Integers) -> Integers:
    graph = coo_array((np.ones(len(these)), (these, those)), shape=(count, count))
    return connected_components(graph, directed=False)[1]


def find_copies(dataset: Dataset) -> Integers:
    """Number clips alike if their samples are the same, or a labelled one's features nearly so."""
    described = ~np.isnan(dataset.X[:, 0])
    same = number(dataset.clips["fingerprint"].where(described))
    labelled = np.isin(same, same[dataset.clips["label"].notna()])
    rows = np.flatnonzero(described & ~pd.Series(same).duplicated().to_numpy())
    asking = np.flatnonzero(labelled[rows])
    too_few = len(rows) <= NEIGHBOURS or dataset.X.shape[1] < FEWEST_COLUMNS_TO_TELL_COPIES
    if too_few or not len(asking):
        return same
    points = sketch(dataset.X, rows)
    search = NearestNeighbors(n_neighbors=NEIGHBOURS + 1).fit(points)
    distances, neighbours = search.kneighbors(points[asking])
    asker, rank = np.nonzero(distances < COPY_DISTANCE * distances[:, -1:])
    return connect([same, _join(len(same), rows[asking[asker]], rows[neighbours[asker, rank]])])


def sketch(X: Floats, rows: Integers) -> Floats:
    """Project standardised ``rows`` at random onto a few columns, which keeps their distances."""
    sample = X[rows[:: len(rows) // ROWS_PER_BLOCK + 1]]
    mean, spread = sample.mean(axis=0), sample.std(axis=0)
    basis = np.random.default_rng(0).standard_normal((X.shape[1], SKETCH_COLUMNS), np.float32)
    basis /= np.where(spread > 1e-6 * np.abs(mean), spread, np.inf)[:, None]
    blocks = np.array_split(rows, len(rows) // ROWS_PER_BLOCK + 1)
    return np.concatenate([(X[block] - mean) @ basis for block in blocks])
