import hashlib
import http.server
import threading
import zipfile
from functools import partial

import pytest

from subtone import read_clips
from subtone.clips.corpora import download, index_corpus
from subtone.clips.corpora.layouts import LAYOUTS
from subtone.errors import DataError, TableError

AIBO_LABELS = "labels/IS2009EmotionChallenge/chunk_labels_5cl_corpus.txt"
IEMOCAP_LABELS = """% [START_TIME - END_TIME] TURN_NAME EMOTION [V, A, D]

[6.2 - 8.2]\tSes01F_impro01_F000\tneu\t[2.5000, 2.5000, 2.5000]
C-E2:\tNeutral;\t()

[9.0 - 11.0]\tSes01F_impro01_M003\txxx\t[2.0000, 3.5000, 3.5000]
"""
MSP_LABELS = """FileName,EmoClass,EmoAct,EmoVal,EmoDom,SpkrID,Gender,Split_Set
MSP-PODCAST_0001_0008.wav,N,2.2,4.0,2.6,30,Male,Test1
MSP-PODCAST_0001_0009.wav,X,3.0,4.0,3.0,Unknown,Unknown,Train
"""

# Each layout's files, a column of its own, and the label, speaker and that column of each clip.
MOCK_UPS = {
    "emodb": (
        {"wav/03a01Fa.wav": "", "wav/16b10Wb.wav": "", "lablaut/03a01Faxx.lablaut": ""},
        "fold",
        [("joy", "s03", "0"), ("anger", "s16", "9")],
    ),
    "ravdess": (
        {
            "Actor_02/03-01-05-02-01-01-02.wav": "",
            "copy/Actor_02/03-01-05-02-01-01-02.wav": "",
            "01-01-05-02-01-01-02.mp4": "",
            "02-01-04-01-01-01-03.mp4": "",
            "01-01-04-01-01-01-04.mp4": "",
        },
        "intensity",
        [("angry", "a02", "strong"), ("sad", "a04", "normal")],
    ),
    "crema-d": (
        {
            "AudioMP3/1001_DFA_ANG_XX.mp3": "",
            "AudioWAV/1001_DFA_ANG_XX.wav": "",
            "AudioWAV/1002_IEO_HAP_LO.wav": "",
        },
        "intensity",
        [("anger", "1001", None), ("happy", "1002", "low")],
    ),
    "susas": (
        {
            "speech/actual/roller/f1/freefall/freeze1.sph": "",
            "speech/actual/roller/m1/neutral/freeze1.sph": "",
        },
        "domain",
        [("freefall", "f1", "actual/roller"), ("neutral", "m1", "actual/roller")],
    ),
    "fau-aibo": (
        {
            "wav/Mont_01_000_00.wav": "",
            "wav/Ohm_01_015_00.wav": "",
            AIBO_LABELS: "Mont_01_000_00 N 1\r\nOhm_01_015_00 E 0.6\r\nOhm_02_000_00 A 1\r\n",
        },
        "split",
        [("neutral", "Mont_01", "test"), ("emphatic", "Ohm_01", "train")],
    ),
    "iemocap": (
        {
            "Session1/dialog/EmoEvaluation/Ses01F_impro01.txt": IEMOCAP_LABELS,
            "Session1/dialog/EmoEvaluation/._Ses01F_impro01.txt": b"\0\5\26\7",
            "Session1/dialog/EmoEvaluation/Categorical/Ses01F_impro01_e2_cat.txt": "[other]",
            "Session1/dialog/wav/Ses01F_impro01.wav": "",
            "Session1/sentences/wav/Ses01F_impro01/Ses01F_impro01_F000.wav": "",
            "Session1/sentences/wav/Ses01F_impro01/Ses01F_impro01_M003.wav": "",
        },
        "session",
        [("neutral", "Ses01F", "Ses01"), (None, "Ses01M", "Ses01")],
    ),
    "msp-podcast": (
        {
            "Labels/labels_consensus.csv": MSP_LABELS,
            "Audios/MSP-PODCAST_0001_0008.wav": "",
            "Audios/MSP-PODCAST_0001_0009.wav": "",
        },
        "split",
        [("neutral", "30", "test1"), (None, None, "train")],
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_is_found_and_indexed(tmp_path, put, run, rows, layout):
    files, column, expected = MOCK_UPS[layout]
    paths = {str(put(f"corpus/{name}", content)) for name, content in files.items()}
    assert run("corpus", "index", tmp_path / "corpus", "-o", tmp_path / "t/t.csv").exit_code == 0
    clips = read_clips(tmp_path / "t/t.csv")
    assert rows(clips, "label", "speaker", column) == expected
    assert set(clips["path"]) <= paths
    assert clips["path"][0].endswith((".wav", ".sph"))


@pytest.mark.parametrize("name", ["emodb", "ravdess"])
def test_the_index_is_the_protocols_table(shared, rows, name):
    protocol = read_clips(shared / f"corpora/{name}.csv").drop(columns=["file", "origin"])
    assert rows(index_corpus(shared / "corpora" / name), *protocol) == rows(protocol, *protocol)


def test_indexing_names_what_is_wrong(tmp_path, put, run):
    put("talk.wav")
    with pytest.raises(DataError, match="not laid out as emodb or ravdess"):
        index_corpus(tmp_path)
    labels = put(AIBO_LABELS, "Ohm_01_015_00 E 1\nOhm_01_016_00 IDL 1\n")
    with pytest.raises(TableError, match="line 2: the class 'IDL'"):
        index_corpus(tmp_path)
    put("03a01Fa.wav")
    with pytest.raises(DataError, match="holds emodb and fau-aibo"):
        index_corpus(tmp_path)
    assert ",joy,s03," in run("corpus", "index", tmp_path, "--layout", "emodb").stdout
    assert run("corpus", "index", tmp_path, "--layout", "emodb", "-o", labels).exit_code == 2


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Publish a two-clip EMO-DB on this machine, in place of the real one."""
    site = tmp_path / "site"
    site.mkdir()
    with zipfile.ZipFile(site / "emodb.zip", "w") as archive:
        for name in ("03a01Fa", "08b02Tc"):
            archive.writestr(f"emodb/wav/{name}.wav", "")
    published = (site / "emodb.zip").read_bytes()
    (site / "cut.zip").write_bytes(published[:-9])
    handler = partial(http.server.SimpleHTTPRequestHandler, directory=site)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as host:
        threading.Thread(target=host.serve_forever, args=[0.01]).start()
        address = f"http://127.0.0.1:{host.server_port}"
        listing = download.Download(
            f"{address}/emodb.zip", hashlib.md5(published).hexdigest(), "By"
        )
        monkeypatch.setitem(download.DOWNLOADS, "emodb", listing)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.chdir(tmp_path)
        yield address
        host.shutdown()


def test_get_downloads_once_and_indexes(tmp_path, server, run, rows):
    assert run("corpus", "get", "emodb").stdout == "emodb/clips.csv\n"
    assert rows(read_clips("emodb/clips.csv"), "file", "label") == [
        ("emodb/wav/03a01Fa.wav", "joy"),
        ("emodb/wav/08b02Tc.wav", "sadness"),
    ]
    (tmp_path / "site/emodb.zip").rename("copy.zip")
    assert run("corpus", "get", "emodb").stdout == "emodb/clips.csv\n"
    assert run("corpus", "get", "emodb", "-o", "a/b", "--from", "copy.zip").exit_code == 0
    assert (tmp_path / "a/b/clips.csv").read_text() == (tmp_path / "emodb/clips.csv").read_text()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a", "copy.zip", "emodb", "site"]


@pytest.mark.parametrize(("name", "message"), [("cut.zip", "its MD5 is"), ("gone.zip", "404")])
def test_a_failed_download_leaves_nothing(tmp_path, server, run, name, message):
    result = run("corpus", "get", "emodb", "--from", f"{server}/{name}")
    assert (result.exit_code, message in result.stderr) == (1, True)
    assert [path.name for path in tmp_path.iterdir()] == ["site"]


def test_get_keeps_out_of_a_folder_in_use(server, run):
    assert "exists and is not empty" in run("corpus", "get", "emodb", "-o", "site").stderr
    assert "subtone corpus index" in run("corpus", "get", "iemocap").stderr
