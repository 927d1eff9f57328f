"""What rooms, microphones and lines do to speech."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from subtone.arrays import Floats, Samples
from subtone.audio import RATE

_OCTAVES = np.linspace(0, 7, 12)
_HERTZ = 62.5 * 2**_OCTAVES
_CODEC_HOP = 256
_CODEC_BAND = 16


def add_noise(samples: Samples, noise: Floats, *, snr: float) -> Samples:
    """Mix in ``noise`` of the same length, ``snr`` decibels under the samples."""
    gain = samples.std() / (noise.std() + 1e-12) * 10 ** (-snr / 20)
    return (samples + gain * noise).astype(np.float32)


def make_noise(length: int, rng: np.random.Generator) -> Samples:
    """Draw noise with a random spectrum, from hiss to rumble, that may swell and fade."""
    decibels = rng.uniform(-6, 2) * _OCTAVES + rng.normal(0, rng.uniform(0, 6), len(_OCTAVES))
    noise = _equalise(rng.standard_normal(length, np.float32), _HERTZ, decibels)
    swell = rng.normal(0, max(0, rng.uniform(-4, 4)), 2 + 4 * length // RATE)
    gains = 10 ** (np.interp(np.linspace(0, len(swell) - 1, length), range(len(swell)), swell) / 20)
    return (noise * gains).astype(np.float32)


def make_crowd(speech: Samples, length: int, rng: np.random.Generator) -> Samples:
    """Make the sound of a crowd from one voice, played at several speeds at once."""
    factors = np.exp(rng.uniform(-0.45, 0.45, rng.integers(3, 9)))
    voices = (change_speed(speech, factor) for factor in factors)
    rolled = (np.roll(voice, rng.integers(len(voice))) for voice in voices)
    return colour(np.sum([np.resize(voice, length) for voice in rolled], axis=0), rng, decibels=4)


def reverberate(
    samples: Samples, rng: np.random.Generator, *, seconds: float, direct: float
) -> Samples:
    """Add an echo that falls by 60 dB in ``seconds``, ``direct`` decibels under the samples."""
    time = np.arange(round(seconds * RATE)) / RATE
    response = rng.standard_normal(len(time)) * 10 ** (-3 * time / seconds)
    response *= 10 ** (-direct / 20) / np.linalg.norm(response)
    response[0] = 1
    size = _fast_size(len(samples) + len(response))
    wet = np.fft.rfft(samples, size) * np.fft.rfft(response.astype(np.float32), size)
    return np.fft.irfft(wet, size)[: len(samples)].astype(np.float32)


def colour(samples: Samples, rng: np.random.Generator, *, decibels: float) -> Samples:
    """Give the uneven response of another microphone, which strays by about ``decibels``."""
    return _equalise(samples, _HERTZ, rng.normal(0, decibels, len(_HERTZ)))


def limit_band(samples: Samples, *, low: float, high: float) -> Samples:
    """Keep only the frequencies from ``low`` to ``high`` hertz."""
    hertz = np.array([low / 3, low, high, high * 1.2])
    return _equalise(samples, hertz, np.array([-50.0, 0, 0, -70]))


def compress(samples: Samples, *, step: float) -> Samples:
    """Round the short-time spectrum as a lossy codec does, in ``step`` times each band's level."""
    hop = _CODEC_HOP
    window = np.sin(np.pi * (np.arange(2 * hop, dtype=np.float32) + 0.5) / (2 * hop))
    frames = sliding_window_view(np.pad(samples, (hop, 2 * hop)), 2 * hop)[::hop]
    bands = np.fft.rfft(frames * window)[:, :hop].reshape(len(frames), -1, _CODEC_BAND)
    steps = step * np.abs(bands).mean(axis=2, keepdims=True) + 1e-12
    rounded = (np.round(bands / steps) * steps).reshape(len(frames), hop)
    coded = np.fft.irfft(rounded, 2 * hop) * window
    return (coded[1:, :hop] + coded[:-1, hop:]).ravel()[: len(samples)].astype(np.float32)


def change_speed(samples: Samples, factor: float) -> Samples:
    """Play ``factor`` times as fast, which moves pitch and formants as another throat would."""
    import soxr

    return soxr.resample(np.ascontiguousarray(samples), RATE * factor, RATE)


def _equalise(samples: Samples, hertz: Floats, decibels: Floats) -> Samples:
    size = _fast_size(len(samples))
    gains = 10 ** (np.interp(np.fft.rfftfreq(size, 1 / RATE), hertz, decibels) / 20)
    spectrum = np.fft.rfft(samples, size) * gains.astype(np.float32)
    return np.fft.irfft(spectrum, size)[: len(samples)].astype(np.float32)


def _fast_size(length: int) -> int:
    """Round up to a length with small prime factors only, for the Fourier transform."""
    unit = 1 << max(length.bit_length() - 4, 0)
    return -(-length // unit) * unit
