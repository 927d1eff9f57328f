"""Slips that users make in calls and commands."""

import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import subtone
from subtone.errors import DataError, UsageError

QUICK = {"features": "is09", "method": "svm"}


@pytest.fixture
def clips(speech):
    return speech[speech["label"].isin(speech["label"].unique()[:2])].reset_index(drop=True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"adapt": "no"}, "adapt must be True or False, not str"),
        ({"check_speech": "false"}, "check_speech must be True or False"),
        ({"min_confidence": "0.5"}, "min_confidence must be a number"),
        ({"min_confidence": 50}, "from 0 to 1, not 50"),
        ({"workers": 1.5}, "workers must be a whole number"),
        ({"features": "is09"}, "no option 'features'"),
        ({"split_channels": True}, "Give split_channels to subtone.read_clips"),
    ],
)
def test_wrong_options_of_predict(model, options, message):
    with pytest.raises(UsageError, match=message):
        model.predict("a.wav", **options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"seed": None}, "seed must be a whole number"),
        ({"method": ["svm"]}, "method must be text"),
        ({"features": ["is09"]}, "features must be text"),
        ({"params": "cost=1"}, "params must be a dictionary"),
        ({"unlabeled": "more/"}, "Did you mean 'unlabelled'"),
    ],
)
def test_wrong_options_of_train(options, message):
    with pytest.raises(UsageError, match=message):
        subtone.train("clips.csv", **QUICK | options)


def test_predict_bytes_takes_any_bytes_and_never_a_path(model, clips):
    file = clips["file"][0]
    from_memory = model.predict_bytes(bytearray(Path(file).read_bytes()))
    assert from_memory["confidence"][0] == model.predict(file)["confidence"][0]
    with pytest.raises(UsageError, match="data must be bytes"):
        model.predict_bytes(file)


@pytest.mark.parametrize("adapt", [False, True])
def test_no_clips_give_no_rows(model, clips, adapt):
    some, none = (model.predict(clips[:count], adapt=adapt) for count in (1, 0))
    pd.testing.assert_frame_equal(none, some[:0])
    assert subtone.extract([], features="is09").select_dtypes("floating").shape == (0, 386)


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch, model, clips):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    clips[:2].to_csv(tmp_path / "clips.csv")
    model.save("~/my.subtone")
    assert (tmp_path / "my.subtone").is_file()
    assert len(subtone.load("~/my.subtone").predict("~/clips.csv")) == 2


def test_unlabelled_clips_come_in_any_iterable_and_count_once(speech, clips):
    others = [file for file in speech["file"] if file not in set(clips["file"])][:3]
    model = subtone.train(clips, unlabelled=iter(others * 2), **QUICK)
    assert model.info()["unlabelled"] == 3


def test_a_column_added_to_a_feature_table_is_pointed_out(clips, caplog):
    table = subtone.extract(clips, features="is09").assign(rating=clips.index / 4)
    assert subtone.train(table, method="svm").info()["feature_columns"] == 385
    assert "'rating' are no part of is09" in caplog.text


def test_a_clip_in_two_feature_tables_counts_once(clips):
    table = subtone.extract(clips, features="is09")
    model = subtone.train(table[:15], unlabelled=table, method="svm")
    assert model.info()["unlabelled"] == 5


def test_a_model_in_use_can_be_sent_to_another_process(model, clips):
    expected = model.predict(clips[:1])
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(model)).predict(clips[:1]), expected)


def test_missing_files_are_not_blamed_on_the_labels(clips):
    with pytest.raises(DataError, match=r"The first is .*gone0.wav: The file does not exist"):
        subtone.train(clips.assign(file=[f"gone{i}.wav" for i in clips.index]), **QUICK)


def test_mean_ratings_are_not_classes(clips):
    with pytest.raises(DataError, match="numbers on a scale"):
        subtone.train(clips.assign(label=np.linspace(1, 5, len(clips))), **QUICK)


def test_a_feature_table_keeps_its_folds_and_its_feature_set(clips):
    table = subtone.extract(clips.assign(fold=clips.index % 2, age=30.5), features="is09")
    assert table["fold"].tolist() == ["0", "1"] * 10
    assert subtone.train(table, method="svm").info()["feature_columns"] == 384
    with pytest.raises(UsageError, match="holds the features is09, not cibau46"):
        subtone.train(table, features="cibau46", method="svm")


@pytest.mark.parametrize(
    ("source", "output"),
    [("a.wav", "a.txt"), (". --column emotion", "a.txt"), ("kaldi --format csv", "kaldi/wav.scp")],
)
def test_predictions_never_replace_annotations(
    tmp_path, monkeypatch, run, model, clips, source, output
):
    monkeypatch.chdir(tmp_path)
    model.save("model")
    Path("kaldi").mkdir()
    Path("a.wav").write_bytes(Path(clips["file"][0]).read_bytes())
    files = {"a.txt": "0\t1\tmine\n", "kaldi/wav.scp": "a ../a.wav\n"}
    for name, text in files.items():
        Path(name).write_text(text)
    assert run("predict", "model", *source.split(), "-o", output).exit_code == 2
    assert Path(output).read_text() == files[output]


def test_redirected_predictions_are_utf8_in_any_locale(tmp_path, model):
    model.save(tmp_path / "model")
    result = subprocess.run(
        [sys.executable, "-m", "subtone", "predict", tmp_path / "model", "怒り.wav"],
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
        capture_output=True,
        check=False,
    )
    assert result.stdout.decode().splitlines()[1].startswith("怒り.wav,")


def test_an_output_that_cannot_be_written_is_refused_before_training(tmp_path, run):
    table = tmp_path / "t.csv"
    table.write_text("file\na.wav\n")
    assert "t.csv is not a folder" in run("train", table, "-o", table / "model").stderr
