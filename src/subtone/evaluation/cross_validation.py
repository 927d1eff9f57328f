"""Training and testing each setting on every fold."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any, Final, Literal

import numpy as np
import pandas as pd

from subtone.arrays import Floats, Mask
from subtone.clips.text import quoted
from subtone.errors import DataError, UsageError
from subtone.evaluation.findings import ALL, Budget, Evaluation, Result, Setting
from subtone.evaluation.runs import Run, Runner
from subtone.evaluation.splits import Split, draw_orders, labels_at_hand, split_clips
from subtone.evaluation.text import counted, refusals
from subtone.evaluation.voices import known_speakers
from subtone.learn.registry import DEFAULT_METHOD, make_learner
from subtone.model.dataset import Dataset
from subtone.model.training import check_labels

CURVE: Final = "curve"
"""In place of numbers of labels: as many of the steps below as the clips allow, and then all."""
CURVE_STEPS = (2, 5, 15, 50, 150, 500)


def cross_validate(
    dataset: Dataset,
    *,
    methods: Sequence[str] = (DEFAULT_METHOD,),
    labels_per_class: Sequence[Budget] | Literal["curve"] = (ALL,),
    params: Mapping[str, Any] | None = None,
    adapt: bool = False,
    labels_alone: bool = False,
    folds: int | None = None,
    draws: int | None = None,
    seed: int = 0,
    device: str = "auto",
    workers: int | None = None,
) -> Evaluation:
    """Do as ``subtone.evaluate`` does, for clips whose features are at hand."""
    check_labels(dataset.clips)
    own_params = share_out(params, methods)
    split = split_clips(dataset, folds=folds, seed=seed)
    budgets, shortfalls = _settle_budgets(dataset.clips["label"], split, labels_per_class)
    orders: Floats = np.zeros((1, len(dataset)))
    if budgets != [ALL]:
        orders = draw_orders(dataset.clips, draws=draws, seed=seed)
    classes = sorted(dataset.clips["label"].dropna().unique())
    trainings = [Setting(method, budget) for method, budget in product(methods, budgets)]
    if labels_alone:
        trainings += [Setting(methods[0], budget, labels_alone=True) for budget in budgets]
    draw_counts = {each: 1 if each.labels_per_class == ALL else len(orders) for each in trainings}
    runs = [
        Run(training, fold, draw)
        for training, count in draw_counts.items()
        for draw, fold in product(range(count), split.folds)
    ]
    runner = Runner(dataset, classes, orders, own_params, adapt=adapt, seed=seed, device=device)
    probabilities: dict[Setting, Floats] = {}
    for run, outcomes in runner.run_all(runs, workers=workers):
        for setting, guesses in outcomes.items():
            if setting not in probabilities:
                shape = draw_counts[run.training], len(dataset), len(classes)
                probabilities[setting] = np.full(shape, np.nan)
            probabilities[setting][run.draw, run.fold.test] = guesses

    tested, test_set = _test_set(dataset, split)
    systems = list(dict.fromkeys(setting.system for setting in probabilities))
    results = [
        Result(setting, test_set.clips, classes, probabilities[setting][:, tested])
        for setting in sorted(probabilities, key=lambda setting: systems.index(setting.system))
    ]
    notes = [*split.notes, *shortfalls, *refusals(test_set.clips)]
    return Evaluation(results, test_set, _procedure(test_set.clips, split, len(orders)), notes)


def share_out(params: Mapping[str, Any] | None, methods: Sequence[str]) -> dict[str, Any]:
    """Give each method the parameters that it has. One that no method has is an error."""
    known = {method: make_learner(method).get_params(deep=False) for method in methods}
    shares: dict[str, dict[str, Any]] = {method: {} for method in methods}
    for name, value in (params or {}).items():
        for method in [method for method in methods if name in known[method]] or methods:
            shares[method][name] = value
    for method, share in shares.items():
        make_learner(method, share)
    return shares


def check_budgets(budgets: Sequence[object]) -> list[Budget]:
    """Put numbers of labels in order, with "all" last."""
    numbers = {int(each) for each in budgets if isinstance(each, int | np.integer) and each > 0}
    if not budgets or any(each != ALL and each not in numbers for each in budgets):
        raise UsageError(
            "Labels per class are whole numbers from 1, or 'all', as in 5,15,all. "
            f"Got: {quoted([str(each) for each in budgets]) or 'none'}."
        )
    return [*sorted(numbers), ALL] if ALL in budgets else [*sorted(numbers)]


def _settle_budgets(
    labels: pd.Series, split: Split, wanted: Sequence[Budget] | Literal["curve"]
) -> tuple[list[Budget], list[str]]:
    fewest = labels_at_hand(labels, split.folds).min()
    if wanted == CURVE:
        steps = [step for step in CURVE_STEPS if step <= fewest.median() * 0.8]
        return [*(steps if len(steps) > 1 else [1, *steps]), ALL], []  # A slope needs points.
    budgets, notes = check_budgets(wanted), []
    for budget in budgets:
        if budget == ALL or (short := fewest[fewest < budget]).empty:
            continue
        if len(short) == len(fewest):
            folds = len(split.folds)
            raise DataError(
                f"{budget} labels per class need about {-(-budget * folds // max(1, folds - 1))} "
                f"labelled clips a class, as some are held out for testing. These clips allow at "
                f"most {fewest.max()}: ask for that or for 'all', or label more."
            )
        counts = ", ".join(f"{name} ({count})" for name, count in short.items())
        notes.append(f"At {budget} labels per class, a fold had fewer to train on of {counts}.")
    return budgets, notes


def _test_set(dataset: Dataset, split: Split) -> tuple[Mask, Dataset]:
    names = pd.Series(index=dataset.clips.index, dtype="str")
    for fold in split.folds:
        names[fold.test] = fold.name
    tested = names.notna().to_numpy()
    clips = dataset.clips.assign(fold=names, voice=split.voices)
    return tested, replace(dataset, clips=clips, views={}).take(tested)


def _procedure(clips: pd.DataFrame, split: Split, draws: int) -> str:
    def parts() -> Iterator[str]:
        yield f"{counted(len(clips), 'labelled clip')} of {clips['label'].nunique()} classes"
        if named := known_speakers(clips).notna().all():
            yield f" and {counted(clips['speaker'].nunique(), 'speaker')}"
        yield f", tested in {counted(len(split.folds), 'fold')}"
        if split.from_table:
            yield " from the table's fold column."
        else:
            yield f" with {'speakers' if named else 'voices'} kept apart."
        if draws > 1:
            yield f" Each score with fewer than all labels is the mean of {draws} draws."

    return "".join(parts())
