"""The systems that are compared, and one trial of each on a partition."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from subtone.evaluation.cibau.paper import BEST_STRUCTURE, QUOTED, STEPS, STRUCTURES
from subtone.evaluation.cibau.partitions import Partition
from subtone.evaluation.scores import accuracy
from subtone.evaluation.trials import Trial, digest
from subtone.learn.registry import DEFAULT_METHOD
from subtone.model.dataset import Dataset
from subtone.model.training import fit_learner, fit_model

NO_PRETRAINING = "none"


class System(NamedTuple):
    method: str
    units: tuple[int, ...] = ()
    pretraining: str = ""

    @property
    def params(self) -> dict[str, Any]:
        if not self.units:
            return {}
        first, second = self.units
        params = {"first_units": first, "second_units": second, "use_unlabelled": False}
        if self.pretraining == NO_PRETRAINING:
            return {**params, "pretrain": False}
        return {**params, "parameters": self.pretraining}


DEEP = tuple(
    System("deep-ae", units, pretraining)
    for pretraining in (*QUOTED, NO_PRETRAINING)
    for units in STRUCTURES
)
BEST = System("deep-ae", BEST_STRUCTURE, "PB")
UNTAUGHT = BEST._replace(pretraining=NO_PRETRAINING)
MLP = System("mlp")
DEFAULT = System(DEFAULT_METHOD)


def plan_trials(
    dataset: Dataset,
    runs: Sequence[tuple[System, Partition]],
    *,
    params: Mapping[str, Any],
    seed: int,
) -> Iterator[Trial]:
    """Yield a trial for each run. Its outcome has the ``predicted`` labels, and any ``STEPS``."""
    about = dataset.clips.reindex(columns=["label", "speaker"]).astype(object)
    data = digest(dataset.X, about, *chain.from_iterable(dataset.views.values()))
    for system, partition in runs:
        rows = digest(*partition)
        # Every system starts from the same seed on a partition, and each partition from its own.
        own_seed = (seed + int(rows, 16)) % 2**31
        job: dict[str, Any] = {
            "method": system.method,
            "params": {**system.params, **params},
            "seed": own_seed,
        }
        run = _try_model if system == DEFAULT else _try_network
        yield Trial({**job, "data": data, "rows": rows}, partial(run, dataset, partition, **job))


def _known(dataset: Dataset, partition: Partition) -> Dataset:
    return dataset.take(np.concatenate([partition.picking, partition.training]))


def _try_model(dataset: Dataset, partition: Partition, **job: Any) -> dict[str, Any]:
    model = fit_model(_known(dataset, partition), **job)
    labels = model.predict_dataset(dataset.take(partition.scored))["label"]
    return {"predicted": [None if pd.isna(label) else label for label in labels]}


def _try_network(
    dataset: Dataset, partition: Partition, *, params: Mapping[str, Any], **job: Any
) -> dict[str, Any]:
    known, scored = _known(dataset, partition), dataset.take(partition.scored)
    validation = list(range(len(partition.picking))) or None
    learner = fit_learner(known, params={**params, "validation": validation}, **job)
    classes = np.unique(known.clips["label"])
    outcome = {"predicted": classes[learner.predict(scored.X)]}
    if not hasattr(learner, "stages_"):
        return outcome
    X = learner.scaler_.transform(scored.X)
    early = classes[learner.stages_.classifier.outputs(X).argmax(axis=1)]
    steps = *learner.stages_.squared_errors(X), accuracy(scored.clips["label"], early)
    return outcome | dict(zip(STEPS, steps, strict=True))
