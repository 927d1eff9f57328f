"""Plots of the results."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from subtone.evaluation.plots import figure, look
from subtone.evaluation.results import Results

BAR = 0.38


def add_networks(
    results: Results, accuracies: Mapping[str, tuple[pd.Series, pd.Series | None]]
) -> None:
    """Plot each pretraining's accuracy by network, and the paper's where it has one."""
    with figure(8.5, 3.6) as drawing:
        axes = drawing.subplots()
        for index, (name, (ours, quoted)) in enumerate(accuracies.items()):
            axes.plot(ours, label=name, **look(index))
            if quoted is not None:
                axes.plot(quoted, label=f"{name}, quoted", ls=":", mfc="white", **look(index))
        axes.set(xlabel="Units in each layer", ylabel="Accuracy (%)")
        axes.tick_params("x", labelsize=9)
        axes.grid(axis="y")
        drawing.legend(loc="outside right upper")
        results.add_figure("table4", drawing, "Accuracy of each network, beside the paper's")


def add_comparison(results: Results, table: pd.DataFrame) -> None:
    """Draw each system's UAR with shared speakers, and with unseen ones if those were tried."""
    names = {"shared": "The paper's partitions", "unseen": "One speaker out"}
    columns = [column for column in names if column in table]
    places = np.arange(len(table))
    with figure(8.5, 3.2) as drawing:
        axes = drawing.subplots()
        for index, column in enumerate(columns):
            offset = BAR * (index - (len(columns) - 1) / 2)
            bars = axes.barh(places + offset, table[column], BAR, label=names[column])
            axes.bar_label(bars, fmt="%.1f", padding=3)
        axes.set_yticks(places, table["system"])
        axes.invert_yaxis()
        axes.set(xlabel="UAR (%)", xlim=(0, 105))
        drawing.legend(loc="outside upper right", ncols=len(columns))
        results.add_figure("comparison", drawing, "UAR of each system, by kind of partition")
