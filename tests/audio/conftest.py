import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from subtone.audio.decode import read


@pytest.fixture(scope="session")
def sounds():
    return SimpleNamespace(**runpy.run_path(Path(__file__).parents[2] / "benchmarks/sounds.py"))


@pytest.fixture(scope="session")
def voices(_speech):
    """The samples of 35 clips, over all classes and speakers."""
    return [read(file) for file in _speech["file"][::2]]


@pytest.fixture(scope="session")
def talk(voices):
    """Twelve seconds of speech with no pause."""
    return np.concatenate(voices)[: 12 * 16000] / 2


@pytest.fixture
def rng():
    return np.random.default_rng(0)
