import datetime
import zipfile

import openpyxl
import pandas as pd
import pytest

from subtone import read_clips
from subtone.clips import limits
from subtone.errors import TableError

CLEAN = "file,label,speaker,start,end\na.wav,wütend,01,0.5,61.25\nb b.wav,,NA,,\nc.wav,None,1,0,2\n"
EXPECTED = [
    ("a.wav", "wütend", "01", 0.5, 61.25),
    ("b b.wav", None, "NA", None, None),
    ("c.wav", "None", "1", 0.0, 2.0),
]
ALL = ("file", "label", "speaker", "start", "end")
SEMICOLONS = CLEAN.replace(",", ";").replace("0.5", "0,5").replace("61.25", "61,25")
BODY = CLEAN.partition("\n")[2]

AS_PEOPLE_SAVE_IT = {
    "clean": CLEAN,
    "semicolons and decimal commas": SEMICOLONS,
    "tabs": CLEAN.replace(",", "\t"),
    "windows lines": CLEAN.replace("\n", "\r\n"),
    "old mac lines": CLEAN.replace("\n", "\r"),
    "title": "Audio labels, spring study\n\n" + CLEAN,
    "padded title": "Emotion;;;;\n;;;;\n" + SEMICOLONS,
    "excel's hint": "sep=;\n" + SEMICOLONS,
    "empty rows": "\n" + CLEAN.replace("\n", "\n,,,,\n\n"),
    "empty columns": CLEAN.replace("\n", ",,\n"),
    "short rows": CLEAN.replace("NA,,", "NA"),
    "spaces": CLEAN.replace(",", " , "),
    "quotes": CLEAN.replace("b b.wav", '"b b.wav"').replace("0.5", '"0,5"'),
    "other names": "FileName,Emotion,Speaker_ID,Start Time (s),END\n" + BODY,
    "path and class": "path,class,subject,onset,offset\n" + BODY,
    "unknown file column": "Datei,label,speaker,start,end\n" + BODY,
    "clock times": CLEAN.replace("0.5", "0:00:00.5").replace("61.25", "1:01.25"),
    "timedeltas": CLEAN.replace("61.25", "0 days 00:01:01.250000").replace("NA,,", "NA,,NaT"),
    "milliseconds": CLEAN.replace(",end", ",end_ms")
    .replace("61.25", "61250")
    .replace(",2", ",2000"),
    "duration": CLEAN.replace(",end", ",duration").replace("61.25", "60.75"),
    "two files joined": CLEAN.replace("c.wav", "file,label,speaker,start,end\nc.wav"),
    "comments": "# made in May\n" + CLEAN + "# the end\n",
    "total": CLEAN + "Total,,,0.5,63.25\n",
    "failed lookup": CLEAN.replace("wav,,", "wav,#N/A,"),
    "decomposed accents": CLEAN.replace("ü", "u\u0308"),
}


@pytest.mark.parametrize("form", AS_PEOPLE_SAVE_IT)
def test_a_table_as_people_save_it_reads_as_the_clean_one(put, rows, form):
    assert rows(read_clips(put("t.csv", AS_PEOPLE_SAVE_IT[form])), *ALL) == EXPECTED


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252"])
def test_encodings(put, rows, encoding):
    assert rows(read_clips(put("t.txt", SEMICOLONS, encoding)), *ALL) == EXPECTED


@pytest.mark.parametrize(
    ("encoding", "label"), [("cp1250", "złość"), ("cp1251", "радость"), ("gbk", "愤怒高兴")]
)
def test_a_windows_encoding_is_found_and_named(put, caplog, encoding, label):
    caplog.set_level("INFO")
    text = "file;label\n" + "".join(f"clip{i}.wav;{label}\n" for i in range(5))
    assert set(read_clips(put("t.csv", text, encoding))["label"]) == {label}
    assert "save it as UTF-8" in caplog.text


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_only_accent_may_be_far_down_a_table(put, encoding):
    text = "file;label\n" + "".join(f"clip{i}.wav;\n" for i in range(20_000)) + "z.wav;wütend\n"
    assert read_clips(put("t.csv", text, encoding))["label"].iloc[-1] == "wütend"


