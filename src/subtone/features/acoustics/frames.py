"""Cutting audio into 25 ms frames, 10 ms apart, and taking their spectra."""

import threading
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from subtone.arrays import Floats, Samples

FRAME_LENGTH = 400
FRAME_SHIFT = 160
FFT_LENGTH = 512
BINS = FFT_LENGTH // 2 + 1
PRE_EMPHASIS = 0.97
FRAMES_PER_BLOCK = 400

_WINDOW = np.hamming(FRAME_LENGTH).astype(np.float32)


class _Buffers(threading.local):
    """Each thread's working memory. Fresh pages for every clip would double the time taken."""

    def __init__(self) -> None:
        self.padded = np.zeros((FRAMES_PER_BLOCK, FFT_LENGTH), np.float32)
        self.spectra: NDArray[Any] = np.empty((FRAMES_PER_BLOCK, BINS), np.complex64)
        self.magnitude = np.empty((FRAMES_PER_BLOCK, BINS), np.float32)
        self.power = np.empty((FRAMES_PER_BLOCK, BINS), np.float32)
        self.lags: NDArray[Any] = np.empty((FRAMES_PER_BLOCK, FFT_LENGTH), np.float32)


_buffers = _Buffers()


class Frames:
    """A block of consecutive frames, one a row. Its arrays last until the thread's next block.

    Attributes
    ----------
    samples : the audio that the frames cover
    windowed : the frames after pre-emphasis and a Hamming window
    magnitude, power : the spectra of ``windowed``, in ``BINS`` columns
    """

    def __init__(self, samples: Samples) -> None:
        self.samples = samples
        emphasised = samples.copy()
        emphasised[1:] -= PRE_EMPHASIS * samples[:-1]
        rows = slice_frames(emphasised)
        count = len(rows)

        # NumPy transforms several rows at once only if it has no padding to add.
        padded = _buffers.padded[:count]
        self.windowed = np.einsum("ij,j->ij", rows, _WINDOW, out=padded[:, :FRAME_LENGTH])
        # As in HTK, pre-emphasis sees no sample before the frame's first.
        padded[:, 0] = samples[::FRAME_SHIFT][:count] * ((1 - PRE_EMPHASIS) * _WINDOW[0])

        # The default norm would send NumPy down its float64 path, which is several times slower.
        spectra = np.fft.rfft(padded, norm="forward", out=_buffers.spectra[:count])
        self.magnitude = np.abs(spectra, out=_buffers.magnitude[:count])
        self.magnitude *= FFT_LENGTH
        self.power = np.square(self.magnitude, out=_buffers.power[:count])

    def __len__(self) -> int:
        return len(self.windowed)


def slice_frames(samples: NDArray[Any], length: int = FRAME_LENGTH) -> NDArray[Any]:
    """View the samples as overlapping rows, leaving out a last frame that is not whole."""
    count = 1 + (len(samples) - length) // FRAME_SHIFT
    (step,) = samples.strides
    return as_strided(samples, (count, length), (FRAME_SHIFT * step, step), writeable=False)


def frame_blocks(samples: Samples) -> Iterator[Frames]:
    """Yield all the frames, in blocks small enough to stay in the processor's cache."""
    shift = FRAMES_PER_BLOCK * FRAME_SHIFT
    length = shift - FRAME_SHIFT + FRAME_LENGTH
    for start in range(0, len(samples) - FRAME_LENGTH + 1, shift):
        yield Frames(samples[start : start + length])


def to_lags(spectra: Floats) -> Floats:
    """Invert a block's real spectra, up to the lag from which the result is its own mirror.

    The result lasts until the thread's next call.
    """
    as_complex = _buffers.spectra[: len(spectra)]
    as_complex[:] = spectra
    return np.fft.irfft(as_complex, out=_buffers.lags[: len(spectra)])[:, : FFT_LENGTH // 2]
