"""Users' files from one command to the next, on real speech."""

import io
import shutil
from pathlib import Path

import pandas as pd
import pytest

from subtone import read_clips

QUICK = ("--features", "is09", "--method", "svm")


@pytest.fixture
def clips(speech):
    return speech[speech["label"].isin(speech["label"].unique()[:2])].reset_index(drop=True)


def test_a_table_from_excel_trains_the_same_model_as_a_clean_one(tmp_path, put, run, clips):
    clips = clips.assign(start=0.25, label=clips["label"] + "é")
    clips.to_csv(tmp_path / "clean.csv", index=False)
    saved = clips.assign(file=clips["file"].str.replace("/", "\\")).rename(
        columns={"file": "FileName", "label": "Emotion", "speaker": "Speaker_ID"}
    )
    saved.loc[0, "Emotion"] = saved.loc[0, "Emotion"].upper() + " "
    put("excel.csv", "My study\r\n\r\n" + saved.to_csv(sep=";", decimal=",", index=False), "cp1252")
    outputs = []
    for name in ("clean", "excel"):
        assert run("train", tmp_path / f"{name}.csv", "-o", tmp_path / name, *QUICK).exit_code == 0
        outputs.append(run("predict", tmp_path / name, tmp_path / "clean.csv").stdout)
    assert outputs[0] == outputs[1]
    assert outputs[0].count(",ok,") == len(clips)


def test_a_missing_file_and_a_span_outside_name_their_rows(tmp_path, put, run, model, clips):
    model.save(tmp_path / "model")
    file = clips["file"][0]
    table = put("t.csv", f"file,start,end\n{file},,\n\ngone.wav,,\n{file},0:01:00,0:01:02\n")
    result = run("predict", tmp_path / "model", table)
    predictions = pd.read_csv(io.StringIO(result.stdout))
    assert result.exit_code == 1
    assert predictions["status"].tolist() == ["ok", "unreadable", "unreadable"]
    assert predictions["reason"][1:].str.extract(r"t\.csv, row (\d)")[0].tolist() == ["4", "5"]


@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".arff"])
def test_a_feature_table_stands_in_for_audio(tmp_path, run, clips, suffix):
    audio, features = tmp_path / "t.csv", tmp_path / f"f{suffix}"
    clips.to_csv(audio, index=False)
    assert run("features", audio, "--features", "is09", "-o", features).exit_code == 0
    assert run("train", features, "-o", tmp_path / "model", "--method", "svm").exit_code == 0
    outputs = [run("predict", tmp_path / "model", source).stdout for source in (audio, features)]
    assert outputs[0] == outputs[1]
    assert outputs[0].count(",ok,") == len(clips)


def test_predictions_open_beside_their_recordings(tmp_path, put, run, model, clips):
    model.save(tmp_path / "model")
    names = [Path(file).name for file in clips["file"][:2]]
    table = put("data/t.csv", "\n".join(["file", *names]))
    for file in clips["file"][:2]:
        shutil.copy(file, table.parent)
    result = run("predict", tmp_path / "model", table, "--format", "textgrid", "-o", table.parent)
    assert result.exit_code == 0
    annotated = read_clips(table.parent, column="emotion")
    assert annotated["label"].tolist() == model.predict(table)["label"].tolist()
