"""CPU time and memory to read a folder, a table and a list of many clips.

python benchmarks/reading_clips.py [COUNT]
"""

import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from subtone import read_clips


def peak_megabytes() -> float:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6


def measure(source: Path | list[str]) -> tuple[float, float]:
    read_clips("one.wav")  # Loads what any run needs.
    before, start = peak_megabytes(), time.process_time()
    read_clips(source)
    return time.process_time() - start, peak_megabytes() - before


def main(count: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        names = [f"speaker{i // 1000}/clip{i}.wav" for i in range(count)]
        for name in names:
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).touch()
        table = folder / "clips.csv"
        rows = (f"{name},class{i % 7},s{i // 1000},0.5,{i + 1}.25" for i, name in enumerate(names))
        table.write_text("\n".join(["file,label,speaker,start,end", *rows]))
        sources = {"Folder": folder, "CSV table": table, "List": [f"{folder}/{n}" for n in names]}
        print(f"| {count:,} clips as a | CPU seconds | Added memory, MB |\n|---|---|---|")
        for name, source in sources.items():
            with ProcessPoolExecutor(1) as fresh:
                seconds, megabytes = fresh.submit(measure, source).result()
            print(f"| {name} | {seconds:.1f} | {megabytes:.0f} |")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100_000)
