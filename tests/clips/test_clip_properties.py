"""Whatever is written reads back, and whatever is damaged gives an error of ours."""

import contextlib
import csv
import io
import json
import random
import unicodedata

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from subtone import SubtoneError, read_clips
from subtone.clips.edit import edit_table, read_rows
from subtone.clips.sheet import read_sheet
from subtone.clips.times import parse_times
from subtone.clips.write import write_predictions, write_table
from subtone.features.tables import is_feature_table, read_feature_table

ROUNDS = 60
AWKWARD = "ab01 ,;|\t\r\n\"'\\=+-@%?{}#_xé怒😀"
texts = st.text(AWKWARD, min_size=1, max_size=8)
names = texts.map(lambda text: unicodedata.normalize("NFC", text).strip()).filter(bool)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("properties")


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx", ".parquet", ".arff"])
@settings(max_examples=40)
@given(cells=st.lists(st.tuples(texts, texts), min_size=1, max_size=4))
def test_any_text_reads_back_unchanged(folder, suffix, cells):
    frame = pd.DataFrame(cells, columns=["speaker", "note"]).assign(file="a.wav")
    write_table([frame], folder / f"t{suffix}")
    assert read_sheet(folder / f"t{suffix}").table.to_pydict() == frame.to_dict("list")


@settings(max_examples=60)
@given(
    speakers=st.lists(names, min_size=1, max_size=4),
    delimiter=st.sampled_from(",;\t"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    order=st.permutations(range(3)),
    above=st.lists(st.sampled_from([[], ["Study 3"], ["Exported", "in May"]]), max_size=3),
)
def test_any_dialect_gives_the_same_clips(
    folder, speakers, delimiter, quoting, encoding, order, above
):
    speakers = [f"s{name}" for name in speakers]
    lines = [
        ("File", "Speaker", "End"),
        *((f"{i}.wav", s, i + 0.5) for i, s in enumerate(speakers)),
    ]
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, quoting=quoting)
    writer.writerows([*above, *([line[i] for i in order] for line in lines)])
    (folder / "t.csv").write_bytes(text.getvalue().encode(encoding))
    clips = read_clips(folder / "t.csv")
    assert list(clips[["file", "speaker", "end"]].itertuples(index=False)) == lines[1:]


@given(milliseconds=st.integers(0, 86_399_999), mark=st.sampled_from(".,"))
def test_seconds_and_clock_times_agree(milliseconds, mark):
    whole, rest = divmod(milliseconds, 1000)
    clock = f"{whole // 3600}:{whole // 60 % 60:02}:{whole % 60:02}"
    cells = [f"{whole}{mark}{rest:03}", f"{clock}{mark}{rest:03}", f"{milliseconds} ms"]
    seconds = parse_times(cells, mark=mark, milliseconds=False, where=str)
    assert seconds.tolist() == [milliseconds / 1000] * 3


@settings(max_examples=40)
@given(label=names, note=texts, row=st.integers(0, 1))
def test_labelling_a_row_changes_nothing_else(folder, label, note, row):
    table = folder / "edited.csv"
    write_table([pd.DataFrame({"file": ["a.wav", "b.wav"], "note": note})], table)
    expected = read_rows(table)
    expected.loc[expected.index[row], "label"] = label
    with edit_table(table) as editor:
        editor.set(expected.index[row], label=label)
    pd.testing.assert_frame_equal(read_rows(table), expected)


SCRAPS = [
    *(bytes([byte]) for byte in b"\0\xff\n\r\t ,;\"'\\{[<-.:?%|#"),
    *(b"9" * 400, b"1e999", b"nan", b"null", b"[]", b"{}", b"true", b"\\ud800", b"\xef\xbb\xbf"),
]


def damage(data, rng):
    for _ in range(rng.randint(1, 3)):
        start = rng.randrange(len(data) + 1)
        end = start + rng.choice([0, 0, 1, 1, 4, 30])
        data = data[:start] + rng.choice([b"", data[start:end] * 2, *SCRAPS]) + data[end:]
    return data


@pytest.mark.parametrize(
    "name", ["t.csv", "f.csv", "f.arff", "a.TextGrid", "a.eaf", "a.txt", "a.json", "segments"]
)
def test_a_damaged_file_is_read_or_refused_clearly(tmp_path, put, name):
    target = source = tmp_path / name
    frame = pd.DataFrame(
        {"file": "a.wav", "start": [0.5, 2], "end": [1, 3.5], "label": ["é", "b"], "channel": 0}
    )
    if name == "segments":
        source = put("wav.scp", "r a.wav\n")
        put(name, "u1 r 0.5 1 A\nu2 r 2 -1\n")
    elif name.startswith("f."):
        write_table([frame.assign(feature_set="x", f0=0.25, f1=-1.5)], target)
    else:
        write_predictions([frame], target)
    sound, rng, outcomes = target.read_bytes(), random.Random(ROUNDS), 0
    for _ in range(ROUNDS):
        target.write_bytes(damage(sound, rng))
        with contextlib.suppress(SubtoneError):
            clips = (
                read_feature_table(source)[0] if is_feature_table(source) else read_clips(source)
            )
            assert not (clips["start"] < 0).any()
            assert not (clips["end"] < clips["start"]).any()
            outcomes += 1
    assert 0 < outcomes < ROUNDS


values = st.recursive(
    st.none() | st.booleans() | st.floats() | st.sampled_from(["a.wav", "x", "", "\ud800"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.just("labels"), inner),
    max_leaves=3,
)


@settings(max_examples=60)
@given(audio=st.just("a.wav") | values, speaker=values, start=values, labels=values, meta=values)
def test_any_label_studio_task_is_read_or_refused_clearly(
    folder, audio, speaker, start, labels, meta
):
    result = {"from_name": "x", "value": {"start": start, "labels": labels}, "meta": meta}
    task = {"data": {"audio": audio, "speaker": speaker}, "annotations": [{"result": [result]}]}
    (folder / "tasks.json").write_text(json.dumps([task]))
    with contextlib.suppress(SubtoneError):
        assert read_clips(folder / "tasks.json")["origin"].str.endswith("task 1").all()
