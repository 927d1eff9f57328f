"""Which clips each fold tests, which it may train on, and which of those keep their labels."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from subtone.arrays import Floats, Integers, Mask
from subtone.clips.text import quoted
from subtone.errors import DataError, TableError, UsageError
from subtone.evaluation.findings import ALL, Budget
from subtone.evaluation.kinship import Kinship
from subtone.evaluation.text import counted
from subtone.evaluation.voices import known_speakers
from subtone.learn.selection import deal_folds
from subtone.model.dataset import Dataset

DEFAULT_FOLDS = 5
DEFAULT_DRAWS = 3


class Fold(NamedTuple):
    name: str
    train: Mask
    test: Mask


@dataclass(frozen=True)
class Split:
    folds: list[Fold]
    voices: pd.Series
    """Each clip's speaker, or what stands in for one."""
    from_table: bool
    notes: list[str]


def split_clips(dataset: Dataset, *, folds: int | None = None, seed: int = 0) -> Split:
    """Follow the ``fold`` column, or deal the labelled clips into ``folds`` or if there is none.

    No training clip, labelled or not, shares a speaker, a recording or its sound with a test clip.
    """
    clips = dataset.clips
    labelled = clips["label"].notna().to_numpy()
    given = _given_folds(clips)
    from_table = folds is None and bool(given[labelled].notna().any())
    kinship = Kinship.of(dataset, find_voices=not from_table, seed=seed)
    if from_table:
        _check_given_folds(clips, given, kinship)
        names = given
    else:
        names = pd.Series(index=clips.index, dtype="str")
        names[labelled] = _deal(clips["label"], kinship, folds, seed).astype(str)
    made, usable = [], dataset.usable
    for name in names[labelled].dropna().unique():
        inside = (names == name).to_numpy()
        test = inside & labelled
        made.append(Fold(name, usable & ~inside & ~kinship.related_to(test), test))
    _check_every_class_is_taught(clips["label"], made)
    notes = list(_remarks(clips, kinship, from_table=from_table))
    return Split(made, kinship.voices.fillna("fold " + names), from_table, notes)


def draw_orders(clips: pd.DataFrame, *, draws: int | None = None, seed: int = 0) -> Floats:
    """Give each draw's order of the clips: the columns ``draw0`` and on, or random ones."""
    given = {
        int(match[1]): name
        for name in clips
        if (match := re.fullmatch(r"draw[ _]?(\d+)", str(name), re.IGNORECASE))
    }
    if not given:
        return np.random.default_rng(seed).random((draws or DEFAULT_DRAWS, len(clips)))
    if draws and draws > len(given):
        raise UsageError(f"The table has {counted(len(given), 'draw column')}, not {draws}.")
    names = [given[number] for number in sorted(given)][:draws]
    orders = clips[names].apply(pd.to_numeric, errors="coerce").to_numpy(float)
    for row, column in np.argwhere(np.isnan(orders) & clips[["label"]].notna().to_numpy())[:1]:
        raise TableError(
            f"{_place(clips, row)}: {names[column]} must be a number, the clip's place in the draw."
        )
    return orders.T


def keep_labels(labels: pd.Series, order: Floats, budget: Budget) -> pd.Series:
    """Blank all labels but those of each class's ``budget`` clips that come first in ``order``."""
    if budget == ALL:
        return labels
    places = pd.Series(order, labels.index).groupby(labels).rank(method="first")
    return labels.where(places <= budget)


def labels_at_hand(labels: pd.Series, folds: list[Fold]) -> pd.DataFrame:
    """Count the labels that each fold (a row) can train on, in each class (a column)."""
    counts = pd.DataFrame([labels[fold.train].value_counts() for fold in folds])
    return counts.reindex(columns=sorted(labels.dropna().unique())).fillna(0).astype(int)


def _deal(labels: pd.Series, kinship: Kinship, folds: int | None, seed: int) -> Integers:
    labelled = labels.notna().to_numpy()
    blocks = kinship.blocks(labelled)
    needed, count = folds or 2, blocks.max() + 1
    if count < needed:
        speakers = len(np.unique(kinship.speakers[labelled]))
        cause = f"there {'is' if speakers == 1 else 'are'} only {speakers}"
        if speakers >= needed:
            cause = f"shared recordings or copies of clips tie these {speakers} into {count}"
        raise DataError(
            f"{needed} folds need labelled clips from at least {needed} speakers in separate "
            f"recordings, but {cause}. Label other speakers' recordings, and leave out anyone who "
            "is in them all, such as an interviewer."
        )
    return deal_folds(labels[labelled], blocks, folds or min(DEFAULT_FOLDS, count), seed=seed)


def _check_given_folds(clips: pd.DataFrame, folds: pd.Series, kinship: Kinship) -> None:
    labelled = np.flatnonzero(clips["label"].notna())
    names = folds.fillna("").to_numpy()[labelled]
    if len(set(names)) == 1:
        raise DataError(
            f"Every labelled clip is in fold {quoted([names[0]])}, which leaves none to train on. "
            "Name at least 2 folds, or have new ones made with --folds 5."
        )
    for what, tie in (("speaker", kinship.speakers), ("recording", kinship.recordings)):
        first = pd.Series(np.arange(len(labelled))).groupby(tie[labelled]).transform("first")
        for position in np.flatnonzero(names != names[first])[:1]:
            raise DataError(
                f"{_place(clips, labelled[position])} has the same {what} as "
                f"{_place(clips, labelled[first[position]])} but another fold, which would make "
                "the score too high. Mend the fold column, or have new folds made with --folds 5."
            )


def _check_every_class_is_taught(labels: pd.Series, folds: list[Fold]) -> None:
    counts = labels_at_hand(labels, folds)
    if untaught := list(counts.columns[counts.min() == 0]):
        raise DataError(
            "Each class needs labelled clips from at least 2 speakers, in different folds: one to "
            f"learn from and one to test on. Label more clips of {quoted(untaught)}, or leave a "
            "class out with --map NAME=."
        )


def _remarks(clips: pd.DataFrame, kinship: Kinship, *, from_table: bool) -> Iterator[str]:
    if blank := int(known_speakers(clips).isna().sum()):
        who = "The clips have" if blank == len(clips) else f"{blank:,} of the clips have"
        if from_table:
            yield f"{who} no speaker, so the fold column is trusted to keep voices apart."
        else:
            yield (
                f"{who} no named speaker, so similar voices were kept together instead. That is a "
                "guess, and the scores may be too high. To be sure, name them in a speaker column."
            )
    repeated = pd.Series(kinship.copies).duplicated(keep=False)
    if copies := int(repeated.sum()):
        yield (
            f"{copies:,} clips are duplicates of each other, and were never on both sides of a "
            f"split (the first: {_place(clips, int(repeated.argmax()))})."
        )


def _given_folds(clips: pd.DataFrame) -> pd.Series:
    for name in clips:
        if str(name).casefold() == "fold":
            return clips[name].astype("str").str.strip()
    return pd.Series(index=clips.index, dtype="str")


def _place(clips: pd.DataFrame, row: int) -> str:
    return clips["origin"].iloc[row] or clips["file"].iloc[row]
