import json
import os
import resource
import signal
import subprocess
import sys
import time

import pandas as pd
import pytest

from subtone.cli.main import COMMANDS
from subtone.cli.options import parse_settings

SUBTONE = [sys.executable, "-m", "subtone"]


@pytest.fixture
def folder(speech, model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    speech.to_csv("clips.csv", index=False)
    model.save("my.subtone")
    return tmp_path


def imported_by(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "subtone", *arguments]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return {line.rpartition("|")[2].strip() for line in report.splitlines()}


def test_the_default_learns_from_a_few_labels_and_predicts_new_speakers(folder, speech, run):
    new = speech["speaker"].isin(speech["speaker"].unique()[:3])
    old = speech[~new]
    old.assign(label=old["label"].where(old.groupby("label").cumcount() < 4)).to_csv("old.csv")
    speech[new][["file"]].to_csv("new.csv", index=False)

    assert run("train", "old.csv", "-o", "default.subtone").exit_code == 0
    assert run("predict", "default.subtone", "new.csv", "-o", "predictions.csv").exit_code == 0

    right = pd.read_csv("predictions.csv")["label"].to_numpy() == speech[new]["label"].to_numpy()
    assert right.mean() > 0.5
    facts = json.loads(run("info", "default.subtone", "--json").stdout)
    assert (facts["method"], facts["features"]) == ("guided", "whisper-base")
    heavy = {"torch", "sklearn", "scipy", "numba", "huggingface_hub", "matplotlib"}
    assert not heavy & imported_by("predict", "default.subtone", speech["file"][0])


def test_help_imports_no_arithmetic():
    assert not {"numpy", "pandas", "rich"} & imported_by("--help")


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_help(run, command):
    assert run(command, "--help").stdout.startswith("Usage:")


def test_an_unreadable_input_is_status_1_and_the_rest_is_written(folder, speech, run):
    (folder / "broken.wav").write_text("not audio")
    result = run("predict", "my.subtone", "broken.wav", speech["file"][0])
    assert result.exit_code == 1
    assert len(result.stdout.splitlines()) == 3
    assert "Cannot read broken.wav" in result.stderr


@pytest.mark.parametrize(
    ("command", "status", "message"),
    [
        ("train clips.csv -o clips.csv", 2, "also an input"),
        ("predict my.subtone clips.csv -o my.subtone", 2, "also an input"),
        ("features clips.csv -o clips.csv", 2, "also an input"),
        ("train clips.csv -o new.subtone --method magic", 2, "Unknown method"),
        ("train clips.csv -o new.subtone --set depth", 2, "KEY=VALUE"),
        ("train clips.csv -o new.subtone --method mlp --set units=true", 2, "not a switch"),
        ("predict my.subtone clips.csv --device tpu", 2, "Unknown device"),
        ("train nothing.csv -o new.subtone", 1, "nothing.csv"),
        ("predict clips.csv my.subtone", 1, "not a subtone model"),
    ],
)
def test_mistakes_get_a_message_and_change_no_file(folder, run, command, status, message):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    result = run(*command.split())
    assert (result.exit_code, result.stdout) == (status, "")
    assert message in result.stderr
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


@pytest.mark.parametrize(
    "command",
    [
        "train clips.csv --features is09 --method svm -o out.subtone",
        "predict my.subtone clips.csv -o out.csv",
        "features clips.csv --features is09 -o out.parquet",
    ],
)
def test_a_full_disk_leaves_the_old_output(folder, command):
    output = folder / command.split()[-1]
    output.write_text("old")
    result = subprocess.run(
        [*SUBTONE, *command.split()],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 1
    assert f"Error: Cannot write {output.name}" in result.stderr
    assert output.read_text() == "old"
    assert not list(folder.glob(".subtone-*"))


def test_ctrl_c_keeps_finished_features_and_writes_no_part(folder, speech):
    pd.concat(speech.assign(start=step / 1000) for step in range(300)).to_csv("many.csv")
    process = subprocess.Popen(
        [*SUBTONE, "predict", "my.subtone", "many.csv", "-o", "out.csv"],
        env=os.environ | {"SUBTONE_CACHE": str(folder / "cache")},
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while process.poll() is None and not any(folder.glob("cache/features/*/[!.]*")):
        time.sleep(0.05)
    process.send_signal(signal.SIGINT)
    assert "Traceback" not in process.communicate()[1]
    assert process.returncode == 130
    assert not [*folder.glob("out.csv"), *folder.glob(".subtone-*")]
    assert any(folder.glob("cache/features/*/[!.]*"))


def test_info_describes_a_model(folder, run):
    described = run("info", "my.subtone").stdout
    assert "anger, boredom" in described
    assert "is09" in described


def test_settings_are_literals_or_text():
    given = ["units=(39, 23)", "rate=1e-3", "skip = TRUE", "kind=winner-take-all"]
    expected = {"units": (39, 23), "rate": 0.001, "skip": True, "kind": "winner-take-all"}
    assert parse_settings(given) == expected
