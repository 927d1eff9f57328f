"""Compare the int8 encoder with the float32 one: in accuracy, and in the labels of one model.

    python -m benchmarks.precision CLIPS...

Each of CLIPS is a table with the protocol's ``fold`` and ``draw0`` columns.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from subtone.evaluation.scores import uar
from subtone.evaluation.splits import draw_orders, keep_labels, split_clips
from subtone.features.extractor import Extractor
from subtone.model.dataset import load_dataset
from subtone.model.training import fit_model

LABELS_PER_CLASS = 15
PRECISIONS = ("int8", "float32")


def compare(table: Path) -> list[float]:
    datasets = {
        precision: load_dataset(
            table, extractor=Extractor(device="cpu", precision=precision), with_views=True
        )
        for precision in PRECISIONS
    }
    clips = datasets["int8"].clips
    order = draw_orders(clips)[0]
    rows: dict[tuple[str, str], list[pd.DataFrame]] = {}
    truth = []
    for fold in split_clips(datasets["int8"]).folds:
        truth += clips["label"][fold.test].tolist()
        labels = keep_labels(clips["label"][fold.train], order[fold.train], LABELS_PER_CLASS)
        for trained in PRECISIONS:
            model = fit_model(datasets[trained].take(fold.train).with_labels(labels))
            for used in PRECISIONS:
                predictions = model.predict_dataset(datasets[used].take(fold.test))
                rows.setdefault((trained, used), []).append(predictions)
    pooled = {pair: pd.concat(frames, ignore_index=True) for pair, frames in rows.items()}

    own, other = pooled["int8", "int8"], pooled["int8", "float32"]
    changed = own["label"] != other["label"]
    second, first = np.sort(own.filter(regex="^p_"), axis=1)[:, -2:].T
    leads = (first - second)[changed]
    scores = [uar(truth, predictions["label"]) for predictions in pooled.values()]
    return [*scores, 100 * changed.mean(), 100 * np.median(leads), 100 * leads.max()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", type=Path, nargs="+")
    measures = [
        *(f"UAR, trained in {one}, used in {other}" for one in PRECISIONS for other in PRECISIONS),
        "Labels of an int8 model that change in float32, %",
        "Their lead over the second class: median, points",
        "Their lead over the second class: largest, points",
    ]
    columns = {str(table): compare(table) for table in parser.parse_args().clips}
    print(f"| | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    for measure, *values in zip(measures, *columns.values(), strict=True):
        print(f"| {measure} | {' | '.join(f'{value:.1f}' for value in values)} |")


if __name__ == "__main__":
    main()
