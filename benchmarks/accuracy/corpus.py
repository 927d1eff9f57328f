"""A corpus under the protocol, and the two classifiers that every table compares."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import check_random_state

from subtone.arrays import Floats, Integers, Mask
from subtone.evaluation.findings import Budget
from subtone.evaluation.scores import calibration, calibration_error, uar
from subtone.evaluation.splits import draw_orders, keep_labels
from subtone.features.extractor import Extractor
from subtone.learn.base import UNLABELLED
from subtone.learn.guided.space import Space, find_space
from subtone.model.dataset import Dataset, load_dataset

SEED = check_random_state(0).randint(2**31 - 1)
"""What ``GuidedClassifier`` derives from the default seed."""


@dataclass(frozen=True)
class Corpus:
    table: str
    dataset: Dataset
    orders: Floats

    @classmethod
    def load(cls, table: str, *, features: str, draws: int) -> Self:
        dataset = load_dataset(table, extractor=Extractor(features), with_views=True)
        if not (dataset.clips["status"] == "ok").all():
            raise SystemExit(f"Some clips in {table} would get no label, which is not scored here.")
        return cls(table, dataset, draw_orders(dataset.clips, draws=draws))

    @cached_property
    def y(self) -> Integers:
        return pd.factorize(self.dataset.clips["label"], sort=True)[0]

    @cached_property
    def speakers(self) -> Integers:
        return pd.factorize(self.dataset.clips["speaker"])[0]

    @cached_property
    def fold(self) -> Integers:
        return self.dataset.clips["fold"].astype(int).to_numpy()

    @property
    def held_back(self) -> Mask:
        """The later half of the folds, whose scores had no say in the method's design."""
        return self.fold > self.fold.max() / 2

    def folds(self, among: Mask | slice = slice(None)) -> Iterator[tuple[Mask, Mask]]:
        """Yield the training and the test clips."""
        return ((self.fold != each, self.fold == each) for each in np.unique(self.fold[among]))

    def draws(self, *budgets: Budget) -> Iterator[tuple[Budget, int]]:
        for budget in budgets:
            yield from (
                (budget, draw) for draw in range(1 if budget == "all" else len(self.orders))
            )

    def labels(self, among: Mask, budget: Budget, draw: int) -> Integers:
        """Keep the labels of ``budget`` clips a class, from ``among``. The rest become -1."""
        kept = keep_labels(pd.Series(self.y).where(among), self.orders[draw], budget)
        return kept.fillna(UNLABELLED).to_numpy(int)


class Tally:
    """Pools the folds' predictions for each row and column of a table, draw by draw."""

    def __init__(self) -> None:
        self._cells: dict[tuple[str, Hashable], list[pd.DataFrame]] = defaultdict(list)

    def add(self, row: str, column: Hashable, draw: int, truth: Integers, scores: Floats) -> None:
        guesses = {"guess": scores.argmax(axis=1), "confidence": scores.max(axis=1)}
        self._cells[row, column].append(pd.DataFrame({"draw": draw, "truth": truth, **guesses}))

    def recalls(self) -> pd.DataFrame:
        table: dict[str, dict[Hashable, float]] = defaultdict(dict)
        for row, column in self._cells:
            draws = self._draws(row, column)
            table[row][column] = np.mean([uar(each["truth"], each["guess"]) for each in draws])
        return pd.DataFrame(list(table.values()), list(table))

    def calibration_error(self, row: str, column: Hashable) -> float:
        bins = (
            calibration(each["confidence"], each["guess"] == each["truth"])
            for each in self._draws(row, column)
        )
        return float(np.mean([calibration_error(each) for each in bins]))

    def _draws(self, row: str, column: Hashable) -> list[pd.DataFrame]:
        return [each for _, each in pd.concat(self._cells[row, column]).groupby("draw")]


def space_of(dataset: Dataset, *, with_views: bool = True) -> Space:
    views, columns = dataset.views if with_views else None, dataset.features.teacher_columns()
    return find_space(dataset.X, views=views, teacher_columns=columns, seed=SEED)


def ridge_scores(X: Floats, y: Integers, X_test: Floats) -> Floats:
    """Score with the labels-only baseline."""
    ridge = RidgeClassifier(alpha=X.shape[1] / 10, class_weight="balanced")
    pipeline = make_pipeline(StandardScaler(), ridge).fit(X[y != UNLABELLED], y[y != UNLABELLED])
    scores = pipeline.decision_function(X_test)
    return scores if scores.ndim == 2 else np.column_stack([-scores, scores])
