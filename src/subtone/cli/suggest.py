"""``subtone suggest``."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from subtone.cli import options
from subtone.errors import TableError, UsageError
from subtone.features.registry import DEFAULT_FEATURES


@options.extraction()
def suggest(
    clips: options.Clips,
    count: Annotated[int, typer.Option("-n", metavar="N", help="How many clips.")] = 20,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="OUT",
            help="A clip table to fill in. [default: CSV on standard output]",
        ),
    ] = None,
    wrong: Annotated[
        bool, typer.Option("--wrong", help="List all the labels that look wrong instead.")
    ] = False,
    unlabelled: options.Unlabelled = None,
    utterance_seconds: options.Utterances = None,
    features: options.Features = DEFAULT_FEATURES,
    seed: options.Seed = 0,
    labels_from_folders: options.LabelsFromFolders = False,
    split_channels: options.SplitChannels = False,
    column: options.Column = None,
    **extraction: Any,
) -> None:
    """List the clips most worth labelling next, and the labels that look wrong."""
    from subtone.cli.inputs import open_clips, open_pools
    from subtone.clips.write import TABLE_FORMATS, choose_format, write_table
    from subtone.labelling import suggest as suggestions

    choose_format(output, None, TABLE_FORMATS)
    if output and _holds_labels(output):
        raise UsageError(f"{output} holds labels, which would be lost. Choose another name.")
    find = suggestions.find_wrong_labels if wrong else partial(suggestions.suggest, n=count)
    found = find(
        open_clips(
            [clips],
            outputs=[output],
            labels_from_folders=labels_from_folders,
            split_channels=split_channels,
            column=column,
        ),
        unlabelled=open_pools(unlabelled, outputs=[output], split_channels=split_channels),
        features=features,
        seed=seed,
        utterance_seconds=utterance_seconds,
        **extraction,
    )
    write_table([found], output)


def _holds_labels(path: Path) -> bool:
    from subtone.clips.read import read_clips

    try:
        return path.is_file() and bool(read_clips(path)["label"].notna().any())
    except TableError:  # A slip in filling it in must not cost the user the rest.
        return len(path.read_bytes().splitlines()) > 1
