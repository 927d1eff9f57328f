"""Compare suggested labels with random ones, starting from none, with the truth as the labeller.

python -m benchmarks.suggestions corpora/emodb.csv --like-neutral boredom

The table needs `label`, `speaker` and `fold` columns, and a class named `neutral`. Each fold in
turn is the test set, and pools are drawn from the others. The score is the UAR of all folds'
predictions, averaged over the draws.
"""

import argparse
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from subtone.arrays import Integers
from subtone.evaluation.scores import uar
from subtone.features.extractor import Extractor
from subtone.labelling.choosing import choose
from subtone.labelling.doubts import find_doubts
from subtone.labelling.pool import Labels, Pool
from subtone.labelling.turns import Turns
from subtone.model.dataset import Dataset, load_dataset
from subtone.progress import track

BUDGETS = (50, 65, 100)
ROUNDS = (20, 10, 10, 10, 15, 15, 20)
RANDOM_ORDERS = 3
SHARE_DRAWN = 0.9
SHARE_NEUTRAL = 0.6
SHARE_SPOILT = 0.1


def draw_pool(labels: Labels, rows: Integers, kind: str, rng: np.random.Generator) -> Integers:
    rows = rng.permutation(rows)
    if kind == "as recorded":
        return rows[: round(SHARE_DRAWN * len(rows))]
    neutral, others = rows[labels[rows] == "neutral"], rows[labels[rows] != "neutral"]
    return rng.permutation([*neutral, *others[: round(len(neutral) * (1 / SHARE_NEUTRAL - 1))]])


def reveal(truth: Labels, rows: list[int]) -> Labels:
    return np.where(np.isin(np.arange(len(truth)), rows), truth, None)


def pick(pool: Pool, truth: Labels, rng: np.random.Generator) -> Iterator[tuple[str, list[int]]]:
    """Yield the order in which each way of choosing would label the pool."""
    for _ in range(RANDOM_ORDERS):
        yield "random", rng.permutation(len(truth)).tolist()
    rows: list[int] = []
    for size in ROUNDS:
        rows += choose(pool, reveal(truth, rows), size)
    yield "suggest, in rounds", rows
    yield "suggest, at once", choose(pool, reveal(truth, []), max(BUDGETS))
    rows, turns = [], Turns(rng.permutation(len(truth)))
    for _ in range(max(BUDGETS)):
        labels = reveal(truth, rows)
        turns.suggested = choose(pool, labels, 1)
        rows.append(turns.take(pd.notna(labels)))
    yield "label", rows


def spoil(pool: Pool, truth: Labels, rng: np.random.Generator) -> Iterator[dict[str, Any]]:
    """Give some labels another class at random, and count those that are listed as wrong."""
    for given, share in product(("100", "all"), (0, SHARE_SPOILT)):
        rows = rng.permutation(len(truth))[: None if given == "all" else int(given)]
        labels, spoilt = reveal(truth, rows.tolist()), rows[: round(share * len(rows))]
        labels[spoilt] = [rng.choice(np.setdiff1d(truth, [label])) for label in truth[spoilt]]
        listed = find_doubts(pool, labels).index
        counts = {"labels": len(rows), "wrong": len(spoilt), "listed": len(listed)}
        yield {"given": given, "spoilt": share, **counts, "found": listed.isin(spoilt).sum()}


def measure(dataset: Dataset, like_neutral: str, draws: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    folds = dataset.clips["fold"].astype(int).to_numpy()
    kinds = {
        "as recorded": dataset.clips["label"],
        "mostly neutral": dataset.clips["label"].replace(like_neutral, "neutral"),
    }
    trials = list(product(kinds, range(draws), np.unique(folds)))
    predictions, doubts = [], []
    for kind, draw, fold in track(trials, "Labelling pools", total=len(trials)):
        rng, labels = np.random.default_rng([draw, fold]), kinds[kind].to_numpy(object)
        rows = draw_pool(labels, np.flatnonzero(folds != fold), kind, rng)
        pool, truth = Pool(dataset.take(rows), seed=draw), labels[rows]
        tests = pool.space.project(dataset.X[folds == fold])
        for (way, order), budget in product(pick(pool, truth, rng), BUDGETS):
            predicted = pool.predict(reveal(truth, order[:budget]), tests).idxmax(axis=1)
            trial = {"pool": kind, "way": way, "labels": budget, "fold": fold, "draw": draw}
            outcome = {"truth": labels[folds == fold], "predicted": predicted}
            predictions.append(pd.DataFrame(trial | outcome))
        if kind == "as recorded":
            doubts += spoil(pool, truth, rng)
    return pd.concat(predictions), pd.DataFrame(doubts)


def tabulate(predictions: pd.DataFrame) -> pd.DataFrame:
    by_trial = predictions.groupby(["pool", "way", "labels"], sort=False)
    scores = by_trial.apply(lambda part: uar(part["truth"], part["predicted"]))
    return scores.rename("UAR").reset_index().pivot_table("UAR", ["pool", "way"], "labels").round(1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("table", type=Path)
    parser.add_argument(
        "--like-neutral",
        default="neutral",
        help="a class to count as neutral in the mostly neutral pool, so that it is large enough",
    )
    parser.add_argument("--draws", type=int, default=3)
    parser.add_argument("--no-speakers", action="store_true", help="hide the speaker column")
    arguments = parser.parse_args()

    dataset = load_dataset(arguments.table, extractor=Extractor(), with_views=True).close_up()
    if arguments.no_speakers:
        del dataset.clips["speaker"]
    predictions, doubts = measure(dataset, arguments.like_neutral, arguments.draws)
    later = predictions[predictions["fold"] > predictions["fold"].max() / 2]
    print("All folds", tabulate(predictions), sep="\n")
    print("\nThe later half of the folds, on which nothing was chosen", tabulate(later), sep="\n")
    print("\nWrong labels", doubts.groupby(["given", "spoilt"]).sum(), sep="\n")


if __name__ == "__main__":
    main()
