"""A model and its accuracy, kept up to date as the labels come."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from subtone.arrays import Integers
from subtone.labelling.accuracy import FEWEST_CHECKED, Estimate, estimate_accuracy
from subtone.labelling.background import Background
from subtone.model.dataset import Dataset
from subtone.model.model import Model
from subtone.model.training import fit_model


class Trainer(Background):
    """``snapshot`` gives the clips with their labels as they now are, and a fair sample of them."""

    def __init__(
        self, snapshot: Callable[[], tuple[Dataset, Integers]], model_file: Path, *, seed: int
    ) -> None:
        super().__init__(self._retrain)
        self.model_file = model_file
        self.model: Model | None = None
        self._snapshot = snapshot
        self._seed = seed
        self._fitting = threading.Lock()
        self._fitted_on: Dataset | None = None
        self._estimate: Estimate | None = None
        self._saved_labels: int | None = None

    def save(self) -> None:
        """Write a model of every label so far."""
        model = self._fit(self._snapshot()[0])
        model.save(self.model_file)
        self._saved_labels = sum(model.training["labelled"].values())

    def progress(self) -> dict[str, Any]:
        saved = {"file": str(self.model_file), "labels": self._saved_labels}
        return {
            "training": self.is_busy,
            "problem": self.problem,
            "needed": FEWEST_CHECKED,
            "accuracy": self._estimate and self._estimate._asdict(),
            "saved": None if self._saved_labels is None else saved,
        }

    def _retrain(self) -> None:
        dataset, sample = self._snapshot()
        if dataset.clips["label"].nunique() < 2:
            self.model = self._estimate = None
            return
        self._fit(dataset)
        self._estimate = estimate_accuracy(dataset, sample, seed=self._seed)

    def _fit(self, dataset: Dataset) -> Model:
        with self._fitting:
            model, last = self.model, self._fitted_on
            if not (model and last and last.clips["label"].equals(dataset.clips["label"])):
                model = self.model = fit_model(dataset, seed=self._seed)
                self._fitted_on = dataset
            return model
