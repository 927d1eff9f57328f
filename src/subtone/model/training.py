"""From clips to a model."""

import json
import logging
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Unpack

import numpy as np
import pandas as pd

from subtone.arguments import require, require_known
from subtone.arrays import Integers
from subtone.clips.read import Clips, read_clips
from subtone.clips.text import printable, quoted
from subtone.errors import DataError
from subtone.features.extractor import ExtractionOptions, Extractor
from subtone.features.registry import DEFAULT_FEATURES
from subtone.features.tables import is_feature_table
from subtone.learn.base import Learner
from subtone.learn.registry import DEFAULT_METHOD, make_learner
from subtone.model.adapt import Adapter
from subtone.model.classifier import Classifier
from subtone.model.dataset import Dataset, load_dataset
from subtone.model.familiarity import Familiarity
from subtone.model.model import Model, shorten
from subtone.version import __version__

MOST_CLASSES = 100
MOST_FRACTIONS = 10
"""Of classes named by a number with a fraction. More are a scale, such as mean ratings."""
MOST_CLIPS_NAMED = 10

log = logging.getLogger(__name__)


def train(
    clips: Clips,
    *,
    unlabelled: Clips | None = None,
    method: str = DEFAULT_METHOD,
    features: str = DEFAULT_FEATURES,
    seed: int = 0,
    params: Mapping[str, Any] | None = None,
    **options: Unpack[ExtractionOptions],
) -> Model:
    """Train an emotion recogniser on labelled and unlabelled clips.

    Parameters
    ----------
    clips : a clip table, a DataFrame or a feature table, in which a blank label is unlabelled
    unlabelled : more clips, whose labels are ignored
    method, features : names from ``subtone train --help``
    seed : the same seed and clips give the same model
    params : for the constructor of the method's estimator
    **options : as for ``Extractor``

    Clips that cannot be used are logged, and counted in ``model.info()["left_out"]``.
    """
    require_known(options, ExtractionOptions.__optional_keys__)
    require(str, method=method)
    require(int, seed=seed)
    require(dict, optional=True, params=params)
    extractor = Extractor(features, **options)
    with_views = make_learner(method, params, random_state=seed).uses_views
    if not is_feature_table(clips):
        clips = read_clips(clips)
        check_labels(clips)  # Before the slow part.
    dataset = load_dataset(clips, unlabelled=unlabelled, extractor=extractor, with_views=with_views)
    if added := dataset.features.added_columns():
        log.warning(
            "The columns %s are no part of %s, but count as features. Unless you remove them, the "
            "model cannot predict from audio.",
            quoted(added),
            dataset.features.name,
        )
    left_out = dataset.clips[~dataset.usable]
    report_left_out(left_out)
    if left_out["label"].count() and dataset.clips["label"][dataset.usable].nunique() < 2:
        first = left_out.dropna(subset="label").iloc[0]
        raise DataError(
            "Training needs at least 1 labelled clip in each of 2 classes, and too few of them can "
            f"be used. The first is {printable(first['path'])}: {first['reason']}."
        )
    dataset = dataset.close_up()
    model = fit_model(dataset, method=method, params=params, seed=seed, device=extractor.device)
    model.training["left_out"] = left_out["status"].value_counts().to_dict()
    for decision in model.training["decisions"]:
        log.info("%s", decision)
    return model


def fit_model(
    dataset: Dataset,
    *,
    method: str = DEFAULT_METHOD,
    params: Mapping[str, Any] | None = None,
    seed: int = 0,
    device: str = "auto",
) -> Model:
    """Train on the usable clips of a dataset."""
    dataset = _usable(dataset)
    learner = fit_learner(dataset, method=method, params=params, seed=seed, device=device)
    return _make_model(dataset, learner, method, params, seed)


def fit_models(
    datasets: Iterable[Dataset], *, method: str, params: Mapping[str, Any], seed: int, device: str
) -> Iterator[Model]:
    """Do ``fit_model`` on each. If only their labels differ, work that needs none is shared."""
    learner = None
    for dataset in map(_usable, datasets):
        learner = learner or _start(dataset, method, params, seed, device=device, warm_start=True)
        yield _make_model(dataset, _fit(learner, dataset), method, params, seed)


