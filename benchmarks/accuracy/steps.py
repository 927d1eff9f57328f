"""The default with one step left out at a time."""

from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.accuracy.corpus import SEED, Corpus, Tally, space_of
from subtone.learn.guided.algebra import one_hot
from subtone.learn.guided.lesson import learn
from subtone.learn.guided.student import fit_student

BUDGETS = (5, 15)


def measure(corpus: Corpus) -> pd.DataFrame:
    tally = Tally()
    for train, test in corpus.folds():
        shown, speakers = corpus.dataset.take(train), pd.factorize(corpus.speakers[train])[0]
        space, X_test = space_of(shown), corpus.dataset.X[test]
        variants = {
            "No views": (space_of(shown, with_views=False), speakers),
            "Speakers not set aside": (space, np.zeros_like(speakers)),
            "Sentences not set aside": (replace(space, scripts=space.scripts[:, :0]), speakers),
        }
        for budget, draw in corpus.draws(*BUDGETS):
            y = corpus.labels(train, budget, draw)[train]
            for name, (own, groups) in variants.items():
                scores = learn(own, y, groups, seed=SEED).student.score(own.project(X_test))
                tally.add(name, budget, draw, corpus.y[test], scores)
            alone = fit_student(space.without_scripts(space.points), y, one_hot(y), y >= 0)
            scores = alone.score(space.project(X_test))
            tally.add("No teacher", budget, draw, corpus.y[test], scores)
    return tally.recalls()
