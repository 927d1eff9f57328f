"""The arithmetic between an SS-AE's matrix products, compiled so that each array is read once."""

import numpy as np
from numba import njit

from subtone.arrays import Floats

# PyTorch's defaults, so that a CPU and a GPU train alike.
MOMENTUM, VARIANCE_FLOOR = np.float32(0.1), np.float32(1e-5)
BETAS, EPSILON = (0.9, 0.999), 1e-8

_compiled = njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract", "nsz"})
_ZERO, _ONE = np.float32(0), np.float32(1)


@_compiled
def normalise(
    z: Floats, gain: Floats, bias: Floats, running_mean: Floats, running_variance: Floats
) -> tuple[Floats, Floats]:
    """Standardise a batch in place. Return the ReLU's output, and one over each unit's spread."""
    rows, units = z.shape
    mean, variance = np.zeros_like(gain), np.zeros_like(gain)
    for i in range(rows):
        for j in range(units):
            mean[j] += z[i, j]
    mean /= np.float32(rows)
    for i in range(rows):
        for j in range(units):
            variance[j] += (z[i, j] - mean[j]) ** 2
    running_mean += MOMENTUM * (mean - running_mean)
    running_variance += MOMENTUM * (variance / np.float32(rows - 1) - running_variance)
    scale = _ONE / np.sqrt(variance / np.float32(rows) + VARIANCE_FLOOR)
    h = np.empty_like(z)
    for i in range(rows):
        for j in range(units):
            z[i, j] = (z[i, j] - mean[j]) * scale[j]
            h[i, j] = max(gain[j] * z[i, j] + bias[j], _ZERO)
    return h, scale


@_compiled
def normalise_backward(
    slope: Floats, h: Floats, z: Floats, factor: Floats, gain_slope: Floats, bias_slope: Floats
) -> None:
    """Take the loss's slope at ``h`` back through ``normalise``, to overwrite ``h``.

    ``factor`` is the gain over the spread. The last two arrays receive their parameters' slopes.
    """
    rows, units = z.shape
    gain_slope[:] = bias_slope[:] = 0
    for i in range(rows):
        for j in range(units):
            passed = slope[i, j] * np.float32(h[i, j] > 0)
            h[i, j] = passed
            bias_slope[j] += passed
            gain_slope[j] += passed * z[i, j]
    share = _ONE / np.float32(rows)
    for i in range(rows):
        for j in range(units):
            h[i, j] = factor[j] * (h[i, j] - share * (bias_slope[j] + z[i, j] * gain_slope[j]))


@_compiled
def adam(
    values: Floats, slope: Floats, first: Floats, second: Floats, rate: float, step: int
) -> None:
    """Take Adam's step number ``step`` on flat arrays. ``first`` and ``second`` are its moments."""
    correction = np.sqrt(1 - BETAS[1] ** step)
    size = np.float32(rate * correction / (1 - BETAS[0] ** step))
    floor = np.float32(EPSILON * correction)
    quickly, slowly = np.float32(1 - BETAS[0]), np.float32(1 - BETAS[1])
    for i in range(len(values)):
        mean = first[i] + quickly * (slope[i] - first[i])
        square = second[i] + slowly * (slope[i] * slope[i] - second[i])
        first[i], second[i] = mean, square
        values[i] -= size * mean / (np.sqrt(square) + floor)
