"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
import typer

from subtone.cli.main import app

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
    for folder, files in {
        "new-recordings": speech["file"][-3:],
        "recordings": clips["file"],
    }.items():
        Path(folder).mkdir()
        for file in files:
            shutil.copy(file, folder)
    clips.to_csv("clips.csv", index=False)
    clips.to_csv("recordings/labels.csv", index=False)


@each_page(lambda page: blocks(page, "python"))
@pytest.mark.usefixtures("_users_folder")
def test_python_examples_run(page):
    exec(compile("\n".join(blocks(page, "python")), page, "exec"), {})


@pytest.mark.usefixtures("_users_folder")
def test_the_tutorial_runs_between_labelling_and_serving(run):
    for command in commands(ROOT / "docs" / "tutorial.md"):
        if command[0] not in ("label", "serve"):  # These wait for a person: see tests/web.
            assert run(*command).exit_code == 0, command
    for name in ("report.html", "predictions.csv", "summary.csv", "timeline.png"):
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
