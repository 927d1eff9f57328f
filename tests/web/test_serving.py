import json
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from subtone.model.model import Model
from subtone.web import uploads
from subtone.web.limits import Limits
from subtone.web.serving import create_app


@pytest.fixture
def audio(speech):
    return Path(speech["file"][0]).read_bytes()


@pytest.fixture
def client(host, model):
    return host(create_app(model, Limits()))


def test_a_body_and_a_form_give_the_rows_of_predict(client, model, interview):
    expected = model.predict(interview).assign(file="talk.wav")
    data = interview.read_bytes()
    raw = client.post("/predict", content=data, params={"name": "talk.wav"})
    form = client.post("/predict", files={"file": ("talk.wav", data)})
    assert len(expected) > 1
    assert raw.json() == form.json()
    pd.testing.assert_frame_equal(pd.DataFrame(raw.json()), expected, check_dtype=False)


def test_query_options_reach_the_model(client, audio, interview):
    (row,) = client.post("/predict?min_confidence=1", content=audio).json()
    assert (row["status"], row["label"]) == ("uncertain", None)
    rows = client.post("/predict?utterances=5", content=interview.read_bytes()).json()
    assert max(row["end"] - row["start"] for row in rows) <= 5.001
    refused = client.post("/predict?min_confidence=2", content=audio)
    assert refused.status_code == 422
    assert "min_confidence" in refused.json()["detail"]


def test_silence_is_an_answer_rather_than_an_error(client, write_wav, tmp_path):
    silence = write_wav(tmp_path / "silence.wav", np.zeros(16000)).read_bytes()
    (row,) = client.post("/predict", content=silence).json()
    assert (row["status"], row["label"], row["confidence"]) == ("no-speech", None, None)


def test_health_model_and_openapi(client, model):
    assert client.get("/health").json() == {"status": "ok"}
    assert client.get("/model").json() == json.loads(json.dumps(model.info()))
    assert set(client.get("/openapi.json").json()["paths"]) == {"/predict", "/model", "/health"}


@pytest.mark.parametrize(
    ("sent", "status", "reason"),
    [
        ({"content": b"These are notes, not audio." * 9}, 422, "Cannot read the audio"),
        ({"content": b""}, 422, "Cannot read the audio"),
        ({"files": {"note": (None, "text")}}, 400, "no file"),
        ({"files": {"a": ("a", b"1")}, "data": {"min_confidence": "1"}}, 400, "in the query"),
        ({"content": b"RIFF", "params": {"min-confidence": 1}}, 422, "min-confidence"),
        ({"files": [("a", ("a", b"1")), ("b", ("b", b"2"))]}, 400, "Too many files"),
        ({"content": b"x", "headers": {"content-type": "multipart/form-data"}}, 400, "form"),
        (
            {"content": b"xyz", "headers": {"content-type": "multipart/form-data; boundary=b"}},
            400,
            "form",
        ),
    ],
)
def test_a_bad_upload_gets_its_reason_and_frees_its_place(host, model, audio, sent, status, reason):
    client = host(create_app(model, Limits(requests=1)))
    response = client.post("/predict", **sent)
    assert response.status_code == status
    assert reason in response.json()["detail"]
    assert client.post("/predict", content=audio).status_code == 200


def test_uploads_are_limited_in_size_whether_or_not_they_say_it(host, model, audio):
    client = host(create_app(model, Limits(megabytes=0.01)))
    for content in (audio, iter([audio[:8000], audio[8000:]])):
        response = client.post("/predict", content=content)
        assert response.status_code == 413
        assert "0.01 MB" in response.json()["detail"]


def test_uploads_are_limited_in_length(host, model, interview):
    client = host(create_app(model, Limits(seconds=10)))
    response = client.post("/predict", content=interview.read_bytes())
    assert response.status_code == 413
    assert "10 s" in response.json()["detail"]


def test_a_stalled_upload_is_given_up(client, monkeypatch):
    import http.client

    monkeypatch.setattr(uploads, "SECONDS_BEFORE_STALLED", 0.05)
    connection = http.client.HTTPConnection(client.base_url.host, client.base_url.port)
    connection.request("POST", "/predict", b"RIFF", {"Content-Length": "1000"})
    assert connection.getresponse().status == 408
    connection.close()


def test_nothing_of_an_upload_reaches_the_disk(client, interview, tmp_path, monkeypatch):
    monkeypatch.setenv("SUBTONE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("tempfile.TemporaryFile", lambda *_, **__: pytest.fail("spooled to disk"))
    data = interview.read_bytes()
    assert len(data) > 2**20
    assert client.post("/predict", files={"file": ("a.wav", data)}).status_code == 200
    assert not [path for path in (tmp_path / "cache").rglob("*") if path.is_file()]


def test_overload_gets_a_503_while_health_answers(host, model, audio, monkeypatch):
    entered, released, predict = threading.Event(), threading.Event(), Model.predict_bytes

    def predict_when_released(*arguments, **options):
        entered.set()
        released.wait()
        return predict(*arguments, **options)

    monkeypatch.setattr(Model, "predict_bytes", predict_when_released)
    client = host(create_app(model, Limits(requests=1)))
    with ThreadPoolExecutor() as pool:
        first = pool.submit(client.post, "/predict", content=audio)
        entered.wait()
        second, health = client.post("/predict", content=audio), client.get("/health")
        released.set()
    assert (second.status_code, second.headers["retry-after"]) == (503, "1")
    assert health.status_code == first.result().status_code == 200


def test_clients_at_once_each_get_their_own_answer(client, model, speech):
    files = speech["file"][:16].tolist()
    with ThreadPoolExecutor(16) as pool:
        answers = pool.map(lambda f: client.post("/predict", content=Path(f).read_bytes()), files)
    confidences = [answer.json()[0]["confidence"] for answer in answers]
    np.testing.assert_allclose(confidences, model.predict(files)["confidence"], atol=1e-6)
