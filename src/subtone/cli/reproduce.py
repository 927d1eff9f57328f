"""``subtone reproduce``."""

import typer

app = typer.Typer(help="Rerun the experiments of a paper.", no_args_is_help=True)
