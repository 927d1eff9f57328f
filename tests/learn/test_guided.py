"""The default method, on small made-up corpora with speakers, sentences and classes."""

import tracemalloc
from dataclasses import dataclass, replace

import numpy as np
import pytest
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import subtone
from subtone.arrays import View
from subtone.errors import UsageError
from subtone.evaluation.scores import calibration, calibration_error, uar
from subtone.learn import GuidedClassifier
from subtone.learn.guided import space
from subtone.learn.guided.algebra import LeaveOneOut
from subtone.learn.guided.shares import estimate_shares

CLASSES, VOICE, WORDS, CLIPS = 4, 100, 40, 300


class World:
    """A clip is the sum of a class, a speaker, a sentence and noise."""

    def __init__(self, seed, *, sentences=5):
        self.rng = rng = np.random.default_rng(seed)
        is_voice = np.arange(VOICE + WORDS) < VOICE
        self.classes = rng.normal(size=(CLASSES, VOICE + WORDS)) * np.where(is_voice, 0.32, 0.1)
        voices = rng.normal(size=(1000, 8)) @ rng.normal(size=(8, VOICE + WORDS)) / 8**0.5
        self.speakers = voices * np.where(is_voice, 0.5, 0.1)
        self.sentences = rng.normal(size=(sentences, VOICE + WORDS)) * np.where(is_voice, 0.4, 1.5)

    def clips(self, truth, speakers, sentences=None):
        if sentences is None:
            sentences = self.rng.integers(len(self.sentences), size=len(truth))
        X = self.classes[truth] + self.speakers[speakers] + self.sentences[sentences]
        return X + self.rng.normal(size=X.shape)

    def corpus(self, *, truth=None, speakers=None, labels=5, classes=CLASSES):
        truth = np.arange(CLIPS) % classes if truth is None else truth
        speakers = self.rng.integers(6, size=CLIPS) if speakers is None else speakers
        turn = np.cumsum(np.eye(CLASSES)[truth], axis=0)[np.arange(CLIPS), truth]
        y = np.where(turn <= np.broadcast_to(labels, CLASSES)[truth], truth, -1)
        return Corpus(self.clips(truth, speakers), y, speakers)

    def test_set(self, classes):
        truth = self.rng.choice(classes, size=1000)
        return self.clips(truth, self.rng.integers(500, 1000, size=1000)), truth


@dataclass
class Corpus:
    X: np.ndarray
    y: np.ndarray
    speakers: np.ndarray | None

    def fit(self, **given):
        learner = GuidedClassifier(teacher_columns=range(VOICE), random_state=0)
        return learner.fit(self.X, self.y, groups=self.speakers, **given)


def lopsided(world, share):
    others = [(1 - share) / 3] * 3
    truth = np.r_[np.arange(20) % 4, world.rng.choice(4, CLIPS - 20, p=[share, *others])]
    return world.corpus(truth=truth, labels=[12, 5, 5, 5])


def one_class_each(world, labels=5):
    return world.corpus(speakers=np.arange(CLIPS) % 12, labels=labels)


def tiny_pool(world):
    corpus = world.corpus(labels=1)
    return Corpus(corpus.X[:16], corpus.y[:16], corpus.speakers[:16])


def partly_blank(world):
    corpus = world.corpus()
    return replace(corpus, speakers=np.where(np.arange(CLIPS) % 3, corpus.speakers, np.nan))


def foreign_pool(world):
    corpus, other = world.corpus(), World(99).corpus()
    corpus.X[20:], corpus.speakers[20:] = other.X[20:] + 1, other.speakers[20:] + 6
    return corpus


def wrong_labels(world):
    corpus = world.corpus()
    corpus.y[:2] += 1
    return corpus


def no_pool(world):
    corpus = world.corpus()
    return Corpus(corpus.X[:20], corpus.y[:20], corpus.speakers[:20])


# Each case, and the least that it must gain over labels alone, in points of UAR.
CASES = {
    "usual": (World.corpus, 15),
    "no speaker column": (lambda world: replace(world.corpus(), speakers=None), 10),
    "speaker partly blank": (partly_blank, 10),
    "a speaker a clip": (lambda world: replace(world.corpus(), speakers=np.arange(CLIPS)), 10),
    "one speaker": (lambda world: world.corpus(speakers=np.zeros(CLIPS, int)), 0),
    "one class a speaker": (one_class_each, -1),
    "one class a speaker, one label": (lambda world: one_class_each(world, labels=1), -1),
    "tiny pool": (tiny_pool, -1),
    "60% one class": (lambda world: lopsided(world, 0.6), 0),
    "90% one class": (lambda world: lopsided(world, 0.9), -1),
    "foreign pool": (foreign_pool, -1),
    "labels lack a class": (lambda world: world.corpus(labels=[5, 5, 5, 0]), 0),
    "wrong labels": (wrong_labels, 10),
    "one label a class": (lambda world: world.corpus(labels=1), 10),
    "two labels a class": (lambda world: world.corpus(labels=2), 10),
    "two classes": (lambda world: world.corpus(classes=2), 0),
    "no unlabelled clips": (no_pool, -1),
}


