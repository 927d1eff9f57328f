import numpy as np
import pytest
from scipy.special import softmax

from subtone.model.adapt import Adapter

CLASSES = 6


def hear(truth, rng, *, tilt=1.5, clarity=4):
    """Give a model's probabilities for one speaker, whose voice tilts them all."""
    scores = clarity * np.eye(CLASSES)[truth] + rng.normal(size=(len(truth), CLASSES))
    return softmax(scores + tilt * rng.normal(size=CLASSES), axis=1)


@pytest.fixture(scope="module")
def adapter():
    return Adapter.fit(hear(np.arange(600) % CLASSES, np.random.default_rng(0), tilt=0, clarity=5))


def gain(adapter, shares, clips):
    rng = np.random.default_rng(1)
    truths = [
        rng.permutation(CLASSES)[rng.choice(len(shares), clips, p=shares)] for _ in range(200)
    ]
    plain, truth = np.vstack([hear(each, rng) for each in truths]), np.concatenate(truths)
    adapted = adapter.apply(plain, np.repeat(np.arange(200), clips))
    return 100 * np.mean((adapted.argmax(axis=1) == truth) * 1 - (plain.argmax(axis=1) == truth))


def test_a_speaker_with_a_full_mix_gains(adapter):
    assert gain(adapter, [1 / CLASSES] * CLASSES, 40) > 8


@pytest.mark.parametrize("clips", [1, 2, 3, 5, 10, 40])
@pytest.mark.parametrize("shares", [[1], [0.8, *[0.04] * 5], [0.5, 0.5], [1 / 6] * 6])
def test_few_clips_or_few_classes_lose_nothing(adapter, shares, clips):
    assert gain(adapter, shares, clips) > -1


def test_speakers_do_not_sway_each_other(adapter):
    rng = np.random.default_rng(0)
    plain = np.vstack([hear(np.arange(30) % CLASSES, rng) for _ in range(2)])
    order, speakers = rng.permutation(60), np.repeat([5, 2], 30)
    together = adapter.apply(plain[order], speakers[order])[np.argsort(order)]
    np.testing.assert_allclose(together[:30], adapter.apply(plain[:30], np.zeros(30, int)))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("training", [np.eye(3), np.eye(3)[[0, 0]], np.full((5, 3), 1 / 3)])
def test_certain_or_blank_models_can_adapt(training):
    adapted = Adapter.fit(training).apply(np.eye(3)[[0, 1, 1, 2]], np.zeros(4, int))
    np.testing.assert_allclose(adapted.sum(axis=1), 1)
    assert adapted.argmax(axis=1).tolist() == [0, 1, 1, 2]


def test_a_class_that_swamped_training_is_not_taken_for_a_full_mix():
    truth = np.r_[np.zeros(540, int), np.arange(60) % CLASSES]
    adapter = Adapter.fit(hear(truth, np.random.default_rng(0), tilt=0, clarity=5))
    assert gain(adapter, [1], 20) > -1
    np.testing.assert_allclose(adapter.shares, 1 / CLASSES)
