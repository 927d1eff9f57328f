"""Energy, zero crossings and mel cepstra, frame by frame."""

import numpy as np

from subtone.arrays import Floats
from subtone.audio import RATE
from subtone.features.acoustics.frames import FFT_LENGTH, FRAME_LENGTH, Frames, slice_frames

MEL_BANDS = 26
MFCC_ORDERS = range(1, 13)
LIFTER = 22
# HTK floors a band's magnitude at one step of 16-bit audio.
MAGNITUDE_FLOOR = 1 / 32768


def root_mean_square(rows: Floats) -> Floats:
    return np.sqrt(np.vecdot(rows, rows) / rows.shape[1])


def zero_crossing_rate(frames: Frames) -> Floats:
    """Return the share of each frame's samples at which the signal changes sign or rests on 0."""
    sign = (frames.samples > 0).view(np.int8) - (frames.samples < 0).view(np.int8)
    before, here, after = sign[:-2], sign[1:-1], sign[2:]
    crossings = (before * here < 0) | ((here == 0) & (before * after <= 0))
    counts = np.einsum("ij->i", slice_frames(crossings.astype(np.int16), FRAME_LENGTH - 2))
    return counts.astype(np.float32) / FRAME_LENGTH


def log_magnitude(magnitude: Floats) -> Floats:
    """Return the logarithm of a spectrum in steps of 16-bit audio, which is 0 for silence."""
    return np.log(np.maximum(magnitude / MAGNITUDE_FLOOR, 1))


def mfcc(frames: Frames) -> Floats:
    """Return MFCCs 1 to 12 as the HTK Book defines them, in shape (frames, 12)."""
    return log_magnitude(frames.magnitude @ _MEL_FILTERS) @ _LIFTERED_COSINES


def _mel_filters() -> Floats:
    """Triangles evenly spaced in mels from 0 Hz to the Nyquist frequency: (bins, bands)."""
    mels = np.log1p(np.fft.rfftfreq(FFT_LENGTH, 1 / RATE) / 700)
    position = mels / mels[-1] * (MEL_BANDS + 1)
    distance = np.abs(position[:, None] - np.arange(1, MEL_BANDS + 1))
    return np.maximum(1 - distance, 0).astype(np.float32)


def _liftered_cosines() -> Floats:
    orders = np.array(MFCC_ORDERS)
    cosines = np.cos(np.pi / MEL_BANDS * np.outer(np.arange(MEL_BANDS) + 0.5, orders))
    lifter = 1 + LIFTER / 2 * np.sin(np.pi / LIFTER * orders)
    return (np.sqrt(2 / MEL_BANDS) * cosines * lifter).astype(np.float32)


_MEL_FILTERS = _mel_filters()
_LIFTERED_COSINES = _liftered_cosines()
