import tracemalloc

import numpy as np
import pandas as pd
import pytest

import subtone
from subtone.audio.decode import read
from subtone.errors import AudioError, UsageError


def values(table):
    return table.select_dtypes("floating").drop(columns=["start", "end"]).to_numpy()


def test_failed_clips_are_rows_of_nan_in_input_order(speech, tmp_path, write_wav):
    (tmp_path / "text.wav").write_text("not audio")
    files = [
        tmp_path / "text.wav",
        speech["file"][0],
        write_wav(tmp_path / "silent.wav", np.zeros(16000)),
        write_wav(tmp_path / "short.wav", np.zeros(3000)),
    ]
    table = subtone.extract(files, features="is09")
    assert list(table["file"]) == [str(file) for file in files]
    assert list(table["status"]) == ["unreadable", "ok", "no-speech", "too-short"]
    assert list(table["reason"] != "") == [True, False, True, True]
    assert list(np.isnan(values(table)).sum(axis=1)) == [384, 0, 384, 384]


def test_a_file_a_span_and_an_array_agree(speech):
    file = speech["file"][0]
    spans = pd.DataFrame({"file": file, "start": [None, 0.25], "end": [None, 1.0]})
    whole, part = values(subtone.extract(spans, features="is09"))
    samples = read(file)
    integers = (samples * 32768).astype(np.int16)
    np.testing.assert_array_equal(subtone.extract_signal(integers, 16000, features="is09"), whole)
    np.testing.assert_array_equal(
        subtone.extract_signal(samples[4000:16000], 16000, features="is09"), part
    )


def test_the_number_of_workers_changes_nothing(speech):
    one, three = (subtone.extract(speech, features="is09", workers=n, cache=False) for n in (1, 3))
    pd.testing.assert_frame_equal(one, three)


def test_memory_does_not_grow_with_a_recordings_length(tmp_path, write_wav):
    def peak(minutes):
        noise = np.random.default_rng(0).normal(scale=0.1, size=16000 * 60)
        file = write_wav(tmp_path / "long.wav", np.tile(noise, minutes))
        tracemalloc.start()
        table = subtone.extract(file, features="is09", workers=1, cache=False)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert list(table["end"]) == [60 * minutes]
        return most

    assert peak(24) < 1.3 * peak(12)


def test_samples_without_features_are_an_error():
    with pytest.raises(AudioError, match="silent"):
        subtone.extract_signal(np.zeros(16000), 16000, features="is09")


def test_unknown_features_and_options_are_errors(speech):
    with pytest.raises(UsageError, match="Choose from: whisper-tiny"):
        subtone.extract(speech, features="is08")
    with pytest.raises(TypeError, match="wrokers"):
        subtone.extract(speech, features="is09", wrokers=1)
