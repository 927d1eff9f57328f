"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import typer

from subtone.audio import RATE
from subtone.audio.decode import read
from subtone.cli.main import app
from subtone.features.extractor import Extractor
from subtone.labelling.opening import open_session

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    fenced = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    return [code for name, code in fenced if name == language]


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("subtone ")]


def each_page(having):
    pages = [page for page in PAGES if having(page)]
    return pytest.mark.parametrize("page", pages, ids=[page.name for page in pages])


@pytest.fixture
def _users_folder(speech, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    clips = speech[speech["label"].isin(["anger", "neutral", "sadness"])]
    clips = clips.assign(label=clips["label"].where(clips.groupby("label").cumcount() < 7))
    clips.to_csv("clips.csv", index=False)
    Path("new-recordings").mkdir()
    for file in speech["file"][-3:]:
        shutil.copy(file, "new-recordings")


@each_page(lambda page: blocks(page, "python"))
@pytest.mark.usefixtures("_users_folder")
def test_python_examples_run(page):
    exec(compile("\n".join(blocks(page, "python")), page, "exec"), {})


@pytest.mark.usefixtures("_users_folder")
def test_the_tutorial_runs_from_long_recordings_to_a_timeline(run, speech, write_wav):
    for speaker, clips in list(speech.groupby("speaker"))[:2]:
        parts = [part for file in clips["file"] for part in (read(file), np.zeros(3 * RATE))]
        write_wav(f"recordings/{speaker}.wav", np.concatenate(parts))
    session = open_session(Path("recordings"), extractor=Extractor("is09"))
    for turn in range(12):
        session.label(session.next(), ["neutral", "angry"][turn % 2])
    session.wait()
    table = pd.read_csv("recordings/labels.csv")
    assert table["start"].notna().tolist() == [False] * 2 + [True] * 12
    table["speaker"] = pd.Series(["Ana", "Ben"])
    table.to_csv("recordings/labels.csv", index=False)

    for command in commands(ROOT / "docs" / "tutorial.md"):
        if command[0] not in ("label", "serve"):  # These wait for a person: see tests/web.
            assert run(*command).exit_code == 0, command
    assert "and 2 speakers" in Path("report.html").read_text(encoding="utf-8")
    for name in ("predictions.csv", "summary.csv", "timeline.png"):
        assert Path(name).stat().st_size > 0


@each_page(commands)
def test_commands_have_the_options_shown(page):
    for words in commands(page):
        command = typer.main.get_command(app)
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        known = {name for each in command.params for name in (*each.opts, *each.secondary_opts)}
        assert {word for word in words if word.startswith("-")} <= known


@each_page(lambda page: True)
def test_links_lead_to_files_and_headings(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]
