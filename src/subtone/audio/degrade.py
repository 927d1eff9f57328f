"""What rooms, microphones and lines do to speech."""

import numpy as np
from scipy import fft

from subtone.arrays import Floats, Samples

RATE = 16_000


def add_noise(samples: Samples, noise: Floats, *, snr: float) -> Samples:
    """Mix in ``noise`` of the same length, ``snr`` decibels under the samples."""
    gain = samples.std() / noise.std() * 10 ** (-snr / 20)
    return (samples + gain * noise).astype(np.float32)


def make_noise(length: int, rng: np.random.Generator) -> Floats:
    """Draw steady noise with a random spectrum: a tilt from hiss to rumble, with bumps on it."""
    octaves = np.linspace(0, 7, 12)
    decibels = rng.uniform(-6, 1.5) * octaves + rng.normal(0, 4, len(octaves))
    return _equalise(rng.standard_normal(length), 62.5 * 2**octaves, decibels)


def reverberate(
    samples: Samples, rng: np.random.Generator, *, seconds: float, direct: float
) -> Samples:
    """Add an echo that falls by 60 dB in ``seconds``, ``direct`` decibels under the samples."""
    time = np.arange(round(seconds * RATE)) / RATE
    response = rng.standard_normal(len(time)) * 10 ** (-3 * time / seconds)
    response *= 10 ** (-direct / 20) / np.linalg.norm(response)
    response[0] = 1
    size = fft.next_fast_len(len(samples) + len(response), real=True)
    wet = fft.irfft(fft.rfft(samples, size) * fft.rfft(response, size), size)
    return wet[: len(samples)].astype(np.float32)


def limit_band(samples: Samples, *, low: float, high: float) -> Samples:
    """Keep only the frequencies from ``low`` to ``high`` hertz."""
    hertz = np.array([low / 3, low, high, high * 1.25])
    return _equalise(samples, hertz, np.array([-50.0, 0, 0, -70]))


def _equalise(samples: Floats, hertz: Floats, decibels: Floats) -> Samples:
    size = fft.next_fast_len(len(samples), real=True)
    gains = 10 ** (np.interp(fft.rfftfreq(size, 1 / RATE), hertz, decibels) / 20)
    return fft.irfft(fft.rfft(samples, size) * gains, size)[: len(samples)].astype(np.float32)
