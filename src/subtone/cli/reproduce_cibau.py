"""``subtone reproduce cibau``."""

from pathlib import Path
from typing import Annotated

import typer

from subtone.cli import options
from subtone.features.registry import DEFAULT_FEATURES


def cibau(
    clips: Annotated[
        Path | None,
        typer.Argument(
            metavar="CLIPS",
            help="A labelled clip table, or a corpus's folder. [default: download EMO-DB]",
        ),
    ] = None,
    output: Annotated[
        Path,
        typer.Option("--output", "-o", metavar="FOLDER", help="For the results. A run resumes."),
    ] = Path("cibau-results"),
    quick: Annotated[
        bool, typer.Option("--quick", help="Only two partitions, and two speakers left out.")
    ] = False,
    trials: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, max=1000, help="Balanced partitions. [default: 10]"),
    ] = None,
    epochs: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="For each step. [default: 1000]")
    ] = None,
    features: Annotated[
        str, typer.Option(metavar="F", help="For subtone's default. The networks take cibau46.")
    ] = DEFAULT_FEATURES,
    seed: options.Seed = 0,
    workers: options.Workers = None,
) -> None:
    """Rerun Tables 4 to 6 of Cibau et al., and compare with subtone's default."""
    from subtone.clips.corpora import get_corpus, index_corpus
    from subtone.evaluation.cibau.experiment import reproduce
    from subtone.evaluation.cibau.report import TABLES
    from subtone.files import check_output

    clips = clips or get_corpus("emodb", output / "emodb")
    for name in TABLES:
        check_output(output / f"{name}.csv", [clips])
    page = reproduce(
        index_corpus(clips) if clips.is_dir() else clips,
        output,
        quick=quick,
        trials=trials,
        epochs=epochs,
        features=features,
        seed=seed,
        workers=workers,
    )
    typer.echo(page, nl=False)
