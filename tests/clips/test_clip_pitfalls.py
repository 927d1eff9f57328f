"""Tables that would give a wrong result without a word, if they were taken at face value."""

import datetime

import openpyxl
import pandas as pd
import pytest

from subtone import read_clips
from subtone.clips.edit import open_editor
from subtone.clips.read import read_unlabelled
from subtone.errors import TableError, UsageError
from subtone.features.tables import read_feature_table


@pytest.mark.parametrize("names", ["t_start,t_end", "Clip Start,Clip End", "start,finish"])
def test_other_names_for_spans(put, rows, names):
    clips = read_clips(put("t.csv", f"file,{names},label\na.wav,1,2,x\na.wav,3,4,y\n"))
    assert rows(clips, "start", "end", "label") == [(1, 2, "x"), (3, 4, "y")]


@pytest.mark.parametrize(
    "table",
    [
        "file,from,to,label\na.wav,1,2,x\na.wav,3,4,y\na.wav,5,6,y\n",
        "file;début;fin;label\na.wav;0:01;0:02,5;x\na.wav;0:02,5;0:04;y\n",
        "file;Start;Ende;label\na.wav;1,5;2;x\n",
        "file,start_sample,end_sample\na.wav,16000,32000\n",
    ],
)
def test_spans_under_unknown_names_are_not_taken_for_whole_files(put, table):
    with pytest.raises(TableError, match=r"row 1: the columns .* look like spans"):
        read_clips(put("t.csv", table))


def test_other_pairs_of_numbers_are_not_spans(put, rows):
    raters = "file,rater,delay,label\na.wav,1,900,x\na.wav,2,750,y\na.wav,3,810,y\n"
    assert rows(read_clips(put("t.csv", raters)), "label") == [("y",)]
    cut = "file,source_start,source_end\na.wav,1,2\nb.wav,3,4\n"
    assert rows(read_clips(put("t.csv", cut)), "start") == [(None,), (None,)]


def test_participants_who_share_a_clip_may_be_listeners(put, rows):
    table = "file,participant,label\na.wav,1,x\n{}.wav,2,y\n"
    assert rows(read_clips(put("t.csv", table.format("b"))), "speaker") == [("1",), ("2",)]
    with pytest.raises(TableError, match="row 3: this clip has more than one 'participant'"):
        read_clips(put("t.csv", table.format("a")))


def test_ditto_marks_do_not_join_rows(put, rows):
    with pytest.raises(TableError, match="row 3: a quotation mark is not closed"):
        read_clips(put("t.csv", 'file,note,label\na.wav,loud,x\nb.wav,",x\nc.wav,",y\n'))
    note = 'file,note,label\na.wav,"as in\nb.wav, but loud",x\n'
    assert rows(read_clips(put("t.csv", note)), "file", "label") == [("a.wav", "x")]


def test_a_blank_start_is_zero_and_a_whole_number_is_one_class(put, rows):
    table = "file,start,end,label\na.wav,0,2,1\na.wav,,2,1\nb.wav,,,1.0\nc.wav,,,10\n"
    assert rows(read_clips(put("t.csv", table)), "label") == [("1",), ("1",), ("10",)]


def test_the_word_unlabelled_is_no_class(put, rows):
    table = put("t.csv", "file,label\na.wav,Unlabeled\nb.wav,sad\n")
    assert rows(read_clips(table), "label") == [(None,), ("sad",)]
    folder = put("data/sad/a.wav").parents[1]
    put("data/unlabelled/b.wav")
    assert rows(read_clips(folder, labels_from_folders=True), "label") == [("sad",), (None,)]


def test_a_path_pasted_with_its_quotation_marks(put):
    audio = put("a.wav")
    assert read_clips(pd.DataFrame({"file": [f'"{audio}"']}))["path"][0] == str(audio)


