"""A model and its accuracy, kept up to date as the labels come."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from subtone.arrays import Integers
from subtone.labelling.accuracy import FEWEST_CHECKED, Estimate, estimate_accuracy
from subtone.labelling.background import Background
from subtone.labelling.pool import Labels, Pool
from subtone.model.training import fit_model


class Trainer(Background):
    """``snapshot`` gives the labels as they now are, and the rows of a fair sample of them."""

    def __init__(
        self, pool: Pool, snapshot: Callable[[], tuple[Labels, Integers]], model_file: Path
    ) -> None:
        super().__init__(self._retrain)
        self.model_file = model_file
        self._pool = pool
        self._snapshot = snapshot
        self._chances: pd.DataFrame | None = None
        self._estimate: Estimate | None = None
        self._saved: dict[str, Any] | None = None

    def guess(self, row: int) -> pd.Series:
        """Give the latest model's chance of each class, likeliest first."""
        chances = self._chances
        return pd.Series() if chances is None else chances.iloc[row].sort_values(ascending=False)

    def save(self) -> None:
        """Write the model that ``train`` would make of every label so far."""
        dataset = self._pool.dataset.with_labels(self._snapshot()[0])
        fit_model(dataset, seed=self._pool.seed).save(self.model_file)
        self._saved = {"file": str(self.model_file), "labels": int(dataset.clips["label"].count())}

    def progress(self) -> dict[str, Any]:
        return {
            "training": self.is_busy,
            "problem": self.problem,
            "needed": FEWEST_CHECKED,
            "accuracy": self._estimate and self._estimate._asdict(),
            "saved": self._saved,
        }

    def _retrain(self) -> None:
        labels, sample = self._snapshot()
        if pd.Series(labels).nunique() < 2:
            self._chances = self._estimate = None
        else:
            self._chances = self._pool.predict(labels)
            self._estimate = estimate_accuracy(self._pool, labels, sample)
