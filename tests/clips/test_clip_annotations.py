import json

import numpy as np
import pandas as pd
import pytest
from praatio import textgrid
from pympi import Elan

from subtone import read_clips
from subtone.clips.write import write_predictions
from subtone.errors import SubtoneError, TableError

SPAN = ("start", "end", "label")
SUFFIXES = [".TextGrid", ".eaf", ".txt", ".json"]


def grid(**tiers):
    """Write a short TextGrid whose tiers have an interval a second."""
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', f"0 9 <exists> {len(tiers)}"]
    for name, labels in tiers.items():
        lines.append(f'"IntervalTier" "{name}" 0 9 {len(labels)}')
        lines += (f'{i} {i + 1} "{label}"' for i, label in enumerate(labels))
    return "\n".join(lines)


@pytest.fixture
def predictions(tmp_path, write_wav):
    audio = write_wav(tmp_path / "audio/call é.wav", np.zeros(64_000))
    return pd.DataFrame(
        {
            "file": str(audio),
            "start": [0.25, 1.5, 3.0],
            "end": [1.0, 2.75, 3.5],
            "label": ['so "sad" & <low>', "=wütend", None],
            "confidence": [0.5, 0.75, None],
            "status": ["ok", "ok", "no-speech"],
        }
    )


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_predictions_read_back(tmp_path, predictions, rows, suffix):
    output = tmp_path / f"audio/call é{suffix}"
    write_predictions([predictions], output)
    clips = read_clips(output)
    assert rows(clips, "path", *SPAN) == rows(predictions[:2], "file", *SPAN)


@pytest.mark.parametrize("suffix", [".TextGrid", ".eaf", ".json"])
def test_speakers_who_overlap_stay_apart(tmp_path, predictions, rows, suffix):
    both = predictions.assign(
        start=[0.0, 0.5, 0.75], label="x", speaker=["Ana B", "Ana B", "01"], channel=[0, 0, 1]
    )
    write_predictions([both], tmp_path / f"out{suffix}")
    names = (*SPAN, "speaker", "channel")
    assert sorted(rows(read_clips(tmp_path / f"out{suffix}"), *names)) == rows(both, *names)


def test_other_libraries_open_what_is_written(tmp_path, predictions):
    for suffix in (".TextGrid", ".eaf"):
        write_predictions([predictions], tmp_path / f"out{suffix}")
    praat = textgrid.openTextgrid(str(tmp_path / "out.TextGrid"), includeEmptyIntervals=False)
    assert praat.maxTimestamp == 4
    assert tuple(praat.getTier("emotion").entries[1]) == (1.5, 2.75, "=wütend")
    elan = Elan.Eaf(str(tmp_path / "out.eaf"))
    assert (1500, 2750, "=wütend") in elan.get_annotation_data_for_tier("emotion")
    assert elan.media_descriptors[0]["RELATIVE_MEDIA_URL"] == "./audio/call é.wav"


def test_annotations_find_recordings_through_the_clip_table(tmp_path, put, predictions):
    clips = read_clips(put("audio/t.csv", "file\ncall é.wav"))
    write_predictions([predictions.assign(file="call é.wav")], tmp_path / "out.eaf", clips=clips)
    assert read_clips(tmp_path / "out.eaf")["path"][0] == clips["path"][0]


def test_many_recordings_get_a_file_each_and_replace_none(tmp_path, predictions):
    many = predictions.assign(file=[str(tmp_path / n) for n in ("x/a.wav", "y/a.wav", "y/a.mp3")])
    write_predictions([many], tmp_path / "out", format="audacity")
    written = sorted(str(p.relative_to(tmp_path / "out")) for p in tmp_path.rglob("*.txt"))
    assert written == ["x/a.txt", "y/a.mp3.txt", "y/a.wav.txt"]
    with pytest.raises(SubtoneError, match="exists already"):
        write_predictions([many], tmp_path / "out", format="audacity")


@pytest.mark.parametrize(
    ("tiers", "expected"),
    [
        ({"words": ["hi"], "Emotion": ["", "sad"]}, [(1, 2, "sad")]),
        ({"notes": [""], "mood": ["sad"]}, [(0, 1, "sad")]),
        ({"words": ["hi"], "emotion": [""]}, [(None, None, None)]),
        ({"rater1": ["sad"], "rater2": ["joy"], "rater3": ["sad"]}, [(0, 1, "sad")]),
    ],
)
def test_the_tier_with_the_labels_is_found(put, rows, tiers, expected):
    assert rows(read_clips(put("a.TextGrid", grid(**tiers), "utf-16")), *SPAN) == expected


def test_a_folder_with_annotations_beside_its_recordings(tmp_path, put, rows):
    for name in ("a.wav", "sub/b.flac", "c.wav", "d.wav"):
        put(name)
    put("a.TextGrid", grid(words=["hi"], mood=["sad", "joy"]))
    put("sub/b.txt", "0,5\t1,5\tSad\n")
    put("c.txt", "A transcript, not a label track.")
    put("d.textgrid", grid(mood=[""]))
    clips = read_clips(tmp_path, column="mood")
    assert rows(clips, "file", *SPAN) == [
        (str(tmp_path / "a.wav"), 0, 1, "sad"),
        (str(tmp_path / "a.wav"), 1, 2, "joy"),
        (str(tmp_path / "c.wav"), None, None, None),
        (str(tmp_path / "d.wav"), None, None, None),
        (str(tmp_path / "sub/b.flac"), 0.5, 1.5, "sad"),
    ]
    assert clips["origin"][1].endswith("a.TextGrid, tier 'mood', interval 2")
    put("a.txt", "0\t1\tjoy")
    with pytest.raises(TableError, match="annotate one recording"):
        read_clips(tmp_path, column="mood")


