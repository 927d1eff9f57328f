"""The demo: what a few labels achieve on unseen speakers, and then a model in use."""

import logging
import shlex
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Unpack

from subtone.clips.read import read_clips
from subtone.evaluation.cross_validation import cross_validate
from subtone.evaluation.demo import CREDIT, demo_clips
from subtone.evaluation.splits import draw_orders, keep_labels
from subtone.evaluation.text import align, interval
from subtone.features.extractor import ExtractionOptions, Extractor
from subtone.model.dataset import Dataset, load_dataset
from subtone.model.model import load
from subtone.model.training import fit_model

LABELS_PER_CLASS = 5
FOLDS = 3
PUBLISHED_METHOD, PUBLISHED_FEATURES = "ssae", "is09"

log = logging.getLogger(__name__)


def tour(
    features: str, output: Path, *, seed: int = 0, **options: Unpack[ExtractionOptions]
) -> Iterator[str]:
    """Yield each part of the demo's text as soon as it is ready."""
    extractor, clips = Extractor(features, **options), read_clips(demo_clips())
    yield (
        f"{len(clips)} clips of acted German: {clips['speaker'].nunique()} speakers, "
        f"{clips['label'].nunique()} emotions.\n{CREDIT}.\n"
    )
    dataset = classic = load_dataset(clips, extractor=extractor, with_views=True)
    if features != PUBLISHED_FEATURES:
        classic = load_dataset(clips, extractor=Extractor(PUBLISHED_FEATURES, **options))
    yield _compare(dataset, classic, seed=seed, extractor=extractor)
    yield _use(dataset, output, seed=seed, options=options)


def _compare(dataset: Dataset, classic: Dataset, *, seed: int, extractor: Extractor) -> str:
    log.info("Training with %d labels per class, in %d folds.", LABELS_PER_CLASS, FOLDS)
    run = partial(
        cross_validate,
        labels_per_class=[LABELS_PER_CLASS],
        folds=FOLDS,
        draws=1,
        seed=seed,
        device=extractor.device,
        workers=extractor.workers,
    )
    default, alone = run(dataset, labels_alone=True).results
    published = run(classic, methods=[PUBLISHED_METHOD]).main
    features = dataset.features.name
    systems = [
        (f"SS-AE as published ({PUBLISHED_FEATURES})", published),
        (f"labels alone ({features})", alone),
        (f"guided, the default ({features})", default),
    ]
    rows = [(name, f"{result.uar:.1f}", interval(result)) for name, result in systems]
    return (
        f"Unweighted average recall (UAR) on unseen speakers, with {LABELS_PER_CLASS} labels per "
        f"class. Chance is {100 / len(default.classes):.1f}%.\n"
        f"{align([('', 'UAR %', '95% interval'), *rows])}\n"
    )


def _use(dataset: Dataset, output: Path, *, seed: int, options: ExtractionOptions) -> str:
    clips = dataset.clips
    stranger = clips["speaker"].iloc[-1]
    known = clips["speaker"] != stranger
    order = draw_orders(clips, seed=seed)[0]
    labels = keep_labels(clips["label"].where(known), order, LABELS_PER_CLASS)
    training = dataset.with_labels(labels).take(known)
    fit_model(training, seed=seed, device=options.get("device", "auto")).save(output)

    new = clips[~known].drop_duplicates("label")
    predictions = load(output).predict(new, **options)
    rows = [
        (name, label, guess, f"{confidence:.0%}")
        for name, label, guess, confidence in zip(
            new["original"],
            new["label"],
            predictions["label"],
            predictions["confidence"],
            strict=True,
        )
    ]
    return (
        f"Saved {output}, trained on {labels.count()} labelled and {known.sum() - labels.count()} "
        "unlabelled clips. On a speaker that it has not heard:\n"
        f"{align([('clip', 'acted', 'predicted', 'confidence'), *rows])}\n\n"
        f"Try it on a recording of yours: subtone predict {shlex.quote(str(output))} FILE"
    )
