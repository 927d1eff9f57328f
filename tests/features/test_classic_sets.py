import logging
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from subtone.audio import RATE
from subtone.audio.decode import read
from subtone.errors import SubtoneError
from subtone.features.opensmile import OPENSMILE_NAMES, _mention_licence
from subtone.features.registry import find_feature_set

WIDTHS = {
    "is09": 384,
    "cibau46": 46,
    "is10": 1582,
    "is11": 4368,
    "is12": 6125,
    "is13": 6373,
    "egemaps": 88,
}


def open_set(name):
    if name in OPENSMILE_NAMES:
        pytest.importorskip("opensmile")
    return find_feature_set(name)(name)


def voice(pitch, seconds=0.5):
    time = np.arange(int(seconds * RATE)) / RATE
    harmonics = np.arange(1, 3000 // pitch)[:, None]
    return (0.2 * np.sin(2 * np.pi * pitch * harmonics * time) / harmonics).sum(0, np.float32)


def describe(name, samples):
    feature_set = open_set(name)
    return dict(zip(feature_set.columns, feature_set.describe(samples), strict=True))


@pytest.mark.parametrize("name", WIDTHS)
@pytest.mark.parametrize(
    "samples",
    [voice(200, 0.1), np.zeros(RATE // 10, np.float32), np.ones(RATE // 2, np.float32)],
    ids=["short", "silent", "constant"],
)
def test_awkward_clips_give_a_finite_value_for_each_column(name, samples):
    values = describe(name, samples)
    assert len(values) == WIDTHS[name]
    assert np.isfinite(list(values.values())).all()


@pytest.mark.parametrize("name", ["is09", "cibau46", "is10"])
def test_threads_do_not_disturb_each_other(name):
    feature_set = open_set(name)
    clips = [voice(pitch, pitch / 400) for pitch in range(150, 350, 10)]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(feature_set.describe, clips))
    np.testing.assert_array_equal(together, feature_set.describe_batch(clips))


def test_is09_agrees_with_opensmile(speech):
    opensmile = pytest.importorskip("opensmile")
    smile, is09 = opensmile.Smile(opensmile.FeatureSet.IS09), open_set("is09")
    clips = [read(Path(file)) for file in speech["file"]]
    clips.append(np.concatenate([clips[0], np.zeros(RATE, np.float32), *clips[1:8]]))

    ours, theirs = is09.describe_batch(clips), np.stack([smile(x, RATE).ravel() for x in clips])

    assert list(is09.columns) == smile.feature_names
    close = np.abs(ours - theirs) <= 0.01 * theirs.std(axis=0) + 1e-9
    assert close.mean(axis=0).min() > 0.85
    assert close.mean(axis=1).min() > 0.9


def test_cibau46_measures_pitch_energy_and_the_low_spectrum():
    samples = np.concatenate([voice(200), voice(250)])
    values = describe("cibau46", samples)
    assert values["f0_mean"] == pytest.approx(225, abs=2)
    assert values["f0_std"] == pytest.approx(25, abs=2)
    assert values["energy_mean"] == pytest.approx(samples.std(), rel=0.02)

    tone = np.sin(2 * np.pi * 400 * np.arange(RATE) / RATE, dtype=np.float32)
    bands = {name: value for name, value in describe("cibau46", tone).items() if "spectrum" in name}
    assert max(bands, key=bands.get) == "log_spectrum10_mean"


def test_opensmile_clips_loud_samples():
    loud, egemaps = 8 * voice(200), open_set("egemaps")
    np.testing.assert_array_equal(egemaps.describe(loud), egemaps.describe(loud.clip(-1, 0.99999)))


def test_the_licence_is_mentioned_once(caplog):
    _mention_licence.cache_clear()
    with caplog.at_level(logging.WARNING):
        open_set("is10")
        open_set("egemaps")
    assert caplog.text.count("licence") == 1


def test_a_missing_extra_names_its_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "opensmile", None)
    with pytest.raises(SubtoneError, match=r"pip install .*\[opensmile\]"):
        find_feature_set("is13")("is13")
