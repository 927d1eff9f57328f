"""Compare `is09` with openSMILE's output: column by column, under a linear SVM, and in speed.

python -m benchmarks.is09_agreement corpora/ravdess.csv

The table needs `label` and `fold` columns, and the `opensmile` extra must be installed.
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import opensmile
import pandas as pd
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from threadpoolctl import threadpool_limits

from subtone.arrays import Floats, Samples
from subtone.audio import RATE
from subtone.audio.decode import read
from subtone.clips.read import read_clips
from subtone.features.is09 import IS09
from subtone.learn.registry import make_learner

AGREEMENT = 0.99


def measure(
    describe: Callable[[Samples], Floats], audio: list[Samples], clips: pd.DataFrame
) -> tuple[Floats, str]:
    """Return the features, and a line on their speed and accuracy."""
    started = time.process_time()
    X = np.stack([describe(samples).ravel() for samples in audio])
    speed = sum(map(len, audio)) / RATE / (time.process_time() - started)
    labels, svm = clips["label"].to_numpy(), make_learner("svm", {"cost": 10}, random_state=0)
    predicted = cross_val_predict(svm, X, labels, groups=clips["fold"], cv=LeaveOneGroupOut())
    uar = 100 * balanced_accuracy_score(labels, predicted)
    return X, f"UAR {uar:.1f}, {speed:,.0f} s of audio per CPU second"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("table", type=Path)
    clips = read_clips(parser.parse_args().table)
    audio = [read(Path(path)) for path in clips["path"]]
    is09, smile = IS09("is09"), opensmile.Smile(opensmile.FeatureSet.IS09)
    with threadpool_limits(1):
        ours, our_line = measure(is09.describe, audio, clips)
        theirs, their_line = measure(lambda samples: smile(samples, RATE), audio, clips)

    r = pd.DataFrame(ours).corrwith(pd.DataFrame(theirs)).set_axis(is09.columns)
    constant = r.index[(np.ptp(ours, axis=0) == 0) & (ours == theirs).all(axis=0)]
    print(f"subtone:   {our_line}\nopenSMILE: {their_line}")
    print(f"The same constant in both: {', '.join(constant) or 'none'}")
    print(f"{(r >= AGREEMENT).sum()} of {len(r)} columns have r >= {AGREEMENT}. Under 0.999:")
    print(r[~(r >= 0.999)].drop(constant).sort_values().to_string(float_format="{:.4f}".format))


if __name__ == "__main__":
    main()
