"""From trials to the paper's tables, and its test of significance."""

from collections.abc import Collection

import numpy as np
import pandas as pd
from scipy.special import ndtr

from subtone.evaluation.deng.quoted import Quoted


def summarise(trials: pd.DataFrame) -> pd.DataFrame:
    """Give the ``mean``, ``deviation`` and ``best`` UAR of each method and budget."""
    by_cell = trials.groupby(["method", "labels"], sort=False)
    scores = by_cell["uar"].agg(mean="mean", deviation="std", best="max", trials="size")
    settings = by_cell.first().drop(columns=["trial", "uar"])
    return scores.join(settings).reset_index()


def lay_out(summary: pd.DataFrame, quoted: Quoted | None) -> pd.DataFrame:
    """Give a row a method and a column a budget, with the paper's columns to the right."""
    rows: dict[str, dict[str, str]] = {}
    for cell in summary.to_dict("records"):
        text = f"{cell['mean']:.1f}"
        if cell["trials"] > 1:
            text += f" ± {cell['deviation']:.1f} ({cell['best']:.1f})"
        rows.setdefault(cell["method"], {})[f"{cell['labels']} labels"] = text
    columns = [f"{budget} labels" for budget in sorted(summary["labels"].unique())]
    if quoted:
        theirs = [f"Paper, {budget}" for budget in quoted.budgets]
        columns += theirs
        for method, cells in quoted.rows.items():
            rows.setdefault(method, {}).update(zip(theirs, cells.split(", "), strict=True))
    return pd.DataFrame(list(rows.values()), pd.Index(rows, name="Method"), columns).reset_index()


def z_test(better: float, worse: float, clips: int) -> float:
    """Give the one-sided p of two UARs in percent, as proportions of ``clips`` test clips."""
    pooled = (better + worse) / 200
    spread = np.sqrt(2 * pooled * (1 - pooled) / clips)
    return float(ndtr((worse - better) / 100 / spread)) if spread else 0.5


def significance(summary: pd.DataFrame, proposed: Collection[str], clips: int) -> pd.DataFrame:
    """Test the mean of each proposed method against the best other one with as many labels."""
    is_proposed = summary["method"].isin(proposed)
    rivals = summary[~is_proposed].sort_values("mean", kind="stable").groupby("labels").tail(1)
    pairs = summary[is_proposed].merge(rivals, on="labels", suffixes=("", "_rival"))
    means = zip(pairs["mean"], pairs["mean_rival"], strict=True)
    return pd.DataFrame(
        {
            "method": pairs["method"],
            "labels": pairs["labels"],
            "best baseline": pairs["method_rival"],
            "lead": pairs["mean"] - pairs["mean_rival"],
            "p": [z_test(ours, theirs, clips) for ours, theirs in means],
        }
    )
