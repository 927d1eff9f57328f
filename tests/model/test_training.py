import numpy as np
import pandas as pd
import pytest

import subtone
from subtone.audio.decode import read
from subtone.errors import DataError, UsageError
from subtone.features.extractor import Extractor
from subtone.model.dataset import load_dataset

QUICK = {"features": "is09", "method": "svm"}


@pytest.fixture
def few_labels(speech):
    return speech.assign(label=speech["label"].where(speech.groupby("label").cumcount() < 3))


@pytest.fixture
def interview(speech, tmp_path, write_wav):
    parts = [part for file in speech["file"][:14] for part in (read(file), np.zeros(16000))]
    return write_wav(tmp_path / "interview.wav", np.concatenate(parts))


def test_the_same_seed_gives_the_same_file(few_labels, tmp_path):
    for name in "ab":
        subtone.train(few_labels, features="is09", seed=3, cache=False).save(tmp_path / name)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


def test_a_pool_adds_only_new_clips_and_none_of_its_labels(speech):
    labelled = speech.groupby("label").head(3)
    info = subtone.train(labelled, unlabelled=speech, **QUICK).info()
    assert (sum(info["labelled"].values()), info["unlabelled"]) == (21, 49)


def test_training_says_what_it_left_out_and_keeps_what_the_user_labelled(
    speech, tmp_path, write_wav, caplog
):
    (tmp_path / "broken.wav").write_text("not audio")
    hums = [write_wav(tmp_path / f"{n}.wav", 0.3 * np.sin(np.arange(32000) / n)) for n in (40, 50)]
    extra = pd.DataFrame({"file": [tmp_path / "broken.wav", *hums], "label": ["joy", "joy", None]})
    info = subtone.train(pd.concat([speech, extra]), **QUICK).info()
    assert info["left_out"] == {"unreadable": 1, "no-speech": 1}
    assert info["labelled"]["joy"] == 11
    assert "broken.wav: unreadable" in caplog.text


def test_a_long_recording_is_cut_only_when_unlabelled(interview):
    def describe(**columns):
        clips = pd.DataFrame({"file": interview, **columns})
        return load_dataset(clips, extractor=Extractor("is09")).clips

    utterances = describe(label=[None])
    first_end = utterances["end"][0]
    partly = describe(label=["joy", None], start=[0, None], end=[first_end, None])
    assert len(describe(label=["joy"])) == 1
    assert len(partly) == len(utterances) > 10


def test_a_class_may_be_named_minus_one(speech):
    clips = speech.assign(label=np.where(speech["label"] == "anger", "-1", "1"))
    assert subtone.train(clips, **QUICK).classes == ["-1", "1"]


def test_a_feature_table_trains_the_same_model(model, speech):
    from_table = subtone.train(subtone.extract(speech, features="is09"), method="svm")
    pd.testing.assert_frame_equal(from_table.predict(speech), model.predict(speech))


@pytest.mark.parametrize("label", [None, "joy"])
def test_too_few_classes_say_how_many_are_needed(speech, label):
    with pytest.raises(DataError, match="each of 2 classes"):
        subtone.train(speech.assign(label=label), **QUICK)


def test_unknown_methods_and_parameters_list_the_known(speech):
    with pytest.raises(UsageError, match="Choose from: guided"):
        subtone.train(speech, method="magic")
    with pytest.raises(UsageError, match="has no parameter 'depht'"):
        subtone.train(speech, params={"depht": 3})
