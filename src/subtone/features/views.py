"""Other takes on a clip: the same voice and emotion, in other words or another room.

A learner that sees how the features move between a clip and its takes can learn to ignore
those movements, and needs no labels to do so.
"""

import zlib
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from subtone.arrays import Mask, Samples
from subtone.audio import degrade

VERSION = 1
"""Raised with any change to what a view does, so that caches notice."""

MOST_CLIPS = 1500
"""More clips than this say little more about how features move."""


def _first_half(samples: Samples) -> Samples:
    return samples[: len(samples) // 2]


def _second_half(samples: Samples) -> Samples:
    return samples[len(samples) // 2 :]


def _noisy(samples: Samples) -> Samples:
    rng = _seed_from(samples, "noisy")
    return degrade.add_noise(samples, degrade.make_noise(len(samples), rng), snr=rng.uniform(8, 25))


def _reverberant(samples: Samples) -> Samples:
    rng = _seed_from(samples, "reverberant")
    return degrade.reverberate(
        samples, rng, seconds=rng.uniform(0.15, 0.8), direct=rng.uniform(-3, 12)
    )


def _narrow(samples: Samples) -> Samples:
    rng = _seed_from(samples, "narrow")
    return degrade.limit_band(samples, low=rng.uniform(50, 400), high=rng.uniform(3000, 5000))


def _seed_from(samples: Samples, view: str) -> np.random.Generator:
    return np.random.default_rng(zlib.crc32(samples.tobytes() + view.encode()))


VIEWS: Mapping[str, Callable[[Samples], Samples]] = {
    "first-half": _first_half,
    "second-half": _second_half,
    "noisy": _noisy,
    "reverberant": _reverberant,
    "narrow": _narrow,
}


def choose_views(labelled: Mask) -> Sequence[tuple[str, ...]]:
    """Name the views to extract for each clip."""
    order = np.random.default_rng(0).permutation(len(labelled))
    return [tuple(VIEWS) if place < MOST_CLIPS else () for place in order]
