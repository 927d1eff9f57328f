"""The look of every figure, and the plots that several commands share.

Draw inside ``with figure(...)``, and save there too. Users' text is never read as TeX.
"""

import io
import logging
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from subtone.errors import UsageError
from subtone.evaluation.palette import COLOURS
from subtone.evaluation.scores import NO_LABEL, row_shares
from subtone.files import PathLike, atomic_write

# Seven markers to eight colours, so that a pair comes round again only after 56.
MARKERS = ("o", "s", "^", "D", "v", "P", "X")
INK, FAINT, RULE = "#1a1f27", "#5a6473", "#d9dde3"
FORMATS = ("png", "svg", "pdf")
LONGEST_NAME = 28
MOST_CLASSES_WITH_FIGURES = 16

STYLE: dict[Any, Any] = {
    "axes.edgecolor": FAINT,
    "axes.axisbelow": True,
    "axes.labelcolor": INK,
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "axes.titleweight": "bold",
    "font.size": 10,
    "grid.color": RULE,
    "legend.frameon": False,
    "savefig.dpi": 150,
    "svg.fonttype": "none",  # The viewer draws the text, in any script.
    "svg.hashsalt": "subtone",
    "text.color": INK,
    "text.parse_math": False,
    "text.usetex": False,
    "xtick.color": FAINT,
    "xtick.labelcolor": INK,
    "ytick.color": FAINT,
    "ytick.labelcolor": INK,
}

log = logging.getLogger(__name__)


@contextmanager
def figure(width: float, height: float) -> Iterator[Figure]:
    """Yield a figure of this size in inches. It needs no display, and no closing."""
    with matplotlib.rc_context(STYLE):
        yield Figure(figsize=(width, height), layout="constrained")


def look(index: int) -> dict[str, Any]:
    """Give the colour and the marker of a class or a series."""
    return {"color": COLOURS[index % len(COLOURS)], "marker": MARKERS[index % len(MARKERS)]}


def caption(name: object, longest: int = LONGEST_NAME) -> str:
    """Fit a user's name for a class, speaker or file on one short line, keeping both its ends."""
    text = "".join(each if each.isprintable() else " " for each in str(name))
    half = (longest - 1) // 2
    return text if len(text) <= longest else f"{text[:half]}…{text[-half:]}"


def image_format(path: PathLike) -> str:
    """Name the format that a suffix asks for. Call this before any slow work."""
    kind = Path(path).suffix.lower().removeprefix(".")
    if kind not in FORMATS:
        raise UsageError(f"Name the image .png, .svg or .pdf, not {Path(path).name!r}.")
    return kind


def render(drawing: Figure, kind: str) -> bytes:
    """Return the bytes of an image file. The same figure gives the same bytes."""
    stamps = {"svg": ("Creator", "Date", "Format", "Type"), "pdf": ("CreationDate",)}.get(kind, ())
    file = io.BytesIO()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        drawing.savefig(file, format=kind, metadata=dict.fromkeys(stamps))
    if kind != "svg" and any("Glyph" in str(each.message) for each in caught):
        log.warning("The font lacks some letters of your names. An .svg image shows them all.")
    return file.getvalue()


def save(drawing: Figure, path: PathLike) -> None:
    image = render(drawing, image_format(path))
    with atomic_write(path) as draft:
        draft.write_bytes(image)


def draw_confusion(axes: Axes, counts: pd.DataFrame) -> None:
    """Draw a matrix from ``scores.confusion`` as percentages of each true class."""
    shares = row_shares(counts).to_numpy()
    axes.pcolormesh(shares, cmap="Blues", vmin=0, vmax=100, edgecolors="white", linewidth=1)
    guesses = ["no label" if name == NO_LABEL else caption(name) for name in counts.columns]
    axes.set_xticks(np.arange(len(guesses)) + 0.5, guesses, rotation=35, ha="right")
    axes.set_yticks(np.arange(len(counts)) + 0.5, [caption(name) for name in counts.index])
    for text in axes.get_xticklabels():
        text.set_rotation_mode("anchor")
    axes.set(xlabel="Predicted", ylabel="True", ylim=(len(counts), 0))
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    if len(guesses) <= MOST_CLASSES_WITH_FIGURES:
        for row, column in np.argwhere(shares >= 0.5):
            share = shares[row, column]
            colour = "white" if share > 60 else INK
            axes.text(column + 0.5, row + 0.5, f"{share:.0f}", ha="center", va="center", c=colour)


def legend(target: Axes | Figure, handles: Sequence[Any], names: Sequence[Any], **how: Any) -> None:
    """Add a legend of users' names. Matplotlib alone would hide one that starts with ``_``."""
    made = target.legend(handles, ["?"] * len(names), **how)
    for text, name in zip(made.get_texts(), names, strict=True):
        text.set_text(caption(name))
