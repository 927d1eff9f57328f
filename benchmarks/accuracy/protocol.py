"""UAR with 5, 15 and all labels per class. Each fold's space is found once, for all its draws."""

import pandas as pd
from scipy.special import softmax

from benchmarks.accuracy.corpus import SEED, Corpus, Tally, ridge_scores, space_of
from subtone.learn.guided.lesson import learn
from subtone.model.adapt import Adapter

BUDGETS = (5, 15, "all")


def measure(corpus: Corpus) -> pd.DataFrame:
    tally = Tally()
    for train, test in corpus.folds():
        shown, X_test = corpus.dataset.take(train), corpus.dataset.X[test]
        space, speakers = space_of(shown), pd.factorize(corpus.speakers[train])[0]
        points = space.project(X_test)
        for budget, draw in corpus.draws(*BUDGETS):
            columns = [budget, f"{budget}, held back"][: 1 + corpus.held_back[test].all()]
            y = corpus.labels(train, budget, draw)[train]
            student = learn(space, y, speakers, seed=SEED).student
            probabilities = softmax(student.score(points), axis=1)
            adapter = Adapter.fit(softmax(student.score(space.points), axis=1))
            systems = {
                "Ridge, labels only": ridge_scores(shown.X, y, X_test),
                "Default": probabilities,
                "Default, no `speaker`": learn(space, y, seed=SEED).student.score(points),
                "Default, `adapt`": adapter.apply(probabilities, corpus.speakers[test]),
            }
            for system, scores in systems.items():
                for column in columns:
                    tally.add(system, column, draw, corpus.y[test], scores)
    table = tally.recalls()
    table.loc["Default's calibration error"] = [
        tally.calibration_error("Default", c) for c in table
    ]
    return table
