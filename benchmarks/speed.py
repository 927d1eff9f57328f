"""Time subtone beside its peers in one run, each from an empty cache. Needs Linux and 2 cores.

    python -m benchmarks.speed CLIPS [--only CONTEST]... [--chart IMAGE]

CLIPS is a table of at least 500 short recordings, with labels and speakers.
"""

import argparse
import statistics
import sys
import tempfile
import timeit
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

import subtone
from benchmarks.timing import material, nkululeko
from benchmarks.timing.environments import find_python
from benchmarks.timing.processes import SUBTONE, run
from subtone.audio import RATE
from subtone.audio.decode import read
from subtone.evaluation import plots

HERE = Path(__file__).parent
WORK = HERE / "timing" / "work.py"
CLIPS, FEW_CLIPS, MINUTES = 500, 16, 10


class Row(NamedTuple):
    work: str
    beside: str
    ours: str
    theirs: str = ""
    ratio: float | None = None


class Bench:
    """The material of the contests, in a scratch folder."""

    def __init__(self, table: Path, folder: Path) -> None:
        corpus = subtone.read_clips(table).sample(frac=1, random_state=0)
        self.folder, self.model = folder, folder / "model.subtone"
        self.short, self.few, self.long = folder / "short", folder / "few", folder / "long"
        self.clips = material.write_clips(corpus.head(CLIPS), self.short)
        material.write_clips(corpus.head(FEW_CLIPS), self.few)
        material.write_recording(corpus, self.long, minutes=MINUTES)
        self.one = material.write_clips(corpus.tail(1), folder / "one")["file"][0]
        subtone.train(corpus.groupby("label").head(5)).save(self.model)
        self.inputs = {f"{CLIPS} clips": self.short, f"{MINUTES} minutes": self.long}

    def time_call(self, python: object, *job: object, cores: int = 1) -> tuple[float, float]:
        """Give the seconds of a warm call, and of the whole program."""
        done = run(python, "-P", WORK, *job, self.one, cores=cores)
        return float(done.output.split()[-1]), done.seconds


def rates(work: str, beside: str, ours: float, theirs: float) -> Row:
    return Row(work, beside, f"{ours:,.0f} s/s", f"{theirs:,.1f} s/s", ours / theirs)


def times(work: str, beside: str, ours: float, theirs: float) -> Row:
    return Row(work, beside, f"{ours:.3g} s", f"{theirs:.3g} s", theirs / ours)


def is09(bench: Bench) -> Iterator[Row]:
    for name, folder in bench.inputs.items():
        audio = material.count_seconds(folder)
        call, program = bench.time_call(
            find_python("opensmile"), "opensmile_extract", "IS09", folder
        )
        ours, _ = bench.time_call(sys.executable, "subtone_extract", "is09", folder)
        command = run(SUBTONE, "features", folder, "--features", "is09", "-o", "out.parquet")
        yield rates(f"is09, {name}, Python", "openSMILE IS09", audio / ours, audio / call)
        yield times(f"is09, {name}, command", "openSMILE IS09", command.seconds, program)


def predict(bench: Bench) -> Iterator[Row]:
    for name, folder in bench.inputs.items():
        audio = material.count_seconds(folder)
        ours, _ = bench.time_call(sys.executable, "subtone_predict", bench.model, folder)
        command = run(SUBTONE, "predict", bench.model, folder, "-o", "out.csv")
        call, program = bench.time_call(
            find_python("opensmile"), "opensmile_extract", "ComParE_2016", folder
        )
        yield rates(f"predict, {name}, Python", "openSMILE ComParE", audio / ours, audio / call)
        yield times(f"predict, {name}, command", "openSMILE ComParE", command.seconds, program)

        # It pads each clip to 30 s, so a few clips tell the time that all would take.
        sample, scale = (bench.few, CLIPS / FEW_CLIPS) if folder == bench.short else (folder, 1)
        call, _ = bench.time_call(
            find_python("transformers"), "transformers_encode", "openai/whisper-base", sample
        )
        theirs = audio / (call * scale)
        yield rates(f"predict, {name}, Python", "transformers Whisper-base", audio / ours, theirs)


