"""The log-mel spectrogram that Whisper was trained on, at the clip's own length."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from subtone.arrays import Floats, Samples
from subtone.audio import RATE

FRAME = 400
HOP = 160
DYNAMIC_RANGE = 8.0  # In powers of ten.

_WINDOW = np.hanning(FRAME + 1)[:-1].astype(np.float32)


def log_mel(samples: Samples, *, bands: int) -> Floats:
    """Return shape (frames, bands). The encoder halves the frames, so their number is even."""
    count = len(samples) // (2 * HOP) * 2
    padded = np.pad(samples, FRAME // 2, mode="reflect")
    spectrum = np.fft.rfft(sliding_window_view(padded, FRAME)[: count * HOP : HOP] * _WINDOW)
    power = spectrum.real**2 + spectrum.imag**2
    energy = np.log10(np.maximum(power @ _mel_filters(bands), 1e-10))
    return (np.maximum(energy, energy.max() - DYNAMIC_RANGE) + 4) / 4


@cache
def _mel_filters(bands: int) -> Floats:
    """Triangles of unit area on Slaney's scale: linear up to 1 kHz (15 mel), then logarithmic."""
    log_step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(RATE / 2 / 1000) / log_step, bands + 2)
    edges = np.where(mels < 15, mels * 1000 / 15, 1000 * np.exp((mels - 15) * log_step))
    bins = np.fft.rfftfreq(FRAME, 1 / RATE)
    triangles = [
        np.interp(bins, edges[band : band + 3], [0, 2 / (edges[band + 2] - edges[band]), 0])
        for band in range(bands)
    ]
    return np.stack(triangles, axis=1).astype(np.float32)
