"""The feature set of the INTERSPEECH 2009 Emotion Challenge (Schuller, Steidl and Batliner)."""

import numpy as np

from subtone.arrays import Floats, Samples
from subtone.features.acoustics.descriptors import (
    MFCC_ORDERS,
    mfcc,
    root_mean_square,
    zero_crossing_rate,
)
from subtone.features.acoustics.frames import Frames, frame_blocks
from subtone.features.acoustics.functionals import FUNCTIONALS, deltas, moving_average, summarise
from subtone.features.acoustics.pitch import raw_pitch, track_pitch, voicing_probability
from subtone.features.base import FeatureSet

# openSMILE's names, in which "sma" stands for smoothed and "de" for delta.
DESCRIPTORS = (
    "pcm_RMSenergy_{stage}",
    *(f"pcm_fftMag_mfcc_{{stage}}[{order}]" for order in MFCC_ORDERS),
    "pcm_zcr_{stage}",
    "voiceProb_{stage}",
    "F0_{stage}",
)


class IS09(FeatureSet):
    """12 statistics of 16 smoothed descriptors and of their deltas: 384 columns."""

    version = 2
    columns = tuple(
        f"{descriptor.format(stage=stage)}_{functional}"
        for stage in ("sma", "sma_de")
        for descriptor in DESCRIPTORS
        for functional in FUNCTIONALS
    )

    def describe(self, samples: Samples) -> Floats:
        contours = np.hstack([_measure(frames) for frames in frame_blocks(samples)])
        contours[-1] = track_pitch(contours[-1])
        smoothed = moving_average(contours)
        # The last two frames have no frames after them to make a true delta.
        return summarise(np.vstack([smoothed, deltas(smoothed)])[:, :-2]).ravel()


def _measure(frames: Frames) -> Floats:
    """Return the ``DESCRIPTORS``, one a row."""
    voicing = voicing_probability(frames)
    return np.vstack(
        [
            root_mean_square(frames.windowed),
            mfcc(frames).T,
            zero_crossing_rate(frames),
            voicing,
            raw_pitch(frames, voicing),
        ]
    )
