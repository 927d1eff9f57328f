"""UAR against the number of labels: Table III as a plot, and Figures 2 and 3."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from subtone.evaluation.plots import FAINT, caption, figure, look

DASHES = ("--", ":", "-.")
LONGEST_LEGEND = 48


@contextmanager
def curves(
    summary: pd.DataFrame,
    panels: Mapping[str, Mapping[str, str]],
    *,
    statistic: str = "mean",
    levels: Sequence[str] = (),
) -> Iterator[Figure]:
    """Draw each panel's methods, which it lists by their names in the shared legend.

    Means get their deviation as bars. The methods in ``levels`` are level lines in every panel.
    """
    by_method = dict(list(summary.groupby("method")))
    with figure(3.2 + 3.4 * len(panels), 3.6) as drawing:
        grid = drawing.subplots(1, len(panels), sharey=True, squeeze=False)[0]
        for axes, (title, methods) in zip(grid, panels.items(), strict=True):
            for index, (name, method) in enumerate(methods.items()):
                cells = by_method[method]
                # Side by side, so that bars do not hide each other.
                labels = cells["labels"] * 1.025 ** (index - (len(methods) - 1) / 2)
                bars = cells["deviation"].fillna(0) if statistic == "mean" else None
                label = caption(name, LONGEST_LEGEND)
                axes.errorbar(
                    labels, cells[statistic], bars, label=label, elinewidth=0.7, **look(index)
                )
            for dashes, method in zip(DASHES, levels, strict=False):
                level = by_method[method][statistic].item()
                axes.axhline(level, color=FAINT, linestyle=dashes, label=f"{method}, all labels")
            _label_axes(axes, caption(title), sorted(summary["labels"].unique()))
        grid[0].set_ylabel(f"{statistic.capitalize()} UAR (%)")
        drawing.legend(*grid[0].get_legend_handles_labels(), loc="outside right center")
        yield drawing


def _label_axes(axes: Axes, title: str, budgets: Sequence[int]) -> None:
    axes.set(title=title, xlabel="Labelled clips", xscale="log")
    axes.set_xticks(budgets, map(str, budgets))
    axes.minorticks_off()
    axes.grid(axis="y")
