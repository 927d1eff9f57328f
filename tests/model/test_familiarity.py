import numpy as np
import pytest

from subtone.audio.decode import read
from subtone.audio.degrade import add_noise, limit_band
from subtone.model.classifier import UNFAMILIAR
from subtone.model.familiarity import Familiarity


@pytest.mark.parametrize("named", [True, False])
@pytest.mark.parametrize("clips", [40, 2000])
def test_new_speakers_are_familiar_and_other_sounds_are_not(clips, named):
    rng = np.random.default_rng(0)
    voices = rng.normal(size=(60, 3)) @ rng.normal(size=(3, 200)) / 2
    speakers = np.arange(clips) % 10
    X = voices[speakers] + rng.normal(size=(clips, 200))
    familiarity = Familiarity.fit(X, speakers if named else np.full(clips, -1))
    new = voices[rng.integers(10, 60, 500)] + rng.normal(size=(500, 200))
    assert familiarity.is_unfamiliar(new).mean() < 0.1
    assert familiarity.is_unfamiliar(new + 2 * rng.normal(size=200)).mean() > 0.95


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("X", [np.eye(2), np.ones((5, 3)), np.arange(50.0)[:, None]])
def test_training_clips_are_familiar_however_few_or_alike(X):
    assert not Familiarity.fit(X, np.full(len(X), -1)).is_unfamiliar(X).any()


def test_the_result_notes_unfamiliar_audio_and_keeps_its_label(model, speech):
    clean = read(speech["file"][0])
    narrow = limit_band(clean, low=900, high=1800)
    strange = add_noise(narrow, np.sin(np.arange(len(clean))), snr=0)
    notes = [model.predict_signal(x, 16000, check_speech=False).iloc[0] for x in (clean, strange)]
    assert [each["reason"] for each in notes] == ["", UNFAMILIAR]
    assert notes[1]["status"] == "ok"
