"""Cutting audio into 25 ms frames, 10 ms apart, and taking their spectra."""

from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import as_strided

from subtone.arrays import Floats, Samples

FRAME_LENGTH = 400
FRAME_SHIFT = 160
FFT_LENGTH = 512
PRE_EMPHASIS = 0.97
FRAMES_PER_BLOCK = 400

_WINDOW = np.hamming(FRAME_LENGTH).astype(np.float32)


class Frames:
    """Consecutive frames of some samples, one a row.

    Attributes
    ----------
    samples : the audio that the frames cover
    windowed : the frames after pre-emphasis and a Hamming window
    magnitude, power : the spectra of ``windowed``, in ``FFT_LENGTH / 2 + 1`` bins
    """

    def __init__(self, samples: Samples) -> None:
        self.samples = samples
        emphasised = np.empty_like(samples)
        emphasised[0] = 0
        np.subtract(samples[1:], PRE_EMPHASIS * samples[:-1], out=emphasised[1:])
        frames = slice_frames(emphasised)

        # NumPy transforms several rows at once only if it has no padding to add.
        padded = np.zeros((len(frames), FFT_LENGTH), np.float32)
        self.windowed = np.multiply(frames, _WINDOW, out=padded[:, :FRAME_LENGTH])
        # As in HTK, a frame sees no sample before its first.
        padded[:, 0] = slice_frames(samples)[:, 0] * ((1 - PRE_EMPHASIS) * _WINDOW[0])

        # The default norm would send NumPy down its float64 path, which is several times slower.
        self.magnitude: Floats = np.abs(np.fft.rfft(padded, norm="forward"))
        self.magnitude *= FFT_LENGTH
        self.power = np.square(self.magnitude)

    def __len__(self) -> int:
        return len(self.windowed)


def slice_frames(samples: Samples) -> Floats:
    """View the samples as overlapping rows, leaving out a last frame that is not whole."""
    count = 1 + (len(samples) - FRAME_LENGTH) // FRAME_SHIFT
    (step,) = samples.strides
    return as_strided(samples, (count, FRAME_LENGTH), (FRAME_SHIFT * step, step), writeable=False)


def frame_blocks(samples: Samples) -> Iterator[Frames]:
    """Yield all the frames, in blocks small enough to stay in the processor's cache."""
    shift = FRAMES_PER_BLOCK * FRAME_SHIFT
    length = shift - FRAME_SHIFT + FRAME_LENGTH
    for start in range(0, len(samples) - FRAME_LENGTH + 1, shift):
        yield Frames(samples[start : start + length])
