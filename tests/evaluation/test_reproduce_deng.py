import json

import numpy as np
import pandas as pd
import pytest

import subtone
from subtone.errors import DataError, UsageError
from subtone.evaluation.deng import study
from subtone.evaluation.deng.corpus import Corpus
from subtone.evaluation.deng.protocol import Kinds, find_kinds, matched, mismatched
from subtone.evaluation.deng.study import Condition, Effort, Study
from subtone.evaluation.deng.tables import z_test
from subtone.evaluation.results import Results
from subtone.evaluation.trials import Trial, digest, run_trials
from subtone.features.extractor import Extractor
from subtone.learn.base import Learner

TINY = ["--units", 8, "--learning-rates", 0.01, "--epochs", 1, "--workers", 1]


def table(**columns):
    """Make a clip table with a row for each combination of the columns' values."""
    clips = pd.MultiIndex.from_product(columns.values(), names=columns).to_frame(index=False)
    return clips.assign(file="x.wav"), np.ones(len(clips), bool)


def test_a_corpus_like_fau_aibo_gets_the_papers_numbers():
    sizes = {"train": [881, 2093, 5590, 674, 721], "test": [611, 1508, 5377, 215, 546]}
    parts = [
        pd.DataFrame({"label": np.repeat(list("AENPR"), counts), "split": split, "file": "x"})
        for split, counts in sizes.items()
    ]
    clips = pd.concat(parts, ignore_index=True)
    protocol = matched(clips, np.ones(len(clips), bool))
    assert (protocol.budgets, protocol.further_budgets) == ((100, 200, 500, 1000), (1500, 2000))
    rows = (protocol.train, protocol.validation, protocol.test)
    assert [len(each) for each in rows] == [8959, 1000, 8257]
    assert len(np.unique(np.concatenate(rows))) == len(clips)
    first, second = protocol.draw(2000, seed=0), protocol.draw(2000, seed=1)
    assert np.bincount(first + 1).tolist() == [6959, 400, 400, 400, 400, 400]
    assert (first != second).any()
    assert (first == protocol.y[protocol.train])[first >= 0].all()


def test_a_corpus_like_gewec_gets_the_papers_numbers():
    clips, usable = table(
        speaker=list("abcd"), label=list("AFHN"), Mode=["Whispered ", "normal"], take=range(40)
    )
    protocol = mismatched(clips, usable, find_kinds(clips, None))
    assert protocol.budgets == (50, 100, 200, 500, 640)
    assert (len(protocol.train), len(protocol.validation), len(protocol.test)) == (640, 0, 640)
    assert sorted(np.bincount(protocol.draw(50, seed=0) + 1)[1:]) == [12, 12, 13, 13]


def test_ravdess_goes_from_strong_to_normal_speech_of_other_actors_without_neutral(shared):
    clips = pd.read_csv(shared / "corpora" / "ravdess.csv")
    protocol = mismatched(clips, np.ones(len(clips), bool), find_kinds(clips, None))
    train, test = clips.iloc[protocol.train], clips.iloc[protocol.test]
    assert [set(side["file"].str.split("-").str[3]) for side in (train, test)] == [{"02"}, {"01"}]
    assert not set(train["speaker"]) & set(test["speaker"])
    assert "neutral" not in {*train["label"], *test["label"]}


def test_a_small_corpus_keeps_the_ratios_and_its_speakers_apart():
    clips, usable = table(speaker=list("abcdef"), label=list("XYZ"), take=range(13))
    protocol = matched(clips, usable)
    assert (protocol.budgets, protocol.further_budgets) == ((6, 12, 30, 60), (90, 120))
    assert set(clips["speaker"][protocol.test]) == set("cf")
    assert set(clips["speaker"][[*protocol.train, *protocol.validation]]) == set("abde")
    assert set(clips["speaker"][matched(clips, usable, test_speakers=["a"]).test]) == {"a"}


def test_a_protocol_that_cannot_be_met_says_why():
    clips, usable = table(speaker=list("abc"), label=list("XY"), take=range(5))
    with pytest.raises(DataError, match="has 8 clips"):
        matched(clips, usable, labels_per_class=[9])
    with pytest.raises(DataError, match="speaker column"):
        matched(clips.drop(columns="speaker"), usable)
    with pytest.raises(UsageError, match="no speaker 'z'"):
        matched(clips, usable, test_speakers=["z"])
    with pytest.raises(DataError, match="no column 'room'"):
        find_kinds(clips, Kinds("room", "a", "b"))


def test_the_z_test_gives_the_levels_that_the_paper_claims():
    assert 0.001 < z_test(43.6, 41.7, 8257) < 0.01
    assert 0.0001 < z_test(63.6, 54.8, 640) < 0.001
    assert z_test(40, 50, 100) > 0.5


