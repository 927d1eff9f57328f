"""Training sets on which learning from unlabelled clips could do harm, against labels alone."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from benchmarks.accuracy.corpus import SEED, Corpus, Tally, ridge_scores, space_of
from subtone.arrays import Integers, Mask, View
from subtone.learn.base import UNKNOWN_SPEAKER, UNLABELLED
from subtone.learn.guided.lesson import learn
from subtone.model.dataset import Dataset

BUDGETS = (5, 15)
FOREIGN_CLIPS = 300


@dataclass(frozen=True)
class Case:
    """Each array covers the whole corpus. Clips whose ``truth`` is -1 are not tested."""

    rows: Mask
    y: Integers
    speakers: Integers
    truth: Integers
    with_foreign: bool = False


def make_cases(
    corpus: Corpus, train: Mask, budget: int, draw: int, rng: np.random.Generator
) -> Iterator[tuple[str, Case]]:
    truth, speakers, classes = corpus.y, corpus.speakers, corpus.y.max() + 1
    y = corpus.labels(train, budget, draw)
    usual = Case(train, y, speakers, truth)

    def only(rows: Mask, budget: int) -> Case:
        return replace(usual, rows=rows, y=corpus.labels(rows, budget, draw))

    def renamed(codes: Integers) -> Case:
        """Renumber the classes. Those that become -1 lose their labels."""
        return replace(usual, y=np.where(y < 0, y, codes[y]), truth=codes[truth])

    neutral = (corpus.dataset.clips["label"] == "neutral").to_numpy()
    for name, large in {"neutral": neutral, "the largest class": _largest(truth)}.items():
        labels = np.where(large, corpus.labels(train, 2 * budget, draw), y)
        pool = train & (labels == UNLABELLED)
        for share in (0.6, 0.9):
            others = _some(pool & ~large, round((pool & large).sum() * (1 - share) / share), rng)
            rows = (labels != UNLABELLED) | (pool & large) | others
            yield f"Pool {share:.0%} {name}", replace(usual, rows=rows, y=labels)
    nobody = np.full(len(y), UNKNOWN_SPEAKER)
    yield (
        "Pool 90% the largest class, no `speaker`",
        replace(usual, rows=rows, y=labels, speakers=nobody),
    )
    merged = renamed(np.maximum(rng.permutation(classes) - 3, 0))
    yield "Four emotions as one class", merged

    few = {5: 2, 15: 4}[budget]  # A speaker has only about eight clips of a class.
    yield "Each speaker shows one emotion", only(_one_class_each(corpus, train, rng), few)
    fewest = {5: 1, 15: 2}[budget]
    yield "One emotion each, and 1 or 2 labels", only(_one_class_each(corpus, train, rng), fewest)
    complete = [s for s in np.unique(speakers[train]) if len({*truth[speakers == s]}) == classes]
    yield "One speaker in all", only(speakers == rng.choice(complete), few)
    yield "Every clip has its own speaker", replace(usual, speakers=np.arange(len(y)))
    blanked = np.where(rng.random(len(y)) < 0.5, UNKNOWN_SPEAKER, speakers)
    yield "Half of `speaker` is blank", replace(usual, speakers=blanked)

    yield "No unlabelled clips", replace(usual, rows=y >= 0)
    yield "Pool of 20 clips", replace(usual, rows=(y >= 0) | _some(train & (y < 0), 20, rng))
    three = train & np.isin(truth, rng.permutation(classes)[:3])
    yield "Pool of three emotions", replace(usual, rows=(y >= 0) | three)
    yield "Pool from another corpus", replace(usual, rows=y >= 0, with_foreign=True)
    yield "Labels lack three emotions", renamed(np.maximum(rng.permutation(classes) - 3, -1))
    wrong = _some(y >= 0, round(classes * budget / 10), rng)
    slips = np.where(wrong, (y + rng.integers(1, classes, len(y))) % classes, y)
    yield "One label in ten is wrong", replace(usual, y=slips)
    yield "1 or 2 labels per class", only(train, fewest)
    pair = renamed(np.maximum(np.random.default_rng(draw).permutation(classes) - classes + 2, -1))
    yield "Two classes", replace(pair, rows=train & (pair.truth >= 0))


def measure(corpus: Corpus, other: Corpus) -> pd.DataFrame:
    tally, rng = Tally(), np.random.default_rng(0)
    for train, test in corpus.folds():
        whole = corpus.dataset.take(train)
        whole_space = space_of(whole)
        for budget, draw in corpus.draws(*BUDGETS):
            for name, case in make_cases(corpus, train, budget, draw, rng):
                shown = whole if case.rows is train else corpus.dataset.take(case.rows)
                y, speakers = case.y[case.rows], case.speakers[case.rows]
                if case.with_foreign:
                    rows = _some(other.y >= 0, FOREIGN_CLIPS, rng)
                    shown = _join(shown, other.dataset.take(rows))
                    y = np.append(y, np.full(rows.sum(), UNLABELLED))
                    speakers = np.append(speakers, other.speakers[rows] + speakers.max() + 1)
                space = whole_space if shown is whole else space_of(shown)
                tested = test & (case.truth >= 0)
                X_test, truth = corpus.dataset.X[tested], case.truth[tested]
                scores = learn(space, y, speakers, seed=SEED).student.score(space.project(X_test))
                tally.add(name, f"Ridge, {budget}", draw, truth, ridge_scores(shown.X, y, X_test))
                tally.add(name, f"Default, {budget}", draw, truth, scores)
    return tally.recalls()


def _largest(y: Integers) -> Mask:
    return y == np.bincount(y).argmax()


def _some(among: Mask, count: int, rng: np.random.Generator) -> Mask:
    return np.isin(np.arange(len(among)), rng.permutation(np.flatnonzero(among))[:count])


def _one_class_each(corpus: Corpus, train: Mask, rng: np.random.Generator) -> Mask:
    classes, speakers = corpus.y.max() + 1, np.unique(corpus.speakers[train])
    while True:
        shown = np.full(corpus.speakers.max() + 1, UNLABELLED)
        shown[speakers] = rng.permutation(len(speakers)) % classes
        rows = corpus.y == shown[corpus.speakers]
        if len(np.unique(corpus.y[rows])) == classes:
            return rows


def _join(first: Dataset, second: Dataset) -> Dataset:
    def join(one: View, two: View) -> View:
        return View(np.append(one.rows, two.rows + len(first)), np.vstack([one.X, two.X]))

    views = {name: join(view, second.views[name]) for name, view in first.views.items()}
    clips = pd.concat([first.clips, second.clips], ignore_index=True)
    return replace(first, clips=clips, X=np.vstack([first.X, second.X]), views=views)
