"""Recordings made to order, for recordings.py and the tests of subtone.audio."""

import io
from collections.abc import Callable, Sequence

import av
import numpy as np
import soxr
from scipy import signal

from subtone.arrays import Floats, Samples
from subtone.audio import RATE
from subtone.audio.degrade import make_noise

Random = np.random.Generator
PICTURES_PER_SECOND = 5


def encode(
    samples: Floats,
    container: str = "wav",
    codec: str = "pcm_s16le",
    *,
    rate: int = RATE,
    bit_rate: int | None = None,
    video: bool = False,
    options: dict[str, str] | None = None,
) -> bytes:
    """Make a file from 16 kHz samples of shape (samples,) or (channels, samples)."""
    channels = np.atleast_2d(samples).astype(np.float32)
    if rate != RATE:
        channels = soxr.resample(channels.T, RATE, rate).T
    layout = {1: "mono", 2: "stereo", 6: "5.1", 8: "7.1"}.get(len(channels), f"{len(channels)}c")
    file = io.BytesIO()
    with av.open(file, "w", container, container_options=options or {}) as output:
        if video:
            pictures = output.add_stream("mpeg4", PICTURES_PER_SECOND, width=64, height=48)
        track = output.add_stream(
            codec, rate, layout=layout, options={"b": str(bit_rate)} if bit_rate else {}
        )
        step = rate // PICTURES_PER_SECOND
        for first in range(0, channels.shape[1], step):
            interleaved = channels[:, first : first + step].T.reshape(1, -1).copy()
            frame = av.AudioFrame.from_ndarray(interleaved, "flt", layout)
            frame.sample_rate, frame.pts = rate, first
            output.mux(track.encode(frame))
            if video:
                picture = av.VideoFrame.from_ndarray(np.zeros((48, 64, 3), np.uint8))
                output.mux(pictures.encode(picture))
        for stream in output.streams:
            output.mux(stream.encode(None))
    return file.getvalue()


def surround(samples: Samples, rng: Random, *, noise: float = 0.0) -> Samples:
    """Put 0.5 to 2.5 s of silence, or of white noise with that deviation, on each side."""
    before, after = (rng.normal(0, noise, rng.integers(RATE // 2, 5 * RATE // 2)) for _ in range(2))
    return np.concatenate([before, samples, after], dtype=np.float32)


def join(clips: Sequence[Samples], *, pause: float) -> tuple[Samples, Floats]:
    """Put digital silence after each clip. Also give the clips' starts and ends in seconds."""
    gap = np.zeros(round(pause * RATE), np.float32)
    lengths = np.array([len(clip) for clip in clips])
    ends = np.cumsum(lengths + len(gap)) - len(gap)
    joined = np.concatenate([part for clip in clips for part in (clip, gap)])
    return joined, np.column_stack([ends - lengths, ends]) / RATE


def whisper(samples: Samples, rng: Random) -> Samples:
    """Imitate whispering: noise takes the place of the voice, under the same formants."""
    hertz, _, spectra = signal.stft(samples, RATE, nperseg=400)
    cepstra = np.fft.irfft(np.log(np.abs(spectra) + 1e-7), axis=0)
    cepstra[24:-23] = 0
    formants = np.exp(np.fft.rfft(cepstra, axis=0).real)
    formants *= (hertz**2 / (hertz**2 + 700**2))[:, None]
    noise = signal.stft(rng.standard_normal(len(samples)), nperseg=400)[2]
    whispered = signal.istft(formants * noise)[1]
    return (whispered * samples.std() / whispered.std()).astype(np.float32)


def raise_voice(samples: Samples) -> Samples:
    """Play half as fast again, which raises pitch and formants to a small child's or beyond."""
    return soxr.resample(samples, 1.5 * RATE, RATE)


def hum(length: int, rng: Random) -> Floats:
    """Make mains hum with a random set of harmonics."""
    phase = 2 * np.pi * rng.choice([50, 60, 100, 120]) * np.arange(length) / RATE
    harmonics = range(1, rng.integers(2, 30))
    return sum(np.sin(k * phase + rng.uniform(0, 7)) * rng.uniform() / k for k in harmonics)


def swell(length: int, rng: Random) -> Floats:
    """Make noise that rises and falls by 16 dB every five seconds, as traffic does."""
    return make_noise(length, rng) * 10 ** (0.4 * np.sin(2 * np.pi * np.arange(length) / RATE / 5))


NOISES: dict[str, Callable[[int, Random], Floats]] = {
    "white noise": lambda length, rng: rng.standard_normal(length),
    "coloured noise": make_noise,
    "rumble": lambda length, rng: signal.lfilter([1], [1, -0.998], rng.standard_normal(length)),
    "hum": hum,
    "hum and hiss": lambda length, rng: hum(length, rng) + rng.normal(0, 0.03, length),
    "a tone": lambda length, rng: np.sin(rng.uniform(0.04, 1.2) * np.arange(length)),
    "swelling noise": swell,
}
