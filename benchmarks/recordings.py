"""Measure how labels hold up in real files, which clips are refused, and cutting at pauses.

python -m benchmarks.recordings emodb/clips.csv

The table needs the `fold` and `draw0` columns of `subtone corpus get`. The default model is
trained on all folds but the first few, from which the test clips are drawn.
"""

import argparse
import itertools
import math
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

import subtone
from benchmarks import sounds
from benchmarks.sounds import Random, encode, surround
from subtone.arrays import Floats, Samples
from subtone.audio import RATE
from subtone.audio.cutting import cut
from subtone.audio.decode import read
from subtone.audio.degrade import add_noise, limit_band, make_noise
from subtone.audio.encode import to_wav
from subtone.audio.speech import has_speech

CLIPS_PER_RECORDING = 60
TEST_CLIPS = 2 * CLIPS_PER_RECORDING
NOISES_PER_KIND = 100
QUIETER = np.float32(10 ** (-26 / 20))


def telephone(samples: Samples) -> bytes:
    line = limit_band(samples, low=300, high=3400)
    return encode(0.5 * line / np.abs(line).max(), "wav", "pcm_mulaw", rate=8000)


def saved_as(*kind: str, **settings: object) -> Callable[[Samples, Random], bytes]:
    return lambda samples, _: encode(samples, *kind, **settings)


FILES: dict[str, Callable[[Samples, Random], bytes]] = {
    "22.05 kHz": saved_as(rate=22_050),
    "44.1 kHz, stereo": lambda x, _: encode(np.stack([x, 0.6 * x]), rate=44_100),
    "48 kHz, 24 bits": saved_as("wav", "pcm_s24le", rate=48_000),
    "8 bits": lambda x, _: encode(x / np.abs(x).max(), "wav", "pcm_u8"),
    "Opposite-phase stereo": lambda x, _: encode(np.stack([x, -x])),
    "26 dB quieter, 16 bits": lambda x, _: to_wav(x * QUIETER),
    "DC offset of 0.2": lambda x, _: encode(x + 0.2, "wav", "pcm_f32le"),
    "Digital silence around it": lambda x, rng: to_wav(surround(x, rng)),
    "Hiss around it, 40 dB down": lambda x, rng: to_wav(surround(x, rng, noise=x.std() / 100)),
    "MP3, 64 kbit/s": saved_as("mp3", "libmp3lame", rate=44_100, bit_rate=64_000),
    "AAC, 48 kbit/s": saved_as("mp4", "aac", bit_rate=48_000),
    "Opus, 24 kbit/s": saved_as("ogg", "libopus", bit_rate=24_000),
    "MP4 video": saved_as("mp4", "aac", rate=48_000, bit_rate=96_000, video=True),
    "Telephone: 300 to 3,400 Hz, 8 kHz, mu-law": lambda x, _: telephone(x),
}
VOICES: dict[str, Callable[[Samples, Random], Samples]] = {
    "As recorded": lambda x, _: x,
    "26 dB quieter, 16 bits": lambda x, _: read(to_wav(x * QUIETER)),
    "Whispered (imitated)": sounds.whisper,
    "Pitch and formants raised by half": lambda x, _: sounds.raise_voice(x),
    "Coloured noise, 5 dB down": lambda x, rng: add_noise(x, make_noise(len(x), rng), snr=5),
}
# The pause in seconds, the noise, and the decibels by which it is under the recording.
JOINS = [
    (0.3, None, 0),
    (1.0, None, 0),
    (0.5, "white noise", 40),
    (3.0, "hum and hiss", 20),
    (1.0, "swelling noise", 15),
]


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print("|", " | ".join(header), "|\n" + "|---" * len(header) + "|")
    for row in rows:
        print("|", " | ".join(map(str, row)), "|", flush=True)
    print()


def percent(hits: object, digits: int = 0) -> str:
    return f"{100 * np.mean(hits):.{digits}f}"


def predict(model: subtone.Model, files: Iterable[bytes]) -> pd.DataFrame:
    with tempfile.TemporaryDirectory() as folder:
        for number, content in enumerate(files):
            Path(folder, f"{number:04}.wav").write_bytes(content)
        return model.predict(folder).fillna({"label": ""})


def train(clips: pd.DataFrame, labels_per_class: int) -> tuple[subtone.Model, pd.DataFrame]:
    """Give a model, and clips of speakers whom it has not heard."""
    sizes = clips["fold"].astype(int).value_counts().sort_index()
    is_test = clips["fold"].astype(int).isin(sizes.index[sizes.cumsum() - sizes < TEST_CLIPS])
    training = clips[~is_test]
    rank = training["draw0"].astype(float).groupby(training["label"]).rank()
    labels = training["label"].where(rank <= labels_per_class)
    table = pd.DataFrame(
        {"file": training["path"], "label": labels, "speaker": training["speaker"]}
    )
    return subtone.train(table), clips[is_test].sample(TEST_CLIPS, random_state=0)


