"""An experiment's results: one Markdown page, with a CSV file for each table."""

import re
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from subtone.clips.write import write_table
from subtone.errors import UsageError
from subtone.evaluation.plots import save
from subtone.files import atomic_write

PAGE = "results.md"


class Results:
    """Each addition is written at once, so a stopped run leaves the tables that it finished."""

    def __init__(self, folder: Path, title: str) -> None:
        if folder.exists() and not folder.is_dir():
            raise UsageError(f"The output {folder} is a file. Name a folder.")
        self.folder = folder
        self.markdown = f"# {title}\n"
        page = folder / PAGE
        if page.is_file() and not page.read_bytes().startswith(self.markdown.encode()):
            raise UsageError(f"{page} holds other results. Name another folder.")

    def add_text(self, markdown: str) -> None:
        """Add a heading or a paragraph. Pass any of the user's names through ``escape``."""
        self.markdown += f"\n{markdown}\n"
        with atomic_write(self.folder / PAGE) as draft:
            draft.write_text(self.markdown, encoding="utf-8")

    def add_table(self, name: str, table: pd.DataFrame, shown: pd.DataFrame | None = None) -> None:
        """Write ``table`` as ``name``.csv. The page gets ``shown``, or else the table itself."""
        self.add_csv(name, table)
        self.add_text(to_markdown(table if shown is None else shown))

    def add_csv(self, name: str, table: pd.DataFrame) -> None:
        write_table([table], self.folder / f"{name}.csv")

    def add_figure(self, name: str, drawing: Figure, description: str) -> None:
        save(drawing, self.folder / f"{name}.png")
        self.add_text(f"![{description}]({name}.png)")


def to_markdown(table: pd.DataFrame) -> str:
    """Lay out the columns, but not the index. Floats get one decimal, and gaps stay blank."""

    def cell(value: Any) -> str:
        if pd.isna(value):
            return ""
        return f"{value:.1f}" if isinstance(value, float) else escape(value)

    rows = [map(escape, table.columns), ["---"] * table.shape[1]]
    rows += (map(cell, row) for row in table.itertuples(index=False))
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def escape(text: object) -> str:
    """Keep text from being read as Markdown or HTML."""
    return re.sub(r"([\\`*_\[\]<>|&])", r"\\\1", " ".join(str(text).split()))
