"""Measure the default method on a corpus, and print a Markdown table.

python -m benchmarks.accuracy protocol|hard-cases|rooms|steps|ablation CLIPS [--other CLIPS]
python -m benchmarks.accuracy cost CLIPS

CLIPS needs the `fold` and `draw` columns that `subtone corpus get` writes. `hard-cases` and `rooms`
take clips from another corpus too.
"""

import argparse
from importlib import import_module

from benchmarks.accuracy.corpus import Corpus
from subtone.features.registry import DEFAULT_FEATURES

DRAWS = {"protocol": 5, "hard-cases": 3, "rooms": 5, "steps": 5, "ablation": 1, "cost": 1}
NEED_ANOTHER = ("hard-cases", "rooms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("benchmark", choices=DRAWS)
    parser.add_argument("clips")
    parser.add_argument("--other")
    parser.add_argument("--features", default=DEFAULT_FEATURES)
    parser.add_argument("--draws", type=int)
    arguments = parser.parse_args()
    name = arguments.benchmark
    if (name in NEED_ANOTHER) != bool(arguments.other):
        parser.error(f"--other goes with {' and '.join(NEED_ANOTHER)}, and only with them")
    tables = filter(None, [arguments.clips, arguments.other])
    draws = arguments.draws or DRAWS[name]
    corpora = [Corpus.load(table, features=arguments.features, draws=draws) for table in tables]
    table = import_module(f"{__package__}.{name.replace('-', '_')}").measure(*corpora)
    cells = table.map("{:.1f}".format, na_action="ignore").fillna("")
    for row in [["", *table.columns], ["---"] * (table.shape[1] + 1), *cells.itertuples()]:
        print(f"| {' | '.join(map(str, row))} |")


if __name__ == "__main__":
    main()