def report_agreement(model: subtone.Model, test: pd.DataFrame) -> None:
    original = predict(model, map(to_wav, test["audio"]))["label"].to_numpy()

    def rows() -> Iterable[Sequence[object]]:
        yield "The original", 100, percent(original == test["label"])
        for name, save in FILES.items():
            rng = np.random.default_rng(0)
            labels = predict(model, (save(x, rng) for x in test["audio"]))["label"].to_numpy()
            yield name, percent(labels == original), percent(labels == test["label"])

    print_table(["File", "Same label, %", "Accuracy, %"], rows())


def report_refusals(clips: pd.DataFrame) -> None:
    rng = np.random.default_rng(0)

    def voices() -> Iterable[Sequence[object]]:
        for name, change in VOICES.items():
            refused = pd.Series(
                [not has_speech(change(x, rng)) for x in clips["audio"]], clips.index
            )
            worst = refused.groupby(clips["label"]).mean().max()
            yield name, f"{refused.sum()} of {len(clips):,}", percent(worst, 1)

    def noises() -> Iterable[Sequence[object]]:
        for name, make in sounds.NOISES.items():
            lengths = rng.integers(RATE // 4, 4 * RATE, NOISES_PER_KIND)
            refused = sum(not has_speech(make(n, rng).astype(np.float32)) for n in lengths)
            yield name.capitalize(), f"{refused} of {NOISES_PER_KIND}"

    print_table(["Speech", "Refused", "Worst class, %"], voices())
    print_table(["Sound", "Refused"], noises())


def score_joined(
    model: subtone.Model, part: pd.DataFrame, pause: float, noise: str | None, snr: float
) -> Floats:
    """For each clip: is it right alone, is it right when cut, and how much of it was kept?"""
    clean, spans = sounds.join(list(part["audio"]), pause=pause)
    recording = clean
    if noise:
        recording = add_noise(
            clean, sounds.NOISES[noise](len(clean), np.random.default_rng(0)), snr=snr
        )
    edges = np.rint(spans * RATE).astype(int)
    recording = recording / max(np.abs(recording).max(), 1)
    alone = predict(model, (to_wav(recording[first:last]) for first, last in edges))["label"]
    rows = predict(model, [to_wav(recording)]).query("status == 'ok'")
    starts, ends = rows["start"].to_numpy(), rows["end"].to_numpy()
    overlaps = np.minimum(spans[:, 1:], ends) - np.maximum(spans[:, :1], starts)
    joined = rows["label"].to_numpy()[overlaps.argmax(axis=1)]
    energy = np.square(clean, dtype=float)
    kept = sum(
        energy[round(a * RATE) : round(b * RATE)].sum() for a, b in zip(starts, ends, strict=True)
    )
    truth = part["label"].to_numpy()
    return np.array(
        [np.mean(alone == truth), np.mean(joined == truth), kept / energy.sum(), len(rows)]
    )


def report_cutting(model: subtone.Model, test: pd.DataFrame) -> None:
    def rows() -> Iterable[Sequence[object]]:
        parts = test[:CLIPS_PER_RECORDING], test[CLIPS_PER_RECORDING:]
        for pause, noise, snr in JOINS:
            scores = [score_joined(model, part, pause, noise, snr) for part in parts]
            alone, joined, kept, count = np.mean(scores, axis=0)
            background = f"{noise.capitalize()}, {snr} dB down" if noise else "None"
            yield (
                pause,
                background,
                f"{count:g}",
                percent(kept, 2),
                percent(joined, 1),
                percent(alone, 1),
            )

    header = ["Pause, s", "Background", "Rows", "Energy kept, %", "Accuracy, %", "One by one, %"]
    print_table(header, rows())


def report_speed(clips: pd.DataFrame) -> None:
    block, _ = sounds.join(list(clips["audio"][:10]), pause=1)
    tracemalloc.start()
    started = time.process_time()
    blocks = itertools.repeat(block, math.ceil(3 * 3600 * RATE / len(block)))
    count = sum(1 for _ in cut(blocks))
    seconds, peak = time.process_time() - started, tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    print(f"Three hours: {count:,} utterances, {seconds:.1f} CPU seconds, {peak / 1e6:.0f} MB\n")


def main() -> None:
    parts = ["refusals", "speed", "agreement", "cutting"]
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("table", type=Path)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--labels-per-class", type=int, default=15)
    arguments = parser.parse_args()
    clips = subtone.read_clips(arguments.table)
    clips["audio"] = clips["path"].map(read)
    if "refusals" in arguments.only:
        report_refusals(clips)
    if "speed" in arguments.only:
        report_speed(clips)
    if {"agreement", "cutting"} & set(arguments.only):
        model, test = train(clips, arguments.labels_per_class)
    if "agreement" in arguments.only:
        report_agreement(model, test)
    if "cutting" in arguments.only:
        report_cutting(model, test)


if __name__ == "__main__":
    main()