def gain(world, corpus):
    labelled = corpus.y >= 0
    ridge = RidgeClassifier(alpha=corpus.X.shape[1] / 10, class_weight="balanced")
    baseline = make_pipeline(StandardScaler(), ridge).fit(corpus.X[labelled], corpus.y[labelled])
    X, truth = world.test_set(baseline.classes_)
    return uar(truth, corpus.fit().predict(X)) - uar(truth, baseline.predict(X))


@pytest.mark.parametrize("case", CASES)
def test_never_worse_than_labels_alone(case):
    make, least = CASES[case]
    assert np.mean([gain(world, make(world)) for world in map(World, range(4))]) >= least


def test_free_speech_gains_too_and_has_no_sentences():
    world = World(0, sentences=5000)
    corpus = world.corpus()
    assert gain(world, corpus) > 10
    assert not any("sentences" in decision for decision in corpus.fit().decisions_)


def test_says_what_it_decided():
    said = " ".join(replace(World(0).corpus(), speakers=None).fit().decisions_)
    assert "About 5 sentences" in said
    assert "grouped into" in said
    assert "280 unlabelled clips were trusted" in said
    assert "voices were not set aside" in " ".join(one_class_each(World(0)).fit().decisions_)
    assert "unevenly" in " ".join(lopsided(World(0), 0.9).fit().decisions_)


def test_sentences_that_give_the_class_away_are_kept():
    world = World(0)
    corpus, truth = world.corpus(), np.arange(CLIPS) % CLASSES
    learner = replace(corpus, X=world.clips(truth, corpus.speakers, truth)).fit()
    assert uar(truth, learner.predict(world.clips(truth, corpus.speakers + 6, truth))) > 99


def test_a_pool_that_clusters_against_the_labels_is_not_trusted_fully():
    rng = np.random.default_rng(0)
    truth, decoy = np.arange(600) % 2, rng.integers(2, size=600)
    X = rng.normal(size=(600, 20))
    X[:, :3] += 2 * truth[:, None] - 1
    X[60:, :3] = rng.normal(size=(540, 3)) + [1, -6, 6] * (2 * decoy[60:, None] - 1)
    y = np.where(np.arange(600) < 60, truth, -1)
    learner = GuidedClassifier(random_state=0).fit(X, y, groups=np.zeros(600))
    assert learner.trust_ != "all"
    assert learner.score(X[:60], truth[:60]) > 0.85


@pytest.mark.parametrize("share", [0.25, 0.6, 0.9])
def test_shares_are_estimated(share):
    rng = np.random.default_rng(0)
    truth = np.r_[np.arange(80) % 4, rng.choice(4, 460, p=[share, *[(1 - share) / 3] * 3])]
    points = 3 * np.eye(4, 12)[truth] + rng.normal(size=(540, 12))
    shares = estimate_shares(points, np.where(np.arange(540) < 80, truth, -1))
    assert shares is None if share == 0.25 else abs(shares[0] - share) < 0.15


def test_confidence_is_calibrated_on_other_speakers():
    errors = []
    for world in map(World, range(4)):
        X, truth = world.test_set(CLASSES)
        probabilities = world.corpus(labels=15).fit().predict_proba(X)
        bins = calibration(probabilities.max(axis=1), probabilities.argmax(axis=1) == truth)
        errors.append(calibration_error(bins))
    assert np.mean(errors) < 8


@pytest.mark.parametrize("strength", [1, 0.02])
def test_views_teach_what_to_ignore_however_faint(strength):
    world = World(0)
    corpus, (X, truth) = world.corpus(), world.test_set(CLASSES)
    room = 2 * (world.classes[0] - world.classes[1]) + world.rng.normal(size=VOICE + WORDS)
    moves = strength * world.rng.random((CLIPS, 1)) * room
    views = {"room": View(np.arange(CLIPS), corpus.X + moves)}
    plain, taught = corpus.fit(), corpus.fit(views=views)
    assert uar(truth, plain.predict(X + room)) < uar(truth, plain.predict(X)) - 15
    assert uar(truth, taught.predict(X + room)) > uar(truth, taught.predict(X)) - 3


def test_the_space_is_the_whitening_that_it_claims_to_be():
    rng = np.random.default_rng(0)
    clips, moves = rng.normal(size=(30, 12)), 0.05 * rng.normal(size=(7, 12))
    expected = clips @ np.linalg.solve(np.eye(12) + moves.T @ moves / space.FLOOR, clips.T)
    points = clips @ space._find_axes(clips, moves)
    np.testing.assert_allclose(points @ points.T, 30 * expected / expected.trace(), atol=1e-3)


