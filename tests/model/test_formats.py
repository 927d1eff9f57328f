"""A model of each format version must open and predict as it did. Never remake the samples."""

from pathlib import Path

import pandas as pd
import pytest

import subtone
from subtone.evaluation.demo import demo_clips
from subtone.model.archive import FORMAT_VERSION

SAMPLES = Path(__file__).with_name("formats")


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
@pytest.mark.parametrize("adapt", [False, True])
def test_a_stored_model_predicts_as_it_did(version, adapt):
    model = subtone.load(SAMPLES / f"v{version}.subtone")
    clips = subtone.read_clips(demo_clips()).head(12)
    expected = pd.read_csv(SAMPLES / f"v{version}.csv")
    expected = expected[expected.pop("adapt") == adapt].reset_index(drop=True)
    predictions = model.predict(clips, adapt=adapt)[expected.columns]
    pd.testing.assert_frame_equal(predictions, expected, atol=0.02)
