import io

import numpy as np
import pandas as pd
import pytest

import subtone
from subtone.errors import DataError, UsageError
from subtone.features.extractor import Extractor
from subtone.labelling import find_wrong_labels
from subtone.labelling import suggest as suggestions
from subtone.labelling.accuracy import estimate_accuracy
from subtone.labelling.pool import load_pool

QUICK = {"features": "is09", "check_speech": False}


@pytest.fixture
def features(tmp_path):
    """Write a feature table in which clips gather by class, and less so by speaker."""

    def write(truth, labels=None, apart=1.0):
        rng, count = np.random.default_rng(0), len(truth)
        classes, speakers = pd.factorize(np.array(truth))[0], rng.integers(6, size=count)
        X = rng.normal(size=(count, 40)) + apart * rng.normal(size=(9, 40))[classes]
        X += 0.5 * rng.normal(size=(6, 40))[speakers]
        clips = {"file": [f"{row}.wav" for row in range(count)], "label": labels}
        table = pd.DataFrame({**clips, "speaker": [f"s{speaker}" for speaker in speakers]})
        table.join(pd.DataFrame(X).add_prefix("x")).to_csv(tmp_path / "features.csv", index=False)
        return tmp_path / "features.csv"

    return write


def rows_of(clips):
    return clips["file"].str.removesuffix(".wav").astype(int).tolist()


def test_first_suggestions_reach_every_class_and_spread_over_speakers(features):
    truth = np.repeat(list("abcdef"), 40)
    picks = subtone.suggest(features(truth), n=12)
    assert picks["file"].nunique() == 12
    assert set(truth[rows_of(picks)]) == set("abcdef")
    assert picks["speaker"].nunique() == 6
    pd.testing.assert_frame_equal(picks, subtone.suggest(features(truth), n=12))


def test_rare_classes_get_more_than_their_share(features):
    truth = np.array(["neutral"] * 340 + ["anger", "joy", "fear"] * 20)
    labels = np.where(np.isin(np.arange(400), [*range(10), 340, 341, 342]), truth, None)
    rows = rows_of(subtone.suggest(features(truth, labels), n=20))
    assert pd.isna(labels[rows]).all()
    assert np.mean(truth[rows] != "neutral") >= 0.4  # They are 15% of the clips.


@pytest.mark.parametrize("labels", [[None], ["a", None], ["a", "b", None], ["a", "b"], ["a"]])
def test_tiny_pools_give_all_their_unlabelled_clips(features, labels, caplog):
    picks = subtone.suggest(features(range(len(labels)), labels), n=5)
    assert rows_of(picks) == [row for row, label in enumerate(labels) if label is None]
    assert "with no label" in caplog.text


def test_wrong_labels_are_found_and_right_ones_are_not(features, caplog):
    truth = np.repeat(list("abcd"), 20)
    assert find_wrong_labels(features(truth, truth)).empty
    labels = truth.astype(object)
    labels[[3, 50, 79]] = "c", "a", "one of a kind"
    wrong = find_wrong_labels(features(truth, labels)).sort_values("file")
    assert wrong[["file", "label", "sounds_like"]].to_numpy().tolist() == [
        ["3.wav", "c", "a"],
        ["50.wav", "a", "c"],
    ]
    subtone.suggest(features(truth, labels))
    assert "labelled 'c', sounds like 'a'" in caplog.text


def test_labels_are_not_doubted_by_features_that_know_nothing(features):
    truth = np.repeat(list("abcd"), 20)
    assert len(find_wrong_labels(features(truth, truth, apart=0))) == 0


def test_the_estimate_does_not_see_the_labels_that_it_is_scored_on(features):
    truth = np.tile(list("abcd"), 15)

    def estimate(apart):
        pool = load_pool(features(truth, truth, apart), extractor=Extractor())
        return estimate_accuracy(pool, truth.astype(object), np.arange(40))

    blind, sighted = estimate(0), estimate(2)
    assert blind.low < blind.baseline == 0.25 < blind.high
    assert sighted.low < sighted.share > 0.9


def test_a_large_table_is_sampled_before_any_audio_is_read(speech, monkeypatch):
    monkeypatch.setattr(suggestions, "CANDIDATES", 20)
    sizes = []

    def note_size(clips, **options):
        sizes.append((len(clips), clips["label"].count()))
        return load_pool(clips, **options)

    monkeypatch.setattr(suggestions, "load_pool", note_size)
    speech.loc[4:, "label"] = None
    assert len(subtone.suggest(speech, n=3, **QUICK)) == 3
    assert sizes[0][0] <= 24
    assert sizes[0][1] == 4


def test_bad_requests_are_explained(write_wav, tmp_path):
    silence = write_wav(tmp_path / "silence.wav", np.zeros(16000))
    for n in (0, 2.5, 10**6):
        with pytest.raises(UsageError, match=r"1 to|whole number"):
            subtone.suggest(silence, n=n)
    with pytest.raises(UsageError, match="workers"):
        subtone.suggest(silence, worker=1)
    with pytest.raises(DataError, match="speech"):
        subtone.suggest(silence, **QUICK)


def test_a_filled_in_table_leads_to_the_next_round(run, speech, tmp_path):
    pool, todo = tmp_path / "pool.csv", tmp_path / "todo.csv"
    speech[["file", "speaker"]].head(14).to_csv(pool, index=False)
    quick = ["--features", "is09", "--no-check-speech"]
    assert run("suggest", pool, "-n", 6, "-o", todo, *quick).exit_code == 0
    first = pd.read_csv(todo).assign(label=["calm", "tense"] * 3)
    first.to_csv(todo, index=False)

    second = pd.read_csv(io.StringIO(run("suggest", todo, "--unlabelled", pool, *quick).stdout))
    assert sorted([*first["file"], *second["file"]]) == sorted(speech["file"].head(14))
    assert run("suggest", pool, "-o", todo, *quick).exit_code == 2
    assert pd.read_csv(todo)["label"].count() == 6
    assert "sounds_like" in run("suggest", todo, "--wrong", *quick).stdout
