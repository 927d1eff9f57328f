"""Renaming, merging and leaving out classes, so that two sets of names can be compared."""

from collections.abc import Collection, Mapping
from typing import TypeAlias

import pandas as pd

from subtone.clips.labels import class_key
from subtone.clips.text import quoted
from subtone.errors import DataError, UsageError

ClassMapping: TypeAlias = Mapping[str, str | None]
"""From a class's name to its new one. ``None`` or a blank leaves the class out."""


def match_classes(
    labels: Collection[str], mapping: ClassMapping | None, classes: Collection[str] = ()
) -> tuple[dict[str, str | None], dict[str, str | None]]:
    """Give the name under which each of a table's ``labels`` and a model's ``classes`` is scored.

    Letter case does not matter. The mapping applies to both sides, except that a class of the
    model that it maps something to keeps its name.
    """
    given = {
        class_key(str(old)): None if new is None else str(new).strip() or None
        for old, new in (mapping or {}).items()
    }
    targets = [new for new in given.values() if new]
    spelling = {class_key(name): name for name in (*targets, *labels, *classes)}
    if unknown := [old for old in given if old not in map(class_key, (*labels, *classes))]:
        raise UsageError(
            f"The mapping names {quoted(unknown)}, but the classes are "
            f"{quoted(sorted({*labels, *classes}))}."
        )

    def rename(name: str) -> str | None:
        new = given.get(class_key(name), name)
        return new and spelling[class_key(new)]

    kept = set(map(class_key, targets))
    of_labels = {name: rename(name) for name in labels}
    of_classes = {name: name if class_key(name) in kept else rename(name) for name in classes}
    known = {None, *of_classes.values()}
    if classes and (strangers := sorted(old for old, new in of_labels.items() if new not in known)):
        raise DataError(
            f"The model has no class for {quoted(strangers)}. Its classes are "
            f"{quoted(list(classes))}. Match each with --map LABEL=CLASS, or leave its clips out "
            "with --map LABEL=."
        )
    return of_labels, of_classes


def relabel(clips: pd.DataFrame, names: Mapping[str, str | None]) -> pd.DataFrame:
    """Rename the labels, and drop the clips of the classes that are left out."""
    labels = clips["label"].map(names).astype("str")
    return clips.assign(label=labels)[labels.notna() | clips["label"].isna()]


def describe_mapping(*sides: Mapping[str, str | None]) -> list[str]:
    changes = {
        f"{old} is left out" if new is None else f"{old} counts as {new}": None
        for names in sides
        for old, new in names.items()
        if new is None or class_key(old) != class_key(new)
    }
    return [f"By the mapping, {'; '.join(changes)}."] if changes else []
