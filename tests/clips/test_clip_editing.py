import openpyxl
import pandas as pd
import pytest

from subtone import read_clips
from subtone.clips.edit import edit_table, open_editor, read_rows
from subtone.clips.write import write_table
from subtone.errors import TableError

GERMAN = 'Studie\r\n\r\nPath;Emotion;Start;End;Notiz\r\na.wav;;0,5;1,5;"x; y"\r\nb.wav;wütend;;;007'


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-8-sig", "utf-16"])
def test_only_the_changed_cell_changes(put, encoding):
    table = put("t.csv", GERMAN, encoding)
    with edit_table(table) as editor:
        editor.set(read_rows(table).index[0], label="calm")
    assert table.read_bytes() == GERMAN.replace("a.wav;", "a.wav;calm").encode(encoding)


def test_a_new_row_follows_the_tables_habits(put):
    table = put("t.csv", GERMAN)
    with edit_table(table) as editor:
        editor.append(like=4, label="=1+1", start=2.25, end=3.0)
    assert table.read_bytes().decode() == GERMAN + '\r\na.wav;\'=1+1;2,25;3,0;"x; y"\r\n'
    assert read_clips(table)["label"][2] == "=1+1"


def test_a_label_that_the_encoding_lacks_is_not_lost(put):
    table = put("t.csv", GERMAN, "cp1252")
    with edit_table(table) as editor:
        editor.set(4, label="怒り")
    assert read_clips(table)["label"].tolist() == ["怒り", "wütend"]


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx", ".parquet"])
def test_one_editor_saves_many_changes(tmp_path, rows, suffix):
    table = tmp_path / f"t{suffix}"
    write_table([pd.DataFrame({"file": ["a.wav", "b.wav"], "take": [1, 2], "note": "01"})], table)
    first, second = read_rows(table).index
    editor = open_editor(table)
    editor.set(first, label="-1")
    editor.set(second, label="sad")
    editor.save(table)
    undone = editor.append(like=first, label="x", start=0.0, end=1.0)
    editor.append(like=second, label="@joy", start=1.5, end=2.5, channel=1, speaker="01")
    editor.remove(undone)
    editor.set(second, label=None)
    editor.save(table)
    names = ("file", "label", "start", "end", "channel", "speaker", "take", "note")
    assert rows(read_clips(table), *names) == [
        ("a.wav", "-1", None, None, None, None, "1", "01"),
        ("b.wav", None, None, None, None, None, "2", "01"),
        ("b.wav", "@joy", 1.5, 2.5, 1, "01", "2", "01"),
    ]


def test_times_keep_the_tables_units(put):
    table = put("t.csv", "file,start_ms,duration_ms\na.wav,0,100\n")
    with edit_table(table) as editor:
        editor.append(like=2, start=1.0, end=3.5)
    assert table.read_text().endswith("a.wav,1000.0,2500.0\n")


def test_a_new_label_joins_the_raters_and_replaces_none(put):
    table = put("t.csv", "file,rater1,rater2\na.wav,sad,joy\n")
    with edit_table(table) as editor:
        editor.set(2, label="joy")
    assert table.read_text() == "file,rater1,rater2,label0\na.wav,sad,joy,joy\n"
    assert read_clips(table)["label"][0] == "joy"


def test_a_workbook_keeps_its_other_sheets_and_styles(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["file", "label"])
    book.active.append(["a.wav"])
    book.active["A1"].font = openpyxl.styles.Font(bold=True)
    book.create_sheet("notes")["B2"] = "kept"
    book.save(tmp_path / "t.xlsx")
    with edit_table(tmp_path / "t.xlsx") as editor:
        editor.set(2, label="=sad")
    saved = openpyxl.load_workbook(tmp_path / "t.xlsx")
    assert (saved.active["B2"].value, saved.active["B2"].data_type) == ("=sad", "s")
    assert saved.active["A1"].font.bold
    assert saved["notes"]["B2"].value == "kept"
    saved["notes"]["B3"] = "=1+1"
    saved.save(tmp_path / "t.xlsx")
    with pytest.raises(TableError, match="formula in notes!B3"):
        open_editor(tmp_path / "t.xlsx")


def test_a_failed_edit_leaves_the_table_alone(put):
    def fail(table):
        with edit_table(table) as editor:
            editor.set(4, label="sad")
            raise KeyboardInterrupt

    table = put("t.csv", GERMAN)
    with pytest.raises(KeyboardInterrupt):
        fail(table)
    assert [path.read_bytes().decode() for path in table.parent.iterdir()] == [GERMAN]
