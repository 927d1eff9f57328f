import numpy as np
import pandas as pd
import pytest

from subtone.errors import DataError
from subtone.learn.svm import SVMClassifier

X = np.random.default_rng(0).normal(size=(12, 3))


@pytest.mark.parametrize(
    "y",
    [
        ["a", "b", -1] * 4,
        np.array(["a", "b", -1] * 4, dtype=object),
        pd.Series(["a", "b", None] * 4).fillna("-1"),
    ],
)
def test_minus_one_among_strings_is_unlabelled(y):
    assert list(SVMClassifier().fit(X, y).classes_) == ["a", "b"]


def test_none_is_refused_with_the_right_mark():
    with pytest.raises(DataError, match="with -1"):
        SVMClassifier().fit(X, ["a", "b", None] * 4)
