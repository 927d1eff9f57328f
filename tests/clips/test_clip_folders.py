import os
import unicodedata
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from subtone import read_clips
from subtone.clips import limits
from subtone.errors import DataError, TableError, UsageError

NAMES = ["two words.wav", "café.wav", "怒り.wav", "гнев.flac", "back\\slash.wav", "=sum.wav"]


def found(folder, **options):
    return [os.path.relpath(file, folder) for file in read_clips(folder, **options)["file"]]


def test_a_folder_gives_its_audio_in_order_and_nothing_hidden(tmp_path, put):
    for name in "b.WAV a/z.mp3 c.txt .d.wav ._b.WAV .git/e.wav __MACOSX/f.wav g.wav/h.ogg".split():  # noqa: SIM905
        put(name)
    assert found(tmp_path) == ["a/z.mp3", "b.WAV", "g.wav/h.ogg"]


def test_audio_is_known_by_its_content_under_any_name(tmp_path, put, write_wav):
    for name in ("take1", "take2.dat", "take3.txt"):
        write_wav(tmp_path / name, np.zeros(8))
    put("picture.webp", b"RIFF\0\0\0\0WEBP")
    os.mkfifo(tmp_path / "pipe")
    assert found(tmp_path) == ["take1", "take2.dat", "take3.txt"]
    assert read_clips(tmp_path / "take3.txt")["path"].tolist() == [str(tmp_path / "take3.txt")]


def test_links_are_followed_once_and_loops_end(tmp_path, put):
    for name in ("data/real/a.wav", "elsewhere/b.wav", "neighbour/c.wav"):
        put(name)
    data = tmp_path / "data"
    for link, target in {
        "alias": "real",
        "real/back": "..",
        "up": "..",
        "self": "self",
        "outside": "../elsewhere",
        "outside-again": "../elsewhere",
    }.items():
        (data / link).symlink_to(target)
    assert found(data) == ["real/a.wav", "outside/b.wav"]


def test_subfolders_are_labels_only_on_request(tmp_path, put, rows):
    for name in ("Angry/1.wav", "angry/2.wav", "angry/ana/3.wav", "loose.wav"):
        put(name)
    assert read_clips(tmp_path)["label"].isna().all()
    labels = rows(read_clips(tmp_path, labels_from_folders=True), "label")
    assert labels == [("angry",), ("angry",), ("angry",), (None,)]


@pytest.mark.parametrize("on_disk", ["NFC", "NFD"])
@pytest.mark.parametrize("typed", ["NFC", "NFD"])
def test_names_are_found_in_folders_tables_and_lists(tmp_path, put, on_disk, typed):
    paths = [str(put(unicodedata.normalize(on_disk, f"été/{name}"))) for name in NAMES]
    names = [unicodedata.normalize(typed, f"été/{name}") for name in NAMES]
    table = put("clips.csv", "\n".join(["file", *names]))
    assert sorted(read_clips(tmp_path)["path"]) == sorted(paths)
    assert read_clips(table)["path"].tolist() == paths
    assert read_clips([tmp_path / name for name in names])["path"].tolist() == paths


@pytest.mark.parametrize(
    "typed", ["sub\\a.wav", ".\\sub\\a.wav", "SUB/A.WAV", "sub/a", " sub/a.wav "]
)
def test_a_name_typed_on_another_system_is_found(put, typed):
    audio = put("sub/a.wav")
    assert read_clips(put("clips.csv", f"file,label\n{typed},x"))["path"][0] == str(audio)


def test_a_name_that_fits_two_files_takes_neither(put):
    put("a.wav"), put("a.mp3")
    assert not Path(read_clips(put("clips.csv", "file\na"))["path"][0]).exists()


def test_a_name_that_is_not_text_can_still_be_opened(tmp_path, put):
    put(os.fsdecode(b"caf\xe9.wav"))
    clips = read_clips(tmp_path)
    assert Path(clips["path"][0]).exists()
    assert clips["file"][0].endswith("caf\ufffd.wav")


def test_a_tables_paths_start_at_the_table(tmp_path, put, monkeypatch):
    put("a.wav")
    beside = put("data/a.wav")
    monkeypatch.chdir(tmp_path)
    assert read_clips(put("data/clips.csv", "file\na.wav"))["path"][0] == str(beside)
    assert read_clips(put("lists/clips.csv", "file\ndata/a.wav"))["path"][0] == str(beside)


def test_namesakes_in_two_tables_are_told_apart(put):
    audio = [put("x/1.wav"), put("y/1.wav")]
    tables = [put("x/t.csv", "file\n1.wav\n2.wav"), put("y/t.csv", "file\n1.wav")]
    assert read_clips(tables)["file"].tolist() == [str(audio[0]), "2.wav", str(audio[1])]


def test_mixed_sources_keep_their_order(tmp_path, put):
    table = put("t.csv", "file\nb.wav")
    sources = [put("z.wav"), table, put("d/c.wav").parent, pd.DataFrame({"file": [put("a.wav")]})]
    names = [Path(path).name for path in read_clips(iter(sources))["path"]]
    assert names == ["z.wav", "b.wav", "c.wav", "a.wav"]


def test_each_channel_can_be_its_own_speaker(tmp_path, put, write_wav, rows):
    write_wav(tmp_path / "call.wav", np.zeros((800, 2)))
    write_wav(tmp_path / "mono.wav", np.zeros(800))
    table = put("t.csv", "file,speaker,channel\ncall.wav,,\nmono.wav,ana,\ncall.wav,bo,right")
    assert rows(read_clips(table, split_channels=True), "channel", "speaker") == [
        (0, "call.wav channel 0"),
        (1, "call.wav channel 1"),
        (0, "ana"),
        (1, "bo"),
    ]


def test_mistakes_are_named(tmp_path, put, monkeypatch):
    with pytest.raises(DataError, match="no audio files"):
        read_clips(tmp_path)
    with pytest.raises(DataError, match="no file or folder"):
        read_clips(tmp_path / "recordings")
    with pytest.raises(TableError, match=r"clips\.csv: No such file"):
        read_clips(tmp_path / "clips.csv")
    with pytest.raises(UsageError, match="predict_signal"):
        read_clips(np.zeros(16000))
    monkeypatch.setattr(limits, "MAX_ROWS", 1)
    put("a.wav"), put("b.wav")
    with pytest.raises(TableError, match="limit of 1 rows"):
        read_clips(tmp_path)
