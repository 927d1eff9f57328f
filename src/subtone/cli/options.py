"""Arguments and options that several commands share. This must stay quick to import."""

import ast
import inspect
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Any, TypeVar

import typer

from subtone.errors import UsageError
from subtone.features.registry import FEATURE_SETS
from subtone.learn.registry import METHODS

Command = TypeVar("Command", bound=Callable[..., None])

CLIPS_HELP = "An audio file, a folder, a clip table or an annotation file."

Clips = Annotated[Path, typer.Argument(metavar="CLIPS", help=CLIPS_HELP)]
ManyClips = Annotated[list[Path], typer.Argument(metavar="CLIPS...", help=CLIPS_HELP)]
ModelFile = Annotated[Path, typer.Argument(metavar="MODEL", help="A model from `subtone train`.")]

Unlabelled = Annotated[
    list[Path] | None,
    typer.Option("--unlabelled", metavar="CLIPS", help="More clips, without labels. Repeatable."),
]
Features = Annotated[
    str, typer.Option("--features", metavar="F", help=f"One of: {', '.join(FEATURE_SETS)}.")
]
Method = Annotated[
    str, typer.Option("--method", metavar="M", help=f"One of: {', '.join(METHODS)}.")
]
Seed = Annotated[
    int,
    typer.Option("--seed", metavar="N", min=0, max=2**31, help="The same seed, the same result."),
]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="A parameter of the method. Repeatable."),
]
Adapt = Annotated[
    bool, typer.Option("--adapt", help="Judge each clip in the light of its speaker's others.")
]
MinConfidence = Annotated[
    float | None,
    typer.Option(
        "--min-confidence",
        metavar="P",
        min=0,
        max=1,
        help="Below this, give no label and the status `uncertain`.",
    ),
]
Utterances = Annotated[
    float | None,
    typer.Option(
        "--utterances",
        metavar="SECONDS",
        help="Cut clips of any length at pauses, into utterances no longer than this.",
    ),
]

LabelsFromFolders = Annotated[
    bool, typer.Option("--labels-from-folders", help="Take subfolders' names as labels.")
]
SplitChannels = Annotated[
    bool, typer.Option("--split-channels", help="Treat each channel as a speaker of its own.")
]
Column = Annotated[
    str | None, typer.Option("--column", metavar="NAME", help="The column or tier with the labels.")
]

CheckSpeech = Annotated[
    bool,
    typer.Option("--check-speech/--no-check-speech", help="Refuse clips that hold no speech."),
]
Device = Annotated[str, typer.Option("--device", metavar="D", help="auto, cpu or cuda.")]
Precision = Annotated[
    str | None,
    typer.Option(
        "--precision",
        metavar="P",
        help="Of the encoder: int8 (default) or float32; on CUDA, float16 (default) or float32.",
    ),
]
Weights = Annotated[
    Path | None,
    typer.Option("--weights", metavar="FOLDER", help="Take the encoder from here, not the hub."),
]
Workers = Annotated[
    int | None, typer.Option("--workers", metavar="N", min=1, help="Cores to use. [default: all]")
]
Scheduler = Annotated[
    str | None,
    typer.Option("--scheduler", metavar="ADDRESS", help="Describe clips on a Dask cluster."),
]


def extraction(*, check_speech: bool = True, cluster: bool = True) -> Callable[[Command], Command]:
    """Give a command the options for describing audio, which reach it as ``**extraction``."""
    shared: dict[str, tuple[Any, Any]] = {
        "check_speech": (CheckSpeech, check_speech),
        "device": (Device, "auto"),
        "precision": (Precision, None),
        "weights": (Weights, None),
        "workers": (Workers, None),
    }
    if cluster:
        shared["scheduler"] = (Scheduler, None)

    def extend(command: Command) -> Command:
        *own, _ = inspect.signature(command).parameters.values()
        added = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, annotation=kind, default=value)
            for name, (kind, value) in shared.items()
        ]
        command.__signature__ = inspect.Signature([*own, *added])  # type: ignore[attr-defined]
        return command

    return extend


def parse_settings(settings: Sequence[str] | None) -> dict[str, Any]:
    """Read ``KEY=VALUE`` pairs. A value is a Python literal, true, false, none, or else text."""
    params = {}
    for setting in settings or ():
        key, equals, value = map(str.strip, setting.partition("="))
        if not equals:
            raise UsageError(f"--set takes KEY=VALUE, not {setting!r}.")
        try:
            is_word = value.lower() in ("true", "false", "none")
            params[key] = ast.literal_eval(value.capitalize() if is_word else value)
        except (ValueError, TypeError, SyntaxError):
            params[key] = value
    return params
