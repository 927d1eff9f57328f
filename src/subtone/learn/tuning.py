"""Estimators that choose their settings, and calibrate their probabilities, on held-out rows."""

from abc import abstractmethod
from collections import ChainMap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from numbers import Integral, Real
from statistics import median_high
from typing import (
    Any,
    ClassVar,
    Literal,
    NamedTuple,
    Protocol,
    TypeAlias,
    TypeVar,
    dataclass_transform,
)

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax
from sklearn.utils import check_random_state
from sklearn.utils._param_validation import Interval, StrOptions

from subtone.arrays import Floats, Integers, Mask, View
from subtone.learn.base import UNLABELLED, Learner
from subtone.learn.graph import Graph
from subtone.learn.holdout import given_rows, validation_folds

# A corpus is small if a fifth of its labels is too few to choose on, and five fits are quick.
FEW_LABELS = 500
FEW_VALUES = 2_000_000
# A pool of this many values takes a network about a minute on one core.
POOL_VALUES, POOL_ROWS = 4_000_000, (2_000, 10_000)

POSITIVE = Interval(Real, 0, None, closed="neither")
NOT_NEGATIVE = Interval(Real, 0, None, closed="left")
COUNT = Interval(Integral, 1, None, closed="left")

Setting: TypeAlias = dict[str, Any]
T = TypeVar("T")


@dataclass_transform(kw_only_default=True, eq_default=False)
def estimator(cls: type[T]) -> type[T]:
    """Write a constructor that only stores, from the class's fields and those it inherits.

    ``_parameter_constraints`` is inherited in the same way.
    """
    declared = (vars(base).get("_parameter_constraints", {}) for base in cls.__mro__)
    cls._parameter_constraints = dict(ChainMap(*declared))  # type: ignore[attr-defined]
    return dataclass(kw_only=True, eq=False, repr=False)(cls)


def grid(**values: Sequence[Any]) -> list[Setting]:
    """List every combination of the values, with the last name changing fastest."""
    return [dict(zip(values, chosen, strict=True)) for chosen in product(*values.values())]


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


