import pytest

from subtone.errors import SubtoneError, UsageError
from subtone.web import labelling, serving
from subtone.web.hosting import choose_access, listen
from subtone.web.limits import Limits


@pytest.fixture(params=["serve", "label"])
def app(request):
    if request.param == "serve":
        return serving.create_app(request.getfixturevalue("model"), Limits())
    start, table = map(request.getfixturevalue, ["start_session", "table"])
    return labelling.create_app(start(table))


def test_foreign_hosts_and_other_sites_are_refused(host, app):
    client = host(app)
    own = str(client.base_url).rstrip("/")
    link = {"sec-fetch-site": "cross-site", "sec-fetch-dest": "document"}
    for headers in ({}, {"host": "localhost:1"}, {"origin": own}, link):
        assert client.get("/", headers=headers).status_code == 200
    for headers in (
        {"host": "other.example"},
        {"host": "localhost.other.example"},
        {"origin": "https://other.example"},
        {"origin": "null"},
        {"origin": "http://127.0.0.1:1"},
        {"sec-fetch-site": "cross-site", "sec-fetch-dest": "iframe"},
        {"sec-fetch-site": "same-site"},
    ):
        assert client.get("/", headers=headers).status_code == 403
    assert client.post("/model", headers=link).status_code == 403


def test_a_token_is_taken_from_a_header_or_from_the_printed_address(host, app):
    client = host(app, token="open-sesame")
    assert client.get("/").status_code == client.get("/?token=wrong").status_code == 401
    assert client.get("/", headers={"authorization": "Bearer wrong"}).status_code == 401
    assert client.get("/", headers={"authorization": "Bearer open-sesame"}).status_code == 200
    page = client.get("/?token=open-sesame", follow_redirects=True)
    assert (page.status_code, page.url.query) == (200, b"")
    assert client.get("/static/base.css").status_code == 200


def test_only_the_pages_own_files_are_static(host, app):
    client = host(app)
    assert client.get("/static/%2e%2e/guard.py").status_code == 404
    assert "default-src 'none'" in client.get("/").headers["content-security-policy"]


def test_only_loopback_goes_without_a_token():
    assert choose_access("localhost", "127.0.0.1").token is None
    assert choose_access("::1", "::1").token is None
    first, second = (choose_access("0.0.0.0", "0.0.0.0", token=token) for token in (None, ""))
    assert len(first.token) >= 32
    assert second.token not in (None, "", first.token)
    assert choose_access("localhost", "127.0.0.1", names=["proxy.example"]).token


def test_names_that_a_server_answers_to():
    private = choose_access("localhost", "127.0.0.1")
    public = choose_access("0.0.0.0", "0.0.0.0", names=["Lab.example"])
    hosts = ["[::1]:80", "192.0.2.1:80", "lab.example", "other.example", "a@localhost", "", "["]
    assert [host for host in hosts if private.answers_to(host)] == hosts[:1]
    assert [host for host in hosts if public.answers_to(host)] == hosts[:3]


def test_a_token_that_no_header_could_carry_is_refused():
    with pytest.raises(UsageError, match="ASCII"):
        choose_access("localhost", "127.0.0.1", token="two words")


def test_a_port_in_use_is_explained():
    with listen("127.0.0.1", 0) as first:
        port = first.socket.getsockname()[1]
        with pytest.raises(SubtoneError, match="--port"), listen("127.0.0.1", port):
            pass
