"""Searching each method's settings once a label budget, and then testing it in many trials."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from subtone.arrays import Floats
from subtone.errors import DataError
from subtone.evaluation.deng.corpus import Corpus
from subtone.evaluation.deng.protocol import Protocol
from subtone.evaluation.scores import uar
from subtone.evaluation.trials import Trial, digest, run_trials
from subtone.learn.base import UNLABELLED, Learner
from subtone.learn.registry import make_learner
from subtone.learn.ssae import LEARNING_RATES, UNITS
from subtone.learn.tuning import Setting
from subtone.runtime import resolve_device

WORKERS_ON_A_GPU = 4
"""Each process keeps a context of its own in the GPU's memory."""


@dataclass(frozen=True, kw_only=True)
class Effort:
    """How much training a run does, and where. The defaults are the paper's."""

    trials: int = 10
    units: Sequence[int] = UNITS
    learning_rates: Sequence[float] = LEARNING_RATES
    epochs: int = 100
    seed: int = 0
    device: str = "auto"
    workers: int | None = None


@dataclass(frozen=True, eq=False)
class Condition:
    """A row of a table: a method, its features, and the speech that it gets without labels."""

    name: str
    method: str
    params: Mapping[str, Any] = field(default_factory=dict)
    features: str | None = None
    own_pool: bool = True
    """Whether the rest of the training clips are among the unlabelled ones."""
    pools: tuple[str, ...] = ()
    tuned_as: "Condition | None" = None
    """The condition whose search it borrows."""

    def borrow(self, name: str, **changes: Any) -> "Condition":
        """Vary this condition, keeping the settings that were found for it."""
        return replace(self, name=name, tuned_as=self.tuned_as or self, **changes)


@dataclass(frozen=True)
class _Job:
    """All that a worker needs to train one condition."""

    learner: Learner
    X: Floats
    pools: tuple[Floats, ...]
    own_pool: bool
    protocol: Protocol

    def search(self, seed: int, settings: Mapping[int, Setting]) -> list[Setting]:
        learner = clone(self.learner)
        return [
            self._fit(learner, budget, seed, choices, fallback="five-fold").best_params_
            for budget, choices in settings.items()
        ]

    def test(self, seed: int, settings: Mapping[int, Setting]) -> list[float]:
        learner = clone(self.learner)
        X, truth = self.X[self.protocol.test], self.protocol.y[self.protocol.test]
        readable = ~np.isnan(X[:, 0])
        scores, predicted = [], np.full(len(X), UNLABELLED)
        for budget, setting in settings.items():
            self._fit(learner, budget, seed, setting, fallback="none")
            predicted[readable] = learner.predict(X[readable])
            scores.append(uar(truth, predicted))
        return scores

    def _fit(
        self, learner: Learner, budget: int, seed: int, setting: Setting, *, fallback: str
    ) -> Learner:
        protocol = self.protocol
        labels = protocol.draw(budget, seed)
        kept = (labels != UNLABELLED) | self.own_pool
        held = protocol.validation
        X = np.concatenate([self.X[held], self.X[protocol.train[kept]], *self.pools])
        y = np.full(len(X), UNLABELLED)
        y[: len(held) + kept.sum()] = np.concatenate([protocol.y[held], labels[kept]])
        validation = np.arange(len(held)) if len(held) else fallback
        return learner.set_params(**setting, validation=validation, random_state=seed).fit(X, y)


@dataclass(frozen=True)
class Study:
    corpus: Corpus
    protocol: Protocol
    pools: Mapping[str, Corpus]
    effort: Effort
    folder: Path

    def run(
        self, title: str, conditions: Sequence[Condition], budgets: Sequence[int]
    ) -> pd.DataFrame:
        """Return a row for each condition, budget and trial, with its UAR and its settings."""
        found = self._search(title, {each.tuned_as or each: None for each in conditions}, budgets)
        trials, rows = [], []
        for condition in conditions:
            job, key = self._prepare(condition)
            for group in _fitted_together(job, budgets):
                settings = {each: found[condition.tuned_as or condition, each] for each in group}
                for trial in range(self.effort.trials):
                    trials.append(self._trial(job.test, key, trial, settings))
                    rows += [(condition.name, each, trial, settings[each]) for each in group]
        table = pd.DataFrame(rows, columns=["method", "labels", "trial", "settings"])
        table["uar"] = np.concatenate(self._outcomes(trials, f"{title}, trials"))
        return table.join(pd.DataFrame(table.pop("settings").tolist(), dtype=object))

    def _search(
        self, title: str, conditions: Iterable[Condition], budgets: Sequence[int]
    ) -> dict[tuple[Condition, int], Setting]:
        """Search with the labels of the first trial."""
        grid = {"units": self.effort.units, "learning_rate": self.effort.learning_rates}
        trials, searched = [], []
        for condition in conditions:
            job, key = self._prepare(condition)
            choices = grid if "units" in job.learner.get_params() else {}
            for group in _fitted_together(job, budgets):
                trials.append(self._trial(job.search, key, 0, dict.fromkeys(group, choices)))
                searched += [(condition, budget) for budget in group]
        found = (each for group in self._outcomes(trials, f"{title}, searches") for each in group)
        return dict(zip(searched, found, strict=True))

    def _trial(self, work: Any, key: Setting, trial: int, settings: Mapping[int, Setting]) -> Trial:
        seed = int(np.random.SeedSequence([self.effort.seed, trial]).generate_state(1)[0])
        key = key | {"work": work.__name__, "seed": seed, "settings": settings}
        return Trial(key, partial(work, seed, settings))

    def _outcomes(self, trials: list[Trial], description: str) -> list[Any]:
        workers = self.effort.workers
        if workers is None and resolve_device(self.effort.device) == "cuda":
            workers = WORKERS_ON_A_GPU
        return run_trials(trials, self.folder, description, workers=workers)

    def _prepare(self, condition: Condition) -> tuple[_Job, Setting]:
        """Return a condition's job, and all that its outcomes depend on."""
        learner = make_learner(
            condition.method,
            condition.params,
            epochs=self.effort.epochs,
            device=self.effort.device,
            largest_pool=None,
            warm_start=True,
        )
        dataset, protocol = self.corpus.dataset(condition.features), self.protocol
        sounds = dataset.clips["fingerprint"]
        parts: list[Any] = [sounds, protocol.y, protocol.train, protocol.validation, protocol.test]
        pools = []
        for name in condition.pools:
            pool = self.pools[name].dataset(condition.features)
            # Were a test clip also in another corpus, it would leak into training.
            foreign = pool.usable & ~pool.clips["fingerprint"].isin(sounds).to_numpy()
            if foreign.sum() < 2:
                raise DataError(f"{name} needs 2 usable clips that are not in {self.corpus.name}.")
            pools.append(pool.X[foreign])
            parts.append(pool.clips["fingerprint"][foreign])
        key = {
            "learner": type(learner).__name__,
            "params": learner.get_params() | {"device": None},
            "features": dataset.features.definition,
            "clips": digest(*parts),
            "own_pool": condition.own_pool,
        }
        return _Job(learner, dataset.X, tuple(pools), condition.own_pool, protocol), key


def _fitted_together(job: _Job, budgets: Sequence[int]) -> list[Sequence[int]]:
    """An autoencoder that sees no label serves every budget. Other work resumes by the budget."""
    return [budgets] if "warm_start" in job.learner.get_params() else [[each] for each in budgets]
