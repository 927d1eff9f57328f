"""From clips to scores."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, Unpack

import pandas as pd

from subtone.arguments import require, require_known
from subtone.clips.read import Clips, read_clips
from subtone.errors import DataError, UsageError
from subtone.evaluation.cross_validation import CURVE, check_budgets, cross_validate, share_out
from subtone.evaluation.findings import ALL, Budget, Evaluation
from subtone.evaluation.mapping import ClassMapping, describe_mapping, match_classes, relabel
from subtone.evaluation.saved_model import score_model
from subtone.features.extractor import ExtractionOptions, Extractor
from subtone.features.registry import DEFAULT_FEATURES
from subtone.features.tables import is_feature_table
from subtone.files import PathLike
from subtone.learn.registry import DEFAULT_METHOD, make_learner
from subtone.model.dataset import Dataset, load_dataset, read_dataset
from subtone.model.model import Model, load
from subtone.model.training import check_labels, report_left_out


def evaluate(
    clips: Clips,
    *,
    model: Model | PathLike | None = None,
    unlabelled: Clips | None = None,
    method: str | Sequence[str] | None = None,
    features: str | None = None,
    params: Mapping[str, Any] | None = None,
    labels_per_class: Budget | Iterable[Budget] | Literal["curve"] | None = None,
    labels_alone: bool = False,
    folds: int | None = None,
    draws: int | None = None,
    adapt: bool = False,
    mapping: ClassMapping | None = None,
    seed: int = 0,
    **options: Unpack[ExtractionOptions],
) -> Evaluation:
    """Cross-validate with speakers kept apart, or score a saved model.

    Parameters
    ----------
    clips : a clip table, a DataFrame or a feature table. Its labelled clips are the test clips.
    model : a model or its file, to score as it is. It takes none of the options up to ``draws``.
    unlabelled, features : as for ``train``
    method : a name, or several to compare on the same folds and labels
    params : each goes to the methods that have it
    labels_per_class : one or several of a number and "all" (the default), or "curve" for a range.
        The other training clips are given without their labels.
    labels_alone : also score the first method with no unlabelled clips
    folds : how many to make. By default, the table's ``fold`` column, or else 5.
    draws : how often to choose the labelled clips. By default, the table's ``draw`` columns, or 3.
    adapt : also score with each test clip judged in the light of its speaker's others
    mapping : new names for classes, to merge them or to match a model's; ``None`` leaves one out
    **options : as for ``Extractor``
    """
    require_known(options, ExtractionOptions.__optional_keys__)
    require(int, seed=seed)
    require(int, optional=True, folds=folds, draws=draws)
    require(bool, labels_alone=labels_alone, adapt=adapt)
    require(dict, optional=True, params=params, mapping=mapping)
    if model is not None:
        training = {
            "unlabelled": unlabelled,
            "method": method,
            "features": features,
            "params": params or None,
            "labels_per_class": labels_per_class,
            "labels_alone": labels_alone or None,
            "folds": folds,
            "draws": draws,
        }
        if given := [name for name, value in training.items() if value is not None]:
            raise UsageError(
                f"A saved model is scored as it is, so it takes no {given[0].replace('_', ' ')}. "
                "Leave that out, or leave out the model to cross-validate."
            )
        model = model if isinstance(model, Model) else load(model)
        return _score(model, clips, mapping, adapt=adapt, seed=seed, options=options)

    for name, count, fewest in (("folds", folds, 2), ("draws", draws, 1)):
        if count is not None and count < fewest:
            raise UsageError(f"The number of {name} must be at least {fewest}, not {count}.")
    methods = list(dict.fromkeys(_listed(method or DEFAULT_METHOD)))
    budgets = _listed(ALL if labels_per_class is None else labels_per_class)
    steps: Any = CURVE if budgets == [CURVE] else check_budgets(budgets)
    with_views = any(make_learner(*each).uses_views for each in share_out(params, methods).items())
    extractor = Extractor(features or DEFAULT_FEATURES, **options)
    if not is_feature_table(clips):
        clips = read_clips(clips)
        check_labels(relabel(clips, match_classes(_labels(clips), mapping)[0]))  # Fail early.
    dataset = load_dataset(clips, unlabelled=unlabelled, extractor=extractor, with_views=with_views)
    _check_readable(dataset)
    report_left_out(dataset.clips[~dataset.usable])
    names, _ = match_classes(_labels(dataset.clips), mapping)
    evaluation = cross_validate(
        _relabelled(dataset, names),
        methods=methods,
        labels_per_class=steps,
        params=params,
        adapt=adapt,
        labels_alone=labels_alone,
        folds=folds,
        draws=draws,
        seed=seed,
        device=extractor.device,
        workers=extractor.workers,
    )
    return replace(evaluation, notes=[*evaluation.notes, *describe_mapping(names)])


def _score(
    model: Model,
    clips: Clips,
    mapping: ClassMapping | None,
    *,
    adapt: bool,
    seed: int,
    options: ExtractionOptions,
) -> Evaluation:
    dataset = read_dataset(clips) if is_feature_table(clips) else None
    table = read_clips(clips) if dataset is None else dataset.clips
    labels, classes = match_classes(_labels(table), mapping, model.classes)
    table = relabel(table, labels)
    if table["label"].isna().all():
        raise DataError(
            "Scoring a model needs at least 1 labelled clip, and 20 a class for a useful score, "
            "but no clip has a label. Fill in the label column, or run: subtone label"
        )
    if dataset is None:
        wanted = table if adapt else table[table["label"].notna()]
        dataset = load_dataset(wanted, extractor=model.extractor(**options))
    else:
        dataset = _relabelled(dataset, labels)
    _check_readable(dataset)
    evaluation = score_model(model, dataset, class_names=classes, adapt=adapt, seed=seed)
    return replace(evaluation, notes=[*evaluation.notes, *describe_mapping(labels, classes)])


def _check_readable(dataset: Dataset) -> None:
    labelled = dataset.clips["label"].notna()
    if labelled.any() and not dataset.usable[labelled].any():
        first = dataset.clips[labelled].iloc[0]
        raise DataError(
            f"None of the labelled clips can be used. The first, {first['file']}, is "
            f"{first['status']}: {first['reason']}"
        )


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def _labels(clips: pd.DataFrame) -> list[str]:
    return list(clips["label"].dropna().unique())


def _relabelled(dataset: Dataset, names: Mapping[str, str | None]) -> Dataset:
    kept = relabel(dataset.clips, names)
    return (dataset.take(kept.index) if len(kept) < len(dataset) else dataset).with_labels(
        kept["label"]
    )
