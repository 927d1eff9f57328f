import numpy as np
import pytest
from scipy.special import expit
from sklearn.metrics import confusion_matrix, recall_score

from subtone.evaluation import scores


def test_uar_and_confusion_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    truth, predicted = rng.choice(list("abc"), (2, 200), p=[0.7, 0.2, 0.1])
    expected = 100 * recall_score(truth, predicted, average="macro")
    assert scores.uar(truth, predicted) == pytest.approx(expected)
    assert (scores.confusion(truth, predicted) == confusion_matrix(truth, predicted)).all(axis=None)


def test_no_label_is_wrong_and_draws_are_averaged():
    truth, draws = ["a", "a", "b"], [["a", None, "b"], ["a", "a", np.nan]]
    assert scores.recalls(truth, draws).to_dict() == {"a": 75, "b": 50}
    assert scores.uar(truth, draws) == 62.5
    assert scores.confusion(truth, draws)[scores.NO_LABEL].tolist() == [1, 1]


@pytest.mark.parametrize(("speakers", "ease"), [(5, 0.5), (10, 0.5), (10, 2.5), (24, 0.0)])
def test_the_interval_holds_the_true_uar_95_times_in_100(speakers, ease):
    rng = np.random.default_rng(0)
    speaker, truth, _ = np.indices((speakers, 4, 8)).reshape(3, -1)
    actual = 100 * expit(rng.normal(ease, 0.8, 100_000)).mean()
    held = []
    for _ in range(400):
        right = rng.random(len(truth)) < expit(rng.normal(ease, 0.8, speakers))[speaker]
        low, high = scores.uar_interval(truth, np.where(right, truth, -1), speaker)
        held.append(low <= actual <= high)
    assert 0.92 <= np.mean(held) <= 0.99


def test_a_perfect_score_on_few_clips_is_not_certain():
    low, high = scores.uar_interval([0, 1] * 6, [0, 1] * 6, np.arange(12) // 2)
    assert low < 80
    assert high == pytest.approx(100)


def test_one_speaker_gives_no_interval():
    assert np.isnan(scores.uar_interval([0, 1], [0, 1], ["s", "s"])).all()


def test_calibration_measures_overconfidence():
    bins = scores.calibration([0.5] * 4 + [1.0] * 4 + [np.nan], [1, 0] * 4 + [0], bins=2)
    assert bins.to_numpy().tolist() == [[50, 50, 4], [100, 50, 4]]
    assert scores.calibration_error(bins) == 25
