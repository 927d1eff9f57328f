"""The feature set of the INTERSPEECH 2009 Emotion Challenge."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from subtone.arrays import Floats, Samples
from subtone.features.base import FeatureSet

FUNCTIONALS = (
    "max min range maxPos minPos amean linregc1 linregc2 linregerrQ stddev skewness kurtosis"
)
CONTOURS = [
    "pcm_RMSenergy_{}",
    *(f"pcm_fftMag_mfcc_{{}}[{order}]" for order in range(1, 13)),
    "pcm_zcr_{}",
    "voiceProb_{}",
    "F0_{}",
]


class IS09(FeatureSet):
    version = 1
    columns = tuple(
        f"{contour.format(stage)}_{functional}"
        for stage in ("sma", "sma_de")
        for contour in CONTOURS
        for functional in FUNCTIONALS.split()
    )

    def describe(self, samples: Samples) -> Floats:
        raw = sliding_window_view(samples, 400)[::160]
        frames = raw.copy()
        frames[:, 1:] -= 0.97 * raw[:, :-1]
        frames[:, 0] *= 0.03
        frames *= np.hamming(400)
        spectra = np.abs(np.fft.rfft(frames, 512))
        mels = np.log1p(np.arange(257) * 31.25 / 700)
        bank = np.maximum(0, 1 - np.abs(27 * mels[:, None] / mels[-1] - np.arange(1, 27)))
        k = np.arange(1, 13)
        dct = np.cos(np.pi * (np.arange(26)[:, None] + 0.5) * k / 26) * np.sqrt(2 / 26)
        mfcc = np.log(np.maximum(spectra @ bank * 32767, 1)) @ dct
        mfcc *= 1 + 11 * np.sin(np.pi * k / 22)
        acf = np.abs(np.fft.irfft(spectra**2))
        voicing = acf[:, 32:256].max(axis=1) / (acf[:, 0] + 1e-30)
        f0 = 16000 / (32 + acf[:, 32:256].argmax(axis=1)) * (voicing > 0.55)
        zcr = (raw[:, 1:] * raw[:, :-1] < 0).mean(axis=1)
        c = np.column_stack([np.sqrt((frames**2).mean(axis=1)), mfcc, zcr, voicing, f0])
        c = np.concatenate([c[:1], c, c[-1:]])
        c = (c[:-2] + c[1:-1] + c[2:]) / 3
        p = np.concatenate([c[:1], c[:1], c])
        c = np.hstack([c[:-2], (p[3:-1] - p[1:-3] + 2 * (p[4:] - p[:-4])) / 10])
        t = np.arange(len(c)) - (len(c) - 1) / 2
        mean, std = c.mean(axis=0), c.std(axis=0)
        z = (c - mean) / (std + 1e-20)
        slope = t @ c / (t @ t)
        return (
            np.column_stack(
                [
                    *(c.max(0), c.min(0), np.ptp(c, axis=0), c.argmax(0), c.argmin(0), mean),
                    *(slope, mean + slope * t[0], std**2 - slope**2 * t.var(), std),
                    *((z * z * z).mean(0), ((z * z) ** 2).mean(0)),
                ]
            )
            .astype(np.float32)
            .ravel()
        )
