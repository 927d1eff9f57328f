"""The time and memory of one fit, on a corpus's features repeated with noise."""

import time
import tracemalloc

import numpy as np
import pandas as pd

from benchmarks.accuracy.corpus import Corpus
from subtone.learn import GuidedClassifier
from subtone.learn.base import UNLABELLED

SIZES = (1200, 10_000, 100_000)
LABELS = 15


def measure(corpus: Corpus) -> pd.DataFrame:
    dataset, rng = corpus.dataset, np.random.default_rng(0)
    sources = np.arange(max(SIZES)) % len(dataset)
    X, spread = dataset.X[sources], dataset.X.std(axis=0)
    for row in X[len(dataset) :]:
        row += spread * (rng.random(len(row), np.float32) - 0.5)
    y = np.full(len(X), UNLABELLED)
    y[: len(dataset)] = corpus.labels(corpus.y >= 0, LABELS, 0)
    speakers = corpus.speakers[sources]

    table = {}
    for size in SIZES:
        views = {name: view.take(np.arange(size)) for name, view in dataset.views.items()}
        learner = GuidedClassifier(teacher_columns=dataset.features.teacher_columns())
        tracemalloc.start()
        began = time.process_time()
        learner.fit(X[:size], y[:size], groups=speakers[:size], views=views)
        table[f"{size:,} clips"] = {
            "CPU seconds": time.process_time() - began,
            "Features (MB)": X[:size].nbytes / 1e6,
            "Peak beyond them (MB)": tracemalloc.get_traced_memory()[1] / 1e6,
        }
        tracemalloc.stop()
    return pd.DataFrame(table).T
