"""``subtone predict``."""

from pathlib import Path
from typing import Annotated, Any

import typer

from subtone.cli import options
from subtone.errors import UsageError


@options.extraction()
def predict(
    model_file: options.ModelFile,
    clips: options.ManyClips,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="OUT",
            help="A table or annotation file, by its suffix. [default: CSV on standard output]",
        ),
    ] = None,
    output_format: Annotated[
        str | None,
        typer.Option("--format", metavar="NAME", help="textgrid, elan, audacity or label-studio."),
    ] = None,
    adapt: options.Adapt = False,
    min_confidence: options.MinConfidence = None,
    utterance_seconds: options.Utterances = None,
    plot: Annotated[
        Path | None,
        typer.Option(metavar="IMAGE", help="Draw each waveform with its emotions along it."),
    ] = None,
    summary: Annotated[
        Path | None,
        typer.Option(metavar="TABLE", help="Write each class's share by file and speaker."),
    ] = None,
    split_channels: options.SplitChannels = False,
    column: options.Column = None,
    **extraction: Any,
) -> None:
    """Predict the emotion of each clip, or of each utterance in a long recording."""
    from subtone.audio.decode import warm_up

    warm_up(clips)  # The decoder starts while the imports below load.

    import pandas as pd

    from subtone.cli.inputs import open_clips
    from subtone.cli.outcomes import Outcomes
    from subtone.clips.write import write_predictions, write_table
    from subtone.model.model import load

    outputs = _check_outputs(model_file, output, output_format, plot, summary)
    model = load(model_file)
    table = open_clips(
        clips, outputs=outputs, with_labels=False, split_channels=split_channels, column=column
    )
    if (plot or utterance_seconds) and not isinstance(table, pd.DataFrame):
        raise UsageError("--plot and --utterances need audio rather than a feature table.")
    outcomes = Outcomes()
    frames = outcomes.watch(
        model.stream(
            table,
            adapt=adapt,
            min_confidence=min_confidence,
            utterance_seconds=utterance_seconds,
            **extraction,
        )
    )
    if not (plot or summary):
        write_predictions(frames, output, format=output_format, clips=table)
    else:
        predictions = pd.concat(frames, ignore_index=True)
        write_predictions([predictions], output, format=output_format, clips=table)
        if summary:
            from subtone.evaluation.summary import summarise

            write_table([summarise(predictions)], summary)
        if plot:
            from subtone.evaluation.timeline import plot_timeline

            plot_timeline(predictions, table, plot)
    outcomes.finish()


def _check_outputs(
    model_file: Path,
    output: Path | None,
    output_format: str | None,
    plot: Path | None,
    summary: Path | None,
) -> list[Path]:
    """Refuse wrong outputs before any work, and list the files that will be replaced."""
    from subtone.clips.write import PREDICTION_FORMATS, TABLE_FORMATS, choose_format
    from subtone.files import check_output

    outputs = [path for path in (output, plot, summary) if path]
    if len({path.resolve() for path in outputs}) < len(outputs):
        raise UsageError("--output, --plot and --summary each need a file of their own.")
    is_per_recording = (output_format or "").lower() in ("textgrid", "elan", "audacity")
    if output and is_per_recording and output.is_dir():
        outputs.remove(output)  # It gets a new file for each recording.
    for path in outputs:
        check_output(path, [model_file])
    choose_format(output, output_format, PREDICTION_FORMATS)
    choose_format(summary, None, TABLE_FORMATS)
    if plot:
        from subtone.evaluation.plots import image_format

        image_format(plot)
    return outputs
