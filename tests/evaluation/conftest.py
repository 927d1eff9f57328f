import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def feature_table():
    def make(*, speakers=4, classes=("anger", "joy", "sadness"), each=4, noise=1.0, seed=0):
        """Features in which a class and a speaker each have a place, plus ``noise``."""
        rng = np.random.default_rng(seed)
        speaker, label, _ = np.indices((speakers, len(classes), each)).reshape(3, -1)
        X = 2 * np.eye(24)[label] + np.random.default_rng(0).normal(0, 0.3, (speakers, 24))[speaker]
        X += rng.normal(0, noise, X.shape)
        clips = {
            "file": [f"{seed}-{row}.wav" for row in range(len(X))],
            "label": np.array(classes)[label],
            "speaker": [f"s{number}" for number in speaker],
        }
        return pd.DataFrame(clips).join(pd.DataFrame(X).add_prefix("x"))

    return make