def test_no_test_clip_reaches_training_even_through_another_corpus(speech, tmp_path, monkeypatch):
    extractor = Extractor("is09")
    corpus = Corpus("own", subtone.read_clips(speech[:60]), extractor)
    pool = Corpus("other", subtone.read_clips(speech), extractor, is_pool=True)
    dataset = corpus.dataset()
    protocol = matched(dataset.clips, dataset.usable)
    seen, fit = [], Learner.fit
    monkeypatch.setattr(Learner, "fit", lambda self, X, y: seen.append((X, y)) or fit(self, X, y))
    conditions = [
        Condition("both", "svm", pools=("other",)),
        Condition("other", "svm", own_pool=False, pools=("other",)),
    ]
    budget = protocol.budgets[0]
    Study(corpus, protocol, {"other": pool}, Effort(trials=1, workers=1), tmp_path).run(
        "", conditions, [budget]
    )
    tested = {row.tobytes() for row in dataset.X[protocol.test]}
    assert not tested & {row.tobytes() for X, _ in seen for row in X}
    assert {(y >= 0).sum() for _, y in seen} == {budget + len(protocol.validation)}
    assert {(y < 0).sum() for _, y in seen} == {10, 10 + len(protocol.train) - budget}


def test_the_command_writes_each_part_and_resumes(speech, run, tmp_path, monkeypatch):
    speech["mode"] = np.where(speech.index % 2, "whispered", "normal")
    own = speech["label"].isin(speech["label"].unique()[:3])
    speech[own].to_csv(tmp_path / "own.csv", index=False)
    speech[~own].to_csv(tmp_path / "<b>other.csv", index=False)
    parts = ["table3", "table4", "table5", "table7", "figure2", "figure3"]
    output = tmp_path / "out"
    command = ["reproduce", "deng", tmp_path / "own.csv", "-o", output, *TINY, "--trials", 2]
    command += ["--unlabelled", tmp_path / "<b>other.csv", "--labels-per-class", 2]
    command += ["--only", ",".join(parts)]
    first = run(*command)
    assert first.exit_code == 0, first.stderr
    assert first.stdout == (output / "results.md").read_text(encoding="utf-8")
    assert "<b>" not in first.stdout
    assert {path.stem for path in output.glob("*.png")} == {"table3", "figure2", "figure3"}
    tables = {part: pd.read_csv(output / f"{part}.csv") for part in parts}
    assert [tables[part]["method"].nunique() for part in parts] == [8, 4, 6, 4, 4, 5]
    trials = pd.read_csv(output / "table3-trials.csv").groupby("method", sort=False)["uar"]
    np.testing.assert_allclose(tables["table3"]["mean"], trials.mean(), rtol=1e-5)
    records = [json.loads(path.read_text())["key"] for path in (output / "trials").iterdir()]
    searches = [key for key in records if key["work"] == "search" and key["own_pool"]]
    assert len(searches) == 8 + 2 + 4 + 3  # Tables III, IV and V, and the baselines of Figure 3.

    monkeypatch.setattr(study._Job, "_fit", None)
    assert run(*command).stdout == first.stdout


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        (["--only", "table9"], 2, "Unknown part"),
        (["--only", "table7"], 1, "--unlabelled"),
        (["--units", "wide"], 2, "--units takes numbers"),
        (["--learning-rates", "-1"], 2, "--learning-rates takes numbers"),
        (["--kinds", "mode"], 2, "--kinds takes"),
    ],
)
def test_wrong_options_stop_before_any_work(options, status, message, speech, run, tmp_path):
    speech.to_csv(tmp_path / "own.csv", index=False)
    result = run("reproduce", "deng", tmp_path / "own.csv", "-o", tmp_path / "out", *options)
    assert (result.exit_code, message in result.stderr) == (status, True)
    assert not (tmp_path / "out").exists()


def test_trials_keep_what_finished_and_redo_what_is_damaged(tmp_path):
    def trials(run):
        return [Trial({"n": n}, lambda n=n: run(n)) for n in (2, 1, 0)]

    with pytest.raises(ZeroDivisionError):
        run_trials(trials(lambda n: 4 // n), tmp_path, "", workers=1)
    assert run_trials(trials(lambda n: np.arange(1)), tmp_path, "", threads=True) == [2, 4, [0]]
    for path in (tmp_path / "trials").iterdir():
        path.write_bytes(b"")
    assert run_trials(trials(lambda n: n), tmp_path, "", workers=2) == [2, 1, 0]
    assert digest(["a", "b"]) != digest(["ab"]) != digest(["ab", ""])


def test_results_never_replace_another_page(tmp_path):
    Results(tmp_path, "One").add_text("Kept.")
    with pytest.raises(UsageError, match="other results"):
        Results(tmp_path, "Two")
