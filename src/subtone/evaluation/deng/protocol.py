"""Which clips train, validate and test, and how many have labels.

A corpus as large as the paper's gets the paper's numbers. A smaller one keeps their ratios.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from subtone.arrays import Integers, Mask
from subtone.clips.corpora.layouts import LAYOUTS, Named
from subtone.errors import DataError, UsageError
from subtone.learn.base import UNLABELLED

BUDGETS = (100, 200, 500, 1000)
FURTHER_BUDGETS = (1500, 2000)
TRANSFER_BUDGETS = (50, 100, 200, 500, 640)
VALIDATION_CLIPS = 1000
SPEAKERS_TO_KEEP_APART = 5
"""With fewer, Figure 3 has all speakers on both sides, as the paper has GeWEC's four."""


class Kinds(NamedTuple):
    """A column that tells two kinds of speech apart, and its values for training and testing."""

    column: str
    train: str
    test: str


KNOWN_KINDS = (Kinds("mode", "whispered", "normal"), Kinds("intensity", "strong", "normal"))


@dataclass(frozen=True)
class Protocol:
    """Row numbers in a corpus. With no ``validation`` rows, a search is five-fold."""

    y: Integers
    train: Integers
    validation: Integers
    test: Integers
    budgets: tuple[int, ...]
    further_budgets: tuple[int, ...]
    description: str

    def draw(self, budget: int, seed: int) -> Integers:
        """Return labels for ``train``: ``budget`` at random, with the classes taking turns."""
        y = self.y[self.train]
        order = np.random.default_rng(seed).permutation(np.flatnonzero(y != UNLABELLED))
        drawn = order[np.argsort(_turns(y[order]), kind="stable")[:budget]]
        labels = np.full(len(y), UNLABELLED)
        labels[drawn] = y[drawn]
        return labels


