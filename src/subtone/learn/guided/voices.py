"""What sets one speaker's clips apart from another's, and finding speakers that are not named."""

import numpy as np
from scipy import linalg, sparse
from scipy.cluster.hierarchy import fcluster, linkage

from subtone.arrays import Floats, Integers, Mask
from subtone.learn.base import UNKNOWN_SPEAKER
from subtone.learn.guided.algebra import LeaveOneOut, unit_rows

FEWEST_CLIPS = 4
"""A speaker with fewer says too little of their voice, and is treated as not named."""
IMAGINED_CLIPS = 2
AXES = 40
CLIPS_PER_VOICE = 50
MOST_VOICES = 40
MOST_CLIPS_CLUSTERED = 2000
ROUNDS = 6


def is_well_known(speakers: Integers) -> Mask:
    return (speakers != UNKNOWN_SPEAKER) & (np.bincount(speakers + 1)[speakers + 1] >= FEWEST_CLIPS)


def find_offsets(points: Floats, speakers: Integers) -> Floats:
    """Give each row the mean of its speaker's other rows, shrunk if they are few."""
    codes, rows = speakers + 1, np.arange(len(points))
    centred = points - points.mean(axis=0)
    sums = sparse.csr_array((np.ones(len(rows), np.float32), (codes, rows))) @ centred
    others = np.bincount(codes).astype(np.float32) - 1
    return (sums[codes] - centred) / (others + IMAGINED_CLIPS)[codes, None]


def find_voices(points: Floats, targets: Floats) -> Integers:
    """Group clips by voice. ``targets``, real or soft labels, show which directions to ignore.

    Once the emotions are projected out and the rest is whitened, speakers are the plainest
    clusters left. A group may hold several speakers who sound alike.
    """
    count = min(len(points) // CLIPS_PER_VOICE, MOST_VOICES)
    if count < 2:
        return np.zeros(len(points), dtype=np.intp)
    points = points - points.mean(axis=0)
    emotions = linalg.orth(points.T @ targets, rcond=1e-4)
    points -= points @ emotions @ emotions.T
    powers, axes = linalg.eigh(points.T @ points)
    points = unit_rows(
        points @ (axes / np.sqrt(np.abs(powers) + 1e-4 * powers[-1] + 1e-9))[:, -AXES:]
    )

    sample = np.random.default_rng(0).permutation(len(points))[:MOST_CLIPS_CLUSTERED]
    clusters = fcluster(linkage(points[sample], "ward"), count, "maxclust") - 1
    identity = np.eye(count, dtype=np.float32)
    voices = (points @ unit_rows(identity[clusters].T @ points[sample]).T).argmax(axis=1)
    ridge = LeaveOneOut(points, np.ones(len(points), np.float32), penalty=1)
    for _ in range(ROUNDS):
        scores = ridge.predict(identity[voices])
        voices = unit_rows((scores - scores.mean(axis=0)).T).argmax(axis=0)
    return voices
