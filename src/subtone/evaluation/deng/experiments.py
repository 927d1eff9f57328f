"""The paper's tables and figures: the conditions of each, and what it adds to the results."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import pandas as pd

from subtone.evaluation.deng import quoted
from subtone.evaluation.deng.figures import curves
from subtone.evaluation.deng.study import Condition, Study
from subtone.evaluation.deng.tables import lay_out, significance, summarise
from subtone.evaluation.results import Results, escape

PROPOSED = (Condition("SS-AE", "ssae"), Condition("SS-AE-Skip", "ssae", {"skip": True}))
BASELINES = (
    Condition("DNN", "dnn"),
    Condition("SVM", "svm"),
    Condition("Self-training + SVM", "self-training"),
    Condition("Label propagation + SVM", "label-propagation"),
    Condition("Label spreading + SVM", "label-spreading"),
    Condition("DAE + SVM", "dae-svm"),
)
FEATURE_SETS = ("is09", "is10", "is11", "is12", "is13", "egemaps")
MOST_POOLS_TO_COMBINE = 3


@dataclass(frozen=True)
class Section:
    """Where an experiment runs, and the part of the results that it writes."""

    name: str
    title: str
    study: Study
    results: Results
    feature_sets: Sequence[str] = FEATURE_SETS

    def run(self, conditions: Sequence[Condition], budgets: Sequence[int] = ()) -> pd.DataFrame:
        return self.study.run(self.title, conditions, budgets or self.study.protocol.budgets)

    def report(
        self,
        trials: pd.DataFrame,
        subject: str,
        paper: quoted.Quoted | None,
        derive: Callable[[pd.DataFrame], pd.DataFrame] = lambda summary: summary,
    ) -> pd.DataFrame:
        summary = derive(summarise(trials))
        if paper:
            subject += f" The columns marked Paper are quoted: the {paper.meaning}."
        self.results.add_text(f"## {self.title}\n\n{subject}")
        self.results.add_table(self.name, summary, lay_out(summary, paper))
        self.results.add_csv(f"{self.name}-trials", trials)
        return summary

    def test(self, summary: pd.DataFrame, proposed: Sequence[Condition]) -> None:
        names = [each.name for each in proposed]
        tests = significance(summary, names, len(self.study.protocol.test))
        self.results.add_text("One-sided z-tests that the mean is above the best baseline's:")
        shown = tests.assign(p=tests["p"].map("{:.3f}".format))
        self.results.add_table(f"{self.name}-z-tests", tests, shown)

    def mixtures(self) -> dict[str, tuple[str, ...]]:
        """Name each combination of the other corpora. The last has them all."""
        pools = list(self.study.pools)
        few = len(pools) <= MOST_POOLS_TO_COMBINE
        sizes = range(1, len(pools) + 1) if few else (1, len(pools))
        return {" + ".join(each): each for size in sizes for each in combinations(pools, size)}


def table3(section: Section) -> None:
    conditions = [*BASELINES, *PROPOSED]
    subject = "The rest of the training clips are unlabelled."
    summary = section.report(section.run(conditions), subject, quoted.TABLE_3)
    panels = {section.study.corpus.name: {each.name: each.name for each in PROPOSED + BASELINES}}
    with curves(summary, panels) as drawing:
        section.results.add_figure(section.name, drawing, "Mean UAR of each method")
    section.test(summary, PROPOSED)
    section.results.add_text(quoted.EARLIER_WORK)


def more_labels(section: Section) -> None:
    trials = section.run(PROPOSED, section.study.protocol.further_budgets)
    section.report(trials, "As Table III, with more labels.", quoted.MORE_LABELS)


def table4(section: Section) -> None:
    conditions = [
        Condition("Sparse AE + SVM", "sparse-ae-svm"),
        Condition("Winner-take-all AE + SVM", "wta-ae-svm"),
        *(each.borrow(f"{each.name} + SVM", method="ssae-svm") for each in PROPOSED),
    ]
    section.report(section.run(conditions), "A linear SVM on each code.", quoted.TABLE_4)


def table5(section: Section) -> None:
    conditions = [
        replace(each, name=f"{each.name}, {kind}", params={**each.params, "autoencoder": kind})
        for kind in ("sparse", "winner-take-all", "denoising")
        for each in PROPOSED
    ]
    section.report(section.run(conditions), "Each kind of autoencoder.", quoted.TABLE_5)


def table6(section: Section) -> None:
    conditions = [
        each.borrow(f"{each.name}, {features}", features=features)
        for features in section.feature_sets
        for each in PROPOSED
    ]
    subject = "Each feature set, with the settings of Table III."
    section.report(section.run(conditions), subject, quoted.TABLE_6)


def table7(section: Section) -> None:
    mixtures = section.mixtures()
    conditions = [
        each.borrow(f"{each.name}, {name}", own_pool=False, pools=pools)
        for each in PROPOSED
        for name, pools in mixtures.items()
    ]

    def with_means(summary: pd.DataFrame) -> pd.DataFrame:
        family = summary["method"].str.partition(",")[0] + ", mean of the best"
        means = summary.groupby([family.rename("method"), "labels"])["best"].mean()
        return pd.concat([summary, means.reset_index(name="mean")], ignore_index=True)

    subject = "Only other corpora are unlabelled, with the settings of Table III."
    section.report(section.run(conditions), subject, quoted.TABLE_7, with_means)


def figure2(section: Section) -> None:
    own = section.study.corpus.name
    mixtures = {own: ()} | {f"{own} + {name}": pools for name, pools in section.mixtures().items()}
    conditions = [
        each.borrow(f"{each.name}, {name}", pools=pools)
        for each in PROPOSED
        for name, pools in mixtures.items()
    ]
    subject = "Other corpora join the unlabelled training clips, with the settings of Table III."
    summary = section.report(section.run(conditions), subject, None)
    with curves(summary, _panels(list(mixtures)), statistic="best") as drawing:
        section.results.add_figure(section.name, drawing, "Best UAR with each unlabelled set")


def figure3(section: Section) -> None:
    study, mixtures = section.study, section.mixtures()
    everything = tuple(study.pools)
    conditions = [
        tuned.borrow(f"{tuned.name}, {name}", pools=pools)
        for tuned in (replace(each, own_pool=False, pools=everything) for each in PROPOSED)
        for name, pools in mixtures.items()
    ]
    baselines = [
        Condition("SVM", "svm"),
        Condition("DAE + SVM", "dae-svm", {"pretrain_on": "unlabelled"}, pools=everything),
        Condition("uLSIF + SVM", "ulsif-svm", pools=everything),
    ]
    trials = [section.run(conditions), section.run(baselines, study.protocol.budgets[-1:])]
    subject = escape(
        f"{study.corpus.name}: {study.protocol.description} Only other corpora are unlabelled, "
        "the search is five-fold, and the baselines get all labels."
    )
    summary = section.report(pd.concat(trials, ignore_index=True), subject, quoted.FIGURE_3)
    levels = [each.name for each in baselines]
    with curves(summary, _panels(list(mixtures)), levels=levels) as drawing:
        section.results.add_figure(section.name, drawing, "Mean UAR across kinds of speech")
    section.test(summary, conditions)


def _panels(mixtures: Sequence[str]) -> dict[str, dict[str, str]]:
    return {
        each.name: {f"Unlabelled: {name}": f"{each.name}, {name}" for name in mixtures}
        for each in PROPOSED
    }


EXPERIMENTS: dict[str, tuple[str, Callable[[Section], None]]] = {
    "table3": ("Table III", table3),
    "more-labels": ("Section V-A", more_labels),
    "table4": ("Table IV", table4),
    "table5": ("Table V", table5),
    "table6": ("Table VI", table6),
    "table7": ("Table VII", table7),
    "figure2": ("Figure 2", figure2),
    "figure3": ("Figure 3", figure3),
}
