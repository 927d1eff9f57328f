"""The methods of Deng et al., as estimators and through ``subtone.train``."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from sklearn.utils.estimator_checks import check_estimator

import subtone
from subtone.errors import DataError, SubtoneError, UsageError
from subtone.learn import SSAEClassifier, code_svm, ssae
from subtone.learn.holdout import validation_folds
from subtone.learn.registry import make_learner
from subtone.learn.ulsif import importance
from subtone.runtime import resolve_device

NETWORKS = ["ssae", "ssae-skip", "dnn", "dae-svm", "sparse-ae-svm", "wta-ae-svm", "ssae-svm"]
SHALLOW = ["svm", "self-training", "label-propagation", "label-spreading", "ulsif-svm"]
METHODS = NETWORKS + SHALLOW
SMALL = {"units": 16, "epochs": 10, "learning_rate": 0.02, "rounds": 2, "random_state": 0}
FIXED = {"cost": 1.0, "neighbours": 5, "gamma": 1.0, "validation": "none"}


def blobs(rows=150, labelled=30, columns=12):
    """Return rows of three classes, their labels with most hidden, and the truth."""
    random = np.random.default_rng(0)
    truth = np.arange(rows) % 3
    X = random.normal(size=(rows, columns)) + 2 * random.normal(size=(3, columns))[truth]
    return 100 * X + 50, np.where(np.arange(rows) < labelled, truth, -1), truth


def small(method, **params):
    return make_learner(method, params, **SMALL, **FIXED)


@pytest.mark.parametrize("method", ["ssae", "dnn", "dae-svm", "ssae-svm", *SHALLOW])
def test_scikit_learns_checks(method):
    excused = {"check_classifiers_classes": "-1 means unlabelled"}
    checks = check_estimator(small(method), expected_failed_checks=excused, on_skip=None)
    assert sum(check["status"] == "passed" for check in checks) > 45


@pytest.mark.parametrize("method", METHODS)
def test_trains_saves_loads_and_predicts_with_no_parameters(method, speech, tmp_path):
    clips = speech.assign(label=speech["label"].where(speech.groupby("label").cumcount() < 5))
    model = subtone.train(clips, method=method, features="is09")
    model.save(tmp_path / "model.subtone")
    predictions = subtone.load(tmp_path / "model.subtone").predict(speech)
    pd.testing.assert_frame_equal(predictions, model.predict(speech))
    hidden = clips["label"].isna()
    assert (predictions["label"] == speech["label"])[hidden].mean() > 2 / 7


@pytest.mark.parametrize("method", METHODS)
def test_the_seed_fixes_the_graphs_bytes_and_they_name_no_file(method):
    X, y, _ = blobs()
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda _: small(method).fit(X, y).graph_, range(2))
    assert first == second
    assert b".py" not in first
    assert method in SHALLOW or small(method, random_state=1).fit(X, y).graph_ != first


@pytest.mark.parametrize("autoencoder", ["denoising", "sparse", "winner-take-all"])
@pytest.mark.parametrize("skip", [False, True])
@pytest.mark.parametrize("depth", [(2, 2, 1), (1, 0, 0), (3, 4, 2)])
def test_every_variant_learns_and_exports_its_own_forward_pass(autoencoder, skip, depth):
    X, y, truth = blobs()
    layers = zip(("encoder_layers", "decoder_layers", "supervised_layers"), depth, strict=True)
    learner = small("ssae", autoencoder=autoencoder, skip=skip, epochs=30, **dict(layers))
    probabilities = learner.fit(X, y).predict_proba(X)
    assert learner.score(X, truth) > 0.6
    assert learner.transform(X).shape == (len(X), 16)
    expected = softmax(learner.scorer_.scores(X.astype(np.float32)), axis=1)
    np.testing.assert_allclose(probabilities, expected, atol=1e-6)


def test_unlabelled_rows_train_a_dustbin_that_prediction_ignores():
    X, y, truth = blobs()
    X[y == -1] += 300
    learner = small("ssae", epochs=30).fit(X, y)
    with_dustbin = learner.scorer_._run(learner.scorer_.network, X).argmax(axis=1)
    assert (with_dustbin == np.where(y == -1, 3, truth)).mean() > 0.95
    assert set(learner.predict(X)) <= {0, 1, 2}


def test_the_defaults_are_the_papers():
    learner = SSAEClassifier(search=True)
    assert (learner.noise_variance, learner.C, learner.epochs) == (0.3, 1, 100)
    assert (learner.encoder_layers, learner.decoder_layers, learner.supervised_layers) == (2, 2, 1)
    tried = {(each["units"], each["learning_rate"]) for each in learner._candidates()}
    assert tried == {(u, r) for u in (128, 256, 512, 1024) for r in (0.1, 0.01, 0.001, 0.0001)}


@pytest.mark.parametrize(
    ("validation", "fits"), [("auto", 11), ("holdout", 3), (np.arange(9), 2)], ids=str
)
def test_the_search_finds_the_rate_that_learns(validation, fits, monkeypatch):
    X, y, _ = blobs()
    seen, train = [], ssae.train_network
    monkeypatch.setattr(ssae, "train_network", lambda *given: seen.append(given) or train(*given))
    learner = small("ssae", learning_rate=[1e-9, 0.02], validation=validation).fit(X, y)
    assert learner.best_params_["learning_rate"] == 0.02
    assert learner.decisions_ == ["Chose learning_rate = 0.02 on held-out labels."]
    assert len(seen) == fits
    assert all(len(split.X) + len(split.held_X) == len(X) for split, *_ in seen)


def test_training_stops_at_the_best_epoch():
    X, y, _ = blobs(labelled=120)
    stopped = small("ssae", epochs=100, patience=3, validation=np.arange(60)).fit(X, y)
    assert stopped.scorer_.epochs < 50
    again = small("ssae", epochs=stopped.scorer_.epochs, validation=np.arange(60), patience=None)
    assert again.fit(X, y).graph_ == stopped.graph_


@pytest.mark.parametrize("method", ["svm", "dnn"])
def test_supervised_baselines_ignore_unlabelled_rows(method):
    X, y, _ = blobs()
    assert small(method).fit(X, y).graph_ == small(method).fit(X[:30], y[:30]).graph_


@pytest.mark.parametrize("method", SHALLOW[1:])
def test_with_no_pool_a_baseline_is_the_svm(method):
    X, _, y = blobs()
    assert small(method).fit(X, y).graph_ == small("svm").fit(X, y).graph_


@pytest.mark.parametrize("method", ["self-training", "label-propagation", "label-spreading"])
def test_labelling_the_pool_beats_one_label_a_class(method):
    X, y, truth = blobs(rows=300, labelled=3, columns=8)
    with_pool, without = (small(name).fit(X, y).score(X, truth) for name in (method, "svm"))
    assert with_pool > without


@pytest.mark.parametrize("method", ["ssae", "dae-svm", "self-training", "ulsif-svm"])
def test_a_large_pool_is_sampled_and_the_user_is_told(method):
    X, y, truth = blobs(rows=50_000)
    learner = small(method, largest_pool=200).fit(X, y)
    assert "200 of the 49,970 unlabelled" in learner.decisions_[0]
    assert learner.score(X[:300], truth[:300]) > 0.9


def test_an_autoencoder_for_transfer_sees_only_the_pool():
    X, y, _ = blobs()
    moved = X + 500 * (y != -1)[:, None]
    first, second = (small("dae-svm", pretrain_on="unlabelled").fit(each, y) for each in (X, moved))
    np.testing.assert_array_equal(first.transform(X), second.transform(X))
    with pytest.raises(DataError, match="2 unlabelled clips"):
        first.fit(X[:30], y[:30])


def test_a_warm_start_reuses_the_autoencoder_only_for_the_same_rows():
    X, y, truth = blobs()
    warm = code_svm.AutoencoderSVM(units=8, epochs=2, validation="none", random_state=0)
    cold = warm.fit(X, truth).graph_
    network = warm.set_params(warm_start=True).fit(X, y).scorer_.network
    assert warm.fit(X, truth).scorer_.network is network
    assert warm.graph_ == cold
    assert warm.fit(X + 1, truth).scorer_.network is not network


def test_ulsif_follows_the_true_ratio_of_two_gaussians():
    source, target = np.random.default_rng(0).normal([[[0]], [[1]]], [[[1]], [[0.5]]], (2, 400, 1))
    ratio = 2 * np.exp(source**2 / 2 - 2 * (source - 1) ** 2).ravel()
    assert np.abs(importance(source, target, seed=0) - ratio).mean() < 0.25


def test_folds_hold_out_each_label_once_but_never_a_classs_only_one():
    y = np.array([0] * 10 + [1] * 3 + [2, -1, -1])
    folds = np.array(validation_folds(y, np.arange(16) % 4, random=np.random.RandomState(0)))
    assert folds.sum(axis=0).tolist() == [1] * 13 + [0] * 3
    assert folds[:, :10].sum(axis=1).tolist() == [2] * 5


@pytest.mark.parametrize(
    "params",
    [{"units": 0}, {"units": [8, -1]}, {"autoencoder": "x"}, {"validation": [149]}, {"epochs": 0}],
    ids=str,
)
def test_a_wrong_parameter_is_named(params):
    with pytest.raises(UsageError, match=next(iter(params))):
        small("ssae", **params).fit(*blobs()[:2])


def test_cuda_learns_or_is_refused_clearly():
    X, y, truth = blobs()
    learner = small("ssae-skip", device="cuda")
    if resolve_device("auto") == "cuda":
        assert learner.fit(X, y).score(X, truth) > 0.9
    else:
        with pytest.raises(SubtoneError, match="CUDA is not available"):
            learner.fit(X, y)