def test_a_label_studio_export(put, rows):
    def rating(label, **more):
        return {"result": [{"from_name": "mood", "value": {"choices": [label]}}], **more}

    audio = put("my take.wav")
    skipped = rating("joy", was_cancelled=True)
    tasks = [
        {
            "data": {"audio": "/data/upload/3/0a1b2c3d-my%20take.wav", "speaker": "ana"},
            "annotations": [rating("sad"), rating("joy"), rating("sad"), skipped],
        },
        {"data": {"audio": "b.wav"}, "annotations": [], "predictions": [rating("joy")]},
    ]
    clips = read_clips(put("export.json", json.dumps(tasks)))
    assert rows(clips, "label", "speaker") == [("sad", "ana"), (None, None)]
    assert clips["path"][0] == str(audio)


def test_a_kaldi_folder(tmp_path, put, rows):
    put("wav.scp", "r1 audio/my call.wav\n")
    put("segments", "u1 r1 0.5 2\nu2 r1 3 -1\n")
    put("utt2spk", "u1 ana\nu2 bo\n")
    put("utt2emo", "u2 very sad\n")
    assert rows(read_clips(tmp_path), "file", *SPAN, "speaker") == [
        ("audio/my call.wav", 0.5, 2, None, "ana"),
        ("audio/my call.wav", 3, None, "very sad", "bo"),
    ]


def test_a_kaldi_pipe_is_never_run(tmp_path, put):
    put("wav.scp", f"r1 a.wav\nr2 touch {tmp_path}/ran |\n")
    with pytest.raises(TableError, match="line 2: the recording is a shell command"):
        read_clips(tmp_path)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.TextGrid", grid(emotion=["sad", "joy"])[:-8], "cut off"),
        ("a.TextGrid", grid(words=["a"], phones=["b"]), "'words', 'phones' could hold the labels"),
        ("a.eaf", "<ANNOTATION_DOCUMENT", "as an ELAN file"),
        ("a.txt", "0\t1\tsad\nand so on", "line 2: expected a start"),
        ("a.txt", "0\t1\tsad\n5\t4\tjoy", "line 2: the end"),
        ("a.json", '[{"audio": "a.wav"}]', "task 1: .* not JSON-MIN"),
        ("wav.scp", "r1 a.wav\nr1 b.wav", "line 2: 'r1' is also on line 1"),
    ],
)
def test_a_fault_is_named_with_its_place(put, name, text, message):
    with pytest.raises(TableError, match=f"{name}.*{message}"):
        read_clips(put(name, text))


@pytest.mark.parametrize(
    ("name", "tier"),
    [
        ("praatio/bobby_phones_elan", "phone"),
        ("praatio/bobby_words", "word"),
        ("praatio/bobby_words_with_newlines", '"word"'),
        ("praatio/bobby_words_with_newlines_longfile", '"word"'),
        ("praatio/mary", "phone"),
        ("praatio/mary_longfile", "word"),
        ("praatio/mary_longfile_with_negative_zero", "phone"),
        ("crowsetta/AVO-maea-basic", "Samoan"),
    ],
)
def test_other_peoples_textgrids_read_as_in_praatio(shared, rows, name, tier):
    path = shared / f"formats/{name}.TextGrid"
    entries = textgrid.openTextgrid(str(path), includeEmptyIntervals=False).getTier(tier).entries
    assert rows(read_clips(path, column=tier), *SPAN) == [tuple(entry) for entry in entries]


def test_other_peoples_elan_file_reads_as_in_pympi(shared, rows):
    path = shared / "formats/speach/fables_01_03_aesop_64kb.eaf"
    elan = Elan.Eaf(str(path), suppress_version_warning=True)
    spans = [(a / 1000, b / 1000) for a, b, _ in elan.get_annotation_data_for_tier("StoryChunk")]
    for tier in ("StoryChunk", "StoryChunkLanguage"):  # The second takes its times from the first.
        clips = read_clips(path, column=tier)
        assert rows(clips, "start", "end") == spans
        assert set(clips["path"]) == {str(path.with_suffix(".ogg"))}


@pytest.mark.parametrize(
    ("name", "count", "first"),
    [
        ("crowsetta/405_marron1_June_14_2016_69640887.audacity.txt", 61, (0, 0.7698181682, "SIL")),
        ("crowsetta/spinetail.txt", 18, (0.101385, 0.36752, "SP")),
        ("label-studio/audio_classification/annotations/0.json", 1, (None, None, "Politics")),
        ("label-studio/audio_classification/tasks.json", 2, (None, None, None)),
        (
            "label-studio/audio_regions/annotations/1.json",
            2,
            (12.778410892095105, 28.50568583621215, "Beat"),
        ),
        ("speach/blank.eaf", 1, (None, None, None)),
    ],
)
def test_other_peoples_annotations(shared, rows, name, count, first):
    spans = rows(read_clips(shared / "formats" / name), *SPAN)
    assert (len(spans), spans[0]) == (count, first)


def test_other_peoples_ambiguous_files_are_refused(shared):
    with pytest.raises(TableError, match="several tiers are named 'Mary'"):
        read_clips(shared / "formats/praatio/all_tiers_have_the_same_name.TextGrid")
    with pytest.raises(TableError, match="shell command"):
        read_clips(shared / "formats/lhotse/mini_librispeech")
