import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import make_blobs
from sklearn.utils.estimator_checks import parametrize_with_checks

import subtone
from subtone.errors import UsageError
from subtone.learn import DeepAutoencoderClassifier
from subtone.learn.backprop import Network, Rule
from subtone.learn.perceptron import MLPClassifier, Trainer, squared_error
from subtone.learn.registry import make_learner
from subtone.learn.tuning import Split

LEARNERS = [DeepAutoencoderClassifier(epochs=40), MLPClassifier(epochs=40)]


def blobs(columns=46):
    return make_blobs(90, columns, centers=3, cluster_std=4, random_state=0)


def fit(X, y, **params):
    return DeepAutoencoderClassifier(**{"epochs": 40, "random_state": 0, **params}).fit(X, y)


@parametrize_with_checks(
    LEARNERS, expected_failed_checks=lambda _: {"check_classifiers_classes": "-1 is unlabelled"}
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_the_stages_have_the_shapes_of_the_papers_figures():
    learner = fit(*blobs())
    assert [network.sizes.tolist() for network in (*learner.stages_, learner.network_)] == [
        [46, 39, 46],
        [39, 23, 39],
        [46, 39, 23, 39, 46],
        [46, 39, 23, 3],
        [46, 39, 23, 3],
    ]


@pytest.mark.parametrize(("columns", "units"), [(5, [39, 23]), (88, [75, 44]), (384, [128, 75])])
def test_layers_grow_with_the_features(columns, units):
    assert fit(*blobs(columns), epochs=1).network_.sizes[1:3].tolist() == units


def test_each_step_starts_where_the_last_ended_and_has_its_own_rule(monkeypatch):
    calls = []

    def record(trainer, network, rule, *_):
        before = [layer.copy() for layer in network.layers]
        network.weights += 0.01 * (network.weights != 0)
        calls.append((rule, before, network.layers))

    monkeypatch.setattr(Trainer, "_train", record)
    fit(*blobs(), parameters="PA")

    rules, before, after = zip(*calls, strict=True)
    assert rules == (
        Rule(0.08, 0.1, 0.1, 0.1),
        Rule(0.08, 0.1, 0.1, 0.1),
        Rule(0.07, 0.08, 0.1, 0.1),
        Rule(0.3, 0.3, 0.15, 0.1),
        Rule(0.01, 0.05, 0.1, 0.1),
    )
    lower, upper = after[0][0], after[1][0]
    np.testing.assert_equal(before[2][:2], [lower, upper])
    mirrored = [layer[:, :-1].T for layer in before[2][2:]]
    np.testing.assert_equal(mirrored, [upper[:, :-1], lower[:, :-1]])
    np.testing.assert_equal(before[4], [*after[2][:2], *after[3]])


@pytest.mark.parametrize(("columns", "epochs"), [(46, 40), (3000, 8)])
def test_pretraining_learns_to_reconstruct(columns, epochs):
    X, y = blobs(columns)
    learner = fit(X, y, epochs=epochs)
    scaled = learner.scaler_.transform(X)
    first, _, deep = learner.stages_.squared_errors(scaled)
    assert max(first, deep) < 0.6 * np.square(scaled - scaled.mean(axis=0)).sum()


def test_the_best_epoch_is_kept_rather_than_the_last():
    random = np.random.RandomState(0)
    X, y, rule = np.eye(2, dtype=np.float32), np.array([0, 1]), Rule(0.5, 0, 0.1, 0)
    classifier = Network([np.array([[0.0, 1, 0], [1, 0, 0]])])
    autoencoder = Network([np.zeros((2, 3))])

    # Training and held-out rows disagree, so that every epoch makes things worse.
    Trainer(50, random).classify(classifier, rule, Split(X, y, X, y[::-1], seed=0))
    Trainer(50, random).reconstruct(autoencoder, rule, X * 0, X * 0 + 0.5)

    assert classifier.outputs(X).argmax(axis=1).tolist() == [1, 0]
    assert squared_error(autoencoder, X * 0 + 0.5, X * 0 + 0.5) < 1e-9


@pytest.mark.parametrize(
    ("learner", "matter"),
    [
        (DeepAutoencoderClassifier(), True),
        (DeepAutoencoderClassifier(use_unlabelled=False), False),
        (DeepAutoencoderClassifier(pretrain=False), False),
        (MLPClassifier(), False),
    ],
)
def test_only_pretraining_uses_unlabelled_rows(learner, matter):
    X, y = blobs()
    learner.set_params(epochs=5, random_state=0)
    alone = clone(learner).fit(X[:45], y[:45])
    together = clone(learner).fit(X, np.where(np.arange(90) < 45, y, -1))
    assert (alone.graph_ != together.graph_) == matter


@pytest.mark.parametrize("learner", LEARNERS)
def test_the_graph_has_the_networks_winner_and_leaves_its_input_alone(learner):
    X, y = blobs()
    X = X.astype(np.float32)
    learner = clone(learner).set_params(random_state=0).fit(X, y)
    np.testing.assert_array_equal(X, blobs()[0].astype(np.float32))
    beyond = np.random.default_rng(0).normal(0, 20, X.shape)
    winners = learner.network_.outputs(learner.scaler_.transform(beyond)).argmax(axis=1)
    np.testing.assert_array_equal(learner.predict(beyond), winners)


def test_one_label_a_class_is_enough():
    X, y = blobs()
    labels = np.full(len(y), -1)
    labels[np.unique(y, return_index=True)[1]] = [0, 1, 2]
    assert fit(X, labels, epochs=200).score(X, y) > 0.7


@pytest.mark.parametrize(
    ("method", "name", "value"),
    [("mlp", "units", 10**20), ("mlp", "epochs", 0), ("deep-ae", "second_units", 5000)],
)
def test_a_wrong_parameter_is_refused_before_training(method, name, value):
    with pytest.raises(UsageError, match=name):
        make_learner(method, {name: value})


def test_validation_rows_must_exist():
    with pytest.raises(UsageError, match="validation"):
        fit(*blobs(), validation=[0, 1000])


@pytest.mark.parametrize("method", ["deep-ae", "mlp"])
def test_train_save_load_and_predict_with_no_parameters(method, speech, tmp_path):
    model = subtone.train(speech, method=method, features="cibau46")
    model.save(tmp_path / "model.subtone")
    predictions = subtone.load(tmp_path / "model.subtone").predict(speech)
    assert predictions.equals(model.predict(speech))
    assert (predictions["label"] == speech["label"]).mean() > 0.5
