"""The report's figures, each as SVG to stand inside the page."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from sklearn.decomposition import PCA
from sklearn.manifold import TSNE

from subtone.arrays import Floats, Integers
from subtone.evaluation import plots
from subtone.evaluation.findings import Evaluation, Result
from subtone.evaluation.kinship import sketch

MOST_CLIPS_ON_MAP = 1000
FEWEST_CLIPS_ON_MAP = 10
SOUND_WEIGHT = 0.6
"""How far apart clips lie for sounding different, beside 1 for being scored differently."""


def confusion(result: Result) -> str:
    rows, columns = result.confusion.shape
    cell = min(0.5, 9 / columns)
    with plots.figure(max(5.2, 1.7 + cell * columns), max(3.2, 1.1 + cell * rows * 0.85)) as figure:
        axes = figure.subplots()
        plots.draw_confusion(axes, result.confusion)
        axes.tick_params(labelsize=min(10, 50 * cell))
        return _inline(figure)


def learning_curve(results: Sequence[Result]) -> str | None:
    budgets = list(dict.fromkeys(each.setting.labels_per_class for each in results))
    if len(budgets) < 2:
        return None
    systems = list(dict.fromkeys(each.setting.system for each in results))
    with plots.figure(5.2, 3.9) as figure:
        axes = figure.subplots()
        for index, system in enumerate(systems):
            own = [each for each in results if each.setting.system == system]
            style, dashes = plots.look(index), "--" if own[0].setting.labels_alone else "-"
            # Side by side, so that no interval hides another.
            places = np.arange(len(own)) + (index - (len(systems) - 1) / 2) * 0.1 / len(systems)
            axes.plot(places, [each.uar for each in own], label=system, ls=dashes, **style)
            low, high = np.transpose([each.interval for each in own])
            axes.vlines(places, low, high, color=style["color"], alpha=0.45)
        chance = 100 / len(results[0].recalls)
        axes.axhline(chance, color=plots.FAINT, linestyle=":", linewidth=1, label="chance")
        axes.set_xticks(range(len(budgets)), [str(budget) for budget in budgets])
        axes.set(xlabel="Labels per class", ylabel="UAR (%)", ylim=(0, 102))
        axes.grid(axis="y")
        figure.legend(loc="outside upper center", ncols=min(3, len(systems) + 1), fontsize=9)
        return _inline(figure)


def calibration(bins: pd.DataFrame) -> str:
    with plots.figure(5.2, 3.9) as figure:
        axes = figure.subplots()
        axes.plot([0, 100], [0, 100], color=plots.FAINT, linestyle=":", linewidth=1)
        axes.plot(bins["confidence"], bins["right"], clip_on=False, **plots.look(1))
        axes.text(3, 96, "right more often than it claims", va="top", color=plots.FAINT, size=9)
        axes.text(97, 4, "too sure of itself", ha="right", color=plots.FAINT, size=9)
        axes.set(xlabel="Confidence (%)", ylabel="Right (%)", xlim=(0, 100), ylim=(0, 100))
        axes.grid()
        return _inline(figure)


def clip_map(evaluation: Evaluation) -> str | None:
    result = evaluation.main
    rows = np.flatnonzero(pd.notna(result.predicted[0]))
    rows = np.sort(np.random.default_rng(0).permutation(rows)[:MOST_CLIPS_ON_MAP])
    if len(rows) < FEWEST_CLIPS_ON_MAP:
        return None
    x, y = _lay_out(evaluation.dataset.X, result.probabilities[0], rows).T
    truth = result.clips["label"].to_numpy(dtype=object)[rows]
    wrong = result.predicted[0, rows] != truth
    size = float(np.clip(12_000 / len(rows), 14, 45))
    with plots.figure(10.4, 5.2) as figure:
        axes = figure.subplots()
        key = {}
        for index, name in enumerate(result.classes):
            if (own := truth == name).any():
                look = plots.look(index)
                axes.scatter(x[own], y[own], size, edgecolors="#0006", linewidths=0.4, **look)
                key[name] = Line2D([], [], linestyle="", **look)
        axes.scatter(x[wrong], y[wrong], 4 * size, "none", edgecolors=plots.FAINT, linewidths=0.6)
        key["(mistaken)"] = Line2D([], [], ls="", marker="o", ms=11, mfc="none", mec=plots.FAINT)
        axes.set_axis_off()
        columns = 1 + len(key) // 22
        plots.legend(figure, [*key.values()], [*key], loc="outside right center", ncols=columns)
        return _inline(figure)


def _lay_out(X: Floats, probabilities: Floats, rows: Integers) -> Floats:
    def spread_evenly(points: Floats) -> Floats:
        return points / (np.sqrt(points.var(axis=0).sum()) or 1)

    sound, scored = spread_evenly(sketch(X, rows)), spread_evenly(np.sqrt(probabilities[rows]))
    points = np.hstack([SOUND_WEIGHT * sound, scored])
    # Identical clips leave t-SNE nothing to start from.
    points += np.random.default_rng(0).normal(scale=1e-6, size=points.shape)
    perplexity = min(30, (len(rows) - 1) / 3)
    layout = TSNE(perplexity=perplexity, max_iter=500, random_state=0).fit_transform(points)
    return PCA(2).fit_transform(layout)  # The long side goes across the page.


def _inline(figure: Figure) -> str:
    """Keep only the ``svg`` element, in which Matplotlib has escaped all text."""
    document = plots.render(figure, "svg").decode()
    opening = re.search(r'<svg [^>]*(viewBox="[^"]*")[^>]*>', document)
    assert opening
    return f"<svg {opening[1]}>{document[opening.end() :]}"
