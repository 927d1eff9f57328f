import numpy as np
import pytest
import sklearn
from hypothesis import given
from hypothesis import strategies as st
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from subtone.errors import DataError
from subtone.learn import GuidedClassifier, SpeakerFolds, uar_scorer


@given(seed=st.integers(0, 2**31), folds=st.integers(2, 5))
def test_each_label_is_tested_once_against_all_rows_of_the_other_speakers(seed, folds):
    rng = np.random.default_rng(seed)
    y, speakers = rng.integers(-1, 3, 80), rng.integers(0, 9, 80)
    splits = list(SpeakerFolds(folds, random_state=seed).split(y, y, speakers))
    assert sorted(np.concatenate([test for _, test in splits])) == [*np.flatnonzero(y != -1)]
    for train, test in splits:
        assert len(test)
        assert set(train) == {row for row in range(80) if speakers[row] not in speakers[test]}


def test_a_rare_class_is_spread_over_the_folds():
    y = np.array([0] * 20 + [1] * 4 + [-1] * 10)
    for _, test in SpeakerFolds(4).split(y, y):
        assert np.bincount(y[test]).tolist() == [5, 1]


def test_too_few_speakers_are_refused():
    with pytest.raises(DataError, match="at least 3 speakers, but there are 2"):
        next(SpeakerFolds(3).split([0] * 4, [0, 1, 0, -1], ["a", "a", "b", "c"]))


@pytest.mark.parametrize("dtype", [object, str])
def test_the_scorer_ignores_unlabelled_rows(dtype):
    always_a = DummyClassifier().fit([[0]], ["a"])
    assert uar_scorer(always_a, np.zeros((5, 1)), np.array(["a", "a", "a", "b", -1], dtype)) == 0.5


def test_a_search_over_a_pipeline_routes_the_speakers():
    rng = np.random.default_rng(0)
    truth, speakers = np.arange(90) % 3, np.arange(90) // 15
    X = 4 * np.eye(8)[truth] + rng.normal(size=(90, 8))
    y = np.where(rng.random(90) < 0.5, truth, -1)
    with sklearn.config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(StandardScaler(), GuidedClassifier().set_fit_request(groups=True))
        grid = {"standardscaler__with_std": [True, False]}
        search = GridSearchCV(pipeline, grid, scoring=uar_scorer, cv=SpeakerFolds(3))
        search.fit(X, y, groups=speakers)
    assert search.best_score_ > 0.8
