import numpy as np
import pytest

from subtone.audio import RATE
from subtone.audio.decode import read
from subtone.audio.degrade import add_noise, limit_band, make_noise
from subtone.audio.speech import has_speech


def test_speech_is_found_in_any_voice(voices, sounds, rng):
    for voice in voices:
        assert has_speech(voice)
        assert has_speech(voice * np.float32(0.002) + np.float32(0.1))
        assert has_speech(sounds.whisper(voice, rng))
        assert has_speech(sounds.raise_voice(voice))
        assert has_speech(limit_band(voice, low=300, high=3400))
        assert has_speech(add_noise(voice, make_noise(len(voice), rng), snr=5))


def test_a_second_of_speech_is_found_after_much_noise(voices, sounds, rng):
    for voice, make in zip(voices, sounds.NOISES.values(), strict=False):
        late = np.pad(voice[:RATE], (20 * RATE, RATE))
        assert has_speech(add_noise(late, make(len(late), rng), snr=0))


@pytest.mark.parametrize("seconds", [0.25, 1, 5])
def test_hum_and_noise_are_not_speech(seconds, sounds, rng):
    for name, make in sounds.NOISES.items():
        for gain in (1e-4, 0.01, 0.3):
            noise = (gain * make(round(seconds * RATE), rng)).astype(np.float32)
            assert not has_speech(noise), name
            assert not has_speech(sounds.surround(noise, rng)), name


def test_silence_and_clicks_are_not_speech(rng):
    assert not has_speech(np.zeros(0, np.float32))
    assert not has_speech(np.full(RATE, 0.3, np.float32))
    for density in (1e-4, 1e-2):
        assert not has_speech((rng.uniform(size=3 * RATE) < density).astype(np.float32))


def test_the_softest_classes_of_another_corpus_are_kept(shared):
    calm_sad_or_afraid = sorted((shared / "corpora/ravdess").glob("03-01-0[246]-01-01-01-*"))
    assert len(calm_sad_or_afraid) == 72
    assert all(has_speech(read(path)) for path in calm_sad_or_afraid)