def test_a_workbook_reads_as_excel_shows_it(tmp_path, rows):
    book = openpyxl.Workbook()
    book.active.append(["About this study"])
    page = book.create_sheet("data")
    for row in (
        ["Labels"],
        [],
        ["File", "Emotion", "Speaker", "Start", "End"],
        ["a.wav", "wütend", 1, 0.5, datetime.time(0, 1, 1, 250_000)],
        ["b b.wav", "#N/A", "NA"],
        [],
        ["c.wav", "None", 1.0, 0, datetime.timedelta(seconds=2)],
    ):
        page.append(row)
    page["C4"].number_format = "00"
    book.save(tmp_path / "t.xlsx")
    clips = read_clips(tmp_path / "t.xlsx")
    assert rows(clips, *ALL) == EXPECTED
    assert clips["origin"][2].endswith("t.xlsx, row 7")
    book.copy_worksheet(page)
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(TableError, match="worksheets 'data', 'data Copy'"):
        read_clips(tmp_path / "t.xlsx")


def test_parquet_and_dataframes(tmp_path, rows):
    frame = pd.DataFrame(EXPECTED, columns=ALL)
    frame["end"] = pd.to_timedelta(frame["end"], unit="s")
    frame = frame.astype({"label": "category"}).set_index(["file", "start", "end"])
    frame.to_parquet(tmp_path / "renamed.csv")
    assert rows(read_clips(frame), *ALL) == EXPECTED
    assert rows(read_clips(tmp_path / "renamed.csv"), *ALL) == EXPECTED


def test_a_table_with_audio_inside_is_refused(tmp_path):
    pd.DataFrame({"audio": [{"bytes": b"RIFF", "path": "a.wav"}]}).to_parquet(
        tmp_path / "t.parquet"
    )
    with pytest.raises(TableError, match="holds audio itself"):
        read_clips(tmp_path / "t.parquet")


def test_whole_numbers_with_blanks_stay_whole(rows):
    frame = pd.DataFrame({"file": ["a.wav", "b.wav"], "label": [1, None], "speaker": [7, 8]})
    assert rows(read_clips(frame), "label", "speaker") == [("1", "7"), (None, "8")]


def test_labels_typed_into_a_clip_table_are_tidied(rows):
    clips = read_clips(["a.wav", "b.wav", "c.wav", "d.wav"])
    clips["label"] = ["sad", "Sad ", "sad", ""]
    assert rows(read_clips(clips), "label") == [("sad",), ("sad",), ("sad",), (None,)]


def test_a_bare_list_of_files(put):
    assert read_clips(put("l.txt", "a.wav\n\nb c.wav\n"))["file"].tolist() == ["a.wav", "b c.wav"]


def test_other_columns_come_along_as_text(put, rows):
    clips = read_clips(put("t.csv", "file,fold,origin\na.wav,01,Berlin"))
    assert rows(clips, "fold", "origin_") == [("01", "Berlin")]


@pytest.mark.parametrize("header", ["filename,path", "file,path"])
def test_of_a_name_and_a_path_the_one_that_leads_to_audio_is_taken(put, header):
    audio = put("wav/a.wav")
    assert read_clips(put("t.csv", f"{header}\na.wav,wav/a.wav"))["path"][0] == str(audio)


def test_the_label_column_can_be_chosen(put):
    table = put("t.csv", "file,emotion,class,Gefühl\na.wav,x,y,z")
    assert read_clips(table, column="class")["label"][0] == "y"
    assert read_clips(table, column="gefühl")["label"][0] == "z"
    with pytest.raises(TableError, match="no column is named 'mood'"):
        read_clips(table, column="mood")


def test_spellings_are_one_class_and_typos_are_pointed_out(put, caplog):
    labels = ["Angry", "angry ", "angry", "ANGRY.", "agnry", "happy", "happy", "unhappy"]
    text = "file,label\n" + "".join(f"{i}.wav,{label}\n" for i, label in enumerate(labels))
    counts = read_clips(put("t.csv", text))["label"].value_counts().to_dict()
    assert counts == {"angry": 4, "happy": 2, "agnry": 1, "unhappy": 1}
    (message,) = caplog.messages
    assert "row 6: is 'agnry' (1 clips) a typo for 'angry'" in message


