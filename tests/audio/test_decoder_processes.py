import contextlib
import multiprocessing
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest

import subtone
from subtone.audio import pool
from subtone.audio.decode import read, stream
from subtone.errors import SubtoneError

FAULTY_DECODER = """
import os, pathlib, time
from subtone.audio import worker
answer = worker._answer
def faulty(request, tracks):
    path = pathlib.Path(request.fields["path"])
    if path.stem == "crash":
        os.kill(os.getpid(), 9)
    if path.stem == "hang":
        with open(path.with_suffix(".started"), "w") as pipe:
            pipe.write(str(os.getpid()))
        time.sleep(600)
    return answer(request, tracks)
worker._answer = faulty
worker.main()
"""


@pytest.fixture
def folder(tmp_path, sounds, voices):
    for name in ("crash", "good", "hang", "last"):
        (tmp_path / f"{name}.flac").write_bytes(sounds.encode(voices[0], "flac", "flac"))
    return tmp_path


@pytest.fixture
def fresh_decoders():
    pool.decoders.close()
    yield
    pool.decoders.close()


def decoder_ids():
    children = psutil.Process().children()
    return {child.pid for child in children if pool.PROGRAM in " ".join(child.cmdline())}


@pytest.mark.usefixtures("fresh_decoders")
def test_a_crash_or_a_hang_costs_only_its_own_file(folder, monkeypatch):
    monkeypatch.setattr(pool, "PROGRAM", FAULTY_DECODER)
    monkeypatch.setattr(pool, "PATIENCE", 2.0)
    table = subtone.extract(folder, features="is09")
    assert list(table["status"]) == ["unreadable", "ok", "unreadable", "ok"]
    assert "crashed" in table["reason"][0]
    assert "hung" in table["reason"][2]


@pytest.mark.usefixtures("fresh_decoders")
def test_a_decoder_that_cannot_start_is_not_blamed_on_the_file(folder, monkeypatch):
    monkeypatch.setattr(pool, "PROGRAM", "raise ImportError")
    with pytest.raises(SubtoneError, match="did not start"):
        subtone.extract(folder / "good.flac", features="is09")


@pytest.mark.usefixtures("fresh_decoders")
def test_decoders_are_reused_and_replaced(folder, sounds, talk):
    expected = read(folder / "good.flac")
    (first,) = decoder_ids()
    read(folder / "last.flac")
    assert decoder_ids() == {first}

    abandoned = iter(stream(sounds.encode(np.tile(talk, 4), "flac", "flac")))
    next(abandoned)
    abandoned.close()
    assert not psutil.pid_exists(first)
    np.testing.assert_array_equal(read(folder / "good.flac"), expected)


@pytest.mark.usefixtures("fresh_decoders")
def test_plain_wav_needs_no_decoder(speech):
    assert len(read(speech["file"][0]))
    assert decoder_ids() == set()


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_threads_and_forks_get_their_own_audio(sounds, voices):
    files = [sounds.encode(voice, "flac", "flac") for voice in voices[:12]]
    read(files[0])
    with multiprocessing.get_context("fork").Pool(2) as forks, ThreadPoolExecutor(3) as threads:
        forked = forks.map_async(read, files, chunksize=1)
        results = [*threads.map(read, files), *forked.get(timeout=120)]
    for samples, voice in zip(results, voices[:12] * 2, strict=True):
        np.testing.assert_array_equal(samples, voice)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_hung_decoder_neither_holds_up_nor_outlives_its_parent(how, folder):
    script = f"""
import signal
from concurrent.futures import ThreadPoolExecutor
from subtone.audio import decode, pool
signal.signal(signal.SIGINT, signal.default_int_handler)
pool.PROGRAM, pool.PATIENCE = {FAULTY_DECODER!r}, 600
ThreadPoolExecutor().submit(decode.read, {str(folder / "hang.flac")!r}).result()
"""
    os.mkfifo(folder / "hang.started")
    with subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.DEVNULL) as parent:
        decoder = psutil.Process(int((folder / "hang.started").read_text()))
        parent.send_signal(how)
        assert parent.wait(timeout=60) == -how
    deadline = time.monotonic() + 60
    with contextlib.suppress(psutil.NoSuchProcess):
        while decoder.status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < deadline
            time.sleep(0.05)
