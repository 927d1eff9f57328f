"""``subtone train``."""

import logging
from pathlib import Path
from typing import Annotated, Any

import typer

from subtone.cli import options
from subtone.features.registry import DEFAULT_FEATURES
from subtone.learn.registry import DEFAULT_METHOD

log = logging.getLogger(__name__)


@options.extraction()
def train(
    clips: options.Clips,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="MODEL", help="The model file to write.")
    ],
    unlabelled: options.Unlabelled = None,
    method: options.Method = DEFAULT_METHOD,
    features: options.Features = DEFAULT_FEATURES,
    seed: options.Seed = 0,
    settings: options.Settings = None,
    embed_encoder: Annotated[
        bool, typer.Option("--embed-encoder", help="Carry the encoder, to predict with no network.")
    ] = False,
    labels_from_folders: options.LabelsFromFolders = False,
    split_channels: options.SplitChannels = False,
    column: options.Column = None,
    **extraction: Any,
) -> None:
    """Train a model on clips, of which only a few need labels."""
    from subtone.cli.inputs import open_clips, open_pools
    from subtone.features.records import Status
    from subtone.model import training

    model = training.train(
        open_clips(
            [clips],
            outputs=[output],
            labels_from_folders=labels_from_folders,
            split_channels=split_channels,
            column=column,
        ),
        unlabelled=open_pools(unlabelled, outputs=[output], split_channels=split_channels),
        method=method,
        features=features,
        seed=seed,
        params=options.parse_settings(settings),
        **extraction,
    )
    (model.with_encoder(weights=extraction["weights"]) if embed_encoder else model).save(output)
    log.info(
        "Saved %s: %d classes, from %d labelled and %d unlabelled clips.",
        output,
        len(model.classes),
        sum(model.training["labelled"].values()),
        model.training["unlabelled"],
    )
    if Status.UNREADABLE in model.training["left_out"]:
        raise typer.Exit(1)
