import shutil
import threading
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx
import numpy as np
import pandas as pd
import pytest

from subtone.audio.decode import read
from subtone.features.extractor import Extractor
from subtone.labelling.opening import open_session
from subtone.web.hosting import listen

BROWSERS = ("chromium", "chromium-browser", "google-chrome")


@contextmanager
def running(app, **access):
    with listen("127.0.0.1", 0, **access) as listener:
        server = listener.make_server(app)
        thread = threading.Thread(target=server.run, args=[[listener.socket]])
        url = listener.url.partition("?")[0]
        thread.start()
        try:
            with httpx.Client(base_url=url, timeout=120, trust_env=False) as client:
                yield client
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture
def host():
    """Serve an application on a free port of loopback, and return a client of it."""
    with ExitStack() as stack:
        yield lambda app, **access: stack.enter_context(running(app, **access))


@pytest.fixture
def start_session():
    sessions = []

    def start(source, **options):
        extractor = Extractor("is09", check_speech=False, workers=1)
        sessions.append(open_session(source, extractor=extractor, **options))
        return sessions[-1]

    yield start
    for session in sessions:
        session.wait()


@pytest.fixture
def table(speech, tmp_path):
    """A table of twelve unlabelled clips, with a column of the user's own."""
    clips = speech.head(12).assign(label=None, note=[f"take {n}" for n in range(12)])
    clips.to_csv(tmp_path / "clips.csv", index=False)
    return tmp_path / "clips.csv"


@pytest.fixture
def labels_in():
    return lambda table: pd.read_csv(table, dtype="str")["label"].dropna().tolist()


@pytest.fixture
def interview(speech, write_wav, tmp_path):
    """A recording of about 50 s, alone in its folder."""
    pause = np.zeros(16000, np.float32)
    parts = [part for file in speech["file"][:14] for part in (read(Path(file)), pause)]
    return write_wav(tmp_path / "recordings" / "interview.wav", np.concatenate(parts))


@pytest.fixture(scope="session")
def browser():
    executable = next(filter(None, map(shutil.which, BROWSERS)), None)
    if executable is None:
        pytest.skip(f"needs one of these on PATH: {', '.join(BROWSERS)}")
    from playwright.sync_api import sync_playwright

    flags = [
        "--use-fake-device-for-media-stream",
        "--use-fake-ui-for-media-stream",
        "--disable-background-networking",
        "--disable-gpu",
    ]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=flags)


@pytest.fixture
def visit(browser, request, tmp_path_factory):
    """Open pages, none of which may fail, or ask for anything but its own server.

    A screenshot of each is left in pytest's temporary folder, under ``screenshots``.
    """
    from playwright.sync_api import expect

    expect.set_options(timeout=60_000)
    context = browser.new_context(viewport={"width": 1100, "height": 760})
    context.set_default_timeout(60_000)
    faults = []

    def open_page(client, path=""):
        own = (str(client.base_url), "blob:")
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("request", lambda sent: sent.url.startswith(own) or faults.append(sent.url))
        page.on("console", lambda line: "Policy" in line.text and faults.append(line.text))
        page.goto(f"{client.base_url}{path}")
        return page

    yield open_page
    folder = tmp_path_factory.getbasetemp() / "screenshots"
    for number, page in enumerate(context.pages):
        page.screenshot(path=folder / f"{request.node.name}-{number}.png", full_page=True)
    context.close()
    assert faults == []
