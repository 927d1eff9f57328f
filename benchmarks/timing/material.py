"""WAV files of any number and length, made from a corpus."""

import itertools
import wave
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from subtone.arrays import Samples
from subtone.audio import RATE
from subtone.audio.decode import read


def write_clips(clips: pd.DataFrame, folder: Path) -> pd.DataFrame:
    """Copy whole files to a folder as WAV, and return their table."""
    folder.mkdir()
    files = [folder / f"{index:06}.wav" for index in range(len(clips))]
    for file, path in zip(files, clips["path"], strict=True):
        write_wav(file, [read(Path(path))])
    return clips[["label", "speaker"]].assign(file=files).reset_index(drop=True)


def write_recording(clips: pd.DataFrame, folder: Path, *, minutes: float) -> None:
    """Join clips by pauses of half a second, under faint noise so that no stretch repeats."""
    folder.mkdir()
    rng = np.random.default_rng(0)

    def blocks() -> Iterable[Samples]:
        left = round(minutes * 60 * RATE)
        for path in itertools.cycle(clips["path"]):
            block = np.pad(read(Path(path)), (0, RATE // 2))[:left]
            yield block + rng.normal(scale=1e-4, size=len(block))
            if not (left := left - len(block)):
                return

    write_wav(folder / "recording.wav", blocks())


def write_variants(clips: pd.DataFrame, folder: Path, *, count: int) -> pd.DataFrame:
    """Write many files of half a second, no two alike, and return their table."""
    sources = [read(Path(path)) for path in clips["path"]]
    size, rng = RATE // 2, np.random.default_rng(0)
    files = [folder / f"{index // 1000:03}" / f"{index:06}.wav" for index in range(count)]
    for file, source in zip(files, itertools.cycle(sources)):
        file.parent.mkdir(parents=True, exist_ok=True)
        start = max(0, (len(source) - size) // 2 + rng.integers(-RATE // 4, RATE // 4))
        write_wav(file, [source[start : start + size] * rng.uniform(0.5, 1)])
    rows = clips.iloc[np.arange(count) % len(clips)].reset_index(drop=True)
    return rows[["label", "speaker"]].assign(file=files)


def keep_few_labels(clips: pd.DataFrame, per_class: int = 15) -> pd.DataFrame:
    return clips.assign(label=clips["label"].where(clips.groupby("label").cumcount() < per_class))


def write_wav(path: Path, blocks: Iterable[Samples]) -> None:
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        for block in blocks:
            file.writeframes((block * 32768).clip(-32768, 32767).astype("<i2").tobytes())


def count_seconds(folder: Path) -> float:
    total = 0
    for path in folder.glob("*.wav"):
        with wave.open(str(path)) as file:
            total += file.getnframes()
    return total / RATE
