"""``subtone demo``."""

from pathlib import Path
from typing import Annotated

import typer

from subtone.cli import options
from subtone.features.registry import DEFAULT_FEATURES


def demo(
    features: options.Features = DEFAULT_FEATURES,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="MODEL",
            help="The model file to write. [default: demo.subtone, numbered if that is taken]",
        ),
    ] = None,
    seed: options.Seed = 0,
    device: options.Device = "auto",
    weights: options.Weights = None,
    workers: options.Workers = None,
) -> None:
    """Train, score and predict on speech that comes with subtone."""
    from subtone.evaluation.demo.tour import tour
    from subtone.files import check_output, unused_name

    output = output or unused_name(Path("demo.subtone"))
    check_output(output, [])
    for part in tour(features, output, seed=seed, device=device, weights=weights, workers=workers):
        typer.echo(part)
