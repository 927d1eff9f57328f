"""Estimators that choose their settings, and calibrate their probabilities, on held-out rows."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax
from sklearn.utils import check_random_state
from sklearn.utils._param_validation import StrOptions

from subtone.arrays import Floats, Integers, Mask, View
from subtone.errors import DataError, UsageError
from subtone.learn.base import UNLABELLED, Learner
from subtone.learn.graph import Graph
from subtone.learn.holdout import validation_folds

SMALL_CORPUS = 500
"""Up to this many labels, one held-out fifth is too little to choose settings on."""

Setting: TypeAlias = dict[str, Any]


class Scorer(Protocol):
    """A trained function from features to one score a class."""

    def scores(self, X: Floats) -> Floats: ...

    def write(self, graph: Graph, x: str) -> str:
        """Add the function to ``graph``, and return the name of its scores."""


class Split(NamedTuple):
    """Rows to train on, some of them unlabelled, and labelled rows to check the result on."""

    X: Floats
    y: Integers
    held_X: Floats
    held_y: Integers
    seed: int

    @property
    def classes(self) -> int:
        return int(self.y.max()) + 1


class TunedLearner(Learner):
    """Trains with each candidate setting, and keeps the one with the best held-out UAR.

    ``validation`` is ``"holdout"`` (a fifth of the labels), ``"five-fold"``, or ``"auto"``
    (five-fold for a search over few labels); the winner is then trained again on all rows.
    It may instead list labelled rows, which then only ever validate.
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "validation": [StrOptions({"auto", "holdout", "five-fold"}), "array-like"],
        "random_state": ["random_state"],
    }
    validation: str | ArrayLike
    random_state: int | np.random.RandomState | None

    @abstractmethod
    def _candidates(self) -> list[Setting]:
        """List the settings to try. The first serves when no row can be held out."""

    @abstractmethod
    def _train(self, split: Split, settings: Sequence[Setting]) -> Iterator[Scorer]:
        """Train once for each setting, in order, sharing what work can be shared."""

    def _fit(self, X: Floats, y: Integers, speakers: Integers, views: Mapping[str, View]) -> None:
        random = check_random_state(self.random_state)
        seed = int(random.randint(2**31))

        def split(held: Mask) -> Split:
            return Split(X[~held] if held.any() else X, y[~held], X[held], y[held], seed)

        candidates = self._candidates()
        self.best_params_, self.sharpness_, self.validation_uar_ = candidates[0], 1.0, np.nan
        if not isinstance(self.validation, str):
            given = split(self._given_rows(y))
            trained = zip(candidates, self._train(given, candidates), strict=True)
            self.best_params_, self.scorer_ = max(
                trained, key=lambda pair: merit(pair[1].scores(given.held_X), given.held_y)
            )
            self._calibrate(self.scorer_.scores(given.held_X), given.held_y)
        else:
            if folds := self._folds(y, speakers, random, searching=len(candidates) > 1):
                self._cross_validate(map(split, folds), candidates)
            (self.scorer_,) = self._train(split(np.zeros(len(y), bool)), [self.best_params_])
        if len(candidates) > 1 and np.isfinite(self.validation_uar_):
            chosen = ", ".join(f"{name} = {value:g}" for name, value in self.best_params_.items())
            self.decisions_.append(f"Chose {chosen} on held-out labels.")

    def _folds(
        self, y: Integers, speakers: Integers, random: np.random.RandomState, *, searching: bool
    ) -> list[Mask]:
        folds = validation_folds(y, speakers, random=random)
        few = len(y) <= 10 * SMALL_CORPUS and np.count_nonzero(y != UNLABELLED) <= SMALL_CORPUS
        wants_all = searching and few if self.validation == "auto" else self.validation != "holdout"
        return folds if wants_all else folds[:1]

    def _given_rows(self, y: Integers) -> Mask:
        held = np.isin(np.arange(len(y)), self.validation)
        if held.sum() != np.size(self.validation) or not held.any() or UNLABELLED in y[held]:
            raise UsageError("validation must list the numbers of labelled rows, each once.")
        if not np.isin(y[held], y[~held]).all():
            raise DataError("The validation rows leave a class with no label to train on.")
        return held

    def _cross_validate(self, splits: Iterator[Split], candidates: list[Setting]) -> None:
        truths, fold_scores = [], []
        for split in splits:
            truths.append(split.held_y)
            fold_scores.append([s.scores(split.held_X) for s in self._train(split, candidates)])
        truth, scores = np.concatenate(truths), np.concatenate(fold_scores, axis=1)
        best = max(range(len(candidates)), key=lambda index: merit(scores[index], truth))
        self.best_params_ = candidates[best]
        self._calibrate(scores[best], truth)

    def _calibrate(self, scores: Floats, y: Integers) -> None:
        self.sharpness_ = fit_sharpness(scores, y)[0]
        self.validation_uar_ = mean_recall(scores, y)

    def _export(self) -> bytes:
        graph = Graph(self.n_features_in_)
        scores = graph.apply("Mul", self.scorer_.write(graph, graph.features), self.sharpness_)
        return graph.finish(graph.apply("Softmax", scores, axis=1))


def class_balance(y: Integers) -> Floats:
    """Weigh rows so that every class counts the same, with a mean weight of 1."""
    weights = 1 / np.bincount(y)[y]
    return weights / weights.mean()


def mean_recall(scores: Floats, y: Integers) -> float:
    return 100 * float(np.mean(class_balance(y) * (scores.argmax(axis=1) == y)))


def merit(scores: Floats, y: Integers) -> tuple[float, float]:
    """Rank held-out scores: by UAR, and among equals by their calibrated cross entropy."""
    if not np.isfinite(scores).all():
        return -np.inf, -np.inf
    return round(mean_recall(scores, y), 6), -fit_sharpness(scores, y)[1]


def fit_sharpness(scores: Floats, y: Integers) -> tuple[float, float]:
    """Find the factor on ``scores`` whose softmax fits ``y`` best, and the cross entropy there.

    Targets are smoothed by one imagined miss, so that a few right answers do not claim certainty.
    """
    rows, classes = scores.shape
    targets = (rows * np.eye(classes)[y] + 1 / classes) / (rows + 1) * class_balance(y)[:, None]
    spread = float(scores.std(axis=1).mean()) or 1.0

    def loss(log_factor: float) -> float:
        return -(targets * log_softmax(scores * (np.exp(log_factor) / spread), axis=1)).sum() / rows

    best = minimize_scalar(loss, bounds=np.log([0.3, 10]), options={"xatol": 0.01})
    return float(np.exp(best.x) / spread), float(best.fun)