def matched(
    clips: pd.DataFrame,
    usable: Mask,
    *,
    test_speakers: Sequence[str] | None = None,
    labels_per_class: Sequence[int] | None = None,
    seed: int = 0,
) -> Protocol:
    """Lay out section V, in which training and test speech come from one corpus."""
    train, test, tested = divide(clips, test_speakers)
    train &= usable
    y, classes = _number_classes(clips["label"], train, test)
    train &= (y != UNLABELLED) | clips["label"].isna().to_numpy()
    validation = _hold_out(y, np.flatnonzero(train & (y != UNLABELLED)), seed)
    train[validation] = False
    counts = np.bincount(y[train & (y != UNLABELLED)])
    rarest = int(counts.min())
    step = max(1, min(BUDGETS[0] // len(classes), rarest * BUDGETS[0] // FURTHER_BUDGETS[-1]))
    main, further = (
        [count for total in paper if (count := step * total // BUDGETS[0]) <= rarest]
        for paper in (BUDGETS, FURTHER_BUDGETS)
    )
    if labels_per_class:
        main, further = sorted(set(labels_per_class)), []
        if main[-1] > rarest:
            raise DataError(
                f"{main[-1]} labels per class is too many: the class {classes[counts.argmin()]!r} "
                f"has {rarest} clips to train on."
            )
    test_rows = np.flatnonzero(test & (y != UNLABELLED))
    return Protocol(
        y,
        np.flatnonzero(train),
        validation,
        test_rows,
        tuple(count * len(classes) for count in main),
        tuple(count * len(classes) for count in further),
        f"{len(classes)} classes, {train.sum():,} training clips, {len(validation):,} more of the "
        f"training speakers for validation, and {len(test_rows):,} test clips of {tested}.",
    )


def mismatched(
    clips: pd.DataFrame, usable: Mask, kinds: Kinds, *, test_speakers: Sequence[str] | None = None
) -> Protocol:
    """Lay out section VI, in which training and test speech differ in kind."""
    train, test = (_is_kind(clips, kinds.column, kind) for kind in (kinds.train, kinds.test))
    tested = "the same speakers"
    if test_speakers or _speakers(clips).nunique() >= SPEAKERS_TO_KEEP_APART:
        may_train, may_test, tested = divide(clips, test_speakers)
        train, test = train & may_train, test & may_test
    y, classes = _number_classes(clips["label"], train & usable, test)
    train_rows = np.flatnonzero(train & usable & (y != UNLABELLED))
    test_rows = np.flatnonzero(test & (y != UNLABELLED))
    budgets = (round(len(train_rows) * each / TRANSFER_BUDGETS[-1]) for each in TRANSFER_BUDGETS)
    return Protocol(
        y,
        train_rows,
        train_rows[:0],
        test_rows,
        tuple(sorted({max(budget, len(classes)) for budget in budgets})),
        (),
        f"{len(classes)} classes, {len(train_rows):,} {kinds.train} training clips, and "
        f"{len(test_rows):,} {kinds.test} test clips of {tested}.",
    )


def divide(clips: pd.DataFrame, test_speakers: Sequence[str] | None) -> tuple[Mask, Mask, str]:
    """Mark the training and test clips, and say whose the test clips are.

    They are those of ``test_speakers``, else of the ``split`` column, else of every third speaker.
    """
    if not test_speakers:
        train, test = (_is_kind(clips, "split", part) for part in ("train", "test"))
        if train.any() and test.any():
            return train, test, "the corpus's own test set"
    speakers = _speakers(clips)
    known = sorted(speakers.dropna().unique())
    if len(known) < 2:
        raise DataError("Testing on unseen speakers needs a speaker column with 2 or more of them.")
    if unknown := sorted(set(test_speakers or ()) - set(known)):
        raise UsageError(f"There is no speaker {unknown[0]!r}. The first is {known[0]!r}.")
    chosen = test_speakers or known[2::3] or known[1:]
    test = speakers.isin(chosen).to_numpy()
    return speakers.notna().to_numpy() & ~test, test, f"the speakers {', '.join(chosen)}"


def find_kinds(clips: pd.DataFrame, given: Kinds | None) -> Kinds | None:
    """Check the user's kinds of speech, or look for those of GeWEC and RAVDESS."""
    for kinds in [given] if given else KNOWN_KINDS:
        if all(_is_kind(clips, kinds.column, kind).any() for kind in (kinds.train, kinds.test)):
            return kinds
    if given:
        raise DataError(
            f"The clips have no column {given.column!r} that holds both {given.train!r} and "
            f"{given.test!r}."
        )
    return None


def _is_kind(clips: pd.DataFrame, column: str, kind: str) -> Mask:
    names = {str(name).casefold(): name for name in clips}
    if column.casefold() in names:
        values = clips[names[column.casefold()]]
    else:
        values = clips["file"].map(lambda file: _in_ravdess_name(file, column))
    return np.array(values.astype("str").str.strip().str.casefold() == kind.casefold())


def _in_ravdess_name(file: str, column: str) -> str | None:
    layout = LAYOUTS["ravdess"]
    assert isinstance(layout, Named)
    name = re.fullmatch(layout.pattern, Path(file).stem)
    return layout.describe(name)[1].get(column) if name else None


def _speakers(clips: pd.DataFrame) -> pd.Series:
    return clips.reindex(columns=["speaker"])["speaker"]


def _number_classes(labels: pd.Series, train: Mask, test: Mask) -> tuple[Integers, list[str]]:
    """Number the classes that are on both sides. Any other counts as unlabelled."""
    classes = sorted(set(labels[train].dropna()) & set(labels[test].dropna()))
    if len(classes) < 2:
        raise DataError(
            f"The training and test clips share {len(classes)} of their classes, and need 2."
        )
    return pd.Index(classes).get_indexer(pd.Index(labels)), classes


def _hold_out(y: Integers, rows: Integers, seed: int) -> Integers:
    """Draw a fifth of ``rows``, or the paper's 1,000, keeping the classes' shares."""
    order = np.random.default_rng(seed).permutation(rows)
    sizes = np.bincount(y[order])[y[order]]
    depth = (_turns(y[order]) + 0.5) / sizes
    spare = order[np.argsort(depth, kind="stable")][np.sort(depth) < 0.5]
    if not (count := min(VALIDATION_CLIPS, len(rows) // 5, len(spare))):
        raise DataError(f"{len(rows)} labelled training clips are too few to hold any out.")
    return np.sort(spare[:count])


def _turns(y: Integers) -> Integers:
    """Count, for each row, the earlier rows of its class."""
    return pd.Series(y).groupby(y).cumcount().to_numpy()
