import numpy as np
import pytest
from scipy import stats

from subtone.audio import RATE
from subtone.features.acoustics.descriptors import mfcc, root_mean_square, zero_crossing_rate
from subtone.features.acoustics.frames import FRAMES_PER_BLOCK, Frames, frame_blocks
from subtone.features.acoustics.functionals import FUNCTIONALS, deltas, moving_average, summarise
from subtone.features.acoustics.pitch import raw_pitch, track_pitch, voicing_probability


def noise(length):
    return np.random.default_rng(0).normal(0, 0.1, length).astype(np.float32)


def pulses(period):
    return (np.arange(RATE) % period == 0).astype(np.float32)


def test_blocks_give_the_spectrum_of_every_whole_frame():
    samples = noise(160 * (2 * FRAMES_PER_BLOCK + 1) + 399)
    frames = np.lib.stride_tricks.sliding_window_view(samples.astype(float), 400)[::160]
    emphasised = frames - 0.97 * np.hstack([frames[:, :1], frames[:, :-1]])
    expected = np.abs(np.fft.rfft(emphasised * np.hamming(400), 512))

    magnitude = np.vstack([block.magnitude.copy() for block in frame_blocks(samples)])

    np.testing.assert_allclose(magnitude, expected, atol=1e-5)


def test_energy_and_crossings_of_a_tone():
    tone = np.sin(2 * np.pi * 1000 * np.arange(RATE) / RATE + 0.1).astype(np.float32)
    assert root_mean_square(tone[None]) == pytest.approx(0.5**0.5, rel=1e-4)
    np.testing.assert_allclose(zero_crossing_rate(Frames(tone)), 2000 / RATE, atol=1 / 399)


def test_mfccs_ignore_level_and_follow_spectral_tilt():
    white = noise(RATE)
    dull = np.convolve(white, [0.5, 0.5], "same").astype(np.float32)
    np.testing.assert_allclose(mfcc(Frames(white)), mfcc(Frames(white / 4)), atol=1e-3)
    assert mfcc(Frames(dull))[:, 0].mean() > mfcc(Frames(white))[:, 0].mean() + 3


@pytest.mark.parametrize("period", [40, 64, 80])
def test_pitch_of_a_pulse_train(period):
    frames = Frames(pulses(period))
    np.testing.assert_allclose(raw_pitch(frames, voicing_probability(frames)), RATE / period)


def test_noise_is_unvoiced():
    frames = Frames(noise(RATE) + np.roll(noise(RATE), 1))
    assert not raw_pitch(frames, voicing_probability(frames)).any()


def test_tracking_drops_lone_frames_and_holds_octave_jumps():
    raw = np.array([0, 200, 0, 0, 200, 200, 400, 200, 0, 0], np.float32)
    assert track_pitch(raw).tolist() == [0, 0, 0, 0, 0, 200, 200, 200, 200, 0]


def test_smoothing_and_deltas_of_a_ramp():
    ramp = 3 * np.arange(7.0)[None]
    np.testing.assert_allclose(moving_average(ramp), [[1, 3, 6, 9, 12, 15, 17]])
    np.testing.assert_allclose(deltas(ramp), [[1.5, 2.4, 3, 3, 3, 2.4, 1.5]])


def test_functionals_agree_with_scipy():
    contour = np.random.default_rng(0).gamma(2, size=50) + np.arange(50) / 10
    line = stats.linregress(np.arange(50), contour)
    expected = {
        "max": contour.max(),
        "min": contour.min(),
        "range": np.ptp(contour),
        "maxPos": contour.argmax(),
        "minPos": contour.argmin(),
        "amean": contour.mean(),
        "linregc1": line.slope,
        "linregc2": line.intercept,
        "linregerrQ": np.mean((contour - line.intercept - line.slope * np.arange(50)) ** 2),
        "stddev": contour.std(),
        "skewness": stats.skew(contour),
        "kurtosis": stats.kurtosis(contour, fisher=False),
    }
    measured = dict(zip(FUNCTIONALS, summarise(contour[None])[0], strict=True))
    assert measured == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("level", [1e-2, 1e-5])
def test_faint_audio_keeps_its_pitch(level):
    frames = Frames(np.float32(level) * pulses(64))
    np.testing.assert_allclose(raw_pitch(frames, voicing_probability(frames)), RATE / 64)
