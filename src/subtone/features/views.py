"""Other takes on a clip: the same emotion in other words, another voice or another room.

A learner that sees how the features move between a clip and its takes can learn to ignore
those movements, and needs no labels to do so.
"""

import zlib
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from subtone.arrays import Mask, Samples
from subtone.audio import degrade
from subtone.audio.signal import trim

VERSION = 2
"""Raised with any change to what a view does, so that caches notice."""

MOST_CLIPS = 600
"""More clips than this say little more about how features move."""


def _first_half(samples: Samples) -> Samples:
    speech = trim(samples)
    return speech[: len(speech) // 2]


def _second_half(samples: Samples) -> Samples:
    speech = trim(samples)
    return speech[len(speech) // 2 :]


def _other_voice(samples: Samples) -> Samples:
    rng = _seed_from(samples, "voice")
    return degrade.change_speed(trim(samples), np.exp(rng.choice([-1, 1]) * rng.uniform(0.06, 0.2)))


def _other_room(samples: Samples) -> Samples:
    """Apply at least one of noise, echo and a narrow band, in the order that the world does."""
    rng = _seed_from(samples, "room")
    applies = rng.random(3) < 0.3
    applies[rng.choice(3, p=[0.3, 0.45, 0.25])] = True
    echoing, noisy, narrow = applies
    if echoing:
        seconds, direct = rng.uniform(0.15, 0.8), rng.uniform(-3, 12)
        samples = degrade.reverberate(samples, rng, seconds=seconds, direct=direct)
    if noisy:
        crowd = rng.random() < 0.25
        noise = degrade.make_crowd(samples, rng) if crowd else degrade.make_noise(len(samples), rng)
        samples = degrade.add_noise(samples, noise, snr=rng.uniform(8, 25))
    samples = degrade.colour(samples, rng, decibels=rng.uniform(0, 3))
    if narrow:
        samples = degrade.limit_band(
            samples, low=rng.uniform(100, 400), high=rng.uniform(3000, 4500)
        )
    return degrade.compress(samples, step=rng.uniform(0.5, 3)) if rng.random() < 0.2 else samples


def _seed_from(samples: Samples, view: str) -> np.random.Generator:
    """Let the audio decide, so that a view is the same wherever the clip stands in a table."""
    return np.random.default_rng(zlib.crc32(samples.tobytes() + view.encode()))


VIEWS: Mapping[str, Callable[[Samples], Samples]] = {
    "first-half": _first_half,
    "second-half": _second_half,
    "other-voice": _other_voice,
    "other-room": _other_room,
}


def choose_views(labelled: Mask) -> Sequence[tuple[str, ...]]:
    """Name the views to extract for each clip.

    The choice ignores labels, and changes little as a table grows, so the cache keeps serving.
    """
    turns = np.random.default_rng(0).random(len(labelled)).argsort().argsort()
    return [tuple(VIEWS) if turn < MOST_CLIPS else () for turn in turns]
