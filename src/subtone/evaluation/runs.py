"""Training on a fold and predicting its test clips, many times and side by side."""

import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from itertools import chain, takewhile
from typing import Any, NamedTuple

from subtone.arrays import Floats, Mask
from subtone.evaluation.findings import ALL, Setting
from subtone.evaluation.splits import Fold, keep_labels
from subtone.features.parallel import thread_pool
from subtone.learn.registry import make_learner
from subtone.model.dataset import Dataset
from subtone.model.model import Model
from subtone.model.training import fit_models
from subtone.progress import track
from subtone.runtime import count_cores

MOST_BYTES_SIDE_BY_SIDE = 2**29
"""Each run copies the features, so a large dataset gets fewer runs at a time."""


class Run(NamedTuple):
    training: Setting
    fold: Fold
    draw: int


Outcomes = dict[Setting, Floats]
"""The test clips' probabilities, with and without adapting."""
_Finished = Iterable[tuple[Run, Outcomes]]


@dataclass(frozen=True)
class Runner:
    dataset: Dataset
    classes: Sequence[str]
    orders: Floats
    """For each draw, the order in which clips keep their labels."""
    params: Mapping[str, Mapping[str, Any]]
    """By method."""
    _: KW_ONLY
    adapt: bool
    seed: int
    device: str

    def run_all(
        self, runs: Sequence[Run], *, workers: int | None
    ) -> Iterator[tuple[Run, Outcomes]]:
        """Runs of one method on one fold go together, to share the work that needs no labels."""
        series: dict[tuple[str, bool, str], list[Run]] = {}
        for run in runs:
            key = run.training.method, run.training.labels_alone, run.fold.name
            series.setdefault(key, []).append(run)
        room = max(1, MOST_BYTES_SIDE_BY_SIDE // self.dataset.X.nbytes)
        threads = min(workers or count_cores(), room)
        done: Iterator[_Finished]
        # A method with a device trains in PyTorch, which takes all cores for one run.
        if threads == 1 or any("device" in make_learner(name).get_params() for name in self.params):
            done = map(self._run_series, series.values())
        else:
            done = self._side_by_side(list(series.values()), threads)
        return track(chain.from_iterable(done), "Training", total=len(runs))

    def _side_by_side(self, series: list[list[Run]], threads: int) -> Iterator[_Finished]:
        stopped = threading.Event()  # Ctrl-C must not wait for the rest of a series.

        def finish(runs: list[Run]) -> _Finished:
            return list(takewhile(lambda _: not stopped.is_set(), self._run_series(runs)))

        try:
            with thread_pool(threads) as pool:
                yield from pool.map(finish, series)
        finally:
            stopped.set()

    def _run_series(self, runs: list[Run]) -> _Finished:
        method = runs[0].training.method
        models = fit_models(
            map(self._training_set, runs),
            method=method,
            params=self.params[method],
            seed=self.seed,
            device=self.device,
        )
        return ((run, self._test(run, model)) for run, model in zip(runs, models, strict=True))

    def _test(self, run: Run, model: Model) -> Outcomes:
        test = run.fold.test
        outcomes = {}
        for adapt in (True, False) if self.adapt else (False,):
            rows = self._with_company(test) if adapt else test
            table = model.predict_dataset(self.dataset.take(rows), adapt=adapt)
            probabilities = table[[f"p_{name}" for name in self.classes]].to_numpy()
            outcomes[replace(run.training, adapt=adapt)] = probabilities[test[rows]]
        return outcomes

    def _training_set(self, run: Run) -> Dataset:
        labels = self.dataset.clips["label"].where(run.fold.train)
        labels = keep_labels(labels, self.orders[run.draw], run.training.labels_per_class or ALL)
        rows = labels.notna() if run.training.labels_alone else run.fold.train
        return self.dataset.with_labels(labels).take(rows)

    def _with_company(self, test: Mask) -> Mask:
        """Add the test speakers' unlabelled clips, which adapting would have in real use."""
        speakers = self.dataset.clips.reindex(columns=["speaker"])["speaker"]
        return test | speakers.isin(speakers[test].dropna()).to_numpy()