@estimator
class TunedLearner(Learner):
    """Trains with each candidate setting, and keeps the one with the best held-out UAR.

    Parameters
    ----------
    validation : {"auto", "holdout", "five-fold", "none"} or array of row numbers
        Which labels choose the settings and calibrate the probabilities: a fifth of them, each
        fifth in turn, or none; ``"auto"`` is five-fold for a search on a small corpus. The winner
        is then trained again on all rows. Rows given by number only ever validate.
    random_state : int, optional

    Attributes
    ----------
    best_params_ : dict
        The settings that were chosen, as constructor parameters.
    validation_uar_ : float
        Their held-out UAR in percent, or NaN if nothing was held out.
    """

    validation: str | ArrayLike = "auto"
    random_state: int | None = None

    uses_unlabelled: ClassVar[bool] = True
    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "validation": [StrOptions({"auto", "holdout", "five-fold", "none"}), "array-like"],
        "random_state": ["random_state"],
    }

    @abstractmethod
    def _candidates(self) -> list[Setting]:
        """List the settings to try. The first serves when no row can be held out."""

    @abstractmethod
    def _train(self, split: Split, settings: Sequence[Setting]) -> Iterator[Scorer]:
        """Train once for each setting, in order, sharing what work can be shared."""

    def _counts(self, scorer: Any) -> dict[str, int]:
        """Report what held-out rows decided during training, for the final run to repeat."""
        return {}

    def _fit(self, X: Floats, y: Integers, speakers: Integers, views: Mapping[str, View]) -> None:
        random = check_random_state(self.random_state)
        seed = int(random.randint(2**31))
        given = np.zeros(len(y), dtype=bool)
        if not isinstance(self.validation, str):
            given = given_rows(y, self.validation)
        if not (used := self._rows_to_use(y, random)).all():
            X, y, speakers, given = X[used], y[used], speakers[used], given[used]

        def split(held: Mask) -> Split:
            return Split(X[~held] if held.any() else X, y[~held], X[held], y[held], seed)

        candidates = self._candidates()
        self.best_params_, self.sharpness_, self.validation_uar_ = candidates[0], 1.0, np.nan
        if given.any():
            self._validate(split(given), candidates)
        else:
            folds = validation_folds(y, speakers, random=random)
            if folds := folds[: self._count_folds(X, y, searching=len(candidates) > 1)]:
                self._cross_validate(map(split, folds), candidates)
            (self.scorer_,) = self._train(split(given), [self.best_params_])
        varied = [name for name in candidates[0] if len({each[name] for each in candidates}) > 1]
        if varied and np.isfinite(self.validation_uar_):
            chosen = ", ".join(f"{name} = {self.best_params_[name]:g}" for name in varied)
            self.decisions_.append(f"Chose {chosen} on held-out labels.")

    def _rows_to_use(self, y: Integers, random: np.random.RandomState) -> Mask:
        return (y != UNLABELLED) | self.uses_unlabelled

    def _count_folds(self, X: Floats, y: Integers, *, searching: bool) -> int:
        small = np.count_nonzero(y != UNLABELLED) <= FEW_LABELS and X.size <= FEW_VALUES
        counts = {"none": 0, "holdout": 1, "five-fold": 5, "auto": 5 if searching and small else 1}
        return counts[str(self.validation)]

    def _validate(self, split: Split, candidates: list[Setting]) -> None:
        trained = zip(candidates, self._train(split, candidates), strict=True)
        self.best_params_, self.scorer_ = max(
            trained, key=lambda pair: merit(pair[1].scores(split.held_X), split.held_y)
        )
        self._calibrate(self.scorer_.scores(split.held_X), split.held_y)

    def _cross_validate(self, splits: Iterator[Split], candidates: list[Setting]) -> None:
        truths = []
        scores: list[list[Floats]] = [[] for _ in candidates]
        counts: list[list[dict[str, int]]] = [[] for _ in candidates]
        for split in splits:
            truths.append(split.held_y)
            for index, scorer in enumerate(self._train(split, candidates)):
                scores[index].append(scorer.scores(split.held_X))
                counts[index].append(self._counts(scorer))
        truth, pooled = np.concatenate(truths), [np.concatenate(parts) for parts in scores]
        best = max(range(len(candidates)), key=lambda index: merit(pooled[index], truth))
        typical = {
            name: median_high(fold[name] for fold in counts[best]) for name in counts[best][0]
        }
        self.best_params_ = candidates[best] | typical
        self._calibrate(pooled[best], truth)

    def _calibrate(self, scores: Floats, y: Integers) -> None:
        self.sharpness_ = fit_sharpness(scores, y)[0]
        self.validation_uar_ = mean_recall(scores, y)

    def _export(self) -> bytes:
        graph = Graph(self.n_features_in_)
        scores = graph.apply("Mul", self.scorer_.write(graph, graph.features), self.sharpness_)
        return graph.finish(graph.apply("Softmax", scores, axis=1))


@estimator
class PoolLearner(TunedLearner):
    """A method that learns from unlabelled rows, and bounds its time and memory by sampling them.

    Parameters
    ----------
    largest_pool : int, "auto" or None
        The most unlabelled rows to use. ``"auto"`` is 10,000, falling to 2,000 for wide rows.
    """

    largest_pool: int | Literal["auto"] | None = "auto"

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "largest_pool": [COUNT, StrOptions({"auto"}), None]
    }

    def _rows_to_use(self, y: Integers, random: np.random.RandomState) -> Mask:
        used = y != UNLABELLED
        pool = np.flatnonzero(~used)
        most = self.largest_pool
        if most == "auto":
            most = int(np.clip(POOL_VALUES // self.n_features_in_, *POOL_ROWS))
        if most is not None and len(pool) > most:
            self.decisions_.append(
                f"Used {most:,} of the {len(pool):,} unlabelled clips, drawn at "
                "random. Set largest_pool=none to use them all."
            )
            pool = random.choice(pool, most, replace=False)
        used[pool] = True
        return used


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
