import re
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import numpy as np
import pandas as pd
import pytest

import subtone
from subtone.audio.decode import read
from subtone.errors import UsageError
from subtone.web.labelling import create_app


def take(client, held=()):
    return client.post("/next", json={"held": list(held)}).json()["id"]


def put(client, clip, label):
    return client.put(f"/clips/{clip}/label", json={"label": label})


def undo(client, clip, label):
    return client.request("DELETE", f"/clips/{clip}/label", json={"label": label})


def test_the_clip_that_is_heard_is_the_one_that_is_labelled(host, start_session, table):
    client = host(create_app(start_session(table)))
    before, clip = table.read_bytes(), take(client)
    heard = read(client.get(f"/clips/{clip}/audio").content)
    assert put(client, clip, " calm ").json() == {"label": "calm"}
    (file,) = pd.read_csv(table).dropna(subset="label")["file"]
    np.testing.assert_array_equal(heard, read(Path(file)))
    assert undo(client, clip, "calm").status_code == 200
    assert table.read_bytes() == before
    assert client.get("/progress").json()["classes"] == []


def test_only_the_clips_given_are_served(host, start_session, table, speech):
    client = host(create_app(start_session(table)))
    for name in ("0", "clips.csv", speech["file"][20].replace("/", "%2F")):
        assert client.get(f"/clips/{name}/audio").status_code == 404


def test_tabs_at_once_get_different_clips_and_lose_no_label(host, start_session, table, labels_in):
    client = host(create_app(start_session(table)))
    with ThreadPoolExecutor(4) as pool:
        answers = pool.map(lambda _: put(client, take(client), "calm").status_code, range(12))
    assert set(answers) == {200}
    assert labels_in(table) == ["calm"] * 12
    assert take(client) is None


def test_a_second_opinion_does_not_replace_the_first(host, start_session, table, labels_in):
    one, other = (host(create_app(start_session(table))) for _ in range(2))
    clip = take(one)
    put(one, clip, "calm")
    for client in (one, other):
        assert put(client, clip, "angry").status_code == 409
        assert undo(client, clip, "angry").status_code == 409
    assert put(one, clip, "CALM").json() == {"label": "calm"}
    assert labels_in(table) == ["calm"]


def test_skipped_clips_stay_away_until_they_are_taken_back(host, start_session, table):
    client = host(create_app(start_session(table)))
    skipped = []
    while clip := take(client):
        client.put(f"/clips/{clip}/skip")
        skipped.append(clip)
    assert len(skipped) == len(set(skipped)) == 12
    client.delete(f"/clips/{skipped[3]}/skip")
    assert take(client) == skipped[3]
    assert take(client, held=[skipped[3]]) is None


@pytest.mark.parametrize("name", ["", "  ", "x" * 101, "bell\a"])
def test_an_unusable_class_name_is_refused(host, start_session, table, labels_in, name):
    client = host(create_app(start_session(table)))
    assert put(client, take(client), name).status_code == 422
    assert labels_in(table) == []


def test_a_clip_whose_file_has_gone_is_skipped(host, start_session, speech, tmp_path):
    copy = tmp_path / "a.wav"
    copy.write_bytes(Path(speech["file"][0]).read_bytes())
    client = host(create_app(start_session(tmp_path)))
    copy.unlink()
    response = client.get(f"/clips/{take(client)}/audio")
    assert response.status_code == 422
    assert "a.wav" in response.json()["detail"]
    assert take(client) is None


def test_raw_recordings_get_a_table_that_later_runs_go_on_from(start_session, interview, speech):
    folder = interview.parent
    first = start_session(folder)
    utterances, clip = first.progress()["clips"], first.next()
    span = first.clip(clip)[2:4]
    first.label(clip, "calm")
    rows = subtone.read_clips(folder / "labels.csv")
    assert rows["file"].tolist() == ["interview.wav"] * 2
    assert tuple(rows.loc[1, ["start", "end", "label"]]) == (*span, "calm")

    (folder / "new.wav").write_bytes(Path(speech["file"][30]).read_bytes())
    second = start_session(folder)
    assert second.progress()["clips"] == utterances + 1 > 2
    assert second.progress()["classes"] == [{"label": "calm", "count": 1}]
    second.unlabel(clip, "calm")
    assert subtone.read_clips(folder / "labels.csv")["label"].isna().all()


def test_a_clip_that_is_listed_twice_is_offered_once(start_session, speech, tmp_path):
    speech[["file"]].iloc[[0, 1, 0]].to_csv(tmp_path / "clips.csv", index=False)
    session = start_session(tmp_path / "clips.csv")
    for _ in range(2):
        session.label(session.next(), "calm")
    assert session.next() is None


def test_the_model_follows_the_labels_and_spares_older_models(start_session, table):
    table.with_suffix(".subtone").write_text("an older model")
    session = start_session(table, classes=["tense", "calm"])
    assert session.guess(session.next()).empty
    for label in ["calm", "tense", "calm"]:
        session.label(session.next(), label)
    session.wait()
    assert session.guess(session.next()).sum() == pytest.approx(1)
    assert [each["label"] for each in session.progress()["classes"]] == ["tense", "calm"]
    session.close()
    saved = subtone.load(table.with_name("clips-2.subtone"))
    assert saved.training["labelled"] == {"calm": 2, "tense": 1}
    assert table.with_suffix(".subtone").read_text() == "an older model"


def test_outputs_cannot_replace_inputs(start_session, table, speech):
    for options in ({"model_file": table}, {"table": Path(speech["file"][0])}):
        with pytest.raises(UsageError):
            start_session(table, **options)


@pytest.mark.skipif(sys.platform == "win32", reason="sends Ctrl-C as a signal")
def test_the_command_keeps_labels_and_saves_a_model_on_ctrl_c(table, labels_in):
    command = [sys.executable, "-m", "subtone", "label", table, "--no-browser", "--port", "0"]
    command += ["--features", "is09", "--no-check-speech"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = next(
                found[0] for line in process.stderr if (found := re.search(r"http\S+", line))
            )
            assert url.startswith("http://127.0.0.1:")
            with httpx.Client(base_url=url, trust_env=False, timeout=120) as client:
                for label in ("calm", "tense"):
                    put(client, take(client), label)
            assert sorted(labels_in(table)) == ["calm", "tense"]
            process.send_signal(signal.SIGINT)
            assert process.wait() == 0
        finally:
            process.kill()
    assert subtone.load(table.with_suffix(".subtone")).classes == ["calm", "tense"]
