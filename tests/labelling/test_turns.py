import threading

import numpy as np

from subtone.errors import DataError
from subtone.labelling import turns
from subtone.labelling.background import Background
from subtone.labelling.turns import Turns


def test_every_fourth_turn_goes_to_the_random_order():
    line, labelled = Turns(np.arange(20)), np.zeros(20, bool)
    line.suggested = list(range(19, 10, -1))
    assert [line.take(labelled) for _ in range(8)] == [19, 18, 17, 0, 16, 15, 14, 1]


def test_the_fair_sample_ends_at_the_first_clip_still_to_be_heard():
    line = Turns(np.array([4, 2, 0, 1, 3]))
    labelled = np.array([True, False, False, True, True])
    assert line.fair_sample(labelled).tolist() == [4]
    line.skipped.add(2)
    assert line.fair_sample(labelled).tolist() == [4, 0]


def test_a_closed_tab_does_not_keep_its_clip(monkeypatch):
    monkeypatch.setattr(turns, "SECONDS_RESERVED", -1)
    line, labelled = Turns(np.arange(3)), np.zeros(3, bool)
    assert [line.take(labelled), line.take(labelled), line.take(labelled, held=[0])] == [0, 0, 1]


def test_requests_during_a_run_share_the_next_and_a_failure_stops_none():
    started, released, runs = threading.Event(), threading.Event(), []

    def job():
        started.set()
        released.wait()
        runs.append(background.problem)
        if len(runs) == 1:
            raise DataError("Too few labels.")

    background = Background(job)
    background.request()
    started.wait()
    for _ in range(5):
        background.request()
    released.set()
    background.wait()
    assert runs == [None, "Too few labels."]
    assert (background.problem, background.is_busy) == (None, False)
