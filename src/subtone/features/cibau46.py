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
from subtone.features.acoustics.periodicity import voiced_pitches
from subtone.features.base import FeatureSet

# The lowest bins of a 25 ms frame's own spectrum, which are 40 Hz apart.
SPECTRUM_BINS = range(1, 31)


class Cibau46(FeatureSet):
    """12 mean MFCCs, 30 mean log-spectrum bands, and the mean and deviation of F0 and energy."""

    version = 2
    columns = (
        *(f"mfcc{order}_mean" for order in MFCC_ORDERS),
        *(f"log_spectrum{band}_mean" for band in SPECTRUM_BINS),
        "f0_mean",
        "energy_mean",
        "f0_std",
        "energy_std",
    )

    def describe(self, samples: Samples) -> Floats:
        spectral = np.vstack([_measure_spectra(frames) for frames in frame_blocks(samples)])
        energy = root_mean_square(slice_frames(samples))
        pitches = voiced_pitches(samples)
        f0_mean, f0_std = (pitches.mean(), pitches.std()) if len(pitches) else (0, 0)
        prosody = f0_mean, energy.mean(), f0_std, energy.std()
        return np.hstack([spectral.mean(axis=0, dtype=np.float64), prosody], dtype=np.float32)


def _measure_spectra(frames: Frames) -> Floats:
    low_spectrum = np.abs(np.fft.rfft(frames.windowed)[:, SPECTRUM_BINS])
    return np.hstack([mfcc(frames), log_magnitude(low_spectrum)])
