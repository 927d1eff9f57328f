"""The ``subtone`` command: its table of commands, and how failures end."""

import gc
import io
import logging
import os
import sys
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from subtone import __version__
from subtone.errors import SubtoneError, UsageError
from subtone.imports import resolve

# A function, or a Typer group, under subtone.cli.
COMMANDS = {
    "demo": "demo:demo",
    "train": "train:train",
    "predict": "predict:predict",
    "evaluate": "evaluate:evaluate",
    "features": "features:features",
    "suggest": "suggest:suggest",
    "label": "label:label",
    "serve": "serve:serve",
    "reproduce": "reproduce:app",
    "corpus": "corpus:app",
    "info": "info:info",
    "cache": "cache:app",
}

FAILED, WRONG_USAGE, INTERRUPTED = 1, 2, 130


class _Commands(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        log = logging.getLogger("subtone")
        handler, level = logging.StreamHandler(), log.level
        log.addHandler(handler)
        log.setLevel(logging.INFO)
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # The reader has left, as `head` does. Typer ends quietly.
        except (SubtoneError, OSError, MemoryError) as error:
            log.error("Error: %s", str(error) or "out of memory.")
            raise typer.Exit(WRONG_USAGE if isinstance(error, UsageError) else FAILED) from error
        finally:
            log.removeHandler(handler)
            log.setLevel(level)


app = typer.Typer(
    cls=_Commands,
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,  # Importing Rich would double the time that --help takes.
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"subtone {__version__}")
        raise typer.Exit


@app.callback()
def _subtone(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Train a speech emotion recogniser on your own recordings from a handful of labels."""


for _name, _reference in COMMANDS.items():
    _command = resolve(f"subtone.cli.{_reference}")
    if isinstance(_command, typer.Typer):
        app.add_typer(_command, name=_name)
    else:
        app.command(_name)(_command)


def main() -> None:
    # Imports make many objects and little garbage. Searching them, often and again on exit,
    # takes a fifth of a short command's time.
    gc.set_threshold(200_000)
    if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
        sys.stdout.reconfigure(encoding="utf-8")  # Windows would redirect in its code page.
    try:
        app(prog_name="subtone")
    except SystemExit as ending:
        if ending.code != INTERRUPTED:
            gc.freeze()
            raise
        # Drafts are cleared up by now. A normal exit would wait for busy worker threads.
        print("Interrupted. Finished work is kept.", file=sys.stderr, flush=True)
        os._exit(INTERRUPTED)
