"""``subtone evaluate``."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from subtone.cli import options
from subtone.errors import UsageError
from subtone.features.registry import DEFAULT_FEATURES, FEATURE_SETS
from subtone.learn.registry import DEFAULT_METHOD, METHODS

log = logging.getLogger(__name__)


@options.extraction()
def evaluate(
    clips: options.Clips,
    model: Annotated[
        Path | None,
        typer.Option("--model", metavar="MODEL", help="Score this model, and train nothing."),
    ] = None,
    labels_per_class: Annotated[
        str | None,
        typer.Option(
            metavar="N,N...",
            help="Hide all labels but this many a class, as in 5,15,all. [default: all]",
        ),
    ] = None,
    methods: Annotated[
        list[str] | None,
        typer.Option(
            "--method",
            metavar="M",
            help=f"Repeatable, to compare: {', '.join(METHODS)}. [default: {DEFAULT_METHOD}]",
        ),
    ] = None,
    features: Annotated[
        str | None,
        typer.Option(
            metavar="F", help=f"One of: {', '.join(FEATURE_SETS)}. [default: {DEFAULT_FEATURES}]"
        ),
    ] = None,
    unlabelled: options.Unlabelled = None,
    labels_alone: Annotated[
        bool, typer.Option("--labels-alone", help="Also score with no unlabelled clips.")
    ] = False,
    adapt: options.Adapt = False,
    folds: Annotated[
        int | None,
        typer.Option(metavar="N", help="Folds to make. [default: the fold column, or 5]"),
    ] = None,
    draws: Annotated[
        int | None,
        typer.Option(metavar="N", help="Choices of labels. [default: the draw columns, or 3]"),
    ] = None,
    mapping: Annotated[
        list[str] | None,
        typer.Option(
            "--map",
            metavar="OLD=NEW",
            help="Rename or merge a class; OLD= leaves it out. Repeatable.",
        ),
    ] = None,
    report: Annotated[
        Path | None,
        typer.Option(metavar="HTML", help="Write a report, with a learning curve, as one file."),
    ] = None,
    report_audio: Annotated[
        bool, typer.Option("--report-audio", help="Put the worst mistakes' voices in the report.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print all results as JSON.")] = False,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="OUT", help="Write the scores: a table, or .json."),
    ] = None,
    predictions: Annotated[
        Path | None, typer.Option(metavar="TABLE", help="Write each test clip's predictions.")
    ] = None,
    seed: options.Seed = 0,
    settings: options.Settings = None,
    labels_from_folders: options.LabelsFromFolders = False,
    split_channels: options.SplitChannels = False,
    column: options.Column = None,
    **extraction: Any,
) -> None:
    """Score on unseen speakers: cross-validate methods, or test a saved model."""
    from subtone.cli.inputs import open_clips, open_pools
    from subtone.clips.write import TABLE_FORMATS, choose_format, write_table
    from subtone.evaluation.evaluate import evaluate as run
    from subtone.features.records import Status
    from subtone.features.tables import is_feature_table
    from subtone.files import atomic_write, check_output

    outputs = [path for path in (output, predictions, report) if path]
    if len({path.resolve() for path in outputs}) < len(outputs):
        raise UsageError("--output, --predictions and --report each need a file of their own.")
    for path in outputs:
        check_output(path, [model] if model else [])
    formats = (*TABLE_FORMATS, "json")
    wants_json = choose_format(output, None, formats) == "json"
    choose_format(predictions, None, TABLE_FORMATS)
    if report_audio and (not report or is_feature_table(clips)):
        raise UsageError("--report-audio needs --report, and audio rather than a feature table.")
    with_curve = bool(report and not model)

    pools = open_pools(unlabelled, outputs=outputs, split_channels=split_channels)
    evaluation = run(
        open_clips(
            [clips],
            outputs=outputs,
            labels_from_folders=labels_from_folders,
            split_channels=split_channels,
            column=column,
        ),
        model=model,
        unlabelled=pools or None,
        method=methods,
        features=features,
        params=options.parse_settings(settings),
        labels_per_class=_parse_budgets(labels_per_class) or ("curve" if with_curve else None),
        labels_alone=labels_alone or with_curve,
        folds=folds,
        draws=draws,
        adapt=adapt,
        mapping=_parse_mapping(mapping),
        seed=seed,
        **extraction,
    )
    typer.echo(evaluation.to_json() if as_json else evaluation)
    if output and wants_json:
        with atomic_write(output) as draft:
            draft.write_text(evaluation.to_json() + "\n", encoding="utf-8")
    elif output:
        write_table([evaluation.scores.astype({"labels_per_class": "str"})], output)
    if predictions:
        write_table((result.predictions for result in evaluation.results), predictions)
    if report:
        evaluation.save_report(report, audio=report_audio)
        log.info("Wrote %s.", report)
    if (evaluation.dataset.clips["status"] == Status.UNREADABLE).any():
        raise typer.Exit(1)


def _parse_budgets(text: str | None) -> list[Any]:
    words = (text or "").replace(",", " ").lower().split()
    return [int(word) if word.isdecimal() else word for word in words]


def _parse_mapping(pairs: Sequence[str] | None) -> dict[str, str]:
    mapping: dict[str, str] = {}
    for pair in pairs or ():
        old, equals, new = pair.rpartition("=")
        if not (equals and old):
            raise UsageError(f"--map takes OLD=NEW, or OLD= to leave a class out, not {pair!r}.")
        if mapping.setdefault(old, new) != new:
            raise UsageError(f"--map gives {old!r} two new names.")
    return mapping
