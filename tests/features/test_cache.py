import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import subtone
from subtone.errors import UsageError
from subtone.features.cache import Cache
from subtone.features.is09 import IS09


@pytest.fixture(autouse=True)
def _empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SUBTONE_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def described(monkeypatch):
    """The lengths of the clips whose features were computed, rather than found."""
    lengths, describe = [], IS09.describe

    def counting(self, samples):
        lengths.append(len(samples))
        return describe(self, samples)

    monkeypatch.setattr(IS09, "describe", counting)
    return lengths


def test_an_interrupted_run_resumes(speech, described):
    subtone.extract(speech.head(4), features="is09")
    subtone.extract(speech.head(10), features="is09")
    assert len(described) == 10


def test_entries_follow_content_and_span_not_names(tmp_path, write_wav, described):
    first, second = np.random.default_rng(0).normal(scale=0.1, size=(2, 16000))
    path = write_wav(tmp_path / "a.wav", first)
    subtone.extract(path, features="is09")
    subtone.extract(write_wav(tmp_path / "copy.wav", first), features="is09")
    subtone.extract(pd.DataFrame({"file": [path], "start": [0.5]}), features="is09")
    subtone.extract(write_wav(path, second), features="is09")
    assert described == [16000, 8000, 16000]


def test_a_new_version_of_the_features_is_computed_anew(speech, described, monkeypatch):
    subtone.extract(speech.head(1), features="is09")
    monkeypatch.setattr(IS09, "version", IS09.version + 1)
    subtone.extract(speech.head(1), features="is09")
    assert len(described) == 2


@pytest.mark.parametrize(
    "damage", [lambda b: b"", lambda b: b[:-3], lambda b: b[:-4] + b"\1\2\3\4"]
)
def test_a_damaged_entry_is_made_again(speech, damage):
    clean = subtone.extract(speech.head(1), features="is09")
    (entry,) = Cache().folder.glob("*/*")
    whole = entry.read_bytes()
    entry.write_bytes(damage(whole))
    pd.testing.assert_frame_equal(subtone.extract(speech.head(1), features="is09"), clean)
    assert entry.read_bytes() == whole


def test_the_cache_keeps_to_its_limit(monkeypatch):
    monkeypatch.setenv("SUBTONE_CACHE_GB", "0.003")
    cache = Cache()
    for key in range(2000):
        cache.put(str(key), np.zeros(100))
    assert 1e6 < cache.usage().size <= 3e6


def test_a_limit_that_is_no_number_is_refused(monkeypatch):
    monkeypatch.setenv("SUBTONE_CACHE_GB", "lots")
    with pytest.raises(UsageError, match="SUBTONE_CACHE_GB"):
        Cache()


def test_a_cache_that_cannot_be_written_does_not_stop_the_job(speech, tmp_path, caplog):
    (tmp_path / "cache").write_text("a file in the folder's place")
    table = subtone.extract(speech.head(2), features="is09")
    assert list(table["status"]) == ["ok", "ok"]
    assert "without caching" in caplog.text


def test_two_processes_never_see_half_an_entry():
    program = """
import numpy as np
from subtone.features.cache import Cache
cache = Cache()
for turn in range(500):
    cache.put(str(turn % 3), np.full(20_000, turn % 3))
    assert (cache.get(str(turn % 3)) == turn % 3).all()
"""
    processes = [subprocess.Popen([sys.executable, "-c", program]) for _ in range(2)]
    assert [process.wait() for process in processes] == [0, 0]
    assert Cache().usage().entries == 3


def test_the_cache_can_be_shown_and_cleared(speech, run):
    subtone.extract(speech.head(3), features="is09")
    assert "entries  3" in run("cache", "show").stdout
    run("cache", "clear")
    assert "entries  0" in run("cache", "show").stdout


def test_clearing_takes_entries_and_abandoned_drafts_but_no_other_file(tmp_path):
    cache = Cache()
    (tmp_path / "elsewhere").mkdir()
    cache.folder.parent.mkdir()
    cache.folder.symlink_to(tmp_path / "elsewhere")
    cache.put("key", np.ones(3))
    (shard,) = cache.folder.iterdir()
    kept = {cache.folder / "mine.csv", shard / "mine.csv", shard / ".subtone-being-written"}
    for path in (*kept, abandoned := shard / ".subtone-abandoned"):
        path.touch()
    os.utime(abandoned, (0, 0))
    cache.clear()
    assert {path for path in cache.folder.glob("**/*") if path.is_file()} == kept
