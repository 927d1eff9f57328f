"""Opens the corpora, and runs each experiment that they allow."""

from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import pandas as pd

from subtone.clips.corpora import index_corpus
from subtone.clips.corpora.download import TABLE_NAME
from subtone.clips.read import read_clips
from subtone.errors import DataError, UsageError
from subtone.evaluation.deng.corpus import Corpus
from subtone.evaluation.deng.experiments import EXPERIMENTS, FEATURE_SETS, Section
from subtone.evaluation.deng.protocol import Kinds, divide, find_kinds, matched, mismatched
from subtone.evaluation.deng.study import Effort, Study
from subtone.evaluation.results import Results, escape
from subtone.features.extractor import Extractor
from subtone.files import check_output
from subtone.model.training import check_labels

QUICK = Effort(trials=2, units=(128,), learning_rates=(0.01, 0.001), epochs=5)
QUICK_CLIPS = 400
QUICK_FEATURE_SETS = ("is09", "is10")


def reproduce(
    clips: Path,
    output: Path,
    *,
    unlabelled: Sequence[Path] = (),
    transfer: Path | None = None,
    kinds: Kinds | None = None,
    only: Sequence[str] = (),
    features: str = "is09",
    test_speakers: Sequence[str] | None = None,
    labels_per_class: Sequence[int] | None = None,
    effort: Effort,
    quick: bool = False,
) -> str:
    """Write the results into ``output``, and return their Markdown.

    ``transfer`` is the corpus for Figure 3, where that is not ``clips``. ``quick`` takes a sample
    of each corpus. ``subtone reproduce deng --help`` describes the rest.
    """
    if unknown := [name for name in only if name not in EXPERIMENTS]:
        raise UsageError(f"Unknown part {unknown[0]!r}. Choose from: {', '.join(EXPERIMENTS)}.")
    wanted = [name for name in EXPERIMENTS if name in (only or EXPERIMENTS)]
    inputs = [clips, *unlabelled, *filter(None, [transfer])]
    for name in wanted:
        for ending in ("", "-trials", "-z-tests"):
            check_output(output / f"{name}{ending}.csv", inputs)

    # The paper uses every clip, and a whisper may not pass for speech.
    extractor = Extractor(
        features, check_speech=False, device=effort.device, workers=effort.workers
    )

    def open_corpus(path: Path, name: str, *, is_pool: bool = False) -> Corpus:
        table = index_corpus(path) if path.is_dir() and not is_pool else read_clips(path)
        if not is_pool:
            check_labels(table)
        return Corpus(name, _sample(table) if quick else table, extractor, is_pool)

    corpus = open_corpus(clips, _name(clips, inputs))
    source = open_corpus(transfer, _name(transfer, inputs)) if transfer else corpus
    names = {_name(path, inputs): path for path in unlabelled}
    pools = {name: open_corpus(path, name, is_pool=True) for name, path in names.items()}
    if len(pools) < len(unlabelled):
        raise UsageError(
            "Two unlabelled corpora have the same name. Give each once, or rename one."
        )
    kinds = find_kinds(source.clips, kinds)
    if wanted != ["figure3"]:
        divide(corpus.clips, test_speakers)  # Fails before the slow part.

    @cache
    def main_study() -> Study:
        dataset = corpus.dataset()
        protocol = matched(
            dataset.clips,
            dataset.usable,
            test_speakers=test_speakers,
            labels_per_class=labels_per_class,
            seed=effort.seed,
        )
        results.add_text(escape(f"{corpus.name}: {protocol.description}"))
        return Study(corpus, protocol, pools, effort, output)

    def transfer_study() -> Study:
        assert kinds is not None
        dataset, speakers = source.dataset(), None if transfer else test_speakers
        protocol = mismatched(dataset.clips, dataset.usable, kinds, test_speakers=speakers)
        return Study(source, protocol, pools, effort, output)

    lacks = {name: _lack(name, has_pools=bool(pools), has_kinds=bool(kinds)) for name in wanted}
    for name in only:
        if lacks[name]:
            raise DataError(f"{EXPERIMENTS[name][0]} needs {lacks[name]}.")
    results = Results(output, f"Deng et al. (2018) on {escape(corpus.name)}")
    results.add_text(_describe(effort, features, quick))
    for name, lack in lacks.items():
        title, experiment = EXPERIMENTS[name]
        if name == "more-labels" and not main_study().protocol.further_budgets:
            lack = "more clips in the rarest class, and no --labels-per-class"
        if lack:
            results.add_text(f"## {title}\n\nNot run: it needs {lack}.")
            continue
        study = transfer_study() if name == "figure3" else main_study()
        feature_sets = QUICK_FEATURE_SETS if quick else FEATURE_SETS
        experiment(Section(name, title, study, results, feature_sets))
    return results.markdown


def _lack(experiment: str, *, has_pools: bool, has_kinds: bool) -> str | None:
    if experiment == "table6" and not find_spec("opensmile"):
        return "the 'opensmile' extra: pip install '.[opensmile]'"
    if experiment in ("table7", "figure2", "figure3") and not has_pools:
        return "another corpus, given with --unlabelled"
    if experiment == "figure3" and not has_kinds:
        return "a corpus with two kinds of speech, such as RAVDESS: see --transfer and --kinds"
    return None


def _name(path: Path, inputs: Sequence[Path]) -> str:
    """Name a corpus by its file, and by its folder too where that tells it from another."""
    path, others = path.resolve(), {each.resolve() for each in inputs} - {path.resolve()}
    if path.name == TABLE_NAME:
        return path.parent.name
    is_shared = any(other.stem == path.stem for other in others)
    return f"{path.parent.name}/{path.name}" if is_shared else path.stem


def _sample(clips: pd.DataFrame) -> pd.DataFrame:
    sample = clips.sample(min(len(clips), QUICK_CLIPS), random_state=0)
    return sample.sort_index().reset_index(drop=True)


def _describe(effort: Effort, features: str, quick: bool) -> str:
    units, rates = (
        ", ".join(f"{value:g}" for value in sorted(values))
        for values in (effort.units, effort.learning_rates)
    )
    warning = f"**A quick run**, on at most {QUICK_CLIPS} clips a corpus: not for comparison. "
    return (
        f"{warning if quick else ''}Cells are UAR (%): the mean ± deviation (best) of "
        f"{effort.trials} trials, with {features} features. The search tries {units} units and "
        f"learning rates of {rates}, for at most {effort.epochs} epochs."
    )
