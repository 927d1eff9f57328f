from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

from subtone.clips.read import read_clips
from subtone.clips.write import write_table
from subtone.errors import SubtoneError, UsageError
from subtone.labelling.session import clean_class_name
from subtone.labelling.table import Clip, ConflictError, LabelTable


@pytest.fixture
def clip(tmp_path, write_wav):
    """Name a span of one of four recordings of 3 s."""
    for name in "abcd":
        write_wav(tmp_path / f"{name}.wav", np.zeros((48000, 2)))

    def make(name, start=0.0, end=3.0, speaker=None, channel=None):
        return Clip(f"{name}.wav", str(tmp_path / f"{name}.wav"), start, end, speaker, channel)

    return make


@pytest.fixture
def table(tmp_path, clip):
    def make(text, **options):
        (tmp_path / "clips.csv").write_bytes(text.encode())
        return LabelTable(tmp_path / "clips.csv", **options)

    return make


def test_only_the_label_changes(table, clip):
    text = 'Filename;Emotion;id\r\na.wav;;007\r\n\r\nb.wav;;"x;y"\r\nc.wav;calm;1,50\r\n'
    labels = table(text)
    labels.label(clip("b"), "tense")
    assert labels.path.read_bytes().decode() == text.replace("b.wav;;", "b.wav;tense;")


def test_utterances_get_rows_of_their_own_which_undo_removes(table, clip):
    text = "file,label,start,end,room\na.wav,,,,hall\nb.wav,,,,lab\n"
    labels = table(text)
    spans = [clip("a", 0.0, 1.5), clip("b", 1.0, 3.0), clip("a", 2.0, 3.0)]
    for span in spans:
        labels.label(span, "calm")
    assert labels.path.read_text().splitlines()[3:] == [
        "a.wav,calm,0.0,1.5,hall",
        "b.wav,calm,1.0,3.0,lab",
        "a.wav,calm,2.0,3.0,hall",
    ]
    for span in spans:
        labels.unlabel(span, "calm")
    assert labels.path.read_text() == text


def test_a_channel_gets_a_row_with_its_speaker(table, clip):
    labels = table("file\na.wav\n")
    labels.label(clip("a", speaker="a.wav channel 1", channel=1), "calm")
    row = read_clips(labels.path).iloc[1]
    assert (row["label"], row["channel"], row["speaker"]) == ("calm", 1, "a.wav channel 1")


def test_edits_made_meanwhile_are_kept(table, clip):
    labels = table("file,label\na.wav,\nb.wav,\nc.wav,\nd.wav,\n")
    labels.label(clip("a"), "calm")
    labels.path.write_text("file,note,label\nc.wav,,tense\nb.wav,loud,\na.wav,,calm\n")
    labels.label(clip("b"), "calm")
    with pytest.raises(ConflictError, match="tense"):
        labels.label(clip("c"), "calm")
    with pytest.raises(ConflictError, match="taken out"):
        labels.label(clip("d"), "calm")
    expected = "file,note,label\nc.wav,,tense\nb.wav,loud,calm\na.wav,,calm\n"
    assert labels.path.read_text() == expected


def test_two_writers_lose_nothing(table, clip):
    path = table("file,label\na.wav,\n").path

    def write(first):
        labels = LabelTable(path)
        for step in range(first, 20, 2):
            labels.label(clip("a", step / 10, step / 10 + 0.1), "calm")

    with ThreadPoolExecutor() as pool:
        list(pool.map(write, [0, 1]))
    assert read_clips(path)["label"].count() == 20


def test_a_label_that_could_not_be_saved_is_not_saved_later(table, clip, monkeypatch):
    labels = table("file,label\na.wav,\nb.wav,\n")

    def fail(_):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr("os.fsync", fail)
        with pytest.raises(SubtoneError, match="No space"):
            labels.label(clip("a"), "calm")
    labels.label(clip("b"), "tense")
    assert labels.path.read_text() == "file,label\na.wav,\nb.wav,tense\n"


@pytest.mark.parametrize(
    "text",
    ["file,label\na.wav,calm\na.wav,tense\n", "file,label1,label2\na.wav,calm,tense\n"],
)
def test_a_label_breaks_a_tie_and_replaces_no_rater(table, clip, text):
    labels = table(text)
    labels.label(clip("a"), "tense")
    assert read_clips(labels.path)["label"].tolist() == ["tense"]
    labels.unlabel(clip("a"), "tense")
    assert read_clips(labels.path)["label"].isna().all()
    assert labels.path.read_text().count("calm") == labels.path.read_text().count("tense") == 1


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "parquet"])
def test_labels_read_back_as_typed_from_every_format(tmp_path, clip, suffix):
    path = tmp_path / f"clips.{suffix}"
    write_table([pd.DataFrame({"file": ["a.wav", "b.wav"]})], path)
    labels = LabelTable(path)
    labels.label(clip("a"), "=1+1")
    labels.label(clip("b", 1.0, 2.0), 'öfke, "çok"')
    assert read_clips(path)["label"].fillna("").tolist() == ["=1+1", "", 'öfke, "çok"']


@pytest.mark.parametrize("blank", ["Unlabelled", "#N/A"])
def test_words_for_no_label_can_be_replaced_but_not_given(table, clip, blank):
    labels = table(f"file,label\na.wav,{blank}\n")
    labels.label(clip("a"), "calm")
    assert labels.path.read_text() == "file,label\na.wav,calm\n"
    with pytest.raises(UsageError, match="no label"):
        clean_class_name(blank)
