import os
import signal
from pathlib import Path

import pandas as pd
import pytest

import subtone
from subtone.errors import SubtoneError
from subtone.features.cluster import BYTES_PER_TASK, _share_out
from subtone.features.records import Request

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def cluster():
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as running:
        yield running


def test_a_cluster_extracts_what_one_machine_does(cluster, speech):
    spread = subtone.extract(speech, features="is09", scheduler=cluster.scheduler_address)
    pd.testing.assert_frame_equal(spread, subtone.extract(speech, features="is09", cache=False))


def test_a_worker_that_dies_loses_and_doubles_no_clip(cluster, speech, model, monkeypatch):
    monkeypatch.setattr("subtone.model.model.ROWS_PER_FRAME", 10)
    clips = pd.concat([speech.assign(start=step / 100) for step in range(6)], ignore_index=True)
    frames = model.stream(clips, scheduler=cluster.scheduler_address, cache=False)
    first = next(frames)
    os.kill(cluster.workers[1].pid, signal.SIGKILL)
    pd.testing.assert_frame_equal(
        pd.concat([first, *frames], ignore_index=True), model.predict(clips)
    )


def test_an_address_that_is_no_scheduler_is_a_clear_error(speech):
    with pytest.raises(SubtoneError, match="The Dask cluster at nonsense:// failed"):
        subtone.extract(speech, features="is09", scheduler="nonsense://")


def test_a_long_recording_ends_its_task(speech, tmp_path):
    long = tmp_path / "long.wav"
    long.write_bytes(bytes(BYTES_PER_TASK))
    paths = [long, long, *map(Path, speech["file"][:4]), tmp_path / "missing.wav"]
    requests = (Request(row, path) for row, path in enumerate(paths))
    assert [len(chunk) for chunk in _share_out(requests, most=3)] == [1, 1, 3, 2]
