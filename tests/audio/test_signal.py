import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from subtone.audio import RATE
from subtone.audio.decode import read
from subtone.audio.encode import to_opus, to_wav
from subtone.audio.loudness import slide
from subtone.audio.signal import from_array, level, trim
from subtone.audio.waveform import envelope
from subtone.errors import AudioError


def click(samples):
    return np.concatenate([np.tile(np.float32([30, -30]), 40), samples])


@pytest.mark.parametrize(("gain", "offset"), [(0.05, 0), (1, 0.2), (32768, 0), (0.05, -0.3)])
def test_gain_and_offset_change_nothing(gain, offset, voices):
    for voice in voices:
        changed = voice * np.float32(gain) + np.float32(offset)
        np.testing.assert_allclose(level(trim(changed)), level(trim(voice)), atol=1e-4)


@pytest.mark.parametrize("noise", [0, 1e-4, 5e-3])
@pytest.mark.parametrize("change", [np.asarray, click])
def test_what_surrounds_the_speech_is_trimmed(noise, change, voices, sounds, rng):
    extra = [
        abs(len(trim(change(sounds.surround(voice, rng, noise=noise)))) - len(trim(voice)))
        for voice in voices
    ]
    assert np.median(extra) == 0
    assert max(extra) < RATE / 5


def test_trimming_keeps_the_speech(voices):
    assert min(np.sum(trim(voice) ** 2) / np.sum(voice**2) for voice in voices) > 0.99


def test_pauses_and_clicks_do_not_sway_the_gain(voices, sounds, rng):
    for voice in voices:
        padded = sounds.surround(voice, rng)
        expected = np.ptp(level(voice))
        assert np.ptp(level(padded)) == pytest.approx(expected, rel=0.03)
        assert np.ptp(level(click(padded))[80:]) == pytest.approx(expected, rel=0.1)


@given(length=st.integers(0, 9000), where=st.floats(0, 1), width=st.integers(0, 3000))
def test_any_burst_survives(length, where, width):
    samples = np.zeros(length, np.float32)
    burst = samples[round(where * length) :][:width]
    burst[:] = np.sin(np.arange(len(burst)))
    kept = trim(samples)
    assert len(kept) >= min(length, RATE // 4)
    assert np.sum(kept**2) >= 0.9 * np.sum(samples**2)
    assert np.isfinite(level(kept)).all()


@given(values=st.lists(st.integers(-9, 9), max_size=40), width=st.integers(1, 45))
def test_slide_combines_every_run(values, width):
    runs = [values[first : first + width] for first in range(len(values) - width + 1)]
    assert list(slide(np.add, np.array(values), width)) == list(map(sum, runs))
    assert list(slide(np.maximum, np.array(values), width)) == list(map(max, runs))


def test_arrays_of_any_type_and_layout_agree(voices):
    voice = voices[0]
    integers = (voice * 2**15).astype(np.int16)
    forms = [
        voice.astype(np.float64),
        integers,
        integers.tolist(),
        integers.astype(np.int32) << 16,
        (integers.astype(np.int32) + 2**15).astype(np.uint16),
        np.stack([voice, voice]),
        np.stack([voice, -voice], axis=1),
    ]
    for form in forms:
        np.testing.assert_array_equal(from_array(form, RATE), voice)
    assert len(from_array(np.zeros(44100), 44100)) == RATE


@pytest.mark.parametrize(
    ("samples", "rate", "message"),
    [
        ([0.0, np.nan], RATE, "NaN"),
        (["a"], RATE, "floats or integers"),
        ([[1, 2], [3]], RATE, "not an array"),
        (np.zeros((2, 2, 2)), RATE, "shape"),
        (np.zeros((100, 100)), RATE, "100 channels"),
        ([0.0], 16, "rate is 16 Hz"),
        ([0.0], np.nan, "rate is nan Hz"),
        ([0.0], "16000", "number of hertz"),
    ],
)
def test_bad_arrays_are_refused(samples, rate, message):
    with pytest.raises(AudioError, match=message):
        from_array(samples, rate)


def test_encoded_audio_plays_back(voices):
    voice = voices[0]
    np.testing.assert_array_equal(read(to_wav(voice)), voice)
    assert np.corrcoef(read(to_wav(voice * 1000)), voice)[0, 1] > 0.9999
    assert np.corrcoef(read(to_opus(voice)), voice)[0, 1] > 0.9
    assert to_opus(voice) == to_opus(voice)


@pytest.mark.parametrize("blocks", [1, 7, 500])
def test_the_envelope_puts_peaks_in_their_places(blocks):
    samples = np.zeros(10 * RATE, np.float32)
    samples[[800, 72_800, 159_200]] = 0.5, -1, 0.25
    peaks, seconds = envelope(np.array_split(samples, blocks), points=100)
    assert seconds == 10
    assert {int(at): peaks[at] for at in np.flatnonzero(peaks)} == {0: 0.5, 45: 1, 99: 0.25}
