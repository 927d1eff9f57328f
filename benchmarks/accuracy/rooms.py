"""UAR at 15 labels per class when the held-back folds' test clips are degraded.

White noise is a louder form of the hiss in the training views. The other degradations are not made
by the code that makes those.
"""

import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import signal

from benchmarks.accuracy.corpus import SEED, Corpus, Tally, space_of
from benchmarks.sounds import hum
from subtone.arrays import Floats, Samples
from subtone.audio import RATE
from subtone.audio.decode import read
from subtone.audio.degrade import add_noise
from subtone.audio.encode import to_opus
from subtone.audio.signal import level, trim
from subtone.features.extractor import Extractor
from subtone.features.records import Request
from subtone.learn.guided.lesson import learn
from subtone.model.dataset import Dataset, gather
from subtone.model.familiarity import Familiarity

LABELS = 15
SNR = 15
TALKERS = 6
ECHO_SECONDS = 0.4


def echo(samples: Samples, rng: np.random.Generator) -> Floats:
    """Add separate reflections that grow denser, duller and weaker, 3 dB under the speech."""
    times = np.append(rng.uniform(0.003, 0.05, 12), ECHO_SECONDS * rng.random(3000) ** (1 / 3))
    strengths = rng.choice([-1, 1], len(times)) * 10 ** (-3 * times / ECHO_SECONDS) / (times + 0.01)
    response = signal.lfilter([1], [1, -0.4], np.bincount((times * RATE).astype(int), strengths))
    response *= 10 ** (-3 / 20) / np.linalg.norm(response)
    response[0] = 1
    return signal.fftconvolve(samples, response)[: len(samples)]


def machinery(length: int, rng: np.random.Generator) -> Floats:
    """Make a motor's hum, and as much of things that knock and ring about five times a second."""
    time = np.arange(RATE // 10) / RATE
    ring = np.sin(2 * np.pi * rng.uniform(300, 5000, (6, 1)) * time).sum(axis=0) * np.exp(
        -50 * time
    )
    knocks = np.bincount(rng.integers(length, size=5 * length // RATE + 1), minlength=length)
    return sum(
        each / each.std() for each in (hum(length, rng), signal.fftconvolve(knocks, ring, "same"))
    )


def telephone(samples: Samples) -> Floats:
    """Pass 300 to 3,400 Hz, at 8 kHz and in 8-bit mu-law."""
    band = signal.sosfilt(signal.butter(4, [300, 3400], "band", fs=RATE, output="sos"), samples)
    narrow = signal.resample_poly(band, 1, 2)
    codes = np.round(127 * np.log1p(255 * np.abs(narrow) / np.abs(narrow).max()) / np.log(256))
    return signal.resample_poly(np.sign(narrow) * (256 ** (codes / 127) - 1) / 255, 2, 1)


def opus(samples: Samples) -> Samples:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "clip.opus")
        path.write_bytes(to_opus(samples, bit_rate=8000))
        return read(path)


def make_conditions(other: Corpus) -> dict[str, Callable[[Samples], Floats]]:
    rng = np.random.default_rng(0)
    talk = [level(trim(read(Path(path)))) for path in other.dataset.clips["path"][::10]]

    def babble(length: int) -> Floats:
        voices = (talk[index] for index in rng.choice(len(talk), TALKERS))
        return sum(np.resize(np.roll(each, rng.integers(len(each))), length) for each in voices)

    return {
        f"White noise, {SNR} dB": lambda x: add_noise(x, rng.standard_normal(len(x)), snr=SNR),
        f"Six talkers, {SNR} dB": lambda x: add_noise(x, babble(len(x)), snr=SNR),
        f"Reverberation, {ECHO_SECONDS} s": lambda x: echo(x, rng),
        "Telephone": telephone,
        "Opus, 8 kbit/s": opus,
        f"Hum and clatter, {SNR} dB": lambda x: add_noise(x, machinery(len(x), rng), snr=SNR),
    }


def describe(clean: Dataset, degrade: Callable[[Samples], Floats]) -> Dataset:
    clips = (degrade(read(Path(path))).astype(np.float32) for path in clean.clips["path"])
    requests = (Request(row, samples) for row, samples in enumerate(clips))
    descriptions = Extractor(clean.features.name).describe(requests, total=len(clean))
    return gather(clean.clips[["file"]], descriptions, clean.features)


def measure(corpus: Corpus, other: Corpus) -> pd.DataFrame:
    clean = corpus.dataset.take(corpus.held_back)
    tests = {"Clean": clean}
    tests |= {name: describe(clean, each) for name, each in make_conditions(other).items()}
    tally, flags = Tally(), {name: [] for name in [*tests, "The other corpus"]}
    for train, test in corpus.folds(corpus.held_back):
        shown, speakers = corpus.dataset.take(train), pd.factorize(corpus.speakers[train])[0]
        features = {name: each.X[test[corpus.held_back]] for name, each in tests.items()}
        familiarity = Familiarity.fit(shown.X, speakers)
        for name, X in (features | {"The other corpus": other.dataset.X}).items():
            flags[name].extend(familiarity.is_unfamiliar(X))
        for column, with_views in {"Without views": False, "Default": True}.items():
            space = space_of(shown, with_views=with_views)
            for budget, draw in corpus.draws(LABELS):
                y = corpus.labels(train, budget, draw)[train]
                student = learn(space, y, speakers, seed=SEED).student
                for name, X in features.items():
                    # A clip that the speech check refused picks an extra column, and so is wrong.
                    scores = np.nan_to_num(student.score(space.project(X)), nan=-np.inf)
                    scores = np.column_stack([scores, np.full(len(X), -1e30)])
                    tally.add(name, column, draw, corpus.y[test], scores)
    flagged = pd.Series({name: 100 * np.mean(each) for name, each in flags.items()})
    return pd.concat([tally.recalls(), flagged.rename("Flagged (%)")], axis=1)