def _make_model(
    dataset: Dataset, learner: Learner, method: str, params: Mapping[str, Any] | None, seed: int
) -> Model:
    clips, X, speakers = dataset.clips, dataset.X, _speaker_codes(dataset)
    counts = clips["label"].value_counts().sort_index()
    classifier = Classifier(
        tuple(counts.index),
        learner.graph_,
        Adapter.fit(learner.predict_proba(X)),
        Familiarity.fit(X, speakers),
    )
    training = {
        "method": method,
        "params": json.loads(json.dumps(dict(params or {}), default=_plain)),
        "seed": int(seed),
        "labelled": counts.to_dict(),
        "unlabelled": int(clips["label"].isna().sum()),
        "speakers": int(speakers.max() + 1),
        "left_out": {},
        "decisions": list(learner.decisions_),
        "subtone": __version__,
    }
    return Model(classifier, dataset.features, training, np.unique(shorten(clips["fingerprint"])))


def fit_learner(
    dataset: Dataset,
    *,
    method: str = DEFAULT_METHOD,
    params: Mapping[str, Any] | None = None,
    seed: int = 0,
    device: str = "auto",
) -> Learner:
    """Fit a method's estimator. Its classes number the labels in sorted order."""
    return _fit(_start(dataset, method, params, seed, device=device), _usable(dataset))


def _start(
    dataset: Dataset, method: str, params: Mapping[str, Any] | None, seed: int, **context: Any
) -> Learner:
    columns = dataset.features.teacher_columns()
    return make_learner(method, params, random_state=seed, teacher_columns=columns, **context)


def _fit(learner: Learner, dataset: Dataset) -> Learner:
    check_labels(dataset.clips)
    # Numbering the classes here keeps one that is named "-1" from being taken as unlabelled.
    classes = pd.factorize(dataset.clips["label"], sort=True)[0]
    return learner.fit(dataset.X, classes, groups=dataset.clips.get("speaker"), views=dataset.views)


def check_labels(clips: pd.DataFrame) -> None:
    classes = clips["label"].dropna().unique()
    if len(classes) < 2:
        found = f"only {classes[0]!r} has any" if len(classes) else "no usable clip has a label"
        raise DataError(
            f"Training needs at least 1 labelled clip in each of 2 classes, but {found}. Fill in "
            "the label column (5 clips a class is a good start), or run `subtone label`. If there "
            "are labels, give their table (`subtone label` writes FOLDER/labels.csv), or say where "
            "with --column or --labels-from-folders."
        )
    if (pd.to_numeric(pd.Series(classes), errors="coerce") % 1 > 0).sum() > MOST_FRACTIONS:
        raise DataError(
            f"The labels are numbers on a scale, such as {classes[0]}, and subtone predicts "
            "classes. Group them into a few, such as low and high."
        )
    if len(classes) > MOST_CLASSES:
        raise DataError(
            f"The labels name {len(classes)} classes, and the limit is {MOST_CLASSES}. "
            "Is the right column being read as the label?"
        )


def report_left_out(clips: pd.DataFrame) -> None:
    if clips.empty:
        return
    named = clips.sort_values("label", kind="stable").head(MOST_CLIPS_NAMED)  # Labelled first.
    lines = [f"  {clip.file}: {clip.status}, {clip.reason}" for clip in named.itertuples()]
    if len(clips) > len(named):
        lines.append(f"  and {len(clips) - len(named)} more; `subtone predict` lists them all")
    log.warning(
        "Left out of training: %d labelled and %d unlabelled.\n%s",
        clips["label"].count(),
        clips["label"].isna().sum(),
        "\n".join(lines),
    )


def _usable(dataset: Dataset) -> Dataset:
    usable = dataset.usable
    return dataset if usable.all() else dataset.take(usable)


def _speaker_codes(dataset: Dataset) -> Integers:
    return pd.factorize(dataset.clips.reindex(columns=["speaker"])["speaker"])[0]


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else repr(value)
