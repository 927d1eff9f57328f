"""What all of subtone's estimators share."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from subtone.arrays import Floats, Integers, Mask, View
from subtone.errors import DataError
from subtone.runtime import classify, open_session

UNLABELLED = -1
UNKNOWN_SPEAKER = -1


def is_labelled(y: ArrayLike) -> Mask:
    targets = np.asarray(y)
    if targets.dtype.kind not in "UO":
        return targets != UNLABELLED
    if pd.isna(targets).any():
        raise DataError(f"Mark an unlabelled row with {UNLABELLED}, not with None or NaN.")
    return targets.astype(str) != str(UNLABELLED)  # Among strings, -1 may have become "-1".


class Learner(ClassifierMixin, BaseEstimator, ABC):
    """A classifier that takes ``-1`` as unlabelled, and predicts through its own ONNX graph.

    Subclasses write ``_fit`` and ``_export``. They declare ``_parameter_constraints`` as
    scikit-learn's estimators do, and may set ``decisions_``: sentences that tell the user what
    training chose.
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {}
    uses_views: ClassVar[bool] = False
    """Whether it is worth extracting ``views`` for this estimator."""

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        *,
        groups: ArrayLike | None = None,
        views: Mapping[str, View] | None = None,
    ) -> Self:
        """Learn from labelled and unlabelled rows.

        Parameters
        ----------
        X : array of shape (clips, columns)
        y : array of shape (clips,)
            The classes, with ``-1`` for an unlabelled row.
        groups : array of shape (clips,), optional
            The speakers, with ``None`` or NaN where one is not known.
        views : mapping of name to ``View``, optional
            Features of other takes on some of the clips, such as their halves or noisy copies.
        """
        self._validate_params()
        features, targets = validate_data(self, X, y, dtype=np.float32)
        labelled = is_labelled(targets)
        check_classification_targets(targets[labelled])
        codes = np.full(len(targets), UNLABELLED)
        self.classes_, codes[labelled] = np.unique(targets[labelled], return_inverse=True)
        if len(self.classes_) < 2:
            raise DataError(
                f"Training needs labels of at least 2 classes, but got {len(self.classes_)} class."
            )
        speakers = np.full(len(targets), UNKNOWN_SPEAKER)
        if groups is not None:
            check_consistent_length(features, groups)
            speakers = pd.factorize(np.asarray(groups, dtype=object))[0]
        self.decisions_: list[str] = []
        self._fit(features, codes, speakers, views or {})
        self.graph_ = self._export()
        return self

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Return the probability of each of ``classes_``, in shape (clips, classes)."""
        features = self._check_features(X)
        return classify(open_session(self.graph_), features)

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def _check_features(self, X: ArrayLike) -> Floats:
        check_is_fitted(self, "graph_")
        return validate_data(self, X, dtype=np.float32, order="C", reset=False)

    @abstractmethod
    def _fit(self, X: Floats, y: Integers, speakers: Integers, views: Mapping[str, View]) -> None:
        """Learn from float32 ``X``. Classes and speakers count from 0, with -1 for none."""

    @abstractmethod
    def _export(self) -> bytes:
        """Return the ONNX graph from ``features`` to ``probabilities``."""
