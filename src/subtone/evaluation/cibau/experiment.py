"""From a labelled corpus to the paper's tables."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

from subtone.clips.read import Clips, read_clips
from subtone.evaluation.cibau import report
from subtone.evaluation.cibau.paper import PARTITIONS
from subtone.evaluation.cibau.partitions import Partition, balanced_partitions, speaker_partitions
from subtone.evaluation.cibau.systems import BEST, DEEP, DEFAULT, MLP, UNTAUGHT, System, plan_trials
from subtone.evaluation.results import Results
from subtone.evaluation.trials import run_trials
from subtone.features.extractor import Extractor
from subtone.features.registry import DEFAULT_FEATURES
from subtone.learn.registry import make_learner
from subtone.model.dataset import Dataset, load_dataset
from subtone.model.training import check_labels, report_left_out

TITLE = "Cibau et al.: a deep autoencoder"
QUICK_RUNS = 2

log = logging.getLogger(__name__)


def reproduce(
    clips: Clips,
    folder: Path,
    *,
    quick: bool = False,
    trials: int | None = None,
    epochs: int | None = None,
    features: str = DEFAULT_FEATURES,
    seed: int = 0,
    workers: int | None = None,
) -> str:
    """Write tables and plots to ``folder``, reusing the trials in it, and return the Markdown.

    Parameters
    ----------
    clips : a corpus, of which the labelled clips are used
    quick : run only the first two partitions, and leave out only the first two speakers
    trials : how many balanced partitions; by default ten, as in the paper
    epochs : for each step of each of the paper's networks
    features : for subtone's default method; the paper's networks always take ``cibau46``
    """
    results = Results(folder, TITLE)
    classic, own = _load(clips, features, workers)
    most = QUICK_RUNS if quick else None
    balanced = balanced_partitions(classic.clips["label"], trials or most or PARTITIONS, seed=seed)
    by_speaker = speaker_partitions(classic.clips)[:most]
    if not by_speaker:
        log.warning("To leave a speaker out, every clip needs a speaker, and every class two.")

    networks = _Runner(classic, folder, {"epochs": epochs}, seed, workers)
    # The default uses all cores itself. Its trials lie apart, so that they can be redone alone.
    default = _Runner(own, folder / "default", {}, seed, workers=1)

    shared = networks.run([*DEEP, MLP], balanced, "The paper's partitions")
    report.describe_partitions(results, classic.clips, balanced)
    report.add_paper_tables(results, classic, shared)

    shared += default.run([DEFAULT], balanced, "The default, on the paper's partitions")
    apart = networks.run([BEST, UNTAUGHT, MLP], by_speaker, "Leaving a speaker out")
    apart += default.run([DEFAULT], by_speaker, "The default, leaving a speaker out")
    report.add_comparison(results, shared, apart, features=features)
    return results.markdown


def _load(clips: Clips, features: str, workers: int | None) -> tuple[Dataset, Dataset]:
    """Describe the labelled clips for the paper's networks, and the same ones for the default."""
    extractor = Extractor(features, workers=workers)
    table = read_clips(clips)
    check_labels(table)
    table = table[table["label"].notna()]
    own = load_dataset(
        table, extractor=extractor, with_views=make_learner(DEFAULT.method).uses_views
    )
    classic = load_dataset(
        table, extractor=Extractor("cibau46", check_speech=False, workers=workers)
    )
    usable = classic.usable & own.usable
    report_left_out(own.clips[~usable])
    check_labels(own.clips[usable])
    return classic.take(usable), own.take(usable)


@dataclass(frozen=True)
class _Runner:
    dataset: Dataset
    folder: Path
    params: Mapping[str, Any]
    seed: int
    workers: int | None

    def run(
        self, systems: Sequence[System], partitions: Sequence[Partition], description: str
    ) -> list[report.Outcome]:
        runs = [(system, partition) for partition, system in product(partitions, systems)]
        trials = list(plan_trials(self.dataset, runs, params=self.params, seed=self.seed))
        outcomes = run_trials(trials, self.folder, description, workers=self.workers, threads=True)
        return [
            report.Outcome(
                system, self.dataset.clips.iloc[partition.scored], steps.pop("predicted"), steps
            )
            for (system, partition), steps in zip(runs, outcomes, strict=True)
        ]
