"""``subtone features``."""

from pathlib import Path
from typing import Annotated, Any

import typer

from subtone.cli import options
from subtone.features.registry import DEFAULT_FEATURES


@options.extraction(check_speech=False)
def features(
    clips: options.ManyClips,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="OUT", help="A .csv, .parquet or .arff file.")
    ],
    feature_set: options.Features = DEFAULT_FEATURES,
    labels_from_folders: options.LabelsFromFolders = False,
    split_channels: options.SplitChannels = False,
    column: options.Column = None,
    **extraction: Any,
) -> None:
    """Write a table with a row of features for each clip."""
    from subtone.audio.decode import warm_up

    warm_up(clips)  # The decoder starts while the imports below load.

    from subtone.cli.inputs import protect_inputs
    from subtone.cli.outcomes import Outcomes
    from subtone.clips.read import read_clips
    from subtone.clips.write import write_table
    from subtone.features.extract import stream_features
    from subtone.features.extractor import Extractor

    extractor = Extractor(feature_set, **extraction)
    table = read_clips(
        clips, labels_from_folders=labels_from_folders, split_channels=split_channels, column=column
    )
    protect_inputs(clips, table["path"], outputs=[output])
    outcomes = Outcomes()
    write_table(outcomes.watch(stream_features(table, extractor)), output)
    outcomes.finish()
