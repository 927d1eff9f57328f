"""An evaluation as plain text, for a terminal."""

import math
import textwrap
from collections.abc import Sequence

import pandas as pd
from rich.cells import cell_len

from subtone.evaluation.findings import ALL, Evaluation, Result
from subtone.evaluation.scores import NO_LABEL
from subtone.features.records import Status

WIDTH = 100
MOST_CLASSES_NAMED_ABOVE = 10


def describe(evaluation: Evaluation) -> str:
    main = evaluation.main
    remarks = [evaluation.procedure, *(f"Note: {note}" for note in evaluation.notes)]
    sections = ["\n".join(textwrap.fill(_inert(remark), WIDTH) for remark in remarks)]
    if len(evaluation.results) == 1:
        sections.append(f"UAR {main.uar:.1f}% (95% interval over speakers: {interval(main)})")
    else:
        sections.append(_scores(evaluation.results))
    draws = len(main.probabilities)
    heading = f"Recall and confusion matrix of {title(main)}.\nRows are the true classes, and "
    heading += "columns the predicted" + (f", summed over {draws} draws." if draws > 1 else ".")
    return "\n\n".join([*sections, f"{heading}\n{_confusion(main)}"])


def title(result: Result) -> str:
    budget = result.setting.labels_per_class
    if budget is None:
        return f"the saved model ({result.setting.system})"
    labels = "all labels" if budget == ALL else f"{counted(budget, 'label')} per class"
    return f"{result.setting.system}, with {labels}"


def interval(result: Result) -> str:
    low, high = result.interval
    return "needs 2 speakers" if math.isnan(low) else f"{low:.1f} to {high:.1f}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 'es' if noun.endswith('s') else 's'}"


def refusals(clips: pd.DataFrame) -> list[str]:
    """Say, for each cause, how many test clips could be given no label."""
    refused = clips[clips["status"] != Status.OK].groupby("status")
    return [
        f"No label was given to {counted(len(rows), f'{status} clip')}, which counts as wrong "
        f"({rows['file'].iloc[0]}: {rows['reason'].iloc[0].rstrip('.')})."
        for status, rows in refused
    ]


def align(rows: Sequence[Sequence[object]]) -> str:
    """Lay rows out as a table: the first column to the left, and the others to the right."""
    cells = [[_inert(str(cell)) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    lines = []
    for row in cells:
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)]
        figures = (gap + cell for gap, cell in zip(gaps[1:], row[1:], strict=True))
        lines.append("  ".join([row[0] + gaps[0], *figures]).rstrip())
    return "\n".join(lines)


def _inert(text: str) -> str:
    """Keep a name from moving the terminal's cursor."""
    return "".join(each if each.isprintable() else " " for each in text)


def _scores(results: Sequence[Result]) -> str:
    rows = [
        (
            each.setting.system,
            each.setting.labels_per_class or "",
            f"{each.uar:.1f}",
            interval(each),
        )
        for each in results
    ]
    return align([("method", "labels per class", "UAR %", "95% interval"), *rows])


def _confusion(result: Result) -> str:
    counts = result.confusion
    # With many classes, numbers in place of the columns' names keep a row on one line.
    numbered = len(result.classes) > MOST_CLASSES_NAMED_ABOVE
    above = {name: str(i) if numbered else name for i, name in enumerate(result.classes, start=1)}
    header = ["", "recall %", *({NO_LABEL: "no label", **above}[name] for name in counts.columns)]
    table = counts.reindex(list(result.classes), fill_value=0) if numbered else counts
    rows = [
        [
            f"{above[name]} {name}" if numbered else name,
            f"{result.recalls[name]:.1f}" if name in result.recalls else "",
            *row,
        ]
        for name, row in zip(table.index, table.to_numpy(), strict=True)
    ]
    return align([header, *rows])
