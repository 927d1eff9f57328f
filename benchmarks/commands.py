"""CPU seconds of each command and method on one core, with features cached. Needs Linux.

    python -m benchmarks.commands CLIPS [--sizes 200 2000] [--only WORD]

CLIPS is a table of short recordings, with labels and speakers. ``benchmarks.speed`` times the
making of features, which would hide everything else here.
"""

import argparse
import tempfile
from pathlib import Path

import subtone
from benchmarks.timing import material
from benchmarks.timing.processes import SUBTONE, run
from subtone.learn.registry import METHODS

CLIPS_PER_LABEL = 20
"""Of each class, so that the labels grow with the input."""
JOBS = [
    *(f"train CLIPS --method {method} -o new.subtone" for method in METHODS),
    "predict MODEL CLIPS -o out.csv",
    "predict MODEL CLIPS -o out.xlsx",
    "predict MODEL CLIPS --format textgrid -o grids",
    "predict MODEL CLIPS --adapt --summary summary.csv -o out.csv",
    "features CLIPS -o out.parquet",
    "features CLIPS -o out.csv",
    "features CLIPS -o out.arff",
    "evaluate CLIPS --labels-per-class 5,all",
    "evaluate CLIPS --report out.html",
    "evaluate CLIPS --model MODEL",
    "suggest CLIPS",
    "info MODEL",
]


def time_job(job: str, clips: Path, model: Path) -> float:
    words = ({"CLIPS": clips, "MODEL": model}.get(word, word) for word in job.split())
    return run(SUBTONE, *words, cache=model.with_name("cache")).cpu_seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=[200, 2000])
    parser.add_argument("--only", default="", help="Run only the commands that hold this word.")
    arguments = parser.parse_args()
    corpus = subtone.read_clips(arguments.clips).sample(frac=1, random_state=0)
    with tempfile.TemporaryDirectory() as scratch:
        model = Path(scratch, "model.subtone")
        clips = material.write_variants(corpus, Path(scratch, "many"), count=max(arguments.sizes))
        tables = {size: Path(scratch, f"{size}.csv") for size in arguments.sizes}
        for size, table in tables.items():
            material.keep_few_labels(clips.head(size), size // CLIPS_PER_LABEL).to_csv(
                table, index=False
            )
            time_job("train CLIPS --no-check-speech -o MODEL", table, model)  # Fills the cache.
        print("| Command |", *(f"{size:,} clips |" for size in tables))
        print("|---|" + "--:|" * len(tables))
        for job in (job for job in JOBS if arguments.only in job):
            seconds = (time_job(job, table, model) for table in tables.values())
            print(f"| `{job}` |", *(f"{each:.1f} |" for each in seconds), flush=True)


if __name__ == "__main__":
    main()
