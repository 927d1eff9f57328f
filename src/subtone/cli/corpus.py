"""``subtone corpus``."""

import logging
from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer(help="Download a public corpus, or make its clip table.", no_args_is_help=True)

log = logging.getLogger(__name__)


@app.command()
def get(
    name: Annotated[str, typer.Argument(metavar="NAME", help="emodb or ravdess.")],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FOLDER", help="A new folder. [default: NAME]"),
    ] = None,
    source: Annotated[
        str | None,
        typer.Option("--from", metavar="ZIP", help="The address or path of a copy of its archive."),
    ] = None,
) -> None:
    """Download, check, unpack and index a corpus, and print the path of its clip table."""
    from subtone.clips.corpora import get_corpus

    typer.echo(get_corpus(name, output, source=source))


@app.command()
def index(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="The corpus, as published.")],
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="OUT", help="A new table. [default: CSV on standard output]"
        ),
    ] = None,
    layout: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="emodb, ravdess, crema-d, susas, fau-aibo, iemocap or msp-podcast. "
            "[default: the one found]",
        ),
    ] = None,
) -> None:
    """Make the clip table of a corpus from its file names or its label files."""
    from subtone.clips.corpora import index_corpus, write_index
    from subtone.errors import UsageError

    # It may be one of the corpus's own label files, or a table that has since gained labels.
    if output and output.exists():
        raise UsageError(f"{output} exists already. Remove it, or choose another name.")
    clips = index_corpus(folder, layout=layout)
    write_index(clips, output)
    counts = (len(clips), clips["speaker"].nunique(), clips["label"].nunique())
    log.info("%d clips of %d speakers, in %d classes.", *counts)
