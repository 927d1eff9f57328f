"""Recordings' waveforms, with their predicted classes along them."""

import logging
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, MaxNLocator, MultipleLocator

from subtone.arrays import Floats
from subtone.audio.decode import stream
from subtone.audio.waveform import envelope
from subtone.clips.read import Clips, read_clips
from subtone.errors import AudioError, DataError
from subtone.evaluation import plots
from subtone.evaluation.summary import classes_of
from subtone.files import PathLike

MOST_RECORDINGS = 16
POINTS = 1500
WIDTH, WAVE_HEIGHT, LANE_HEIGHT, MARGIN_HEIGHT = 11, 0.8, 0.22, 0.7
KEY_LETTERS = 130
NO_LABEL_COLOUR = "#c3c9d2"
TICK_SECONDS = (10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600)

log = logging.getLogger(__name__)


class _Track(NamedTuple):
    """One channel of a recording, from ``start`` to ``end``, and its predictions."""

    title: str
    start: float
    end: float
    peaks: Floats
    rows: pd.DataFrame


def plot_timeline(predictions: pd.DataFrame, clips: Clips, output: PathLike) -> None:
    """Draw the ``predictions`` made for ``clips`` as PNG, SVG or PDF, in bounded memory.

    Under a recording with several utterances, each class has a lane, in which a bar's height is
    the confidence. So no class is told by its colour alone.
    """
    plots.image_format(output)
    table, classes = read_clips(clips), classes_of(predictions)
    channels = predictions.reindex(columns=["channel"])["channel"].fillna(-1)
    recordings = predictions.groupby([predictions["file"], channels], sort=False)
    if len(recordings) > MOST_RECORDINGS:
        log.warning("The plot shows the first %d of %d files.", MOST_RECORDINGS, len(recordings))
    tracks = [_read_track(rows, table) for _, rows in islice(recordings, MOST_RECORDINGS)]
    shown = {label for track in tracks for label in track.rows["label"]}
    colours = {name: plots.look(i)["color"] for i, name in enumerate(classes) if name in shown}
    lanes = [len(colours) * LANE_HEIGHT * (len(track.rows) > 1) for track in tracks]
    key = {**colours, "(no label)": NO_LABEL_COLOUR}
    key_columns = KEY_LETTERS // (6 + max(len(plots.caption(name)) for name in key))
    key_height = LANE_HEIGHT * (2 + len(key) // key_columns)
    heights = [WAVE_HEIGHT + height for height in lanes]
    with plots.figure(WIDTH, sum(heights) + len(tracks) * MARGIN_HEIGHT + key_height) as figure:
        figure.set_layout_engine("constrained", h_pad=0.1, w_pad=0.15, hspace=0)
        grid = figure.subplots(len(tracks), squeeze=False, height_ratios=heights)
        for axes, track, has_lanes in zip(grid[:, 0], tracks, lanes, strict=True):
            _draw_waveform(axes, track, colours)
            if has_lanes:
                _draw_lanes(axes, track, colours)
            _draw_clock(axes, track)
        _draw_key(figure, key, columns=key_columns, has_lanes=any(lanes))
        plots.save(figure, output)


def _clock(seconds: float) -> str:
    """Write a time as m:ss or h:mm:ss."""
    minutes, rest = divmod(int(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{rest:02}" if hours else f"{minutes}:{rest:02}"


def _read_track(rows: pd.DataFrame, table: pd.DataFrame) -> _Track:
    first = rows.iloc[0]
    clips = table[table["file"] == first["file"]]
    channel = int(first["channel"]) if pd.notna(first.get("channel")) else None
    if clips["path"].nunique() != 1:
        raise DataError(f"Cannot plot {first['file']}: the name must stand for exactly one file.")
    start, end = float(clips["start"].fillna(0).min()), clips["end"].max(skipna=False)
    parts = [plots.caption(first["file"], 70)]
    parts += [f"channel {channel}"] * (channel is not None)
    if "speaker" in rows and rows["speaker"].nunique() == 1:
        parts.append(plots.caption(rows["speaker"].dropna().iloc[0]))
    if len(rows) == 1 and pd.isna(first["label"]):
        parts.append(first["status"])
    elif len(rows) == 1:
        parts.append(f"{plots.caption(first['label'])}, {first['confidence']:.0%} sure")
    try:
        blocks = stream(Path(clips["path"].iloc[0]), start=start, end=end, channel=channel)
        peaks, seconds = envelope(blocks, points=POINTS)
    except AudioError:  # Its row of the predictions gives the reason.
        peaks, seconds = np.zeros(POINTS), max(0, rows["end"].fillna(0).max() - start)
    return _Track("  ·  ".join(parts), start, start + seconds, peaks, rows)


def _draw_waveform(axes: Axes, track: _Track, colours: dict[str, str]) -> None:
    """Draw it from 0 down to ``WAVE_HEIGHT``, so that the axes' unit is the inch."""
    times = np.linspace(track.start, track.end, 2 * POINTS + 1)[1::2]
    # One click should not flatten all the rest.
    loud = np.quantile(track.peaks, 0.995) or track.peaks.max() or 1
    reach = np.clip(track.peaks / loud, 0.01, 1) * WAVE_HEIGHT * 0.45
    labels = np.full(POINTS, None)
    for start, end, label in track.rows[["start", "end", "label"]].dropna().to_numpy():
        labels[slice(*times.searchsorted([start, end]))] = label
    edges = np.linspace(track.start, track.end, POINTS + 1)
    steps = np.repeat(edges, 2)[1:-1]
    for name, colour in [(None, NO_LABEL_COLOUR), *colours.items()]:
        if (own := np.repeat(reach * [label == name for label in labels], 2)).any():
            top, bottom = WAVE_HEIGHT / 2 - own, WAVE_HEIGHT / 2 + own
            axes.fill_between(steps, top, bottom, color=colour, linewidth=0)
    axes.set(title=track.title, ylim=(WAVE_HEIGHT, 0), yticks=[])
    axes.spines["left"].set_visible(False)


def _draw_lanes(axes: Axes, track: _Track, colours: dict[str, str]) -> None:
    middles = WAVE_HEIGHT + LANE_HEIGHT * (np.arange(len(colours)) + 0.5)
    for middle, (name, colour) in zip(middles, colours.items(), strict=True):
        own = track.rows[track.rows["label"] == name]
        reach = own["confidence"].to_numpy() * LANE_HEIGHT * 0.45
        xs = own[["start", "end", "end", "start"]].to_numpy()
        ys = middle + reach[:, None] * [-1, -1, 1, 1]
        axes.add_collection(PolyCollection([*np.dstack([xs, ys])], color=colour, linewidth=0.2))
    axes.set_yticks(middles, [plots.caption(name) for name in colours])
    axes.set_ylim(WAVE_HEIGHT + LANE_HEIGHT * len(colours), 0)
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="y", linewidth=0.6)


def _draw_key(figure: Figure, key: dict[str, str], *, columns: int, has_lanes: bool) -> None:
    patches = [Patch(color=colour) for colour in key.values()]
    title = "A bar's height is the confidence" if has_lanes else None
    how = {"loc": "outside lower center", "ncols": columns, "title_fontsize": 9}
    plots.legend(figure, patches, list(key), title=title, **how)


def _draw_clock(axes: Axes, track: _Track) -> None:
    length = track.end - track.start
    if not length:
        axes.set_axis_off()
        return
    axes.set_xlim(track.start, track.end)
    if length < 60:
        axes.xaxis.set_major_locator(MaxNLocator(12, steps=[1, 2, 5, 10]))
        axes.xaxis.set_major_formatter("{x:g} s")
    else:
        step = next((step for step in TICK_SECONDS if length <= 12 * step), TICK_SECONDS[-1])
        axes.xaxis.set_major_locator(MultipleLocator(step))
        axes.xaxis.set_major_formatter(FuncFormatter(lambda seconds, _: _clock(seconds)))
