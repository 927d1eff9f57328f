import wave
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings
from typer.testing import CliRunner

import subtone
from subtone.audio.decode import read
from subtone.cli.main import app

SHARED = (Path(__file__).parents[2] / "shared").resolve()

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SUBTONE_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.delenv("SUBTONE_WEIGHTS", raising=False)
        patch.delenv("SUBTONE_CACHE_GB", raising=False)
        yield


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("needs the corpora and sample files in ../shared")
    return SHARED


@pytest.fixture(scope="session")
def write_wav():
    def write(path, samples, rate=16000):
        """Write floats of shape (samples,) or (samples, channels) as 16-bit PCM."""
        frames = np.asarray(samples).reshape(len(samples), *np.shape(samples)[1:] or (1,))
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        with wave.open(str(path), "wb") as file:
            file.setparams((frames.shape[1], 2, rate, 0, "NONE", ""))
            file.writeframes(np.clip(frames * 32768, -32768, 32767).round().astype("<i2").tobytes())
        return Path(path)

    return write


@pytest.fixture(scope="session")
def _speech(tmp_path_factory, write_wav):
    from subtone.evaluation.demo import demo_clips

    folder = tmp_path_factory.mktemp("speech")
    clips = subtone.read_clips(demo_clips())
    clips["turn"] = clips.groupby(["label", "speaker"]).cumcount()
    clips = clips.sort_values("turn", kind="stable").groupby("label").head(10).sort_index()
    spans = clips[["start", "end"]].astype(object).where(clips[["start", "end"]].notna(), None)
    files = [
        str(write_wav(folder / f"{index:03}.wav", read(Path(path), **spans.loc[index])))
        for index, path in clips["path"].items()
    ]
    return clips.assign(file=files)[["file", "label", "speaker"]].reset_index(drop=True)


@pytest.fixture
def speech(_speech):
    """Seventy WAV clips of EMO-DB, ten a class, over all its speakers."""
    return _speech.copy()


@pytest.fixture(scope="session")
def model(_speech):
    return subtone.train(_speech, features="is09", method="svm")


@pytest.fixture(scope="session")
def run():
    def invoke(*arguments):
        return CliRunner().invoke(app, [str(each) for each in arguments], catch_exceptions=False)

    return invoke
