"""From the published SS-AE to the default, a step a row, at 5 labels per class."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.stats import ortho_group

from benchmarks.accuracy.corpus import SEED, Corpus, Tally, space_of
from benchmarks.accuracy.network_student import UNITS, network_scores
from subtone.arrays import Floats, Integers, Mask
from subtone.features.extractor import Extractor
from subtone.learn import SSAEClassifier
from subtone.learn.guided.lesson import learn
from subtone.learn.guided.space import Space
from subtone.model.dataset import Dataset, load_dataset

LABELS = 5


def published(X: Floats, y: Integers, X_test: Floats, *, skip: bool = True) -> Floats:
    return SSAEClassifier(skip=skip, units=UNITS, random_state=0).fit(X, y).predict_proba(X_test)


def published_in(space: Space, y: Integers, X_test: Floats) -> Floats:
    # The SS-AE standardises its input, which would inflate the narrow axes unless they are mixed.
    rotation = ortho_group.rvs(space.points.shape[1], random_state=0)
    return published(space.points @ rotation, y, space.project(X_test) @ rotation)


def taught(
    space: Space, shown: Dataset, y: Integers, speakers: Integers, X_test: Floats, *, linear: bool
) -> Floats:
    lesson = learn(space, y, speakers, seed=SEED)
    moves = np.vstack([space.project(v.X) - space.points[v.rows] for v in shown.views.values()])
    points, moves, test = map(space.without_scripts, (space.points, moves, space.project(X_test)))
    path = lesson.student if linear else None
    return network_scores(points, lesson.targets, moves, test, linear=path)


def climb(
    corpus: Corpus, is09: Floats, train: Mask, test: Mask, y: Integers
) -> Iterator[tuple[str, Floats]]:
    shown, X_test = corpus.dataset.take(train), corpus.dataset.X[test]
    space, speakers = space_of(shown), pd.factorize(corpus.speakers[train])[0]
    worded, nobody = replace(space, scripts=space.scripts[:, :0]), np.zeros_like(speakers)
    yield "SS-AE on `is09`", published(is09[train], y, is09[test], skip=False)
    yield "+ skip connections", published(is09[train], y, is09[test])
    yield "+ Whisper features", published_in(space_of(shown, with_views=False), y, X_test)
    yield "+ denoising by views", published_in(space, y, X_test)
    for name, own, groups, linear in [
        ("+ a teacher's soft labels for the dustbin", worded, nobody, False),
        ("+ speakers set aside", worded, speakers, False),
        ("+ sentences set aside", space, speakers, False),
        ("+ a linear path", space, speakers, True),
    ]:
        yield name, taught(own, shown, y, groups, X_test, linear=linear)
    student = learn(space, y, speakers, seed=SEED).student
    yield "The linear path alone: the default", student.score(space.project(X_test))


def measure(corpus: Corpus) -> pd.DataFrame:
    tally, is09 = Tally(), load_dataset(corpus.table, extractor=Extractor("is09")).X
    for train, test in corpus.folds():
        for budget, draw in corpus.draws(LABELS):
            y = corpus.labels(train, budget, draw)[train]
            for name, scores in climb(corpus, is09, train, test, y):
                tally.add(name, budget, draw, corpus.y[test], scores)
    return tally.recalls()
