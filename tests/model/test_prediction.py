from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import subtone
from subtone.audio.decode import read
from subtone.errors import DataError, TooLongError, UsageError

COLUMNS = ["file", "start", "end", "label", "confidence", "status", "reason"]


def test_rows_follow_the_input_and_name_the_likeliest_class(model, speech):
    clips = speech.sample(frac=1, random_state=0)
    rows = model.predict(clips)
    probabilities = rows.filter(regex="^p_")
    assert list(rows) == [*COLUMNS, "speaker", *(f"p_{name}" for name in model.classes)]
    assert list(rows["file"]) == list(clips["file"])
    assert list("p_" + rows["label"]) == list(probabilities.idxmax(axis=1))
    np.testing.assert_allclose(probabilities.sum(axis=1), 1, atol=1e-6)
    assert (rows["label"].to_numpy() == clips["label"].to_numpy()).mean() > 0.8


def test_a_file_its_bytes_and_its_samples_agree_whatever_the_neighbours(model, speech):
    file = speech["file"][5]
    expected = model.predict(speech[["file"]]).iloc[[5]].reset_index(drop=True)
    for rows in (
        model.predict(file),
        model.predict_bytes(Path(file).read_bytes()),
        model.predict_signal(read(file), 16000),
    ):
        pd.testing.assert_frame_equal(rows.drop(columns="file"), expected.drop(columns="file"))


def test_only_ok_rows_have_a_label(model, speech, tmp_path, write_wav):
    (tmp_path / "empty.wav").touch()
    hum = write_wav(tmp_path / "hum.wav", 0.3 * np.sin(np.arange(32000) * 2 * np.pi * 50 / 16000))
    short = write_wav(tmp_path / "short.wav", read(speech["file"][0])[8000:11000])
    rows = model.predict([tmp_path / "empty.wav", hum, short, speech["file"][0]])
    assert list(rows["status"]) == ["unreadable", "no-speech", "too-short", "ok"]
    assert list(rows["label"].notna()) == [False, False, False, True]
    assert model.predict(hum, check_speech=False)["status"][0] == "ok"


def test_low_confidence_is_uncertain_only_on_request(model, speech):
    plain = model.predict(speech)
    threshold = plain["confidence"].median()
    strict = model.predict(speech, min_confidence=threshold)
    low = plain["confidence"] < threshold
    assert set(plain["status"]) == {"ok"}
    assert list(strict["status"] == "uncertain") == list(strict["label"].isna()) == list(low)
    with pytest.raises(UsageError, match="from 0 to 1"):
        model.predict(speech, min_confidence=80)


def test_a_long_recording_gets_a_row_for_each_utterance(model, speech):
    clips = [read(file) for file in speech["file"][:16]]
    joined = np.concatenate([part for clip in clips for part in (clip, np.zeros(16000))])
    rows = model.predict_signal(joined, 16000)
    assert 14 <= len(rows) <= 18
    assert (rows["start"].to_numpy()[1:] >= rows["end"].to_numpy()[:-1]).all()


def test_bytes_past_the_callers_limit_are_refused(model, speech):
    with pytest.raises(TooLongError):
        model.predict_bytes(Path(speech["file"][0]).read_bytes(), max_seconds=0.5)


def test_a_feature_table_stands_in_for_audio(model, speech):
    table = subtone.extract(speech, features="is09")
    assert list(model.predict(table)["label"]) == list(model.predict(speech)["label"])
    with pytest.raises(DataError, match="columns differ"):
        model.predict(table.iloc[:, :-1])
