"""``subtone reproduce``."""

import typer

from subtone.cli.reproduce_cibau import cibau
from subtone.cli.reproduce_deng import deng

app = typer.Typer(help="Rerun the experiments of a paper.", no_args_is_help=True)
app.command("deng")(deng)
app.command("cibau")(cibau)
