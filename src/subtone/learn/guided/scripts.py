"""Finding the sentences that an acted corpus has every speaker repeat.

Clips of one sentence lie closer together than clips of one emotion, and would mislead a teacher.
"""

import numpy as np
from scipy import linalg
from sklearn.preprocessing import normalize

from subtone.arrays import Floats

MOST_CLIPS = 800
FEWEST_CLIPS = 40
NEIGHBOURS = 5
INSULARITY = 0.94
"""The share of a group's neighbours that must be its own members."""
WORDINESS = 1.0
"""How much plainer a sentence must be in the word columns than in the voice columns."""


def find_scripts(*, voice: Floats, words: Floats) -> Floats:
    """Give contrasts between sentences, in shape (clips, sentences - 1). Free speech has none.

    Both arguments are centred features of the same clips. A sentence is an island in the graph
    of nearest neighbours by ``words``. So may a speaker or an emotion be, but those show at
    least as plainly in ``voice``.
    """
    # Copies of one clip would be an island too.
    rows = np.unique(words.sum(axis=1), return_index=True)[1]
    rows = np.random.default_rng(0).permutation(rows)[:MOST_CLIPS]
    if len(rows) < FEWEST_CLIPS or not voice.any():
        return np.zeros((len(words), 0), np.float32)
    islands = _find_islands(words[rows])
    contrasts = np.zeros((len(words), islands.shape[1]), np.float32)
    contrasts[rows] = islands
    if not contrasts.size:
        return contrasts
    in_words, in_voice = (contrasts.T @ part / np.linalg.norm(part) for part in (words, voice))
    floor = 1e-6 * np.eye(contrasts.shape[1], dtype=np.float32)
    ratios, mixtures = linalg.eigh(in_words @ in_words.T, in_voice @ in_voice.T + floor)
    return contrasts @ mixtures[:, ratios > WORDINESS]


def _find_islands(points: Floats) -> Floats:
    """Give the centred, orthonormal functions that barely change from a point to its neighbours."""
    points = normalize(points)
    likeness = points @ points.T
    np.fill_diagonal(likeness, -np.inf)
    near = likeness >= np.partition(likeness, -NEIGHBOURS)[:, [-NEIGHBOURS]]
    links = (near | near.T).astype(np.float32)
    scale = links.sum(axis=1, keepdims=True) ** -0.5
    _, functions = linalg.eigh(links * scale * scale.T, subset_by_value=(INSULARITY, 2))
    functions *= scale
    # One of them is constant, and centring leaves nothing of it.
    return linalg.svd(functions - functions.mean(axis=0), full_matrices=False)[0][:, :-1]
