import shutil

import numpy as np
import pandas as pd
import pytest

from subtone.errors import DataError
from subtone.evaluation.cibau import systems
from subtone.evaluation.cibau.paper import QUOTED, STEPS
from subtone.evaluation.cibau.partitions import balanced_partitions, speaker_partitions

# The paper's Table 1.
EMODB = pd.Series(np.repeat(list("ABDFJSN"), [127, 81, 46, 69, 71, 62, 79]))
BRIEFLY = ("--quick", "--epochs", 3, "--features", "cibau46")


def test_the_quoted_tables_have_the_means_that_the_paper_states():
    errors = list(STEPS)[:3]
    np.testing.assert_allclose(QUOTED["PA"][errors].mean(), [8.99, 1.88, 8.20], atol=0.006)
    np.testing.assert_allclose(QUOTED["PB"][errors].mean(), [6.91, 1.37, 3.34], atol=0.006)


def test_partitions_of_emodb_have_the_papers_sizes():
    partitions = balanced_partitions(EMODB, 10, seed=0)
    for partition in partitions:
        counts = [EMODB[rows].value_counts().tolist() for rows in partition]
        assert counts == [[28] * 7, [9] * 7, [9] * 7]
        assert len(set(np.concatenate(partition))) == 322
    assert len({tuple(partition.scored) for partition in partitions}) == 10
    np.testing.assert_equal(balanced_partitions(EMODB, 2, seed=0), partitions[:2])


def test_each_part_needs_a_clip_of_each_class():
    (partition,) = balanced_partitions(pd.Series(list("aaabbbb")), 1, seed=0)
    assert [len(rows) for rows in partition] == [2, 2, 2]
    with pytest.raises(DataError, match=r"'b' has 2"):
        balanced_partitions(pd.Series(list("aaabb")), 1, seed=0)


def test_each_speaker_is_scored_once_and_never_trained_on():
    clips = pd.DataFrame({"label": list("ababab"), "speaker": list("xyzxyz")})
    parts = [(each.training.tolist(), each.scored.tolist()) for each in speaker_partitions(clips)]
    assert parts == [([1, 2, 4, 5], [0, 3]), ([0, 2, 3, 5], [1, 4]), ([0, 1, 3, 4], [2, 5])]
    assert not speaker_partitions(clips.assign(speaker=list("xyxyxz")))
    assert not speaker_partitions(clips.drop(columns="speaker"))


@pytest.fixture(scope="module")
def finished(_speech, run, tmp_path_factory):
    folder = tmp_path_factory.mktemp("cibau")
    _speech.to_csv(folder / "clips.csv", index=False)
    result = run("reproduce", "cibau", folder / "clips.csv", "-o", folder / "out", *BRIEFLY)
    assert result.exit_code == 0, result.output
    assert result.stdout == (folder / "out/results.md").read_text()
    return folder


def test_the_tables_are_means_of_the_trials(finished):
    trials = pd.read_csv(finished / "out/partitions.csv")
    assert trials["partition"].value_counts().to_dict() == {1: 19, 2: 19}
    best = trials[(trials["network"] == "46+39+23+7") & (trials["pretraining"] == "PB")]
    table4, table6, comparison = (
        pd.read_csv(finished / f"out/{name}.csv", index_col=0)
        for name in ("table4", "table6", "comparison")
    )

    for mean in (table4.loc["46+39+23+7", "PB"], comparison.loc["deep-ae", "shared"]):
        assert mean == pytest.approx(best["accuracy"].mean(), abs=0.006)
    steps = table6.loc["46+39+23+7", list(STEPS.values())]
    np.testing.assert_allclose(steps, best[list(STEPS)].mean(), atol=0.006)
    assert table4.loc["Mean", "PB, quoted"] == 69.31
    assert comparison.loc["guided on cibau46", ["shared", "unseen"]].min() > 100 / 7
    assert {path.stem for path in finished.glob("out/*.png")} == {"table4", "comparison"}


def test_a_second_run_repeats_only_the_missing_trials(finished, run, tmp_path, monkeypatch):
    shutil.copytree(finished / "out", tmp_path / "out", ignore=shutil.ignore_patterns("default"))
    monkeypatch.setattr(systems, "fit_learner", lambda *_, **__: pytest.fail("trained again"))
    result = run("reproduce", "cibau", finished / "clips.csv", "-o", tmp_path / "out", *BRIEFLY)
    assert result.stdout == (finished / "out/results.md").read_text()
    assert len(list(tmp_path.glob("out/default/trials/*"))) == 4


def test_clips_without_speakers_labels_or_sound(speech, run, tmp_path):
    clips = speech.drop(columns="speaker")
    clips.loc[0, "file"], clips.loc[1, "label"] = "missing.wav", None
    clips.to_csv(tmp_path / "clips.csv", index=False)
    result = run(
        "reproduce", "cibau", tmp_path / "clips.csv", "-o", tmp_path, *BRIEFLY, "--trials", 1
    )
    assert "From 68 clips" in result.stdout
    assert "One speaker out" not in result.stdout
    assert "missing.wav" in result.stderr
    assert "needs a speaker" in result.stderr


def test_a_result_never_replaces_the_clip_table(speech, run, tmp_path):
    speech.to_csv(tmp_path / "partitions.csv", index=False)
    result = run("reproduce", "cibau", tmp_path / "partitions.csv", "-o", tmp_path, *BRIEFLY)
    assert result.exit_code == 2
    assert "also an input" in result.stderr
