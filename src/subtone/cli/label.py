"""``subtone label``."""

import logging
from pathlib import Path
from typing import Annotated, Any

import typer

from subtone.cli import options, servers
from subtone.errors import UsageError
from subtone.features.registry import DEFAULT_FEATURES

log = logging.getLogger(__name__)


@options.extraction(cluster=False)
def label(
    clips: options.Clips,
    table: Annotated[
        Path | None,
        typer.Option(
            "--table",
            metavar="TABLE",
            help="Where labels go. [default: CLIPS if it is a table, else CLIPS/labels.csv]",
        ),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="MODEL",
            help="The model file to write. [default: a new one beside the table]",
        ),
    ] = None,
    classes: Annotated[
        str | None, typer.Option(metavar="A,B,...", help="Classes to offer, in the keys' order.")
    ] = None,
    utterance_seconds: options.Utterances = None,
    features: options.Features = DEFAULT_FEATURES,
    seed: options.Seed = 0,
    open_browser: Annotated[
        bool, typer.Option("--browser/--no-browser", help="Open the page.")
    ] = True,
    port: servers.Port = 8001,
    host: servers.Host = servers.LOOPBACK,
    token: servers.Token = None,
    names: servers.AllowedHosts = None,
    labels_from_folders: options.LabelsFromFolders = False,
    split_channels: options.SplitChannels = False,
    column: options.Column = None,
    **extraction: Any,
) -> None:
    """Label the most useful clips by ear in a browser, while a model learns from them."""
    servers.require_web()

    from subtone.features.extractor import Extractor
    from subtone.features.tables import is_feature_table
    from subtone.labelling.opening import open_session
    from subtone.web.hosting import listen
    from subtone.web.labelling import create_app

    if is_feature_table(clips):
        raise UsageError("Labelling is by ear, so it needs audio rather than a feature table.")
    with listen(host, port, token=token, names=names or ()) as listener:
        session = open_session(
            clips,
            table=table,
            model_file=output,
            classes=[name for name in (classes or "").split(",") if name.strip()],
            seed=seed,
            extractor=Extractor(
                features,
                utterance_seconds=utterance_seconds,
                **extraction,
            ),
            labels_from_folders=labels_from_folders,
            split_channels=split_channels,
            column=column,
        )
        log.info("Label at %s (Ctrl-C stops it)", listener.url)
        if open_browser:
            servers.open_page(listener.url)
        listener.serve(create_app(session))
    session.close()
