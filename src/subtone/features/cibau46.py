"""The 46 features of Cibau, Albornoz and Rufiner's deep autoencoder."""

import numpy as np

from subtone.arrays import Floats, Samples
from subtone.features.acoustics.descriptors import (
    MFCC_ORDERS,
    log_magnitude,
    mfcc,
    root_mean_square,
)
from subtone.features.acoustics.frames import Frames, frame_blocks, slice_frames
from subtone.features.acoustics.pitch import raw_pitch, track_pitch, voicing_probability
from subtone.features.base import FeatureSet

# The lowest bins of a 25 ms frame's own spectrum, which are 40 Hz apart.
SPECTRUM_BINS = range(1, 31)


class Cibau46(FeatureSet):
    """12 mean MFCCs, 30 mean log-spectrum bands, and the mean and deviation of F0 and energy."""

    version = 1
    columns = (
        *(f"mfcc{order}_mean" for order in MFCC_ORDERS),
        *(f"log_spectrum{band}_mean" for band in SPECTRUM_BINS),
        "f0_mean",
        "energy_mean",
        "f0_std",
        "energy_std",
    )

    def describe(self, samples: Samples) -> Floats:
        contours = np.vstack([_measure(frames) for frames in frame_blocks(samples)])
        spectral, energy, pitch = contours[:, :-2], contours[:, -2], track_pitch(contours[:, -1])
        # With no voiced frame, the statistics of F0 are those of its zeros.
        pitch = pitch[pitch > 0] if pitch.any() else pitch
        prosody = pitch.mean(), energy.mean(), pitch.std(), energy.std()
        return np.hstack([spectral.mean(axis=0, dtype=np.float64), prosody], dtype=np.float32)


def _measure(frames: Frames) -> Floats:
    """Return the MFCCs, log spectrum, energy and raw pitch, one frame a row."""
    return np.column_stack(
        [
            mfcc(frames),
            log_magnitude(np.abs(np.fft.rfft(frames.windowed)[:, SPECTRUM_BINS])),
            root_mean_square(slice_frames(frames.samples)),
            raw_pitch(frames, voicing_probability(frames)),
        ]
    )
