"""``subtone reproduce deng``."""

import math
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, TypeVar

import typer

from subtone.cli import options
from subtone.errors import UsageError

T = TypeVar("T")


def _option(metavar: str, help: str, **limits: Any) -> Any:
    return typer.Option(metavar=metavar, help=help, **limits)


def deng(
    clips: Annotated[
        Path, typer.Argument(metavar="CLIPS", help="A labelled clip table, or a corpus's folder.")
    ],
    unlabelled: Annotated[
        list[Path] | None,
        _option("CLIPS", "Another corpus, for Table VII and the figures. Repeatable."),
    ] = None,
    output: Annotated[
        Path,
        typer.Option("--output", "-o", metavar="FOLDER", help="For the results. A run resumes."),
    ] = Path("deng-results"),
    only: Annotated[
        str | None,
        _option("PARTS", "Any of table3 to table7, more-labels, figure2, figure3, with commas."),
    ] = None,
    quick: Annotated[
        bool, typer.Option("--quick", help="Try it out: few clips, epochs, settings and trials.")
    ] = False,
    trials: Annotated[
        int | None, _option("N", "Draws of the labels. [default: 10]", min=1, max=1000)
    ] = None,
    units: Annotated[
        str | None, _option("N,N", "Widths to search. [default: 128,256,512,1024]")
    ] = None,
    learning_rates: Annotated[
        str | None, _option("R,R", "Rates to search. [default: 0.1,0.01,0.001,0.0001]")
    ] = None,
    epochs: Annotated[int | None, _option("N", "At most. [default: 100]", min=1)] = None,
    labels_per_class: Annotated[
        str | None, _option("N,N", "The tables' budgets. [default: the paper's, scaled]")
    ] = None,
    test_speakers: Annotated[
        str | None, _option("S,S", "[default: the split column's test set, or every third]")
    ] = None,
    transfer: Annotated[
        Path | None, _option("CLIPS", "The corpus for Figure 3, if it is another.")
    ] = None,
    kinds: Annotated[
        str | None,
        _option(
            "COLUMN,TRAIN,TEST",
            "Figure 3's kinds of speech. [default: mode,whispered,normal or "
            "intensity,strong,normal]",
        ),
    ] = None,
    features: options.Features = "is09",
    seed: options.Seed = 0,
    device: options.Device = "auto",
    workers: options.Workers = None,
) -> None:
    """Rerun Tables III to VII and Figures 2 and 3 of Deng et al. on any corpus."""
    from subtone.evaluation.deng.protocol import Kinds
    from subtone.evaluation.deng.reproduce import QUICK, reproduce
    from subtone.evaluation.deng.study import Effort

    kind_names = _split("--kinds", kinds, str)
    if kind_names and (len(kind_names) != 3 or kind_names[1].lower() == kind_names[2].lower()):
        raise UsageError(f"--kinds takes a column and two of its values, not {kinds!r}.")
    given: dict[str, Any] = {
        "trials": trials,
        "units": _split("--units", units, _count),
        "learning_rates": _split("--learning-rates", learning_rates, _rate),
        "epochs": epochs,
    }
    given = {name: value for name, value in given.items() if value}
    effort = replace(QUICK if quick else Effort(), seed=seed, device=device, workers=workers)
    page = reproduce(
        clips,
        output,
        unlabelled=unlabelled or (),
        transfer=transfer,
        kinds=Kinds(*kind_names) if kind_names else None,
        only=_split("--only", only, str.lower),
        features=features,
        test_speakers=_split("--test-speakers", test_speakers, str),
        labels_per_class=_split("--labels-per-class", labels_per_class, _count),
        effort=replace(effort, **given),
        quick=quick,
    )
    typer.echo(page, nl=False)


def _split(option: str, text: str | None, read: Callable[[str], T]) -> list[T]:
    try:
        return [read(each.strip()) for each in (text or "").split(",") if each.strip()]
    except ValueError as error:
        raise UsageError(f"{option} takes numbers above 0, with commas, not {text!r}.") from error


def _count(text: str) -> int:
    _rate(text)
    return int(text)


def _rate(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise ValueError(text)
    return float(text)
