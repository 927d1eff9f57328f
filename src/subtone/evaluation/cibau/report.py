"""The trials' outcomes as tables, beside the paper's figures."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from subtone.evaluation.cibau import figures
from subtone.evaluation.cibau.paper import BEST_STRUCTURE, MLP_ACCURACY, QUOTED, STEPS, STRUCTURES
from subtone.evaluation.cibau.partitions import Partition
from subtone.evaluation.cibau.systems import BEST, DEFAULT, MLP, NO_PRETRAINING, UNTAUGHT, System
from subtone.evaluation.results import Results
from subtone.evaluation.scores import accuracy, uar, uar_interval
from subtone.evaluation.text import counted
from subtone.model.dataset import Dataset

TABLES = ("table4", "table5", "table6", "partitions", "comparison")


class Outcome(NamedTuple):
    system: System
    clips: pd.DataFrame
    predicted: list[str | None]
    steps: Mapping[str, float]

    @property
    def accuracy(self) -> float:
        return accuracy(self.clips["label"], np.array(self.predicted, dtype=object))


def describe_partitions(
    results: Results, clips: pd.DataFrame, partitions: Sequence[Partition]
) -> None:
    training, picking, scored = map(len, partitions[0])
    results.add_text(
        f"From {len(clips):,} clips of {clips['label'].nunique()} classes, "
        f"{counted(len(partitions), 'balanced partition')}: {training} clips train, {picking} pick "
        f"the epoch and {scored} are scored. Figures are means over the partitions. "
        "Those in brackets are quoted from the paper, which used EMO-DB."
    )


def add_paper_tables(results: Results, dataset: Dataset, outcomes: Sequence[Outcome]) -> None:
    """Add Tables 4 to 6, and the plot of Table 4."""
    ends = dataset.X.shape[1], dataset.clips["label"].nunique()
    names = {units: "+".join(map(str, (ends[0], *units, ends[1]))) for units in STRUCTURES}
    trials = pd.DataFrame(
        {
            "method": each.system.method,
            "network": names.get(each.system.units),
            "pretraining": each.system.pretraining,
            "accuracy": each.accuracy,
            **each.steps,
        }
        for each in outcomes
    )
    systems = trials.groupby(["method", "network", "pretraining"], dropna=False)
    results.add_csv("partitions", trials.assign(partition=systems.cumcount() + 1))
    means = trials.groupby(["pretraining", "network"], sort=False)[["accuracy", *STEPS]].mean()
    ours = {pretraining: means.loc[pretraining] for pretraining in (*QUOTED, NO_PRETRAINING)}

    def add_table(name: str, columns: Mapping[str, tuple[str, str]]) -> pd.DataFrame:
        """Tabulate a pretraining's measure under each heading, for each network and for all."""
        table = pd.DataFrame(index=pd.Index(names.values(), name="Network"))
        for heading, (pretraining, measure) in columns.items():
            table[heading] = ours[pretraining][measure]
            if pretraining in QUOTED:
                table[_quoted(heading)] = QUOTED[pretraining][measure].to_numpy()
        whole = pd.concat([table, table.mean().to_frame("Mean").T]).rename_axis("Network")
        shown = pd.DataFrame({heading: _beside_quoted(whole, heading) for heading in columns})
        results.add_table(name, whole.round(2).reset_index(), shown.reset_index())
        return table

    results.add_text("## Table 4: accuracy of the deep classifiers (%)")
    headings = {"PA": "PA", "PB": "PB", "No pretraining": NO_PRETRAINING}
    table = add_table("table4", {name: (each, "accuracy") for name, each in headings.items()})
    figures.add_networks(
        results, {name: (table[name], table.get(_quoted(name))) for name in headings}
    )
    for number, pretraining in enumerate(QUOTED, start=5):
        results.add_text(f"## Table {number}: the steps before fine-tuning, with {pretraining}")
        add_table(f"table{number}", {name: (pretraining, step) for step, name in STEPS.items()})


def add_comparison(
    results: Results, shared: Sequence[Outcome], apart: Sequence[Outcome], *, features: str
) -> None:
    """Compare the main systems on the paper's partitions, and on speakers that they never heard."""
    best_quoted = QUOTED["PB"]["accuracy"][STRUCTURES.index(BEST_STRUCTURE)]
    systems = {
        "mlp": (MLP, MLP_ACCURACY),
        "deep-ae without pretraining": (UNTAUGHT, np.nan),
        "deep-ae": (BEST, best_quoted),
        f"{DEFAULT.method} on {features}": (DEFAULT, np.nan),
    }
    rows = []
    for name, (system, quoted) in systems.items():
        scores = pd.Series([each.accuracy for each in shared if each.system == system])
        row = {"system": name, "shared": scores.mean(), "shared_sd": scores.std()}
        unheard = [each for each in apart if each.system == system]
        rows.append(row | {_quoted("shared"): quoted} | _score_speakers(unheard))
    table = pd.DataFrame(rows)

    shown = {"System": table["system"], "Paper's partitions": _beside_quoted(table, "shared", 1)}
    shown["Deviation"] = table["shared_sd"]
    results.add_text("## Shared and unseen speakers: UAR (%)")
    results.add_text(
        "The paper's partitions have the same speakers on both sides, and are balanced, so that "
        "accuracy is UAR. `deep-ae` has {} and {} units, with PB. ".format(*BEST_STRUCTURE)
        + f"`{DEFAULT.method}` is subtone's default, and learns from the labels that pick the "
        "others' epoch too."
    )
    if apart:
        speakers = counted(len(apart) // len(systems), "speaker")
        results.add_text(
            f"Each of {speakers} is then left out in turn, and all the others' clips are given "
            "for training. The interval is over speakers."
        )
        shown["One speaker out"] = table["unseen"]
        ends = table[["unseen_low", "unseen_high"]].itertuples(index=False)
        shown["95% interval"] = pd.Series([f"{low:.1f} to {high:.1f}" for low, high in ends])
    results.add_table("comparison", table.round(2), pd.DataFrame(shown))
    figures.add_comparison(results, table)


def _score_speakers(outcomes: Sequence[Outcome]) -> dict[str, float]:
    if not outcomes:
        return {}
    clips = pd.concat(each.clips for each in outcomes)
    predicted = np.array([label for each in outcomes for label in each.predicted], dtype=object)
    low, high = uar_interval(clips["label"], predicted, clips["speaker"])
    return {"unseen": uar(clips["label"], predicted), "unseen_low": low, "unseen_high": high}


def _quoted(heading: str) -> str:
    return f"{heading}, quoted"


def _beside_quoted(table: pd.DataFrame, heading: str, places: int = 2) -> pd.Series:
    pairs = table.reindex(columns=[heading, _quoted(heading)]).itertuples(index=False)
    cells = [
        f"{ours:.{places}f}" + ("" if np.isnan(quoted) else f" ({quoted:.2f})")
        for ours, quoted in pairs
    ]
    return pd.Series(cells, table.index)