def cold(bench: Bench) -> Iterator[Row]:
    clips, bundle = bench.clips.groupby("label").head(8), bench.folder / "bundle"
    experiment = nkululeko.configure(clips, bench.folder / "cold", features="os")
    run(*nkululeko.command("nkululeko", "--config", experiment))
    run(*nkululeko.command("bundle", "--config", experiment, "--output", bundle))
    commands = (
        [SUBTONE, "predict", bench.model, bench.one],
        nkululeko.command("infer", bundle, "--file", bench.one),
    )
    turns = [[run(*command, cores=2).seconds for command in commands] for _ in range(7)]
    ours, theirs = (run(*command, cores=2, watch=True).megabytes for command in commands)
    beside = "nkululeko, openSMILE features"
    yield times("cold predict of one clip", beside, *np.median(turns, axis=0))
    yield Row("its peak memory", beside, f"{ours:.0f} MB", f"{theirs:.0f} MB")


def train(bench: Bench) -> Iterator[Row]:
    clips, table = bench.clips, bench.folder / "clips.csv"
    material.keep_few_labels(clips).to_csv(table, index=False)
    ours = run(SUBTONE, "train", table, "-o", "out.subtone", cores=2)
    experiment = nkululeko.configure(clips, bench.folder / "train", features="whisper")
    theirs = run(*nkululeko.command("nkululeko", "--config", experiment), cores=2)
    yield times(f"train, {CLIPS} clips", "nkululeko, Whisper-base", ours.seconds, theirs.seconds)


def epoch(_: Bench) -> Iterator[Row]:
    table = run(sys.executable, HERE / "ssae_epoch.py", "--units", 128, 1024).output
    for line in table.splitlines()[-2:]:
        units, theirs, ours = map(float, line.split("|")[1:4])
        work = f"SS-AE-Skip epoch, {units:.0f} units"
        yield times(work, "PyTorch with a DataLoader", ours / 1000, theirs / 1000)


def cores(bench: Bench) -> Iterator[Row]:
    for name, folder in bench.inputs.items():
        job = (sys.executable, "subtone_predict", bench.model, folder)
        two, one = (bench.time_call(*job, cores=count)[0] for count in (2, 1))
        yield times(f"predict, {name}, 2 cores", "subtone on 1 core", two, one)


def latency(bench: Bench) -> Iterator[Row]:
    seconds = statistics.median(run(SUBTONE, "--help").seconds for _ in range(9))
    yield Row("subtone --help", "", f"{seconds * 1000:.0f} ms")
    model = subtone.load(bench.model)
    samples = read(bench.long / "recording.wav", end=3)
    turns = timeit.repeat(
        lambda: model.predict_signal(samples, RATE, device="cpu"), number=1, repeat=30
    )
    yield Row("warm predict_signal of 3 s", "", f"{statistics.median(turns) * 1000:.0f} ms")


CONTESTS = {each.__name__: each for each in (is09, predict, cold, train, epoch, cores, latency)}


def draw(rows: list[Row], image: Path) -> None:
    ratios = {f"{row.work}\nbeside {row.beside}": row.ratio for row in rows if row.ratio}
    with plots.figure(8, 0.8 + 0.38 * len(ratios)) as figure:
        axes = figure.subplots()
        widths = np.array(list(ratios.values()))
        bars = axes.barh(list(ratios), widths - 1, left=1, color=plots.look(1)["color"])
        axes.bar_label(bars, [f"{ratio:.1f}" for ratio in widths], padding=3)
        axes.axvline(1, color=plots.INK, linewidth=1)
        axes.set(xscale="log", xlabel="Times as fast as the peer", ylim=(len(ratios) - 0.4, -0.6))
        axes.set_xticks(ticks := [1, 2, 5, 10, 20, 50], map(str, ticks))
        axes.tick_params(axis="y", labelsize=8, length=0)
        plots.save(figure, image)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", type=Path)
    parser.add_argument("--only", action="append", choices=CONTESTS)
    parser.add_argument("--chart", type=Path)
    arguments = parser.parse_args()
    rows = []
    print("| Work | Beside | subtone | Peer | Times as fast |\n|---|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(arguments.clips, Path(scratch))
        for name in arguments.only or CONTESTS:
            for row in CONTESTS[name](bench):
                rows.append(row)
                ratio = f"{row.ratio:.2f}" if row.ratio else ""
                print(f"| {' | '.join([*row[:-1], ratio])} |", flush=True)
    if arguments.chart:
        draw(rows, arguments.chart)


if __name__ == "__main__":
    main()
