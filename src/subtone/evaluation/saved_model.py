"""Scoring a model that is already trained."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from subtone.arrays import Floats, Mask
from subtone.clips.text import quoted
from subtone.evaluation.findings import Evaluation, Result, Setting
from subtone.evaluation.heard import was_heard
from subtone.evaluation.kinship import Kinship
from subtone.evaluation.text import counted, refusals
from subtone.evaluation.voices import known_speakers
from subtone.model.dataset import Dataset
from subtone.model.model import Model


def score_model(
    model: Model,
    dataset: Dataset,
    *,
    class_names: Mapping[str, str | None],
    adapt: bool = False,
    seed: int = 0,
) -> Evaluation:
    """Score the labelled clips. ``class_names`` gives the label that each class stands for."""
    model.features.require(dataset.features)
    tested, notes = _without_training_clips(model, dataset.clips)
    classes = sorted({name for name in class_names.values() if name})
    merging = np.array([[class_names[old] == new for new in classes] for old in model.classes])

    def predict(adapted: bool) -> Floats:
        table = model.predict_dataset(dataset, adapt=adapted)[tested]
        merged = table[[f"p_{name}" for name in model.classes]].to_numpy() @ merging + 1e-12
        return (merged / merged.sum(axis=1, keepdims=True))[None]

    test_set = replace(dataset, views={}).take(tested)
    clips = test_set.clips
    if (voices := known_speakers(clips)).hasnans:
        voices = Kinship.of(test_set, seed=seed).voices
        notes.append("Where clips have no speaker, the interval is over groups of similar voices.")
    test_set = replace(test_set, clips=clips.assign(voice=voices))
    method = str(model.training["method"])
    results = [
        Result(Setting(method, None, adapt=adapted), test_set.clips, classes, predict(adapted))
        for adapted in ((True, False) if adapt else (False,))
    ]
    if absent := [name for name in classes if name not in set(clips["label"])]:
        notes.append(
            f"The model can also answer {quoted(absent)}, which is always wrong on these clips. "
            "To rule a class out, use --map CLASS=."
        )
    procedure = (
        f"A saved model, scored on {counted(len(clips), 'labelled clip')} of "
        f"{counted(clips['label'].nunique(), 'class')}."
    )
    return Evaluation(results, test_set, procedure, [*notes, *refusals(clips)])


def _without_training_clips(model: Model, clips: pd.DataFrame) -> tuple[Mask, list[str]]:
    labels = clips["label"]
    labelled = labels.notna().to_numpy()
    seen = labelled & was_heard(model, clips)
    if not seen.any():
        return labelled, []
    fact = f"The model was trained on {seen.sum():,} of these {labelled.sum():,} clips"
    if labels[~seen].nunique() == labels.nunique():
        return labelled & ~seen, [f"{fact}, with or without their labels. They were left out."]
    return labelled, [
        f"{fact}, with or without their labels, and the rest are too few to score alone. So this "
        "score is too high, and says little about new clips. Cross-validate instead: leave out "
        "--model."
    ]