@pytest.mark.parametrize(
    "text",
    [
        "file,label,rater\na.wav,Sad,1\nb.wav,sad,1\na.wav,joy,2\nb.wav,joy,2\na.wav,sad,3\nb.wav,,3",
        "file,rater1,rater 2,Rater_3\na.wav,Sad,joy,sad\nb.wav,sad,joy,",
    ],
)
def test_raters_take_the_majority_and_ties_are_counted(put, rows, caplog, text):
    clips = read_clips(put("t.csv", text))
    assert rows(clips, "file", "label") == [("a.wav", "sad"), ("b.wav", None)]
    assert "1 of the clips are left unlabelled because their raters tie" in caplog.text


def test_spans_and_channels_of_one_file_are_separate_clips(put):
    text = "file,label,start,end,channel\na.wav,x,0,1,0\na.wav,y,0,1,1\na.wav,z,1,2,0"
    assert read_clips(put("t.csv", text))["label"].tolist() == ["x", "y", "z"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("file,label\n", "a header but no clips"),
        ("Title\nfile,emotion,class\na.wav,x,y", "row 2: the columns 'emotion', 'class' could"),
        ("file,label,Label\na.wav,x,y", "row 1: the columns 'label', 'Label' could"),
        ("id,label\n1,x", "row 1: no column names the audio files"),
        ("a.wav,x\nb.wav,y", "row 1: the table has no header"),
        ("file,label\na.wav,x\n\n,y", "row 4: the file is blank"),
        ("file,label\na.wav,x,y", "row 2: it has 3 cells"),
        ('file,label\na.wav,"x\nb.wav,y\nc.wav,z\n', "row 2: a quotation mark is not closed"),
        ("file,start\na.wav,soon", "row 2: the start is 'soon', which is not a time"),
        ("file,start\na.wav,inf", "row 2: the start is 'inf'"),
        ("file,start\na.wav,-1", "row 2: .* before the start of the recording"),
        ("file,start,end\na.wav,3,2", r"row 2: the end \(2 s\) is before the start"),
        ('file,start,end\na.wav,0.5,"1,234"', "row 2: .* could be 1234 or 1.234"),
        ("file,channel\na.wav,BBC", "row 2: the channel is 'BBC'"),
        ("file,label\nz.wav,x\n" + "".join(f"{i}.wav,NA\n" for i in range(9)), "row 3: .*'NA'"),
        (bytes(range(256)), "not a text file"),
        (b"\xd0\xcf\x11\xe0", "Save it as XLSX"),
        (b"PK\x03\x04 cut off", "as an Excel workbook"),
        (b"PAR1 cut off", "as Parquet"),
    ],
)
def test_a_fault_is_named_with_its_file_and_row(put, text, message):
    with pytest.raises(TableError, match=rf"t\.csv.*{message}"):
        read_clips(put("t.csv", text))


def test_a_table_past_a_limit_is_refused_unread(tmp_path, put):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(limits.MAX_TEXT_BYTES + 1)
    with pytest.raises(TableError, match="over the limit of 2,000 MB"):
        read_clips(tmp_path / "huge.csv")
    with pytest.raises(TableError, match="2,000,000 rows"):
        read_clips(put("long.csv", "file\n" + "a\n" * (limits.MAX_ROWS + 1)))
    pd.DataFrame({"file": ["a"] * (limits.MAX_ROWS + 1)}).to_parquet(tmp_path / "long.parquet")
    with pytest.raises(TableError, match="2,000,000 rows"):
        read_clips(tmp_path / "long.parquet")


def test_a_workbook_is_measured_unpacked(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_MARKUP_BYTES", 1_000_000)
    with zipfile.ZipFile(tmp_path / "t.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("sheet.xml", bytes(2_000_000))
    with pytest.raises(TableError, match="unpacked, holds 2 MB"):
        read_clips(tmp_path / "t.xlsx")


def test_audformat_tables(shared, rows):
    folder = shared / "formats/audformat"
    files, segments = read_clips(folder / "db.files.csv"), read_clips(folder / "db.segments.csv")
    assert (len(files), len(segments)) == (100, 100)
    assert rows(files, "file", "label")[1:3] == [
        ("audio/002.wav", "label2"),
        ("audio/003.wav", None),
    ]
    written = pd.read_csv(folder / "db.segments.csv")
    for name in ("start", "end"):
        seconds = pd.to_timedelta(written[name]).dt.total_seconds()
        assert segments[name].to_numpy() == pytest.approx(seconds.to_numpy(), abs=1e-6)