def test_merged_cells_and_minutes_typed_into_excel(tmp_path, rows):
    book = openpyxl.Workbook()
    page = book.active
    page.append(["file", "label", "speaker", "start"])
    page.append(["a.wav", "sad", "Ana", datetime.time(1, 5)])
    page.append([None, "calm", None, 70])
    page.append(["b.wav", None, None, None])
    page.append(["c.wav"])
    page["D2"].number_format = "h:mm"
    page.merge_cells("A2:A3")
    page.merge_cells("C2:C4")
    book.save(tmp_path / "t.xlsx")
    assert rows(read_clips(tmp_path / "t.xlsx"), "file", "label", "speaker", "start") == [
        ("a.wav", "sad", "Ana", 65),
        ("a.wav", "calm", "Ana", 70),
        ("b.wav", None, "Ana", None),
        ("c.wav", None, None, None),
    ]
    with pytest.raises(TableError, match="unmerge the cell C3"):
        open_editor(tmp_path / "t.xlsx").set(3, speaker="Bo")


def test_a_clip_table_changed_in_python_is_read_again(put, rows):
    clips = read_clips([put("a.wav"), put("b.wav")]).set_axis([7, 7])
    changed = clips.assign(label=[1, None], start=pd.Timedelta("0.5s"), end="0:02", channel="right")
    assert rows(read_clips(changed), "label", "start", "end", "channel") == [
        ("1", 0.5, 2, 1),
        (None, 0.5, 2, 1),
    ]


def test_labels_that_do_not_matter_cannot_get_in_the_way(put, rows):
    table = put("t.csv", "file,emotion,category\n" + "a.wav,NA,x\n" * 9)
    assert rows(read_unlabelled(table), "file", "label") == [("a.wav", None)] * 9
    labels = put("a.txt", "1\t2\tsad\n1\t2\tcalm\n3\t4\tsad\n")
    assert rows(read_unlabelled(labels), "start", "label") == [(1, None), (3, None)]


def test_placeholders_in_a_feature_table_are_caught():
    with pytest.raises(TableError, match="could be a class or mean no label"):
        read_feature_table(pd.DataFrame({"label": ["sad", *["NA"] * 9], "pitch": 0.5}))


def test_a_feature_with_thousands_spaces_is_not_dropped_as_text():
    table = pd.DataFrame({"pitch": 0.5, "formant": ["1\u00a0234,5", "2\u00a0100,0"]})
    with pytest.raises(TableError, match="in the column 'formant' is not a plain number"):
        read_feature_table(table)


def test_a_csv_file_as_opensmile_writes_it(put, rows):
    table = put("f.csv", "name;frameTime;pitch;class\n'a';0;1.5e+02;sad\n'b';0;2.5e+02;?\n")
    clips, X, _ = read_feature_table(table)
    assert rows(clips, "file", "label") == [("a", "sad"), ("b", None)]
    assert X.tolist() == [[150], [250]]


def test_recordings_from_phones_are_found_in_a_folder(put):
    put("data/voice", b"\xff\xf1\x4c\x40")
    assert len(read_clips(put("data/memo.qta").parent)) == 2


def test_a_label_track_from_a_script_may_have_exponents(put, rows):
    clips = read_clips(put("a.txt", "6.25e-05\t2\tsad\n"))
    assert rows(clips, "start", "end", "label") == [(6.25e-05, 2, "sad")]


@pytest.mark.parametrize("option", [{"labels_from_folders": True}, {"column": "emotion"}])
def test_an_option_that_audio_files_cannot_follow_is_refused(put, option):
    with pytest.raises(UsageError, match="folder that holds"):
        read_clips([put("sad/a.wav"), put("calm/b.wav")], **option)


def test_a_span_takes_the_speaker_of_its_recording(put):
    recordings = "file,label,start,end,speaker\na.wav,,,,Ana\nb.wav,,,,\n"
    table = put("labels.csv", recordings + "a.wav,joy,1,2,\na.wav,joy,3,4,host\nb.wav,joy,1,2,\n")
    assert read_clips(table)["speaker"].fillna("").tolist() == ["Ana", "", "Ana", "host", ""]
