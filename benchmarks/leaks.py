"""How well ``subtone evaluate`` keeps voices and copies apart when the table does not name them.

python -m benchmarks.leaks emodb/clips.csv ravdess/clips.csv
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from subtone.clips.read import read_clips
from subtone.evaluation.cross_validation import cross_validate
from subtone.evaluation.demo import demo_clips
from subtone.evaluation.kinship import find_copies
from subtone.features.extractor import Extractor
from subtone.learn.registry import make_learner
from subtone.model.dataset import Dataset, load_dataset


def compare_folds(dataset: Dataset, method: str) -> dict[str, float]:
    clips = dataset.clips
    tables = {
        "true speakers": clips,
        "similar voices": clips.drop(columns="speaker"),
        # One speaker a clip makes the folds random, and tells the method nothing.
        "random folds": clips.assign(speaker=clips.index.astype(str)),
    }
    return {
        name: cross_validate(replace(dataset, clips=table), methods=[method], folds=5).uar
        for name, table in tables.items()
    }


def count_copies(clips: pd.DataFrame, extractor: Extractor) -> dict[str, str]:
    """Count the clips taken for copies and, for EMO-DB, the demo's Opus copies that are found."""
    alone = find_copies(load_dataset(clips, extractor=extractor))
    counts = {"taken for copies": str(len(alone) - len(set(alone)))}
    copies = read_clips(demo_clips())
    names = pd.Index([Path(path).stem for path in clips["path"]])
    originals = names.get_indexer(copies["original"])
    if (originals >= 0).all():
        sets = find_copies(load_dataset(clips, unlabelled=copies, extractor=extractor))
        found = np.count_nonzero(sets[originals] == sets[len(clips) :])
        counts["Opus copies found"] = f"{found} of {len(copies)}"
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="+")
    parser.add_argument("--features", default="is09")
    parser.add_argument("--method", default="svm")
    options = parser.parse_args()
    extractor, with_views = Extractor(options.features), make_learner(options.method).uses_views
    rows = {}
    for table in options.tables:
        clips = read_clips(table)
        dataset = load_dataset(clips, extractor=extractor, with_views=with_views)
        rows[table] = compare_folds(dataset, options.method) | count_copies(clips, extractor)
    print(pd.DataFrame.from_dict(rows, orient="index").to_string(float_format="%.1f", na_rep=""))


if __name__ == "__main__":
    main()