def test_leave_one_out_is_refitting_without_the_row():
    rng = np.random.default_rng(0)
    points, targets, weights = rng.normal(size=(25, 4)), rng.random((25, 2)), rng.random(25) + 1
    Z, mean = (each - np.average(each, 0, weights) for each in (points, targets))
    rest = Z[1:].T * weights[1:]
    expected = Z[0] @ np.linalg.solve(rest @ Z[1:] + 2 * np.eye(4), rest @ mean[1:])
    found = LeaveOneOut(points, weights, penalty=2).predict(targets)[0]
    np.testing.assert_allclose(found - np.average(targets, 0, weights), expected)


AWKWARD = {
    "all rows the same": lambda X: np.ones_like(X),
    "constant columns": lambda X: np.where(np.arange(X.shape[1]) % 2, X, 0.1),
    "constant word columns": lambda X: np.where(np.arange(X.shape[1]) < VOICE, X, 0.1),
    "ten distinct rows": lambda X: X[np.arange(len(X)) % 10],
    "huge and tiny columns": lambda X: X * np.geomspace(1e-12, 1e12, X.shape[1]),
    "one wild row": lambda X: X * np.where(np.arange(len(X)) == 50, 1e6, 1)[:, None],
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("features", AWKWARD)
@pytest.mark.parametrize("rows", [4, 5, CLIPS])
def test_awkward_features_give_probabilities(features, rows):
    corpus = World(0).corpus(labels=1 if rows < CLIPS else 5)
    X = AWKWARD[features](corpus.X)[:rows]
    probabilities = Corpus(X, corpus.y[:rows], None).fit().predict_proba(X)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)


def test_a_column_that_was_only_rounding_noise_does_not_decide():
    world = World(0)
    corpus, (X, truth) = world.corpus(), world.test_set(CLASSES)
    corpus.X[:, 0] *= 1e-7
    assert uar(truth, corpus.fit().predict(X)) > 70


def test_the_features_are_never_copied_whole(monkeypatch):
    monkeypatch.setattr(space, "MOST_CLIPS", 50)
    X = np.random.default_rng(0).random((20_000, 1000), np.float32)
    tracemalloc.start()
    GuidedClassifier(random_state=0).fit(X, np.where(np.arange(len(X)) < 20, X[:, 0] > 0.5, -1))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 0.6 * X.nbytes


@pytest.mark.parametrize("columns", [[], [0, 999], [-1], [1.0]])
def test_wrong_teacher_columns_are_refused(columns):
    corpus = World(0).corpus()
    with pytest.raises(UsageError, match="from 0 to 139"):
        GuidedClassifier(teacher_columns=columns).fit(corpus.X, corpus.y)


def test_scikit_learns_checks():
    excused = {"check_classifiers_classes": "-1 means unlabelled"}
    checks = check_estimator(GuidedClassifier(), expected_failed_checks=excused, on_skip=None)
    assert sum(check["status"] == "passed" for check in checks) > 45


def test_learns_real_speech_and_the_same_seed_gives_the_same_model(speech):
    hidden = speech.groupby("label").cumcount() >= 5
    clips = speech.assign(label=speech["label"].mask(hidden))
    first, second = (subtone.train(clips, features="is09") for _ in range(2))
    assert first.classifier.graph == second.classifier.graph
    assert "35 unlabelled clips" in first.info()["decisions"][-1]
    assert uar(speech["label"][hidden], first.predict(speech[hidden])["label"]) > 35


def test_a_huge_pool_is_sampled_and_every_label_is_kept(monkeypatch):
    monkeypatch.setattr("subtone.learn.guided.classifier.LARGEST_POOL", 200)
    corpus = World(0).corpus()
    learner = corpus.fit()
    used = corpus.y[learner.rows_]
    assert (np.sum(used == -1), np.sum(used >= 0)) == (200, np.sum(corpus.y >= 0))
    np.testing.assert_array_equal(
        learner.label_distributions_.argmax(axis=1)[used >= 0], used[used >= 0]
    )
    assert "A random 200" in learner.decisions_[0]


def test_a_warm_start_reuses_the_space_and_changes_no_result():
    world = World(0)
    corpus, other = world.corpus(), world.corpus()
    fewer = np.where(np.arange(CLIPS) < 12, corpus.y, -1)
    warm = GuidedClassifier(warm_start=True, random_state=0).fit(corpus.X, corpus.y)
    (first,) = warm.spaces_.values()
    for X, is_reused in ((corpus.X, True), (other.X, False)):
        cold = GuidedClassifier(random_state=0).fit(X, fewer)
        np.testing.assert_array_equal(warm.fit(X, fewer).coef_, cold.coef_)
        assert (next(iter(warm.spaces_.values())) is first) == is_reused
