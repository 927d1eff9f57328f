"""From contours, one a row, to their deltas and statistics."""

import numpy as np

from subtone.arrays import Floats

FUNCTIONALS = (
    "max",
    "min",
    "range",
    "maxPos",
    "minPos",
    "amean",
    "linregc1",
    "linregc2",
    "linregerrQ",
    "stddev",
    "skewness",
    "kurtosis",
)


def moving_average(contours: Floats) -> Floats:
    """Average over three frames."""
    padded = _repeat_edges(contours, 1)
    return (padded[:, 1:-1] + padded[:, :-2] + padded[:, 2:]) / 3


def deltas(contours: Floats) -> Floats:
    """Return the slope over five frames, by the HTK Book's regression formula."""
    padded = _repeat_edges(contours, 2)
    return (padded[:, 3:-1] - padded[:, 1:-3] + 2 * (padded[:, 4:] - padded[:, :-4])) / 10


def summarise(contours: Floats) -> Floats:
    """Return the ``FUNCTIONALS`` of each contour, in shape (contours, 12).

    Positions count frames. ``linregc1`` and ``linregc2`` are the slope and offset of the
    best-fitting line, and ``linregerrQ`` is its mean squared error. A flat contour has a
    skewness and kurtosis of 0.
    """
    rows, count = np.arange(len(contours)), contours.shape[1]
    highest_at, lowest_at = contours.argmax(axis=1), contours.argmin(axis=1)
    highest, lowest = contours[rows, highest_at], contours[rows, lowest_at]

    centred = contours.astype(np.float64)
    mean = centred.mean(axis=1)
    centred -= mean[:, None]
    squared = np.square(centred)
    variance = squared.mean(axis=1)
    divisor = np.where(variance > 0, variance, 1)
    skewness = np.vecdot(squared, centred) / (count * divisor**1.5)
    kurtosis = np.vecdot(squared, squared) / (count * divisor**2)

    time = np.arange(count) - (count - 1) / 2
    time_variance = (count**2 - 1) / 12
    slope = centred @ time / (count * time_variance)
    offset = mean + slope * time[0]
    line_error = np.maximum(variance - slope**2 * time_variance, 0)

    extremes = highest, lowest, highest - lowest, highest_at, lowest_at
    trend = mean, slope, offset, line_error
    return np.array([*extremes, *trend, np.sqrt(variance), skewness, kurtosis], np.float32).T


def _repeat_edges(contours: Floats, width: int) -> Floats:
    # np.pad does the same, at ten times the cost on a short clip.
    return np.concatenate([contours[:, :1]] * width + [contours] + [contours[:, -1:]] * width, 1)
