"""Tables out, and feature tables in."""

import csv

import numpy as np
import openpyxl
import pandas as pd
import pytest

from subtone import read_clips
from subtone.clips.write import write_table
from subtone.errors import SubtoneError, TableError, UsageError
from subtone.features.tables import FeatureTable, is_feature_table, read_feature_table

FORMULAS = ["=1+1", "+x", "-1", "@cmd", "'=quoted", "'plain"]


def features(count, width):
    values = np.random.default_rng(0).normal(size=(count, width)).astype(np.float32)
    return pd.DataFrame(values, columns=[f"mfcc[{i}]" for i in range(width)])


def test_text_stays_text_in_a_spreadsheet(tmp_path):
    frame = pd.DataFrame({"file": [f"{text}.wav" for text in FORMULAS], "label": FORMULAS})
    frame = frame.assign(**{"=count": -1, "change": -0.5})
    for suffix in (".csv", ".xlsx"):
        write_table([frame], tmp_path / f"t{suffix}")
        clips = read_clips(tmp_path / f"t{suffix}")
        assert clips["file"].tolist() == frame["file"].tolist()
        assert clips["label"].tolist() == FORMULAS
        assert clips["=count"][0] == "-1"
    header, *lines = csv.reader((tmp_path / "t.csv").read_text().splitlines())
    assert header[2] == "'=count"
    assert all(line[0][0] == line[1][0] == "'" and line[2:] == ["-1", "-0.5"] for line in lines)
    page = openpyxl.load_workbook(tmp_path / "t.xlsx").active
    assert {cell.data_type for row in page for cell in row} == {"s", "n"}


def test_a_clip_table_written_elsewhere_still_finds_its_files(tmp_path, put):
    audio = put("data/a.wav")
    write_table([read_clips(put("data/t.csv", "file\na.wav"))], tmp_path / "out/t.csv")
    assert read_clips(tmp_path / "out/t.csv")[["file", "path"]].iloc[0].tolist() == [
        "../data/a.wav",
        str(audio),
    ]


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".parquet", ".arff"])
def test_a_write_that_fails_leaves_the_old_file(tmp_path, put, suffix):
    def frames():
        yield pd.DataFrame({"file": ["a.wav"]})
        raise OSError(28, "No space left on device")

    old = put(f"t{suffix}", "old")
    with pytest.raises(SubtoneError, match="No space left"):
        write_table(frames(), old)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_an_unknown_format_is_refused_before_any_work(tmp_path):
    with pytest.raises(UsageError, match=r"one of: \.csv"):
        write_table((1 / 0 for _ in range(1)), tmp_path / "t.doc")


@pytest.mark.parametrize("width", [30, 150])
@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".parquet", ".arff"])
def test_features_read_back_exactly(tmp_path, rows, suffix, width):
    values = features(4, width)
    values.iloc[2] = np.nan
    about = pd.DataFrame(
        {
            "file": list("abcd"),
            "label": ["it's", None, "?", "=x"],
            "speaker": ["01", "1", "NA", "%"],
        }
    )
    table = pd.concat([about, values], axis=1)
    write_table([table[:1], table[1:]], tmp_path / f"f{suffix}")
    assert is_feature_table(tmp_path / f"f{suffix}")
    clips, X, columns = read_feature_table(tmp_path / f"f{suffix}")
    assert rows(clips, *about) == rows(about, *about)
    assert columns == list(values)
    np.testing.assert_array_equal(X, values)


@pytest.mark.parametrize("width", [30, 150])
def test_another_tools_table_gives_features_but_not_its_bookkeeping(tmp_path, width):
    values = features(3, width)
    table = values.assign(name="a", frameTime=0.5, fold=[0, 1, 2], label_id=1, Emotion=list("xyx"))
    table.to_csv(tmp_path / "f.csv", sep=";", decimal=",")
    clips, X, columns = read_feature_table(tmp_path / "f.csv")
    assert (clips["label"].tolist(), clips["fold"].tolist()) == (list("xyx"), list("012"))
    assert columns == list(values)
    np.testing.assert_array_equal(X, values)


def test_a_feature_tables_label_column_can_be_chosen(tmp_path):
    features(2, 30).assign(label="x", mood=[1, 2]).to_csv(tmp_path / "f.csv", index=False)
    clips, X, _ = read_feature_table(FeatureTable(tmp_path / "f.csv", "mood"))
    assert (clips["label"].tolist(), X.shape) == (["1", "2"], (2, 30))


def test_a_clip_table_with_ratings_is_not_taken_for_features():
    assert not is_feature_table(features(3, 12).assign(file="a.wav"))
    assert is_feature_table(features(3, 12).assign(label="x"))


def test_text_among_the_numbers_is_named(tmp_path):
    table = features(4, 30).astype(object)
    table.iloc[2, 5] = "#DIV/0!"
    table.to_csv(tmp_path / "f.csv", index=False)
    with pytest.raises(TableError, match=r"row 4: '#DIV/0!' in the column 'mfcc\[5\]'"):
        read_feature_table(tmp_path / "f.csv")


def test_negative_numbers_in_other_spellings_are_read_or_named(put):
    values = -features(4, 30).abs()
    text = values.to_csv(index=False, float_format="%.9f")
    _, X, _ = read_feature_table(put("f.csv", text.replace("-", "\u2212")))
    np.testing.assert_allclose(X, values, atol=1e-8)
    accounts = put("f.csv", (-values).to_csv(index=False, float_format="(%.3f)"))
    assert is_feature_table(accounts)
    with pytest.raises(TableError, match=r"row 2: .* is not a plain number"):
        read_feature_table(accounts)


def test_wekas_arff(put, rows):
    text = (
        "% note\n@RELATION r\n@ATTRIBUTE name STRING\n@attribute 'f 0' REAL\n"
        "@attribute mood {sad,'very glad'}\n@DATA\n'a, b', 1e-3, sad % aside\n\nc,?,'very glad'\n"
    )
    clips, X, columns = read_feature_table(put("f.arff", text))
    assert rows(clips, "name", "label") == [("a, b", "sad"), ("c", "very glad")]
    assert columns == ["f 0"]
    np.testing.assert_array_equal(X, np.float32([[0.001], [np.nan]]))
    with pytest.raises(TableError, match="row 10: sparse"):
        read_feature_table(put("f.arff", text + "{1 2}"))


def test_other_peoples_arff(shared):
    folder = shared / "formats/scipy/arff"
    _, X, _ = read_feature_table(folder / "missing.arff")
    np.testing.assert_array_equal(X, [[1, 5], [2, 4]])
    for name in ("quoted_nominal", "quoted_nominal_spaces"):
        clips, X, _ = read_feature_table(folder / f"{name}.arff")
        assert clips["label"].tolist() == ["no", "yes", "no", "no", "yes", "no"]
        assert X[:, 0].tolist() == [18, 24, 44, 56, 89, 11]
    with pytest.raises(TableError, match="no rows"):
        read_feature_table(folder / "nodata.arff")
