"""Show how the time and memory of the commands grow with their input. Needs Linux.

    python -m benchmarks.scale CLIPS [--files 100000] [--features F] [--only train]

CLIPS is a table of short recordings, with labels and speakers. The many files are variations of
half a second each, so that the run stays short: memory follows their number, not their length.
"""

import argparse
import tempfile
from pathlib import Path

import pandas as pd

import subtone
from benchmarks.timing import material
from benchmarks.timing.processes import SUBTONE, run
from subtone.features.registry import DEFAULT_FEATURES
from subtone.runtime import count_cores


def report(name: str, size: str, *command: object, cache: Path | None = None) -> None:
    done = run(SUBTONE, *command, cores=count_cores(), watch=True, cache=cache)
    print(f"| {name} | {size} | {done.cpu_seconds:,.1f} | {done.megabytes:,.0f} |", flush=True)


def long_recordings(corpus: pd.DataFrame, model: Path, folder: Path) -> None:
    for minutes in (3, 180):
        material.write_recording(corpus, folder / f"{minutes}", minutes=minutes)
        report(
            "predict", f"{minutes} minutes", "predict", model, folder / f"{minutes}", "-o", "o.csv"
        )


def many_files(corpus: pd.DataFrame, model: Path, folder: Path, *, most: int, only: str) -> None:
    features = ("--features", subtone.load(model).features.name)
    clips = material.keep_few_labels(material.write_variants(corpus, folder / "many", count=most))
    for count in (most // 10, most):
        table, cache, size = folder / "clips.csv", folder / f"cache-{count}", f"{count:,} files"
        clips.head(count).to_csv(table, index=False)
        if only != "train":
            for name, *command in (
                ("predict", "predict", model, table, "-o", "o.csv"),
                ("features, cached", "features", table, *features, "-o", "o.parquet"),
                ("cache show", "cache", "show"),
            ):
                report(name, size, *command, cache=cache)
        if only != "predict":
            report("train", size, "train", table, *features, "-o", "o.subtone")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", type=Path)
    parser.add_argument("--files", type=int, default=100_000)
    parser.add_argument("--features", default=DEFAULT_FEATURES)
    parser.add_argument("--only", choices=["predict", "train"], default="")
    arguments = parser.parse_args()
    corpus = subtone.read_clips(arguments.clips).sample(frac=1, random_state=0)
    print("| Command | Input | CPU seconds | Peak memory, MB |\n|---|---|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        model = Path(scratch, "model.subtone")
        subtone.train(corpus.groupby("label").head(5), features=arguments.features).save(model)
        if arguments.only != "train":
            long_recordings(corpus, model, Path(scratch))
        many_files(corpus, model, Path(scratch), most=arguments.files, only=arguments.only)


if __name__ == "__main__":
    main()
