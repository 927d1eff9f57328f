"""``subtone info``."""

import json
from typing import Annotated, Any

import typer

from subtone.cli import options


def info(
    model_file: options.ModelFile,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, for programs.")] = False,
) -> None:
    """Describe a model: its classes, its features and how it was trained."""
    from subtone.model.model import load

    facts = load(model_file).info()
    if as_json:
        typer.echo(json.dumps(facts, indent=2))
        return
    width = max(map(len, facts)) + 2
    for name, value in facts.items():
        separator = "\n" + " " * width if name == "decisions" else ", "
        typer.echo(f"{name.replace('_', ' '):{width}}{separator.join(_items(value)) or 'none'}")


def _items(value: Any) -> list[str]:
    if isinstance(value, dict):
        return [f"{key}: {item}" for key, item in value.items()]
    if isinstance(value, bool):
        return ["yes" if value else "no"]
    return [str(item) for item in (value if isinstance(value, list) else [value])]
