"""Other takes on a clip: the same emotion in other words, another voice or other surroundings.

A learner that sees how the features move between a clip and its takes can learn to ignore
those movements, and needs no labels to do so.
"""

import zlib
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from subtone.arrays import Samples
from subtone.audio import degrade
from subtone.audio.signal import trim

VERSION = 3
"""Raised with any change to what a view does, so that caches notice."""

MOST_CLIPS = 600
"""For each view. More say little more about how features move."""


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
    """Add echo, noise or both, and hear them through another microphone."""
    rng = _seed_from(samples, "room")
    kind = rng.random()
    if kind < 0.6:
        seconds, direct = rng.uniform(0.15, 0.8), rng.uniform(-3, 12)
        samples = degrade.reverberate(samples, rng, seconds=seconds, direct=direct)
    if kind > 0.45:
        noise = degrade.make_noise(len(samples), rng)
        samples = degrade.add_noise(samples, noise, snr=rng.uniform(8, 25))
    return degrade.colour(samples, rng, decibels=rng.uniform(0, 3))


def _other_line(samples: Samples) -> Samples:
    """Pass through a narrow band, and sometimes a codec."""
    rng = _seed_from(samples, "line")
    samples = degrade.limit_band(samples, low=rng.uniform(100, 400), high=rng.uniform(3000, 4500))
    return degrade.compress(samples, step=rng.uniform(0.5, 3)) if rng.random() < 0.25 else samples


def _in_a_crowd(samples: Samples) -> Samples:
    rng = _seed_from(samples, "crowd")
    crowd = degrade.make_crowd(trim(samples), len(samples), rng)
    return degrade.add_noise(samples, crowd, snr=rng.uniform(10, 22))


def _with_hiss(samples: Samples) -> Samples:
    """Add the faint noise of a low recording level, or of few bits."""
    rng = _seed_from(samples, "hiss")
    return degrade.add_noise(samples, rng.standard_normal(len(samples)), snr=rng.uniform(20, 42))


def _seed_from(samples: Samples, view: str) -> np.random.Generator:
    """Let the audio decide, so that a view is the same wherever the clip stands in a table."""
    return np.random.default_rng(zlib.crc32(samples.tobytes() + view.encode()))


VIEWS: Mapping[str, Callable[[Samples], Samples]] = {
    "first-half": _first_half,
    "second-half": _second_half,
    "other-voice": _other_voice,
    "other-room": _other_room,
    "other-line": _other_line,
    "in-a-crowd": _in_a_crowd,
    "with-hiss": _with_hiss,
}
_FOR_EVERY_CLIP = ("first-half", "second-half", "other-voice")
_IN_TURN = (("other-room", "with-hiss"), ("other-line", "in-a-crowd"))
"""A clip gets one of these pairs, which keeps training on few clips quick."""


def choose_views(count: int) -> Sequence[tuple[str, ...]]:
    """Name the views to extract for each of ``count`` clips.

    The choice changes little as a table grows, so the cache keeps serving.
    """
    lots, coins = np.random.default_rng(0).random((count, 2)).T
    return [
        (_FOR_EVERY_CLIP if turn < MOST_CLIPS else ())
        + (_IN_TURN[round(coin)] if turn < len(_IN_TURN) * MOST_CLIPS else ())
        for turn, coin in zip(lots.argsort().argsort(), coins, strict=True)
    ]
