import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import recall_score

import subtone
from subtone.audio.decode import read
from subtone.errors import DataError, UsageError
from subtone.evaluation import runs


@pytest.fixture
def trainings(monkeypatch):
    """The clip tables that models are fitted on."""
    seen, fit_models = [], runs.fit_models

    def spy(datasets, **options):
        datasets = list(datasets)
        seen.extend(dataset.clips for dataset in datasets)
        return fit_models(datasets, **options)

    monkeypatch.setattr(runs, "fit_models", spy)
    monkeypatch.setattr(runs, "count_cores", lambda: 1)
    return seen


@pytest.fixture(scope="module")
def trained(feature_table):
    return subtone.train(feature_table(noise=0.2), method="svm")


@pytest.mark.parametrize("adapt", [False, True])
def test_fold_and_draw_columns_give_what_train_and_predict_give(feature_table, adapt):
    table = feature_table(speakers=3, each=6)
    rng = np.random.default_rng(1)
    plan = table.assign(fold=table["speaker"], draw0=rng.permutation(54), draw1=rng.permutation(54))
    expected = []
    for draw in ("draw0", "draw1"):
        predicted = pd.Series(index=table.index, dtype="str")
        for _, test in table.groupby(plan["fold"]):
            rest = plan.drop(test.index)
            labels = rest.sort_values(draw).groupby("label").head(2)["label"]
            model = subtone.train(table.drop(test.index).assign(label=labels))
            predicted[test.index] = model.predict(test, adapt=adapt)["label"].to_numpy()
        expected.append(100 * recall_score(table["label"], predicted, average="macro"))
    evaluation = subtone.evaluate(plan, labels_per_class=2, adapt=adapt)
    assert evaluation.main.uar_by_draw == pytest.approx(expected)
    assert evaluation.uar == pytest.approx(np.mean(expected))


def test_methods_and_labels_alone_get_the_same_labels(feature_table, trainings):
    options = {"labels_per_class": 3, "labels_alone": True, "folds": 2, "draws": 1}
    evaluation = subtone.evaluate(feature_table(), method=["svm", "guided"], **options)
    assert evaluation.scores["method"].tolist() == ["svm", "guided", "svm"]
    svm, guided, alone = trainings[::2]
    assert svm.equals(guided)
    assert (len(svm), len(alone)) == (24, 9)
    assert svm.dropna(subset="label")["file"].tolist() == alone["file"].tolist()


def test_unlabelled_clips_of_a_test_speaker_stay_out_of_training(feature_table, trainings):
    pool = feature_table(speakers=3, seed=1)
    subtone.evaluate(feature_table(speakers=2), unlabelled=pool, method="svm")
    assert [sorted(set(clips["speaker"])) for clips in trainings] == [["s1", "s2"], ["s0", "s2"]]
    assert [clips["label"].isna().sum() for clips in trainings] == [24, 24]


def test_labels_that_mean_nothing_score_at_chance_despite_duplicates(feature_table):
    table = feature_table(speakers=8, each=2, noise=100)
    twins = table.assign(file="twin " + table["file"], speaker="twin " + table["speaker"])
    low, high = subtone.evaluate(pd.concat([table, twins]), method="svm").main.interval
    assert low < 100 / 3 < high


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda t: t[t["label"] == "joy"], {}, "2 classes"),
        (lambda t: t[t["speaker"] == "s0"], {}, "at least 2 speakers.*only 1"),
        (lambda t: t.assign(file="meeting.wav"), {}, "tie these 4 into 1"),
        (lambda t: t.assign(fold=1), {}, "at least 2 folds"),
        (lambda t: t.assign(x0=np.nan, feature_set=""), {}, "None of"),
        (lambda t: t, {"folds": 9}, "at least 9 speakers.*only 4"),
        (lambda t: t, {"labels_per_class": 30}, "about 40 labelled clips a class.*at most 12"),
        (lambda t: t.assign(label=["rare", *t["label"][1:]]), {}, "2 speakers.*'rare'"),
    ],
)
def test_too_little_says_how_much_is_needed(feature_table, change, options, message):
    with pytest.raises(DataError, match=message):
        subtone.evaluate(change(feature_table()), method="svm", **options)


@pytest.mark.parametrize(
    "options",
    [
        {"labels_per_class": 0},
        {"labels_per_class": [5, "some"]},
        {"folds": 1},
        {"folds": "3"},
        {"fold": 3},
        {"mapping": ["joy=anger"]},
        {"params": {"unknown": 1}},
        {"method": "magic"},
        {"mapping": {"absent": "joy"}},
        {"model": "my.subtone", "method": "svm"},
    ],
)
def test_wrong_options_are_refused(feature_table, options):
    with pytest.raises(UsageError):
        subtone.evaluate(feature_table(), **options)


def test_the_number_of_cores_changes_nothing(feature_table):
    one, two = (
        subtone.evaluate(feature_table(), labels_per_class=2, draws=2, workers=workers)
        for workers in (1, 2)
    )
    pd.testing.assert_frame_equal(one.predictions, two.predictions, atol=1e-4)


def test_without_speakers_similar_voices_stay_together_and_it_says_so(feature_table):
    table = feature_table(speakers=10, noise=0.02)
    evaluation = subtone.evaluate(table.drop(columns="speaker"), method="svm")
    assert "similar voices" in evaluation.notes[0]
    folds = evaluation.predictions.groupby(table["speaker"])["fold"]
    assert folds.agg(lambda own: own.value_counts(normalize=True).iloc[0]).mean() > 0.6


def test_a_mapping_merges_and_drops_classes(feature_table):
    table = feature_table(classes=("anger", "joy", "elated", "other"))
    mapping = {"Elated": "joy", "other": None}
    result = subtone.evaluate(table, method="svm", folds=2, mapping=mapping).main
    assert result.by_class["clips"].to_dict() == {"anger": 16, "joy": 32}


def test_a_saved_model_needs_a_mapping_for_other_names(feature_table, trained):
    other = feature_table(classes=("ANGER", "happy", "sad", "calm"), noise=0.2, seed=1)
    with pytest.raises(DataError, match=r"no class for 'calm', 'happy', 'sad'.*--map"):
        subtone.evaluate(other, model=trained)
    mapping = {"happy": "joy", "sad": "sadness", "calm": None}
    evaluation = subtone.evaluate(other, model=trained, mapping=mapping)
    assert (evaluation.uar, len(evaluation.dataset)) == (100, 48)


def test_a_model_s_classes_can_be_merged(feature_table, trained):
    other = feature_table(classes=("bad", "joy", "bad"), noise=0.2, seed=1)
    result = subtone.evaluate(other, model=trained, mapping={"anger": "bad", "sadness": "bad"}).main
    assert (result.classes, result.uar) == (["bad", "joy"], 100)


def test_training_clips_are_left_out_or_else_declared(feature_table, trained):
    seen, new = feature_table(noise=0.2), feature_table(seed=1)
    mixed = subtone.evaluate(pd.concat([seen, new]), model=trained)
    assert mixed.dataset.clips["file"].tolist() == new["file"].tolist()
    assert "trained on 48 of these 96 clips" in mixed.notes[0]
    assert "score is too high" in " ".join(str(subtone.evaluate(seen, model=trained)).split())


def test_spans_of_a_recording_that_trained_whole_are_declared(speech, write_wav, tmp_path):
    pause = np.zeros(16000, np.float32)
    parts = [part for file in speech["file"][:14] for part in (read(file), pause)]
    # At another rate, a span read by itself has other samples than one cut out of the whole.
    recording = write_wav(tmp_path / "talk.wav", np.concatenate(parts).repeat(3), rate=48000)
    others = speech[14:].groupby("label").head(2)
    model = subtone.train(others, unlabelled=recording, features="is09", method="svm")
    spans = model.predict(recording)[["file", "start", "end", "label"]]
    assert f"trained on {len(spans)} of these" in subtone.evaluate(spans, model=model).notes[0]
    deaf = subtone.train(others, features="is09", method="svm")
    assert "trained on" not in str(subtone.evaluate(spans, model=deaf))


def test_a_few_labels_still_give_a_curve(feature_table):
    table = feature_table(speakers=3, each=1)
    scores = subtone.evaluate(table, labels_per_class="curve", draws=1).scores
    assert scores["labels_per_class"].tolist() == [1, "all"]


def test_the_command_prints_scores_and_writes_the_same_for_machines(run, speech, tmp_path):
    speech.to_csv(tmp_path / "clips.csv", index=False)
    result = run(
        *("evaluate", tmp_path / "clips.csv", "--features", "is09", "--method", "svm"),
        *("--labels-per-class", "2,all", "--folds", 2, "--draws", 2),
        *("-o", tmp_path / "scores.json", "--predictions", tmp_path / "rows.csv"),
    )
    assert result.exit_code == 0
    last = json.loads((tmp_path / "scores.json").read_text())["results"][-1]
    assert last["uar"] > 30
    assert f"{last['uar']:.1f}  {last['uar_low']:.1f} to {last['uar_high']:.1f}" in result.stdout
    rows = pd.read_csv(tmp_path / "rows.csv")
    assert len(rows) == 3 * len(speech)
    rows = rows[rows["labels_per_class"] == "all"]
    recall = recall_score(rows["label"], rows["predicted"], average="macro")
    assert last["uar"] == pytest.approx(100 * recall)


def test_an_unreadable_clip_counts_as_wrong_and_fails_the_command(run, speech, model, tmp_path):
    model.save(tmp_path / "m.subtone")
    speech.loc[0, "file"] = "missing.wav"
    speech.to_csv(tmp_path / "clips.csv", index=False)
    result = run("evaluate", tmp_path / "clips.csv", "--model", tmp_path / "m.subtone", "--json")
    assert result.exit_code == 1
    found = json.loads(result.stdout)
    assert found["results"][0]["confusion"][speech["label"][0]][""] == 1
    assert "missing.wav" in found["notes"][-1]


@pytest.mark.parametrize("option", ["-o", "--predictions", "--report"])
def test_no_output_replaces_the_table(run, feature_table, tmp_path, option):
    feature_table().to_csv(table := tmp_path / "table.csv", index=False)
    before = table.read_bytes()
    assert run("evaluate", table, option, table).exit_code == 2
    assert table.read_bytes() == before
