"""Networks of logistic units, trained by backpropagation after every pattern.

A step for each pattern cannot be batched, so the loops are compiled.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from numba import njit

from subtone.arrays import Floats, Integers

PAPER_INPUTS = 46
LANES = 8
"""Each unit's weights are padded to a multiple of this, so that no loop ends in scalar steps."""

_compiled = njit(cache=True, nogil=True, error_model="numpy", fastmath=True)
_ZERO, _ONE = np.float32(0), np.float32(1)
# Keeps a dying momentum out of the subnormal numbers, on which some processors crawl.
_TINY = np.float32(1e-25)


class Rule(NamedTuple):
    """The parameters of backpropagation, as in the paper's Tables 2 and 3."""

    learning_rate: float
    momentum: float
    flat_spot: float
    """Added to the slope of each unit, so that a saturated one still learns."""
    tolerance: float
    """An output no further than this from its target counts as right."""
    first_layer_share: float = 1.0
    """Of the learning rate. The paper always gives it all."""


class Network:
    """Fully connected layers, each of shape (units, inputs + 1) with the biases last.

    The network owns a padded copy of them, in the one array ``weights``.
    """

    def __init__(self, layers: Sequence[Floats]) -> None:
        self.sizes = np.array([layers[0].shape[1] - 1, *map(len, layers)])
        self._widths = (self.sizes // LANES + 1) * LANES
        self.weights = np.zeros(self.sizes[1:] @ self._widths[:-1], np.float32)
        for own, given in zip(self.layers, layers, strict=True):
            own[:] = given

    @classmethod
    def random(cls, sizes: Sequence[int], random: np.random.RandomState) -> Self:
        """Draw weights evenly from -1 to 1, or from less if the network has many inputs."""
        limit = np.sqrt(damping(sizes[0]))
        shapes = [(units, inputs + 1) for inputs, units in pairwise(sizes)]
        return cls([random.uniform(-limit, limit, shape) for shape in shapes])

    @property
    def layers(self) -> list[Floats]:
        parts = np.split(self.weights, np.cumsum(self.sizes[1:] * self._widths[:-1])[:-1])
        return [
            part.reshape(units, -1)[:, : inputs + 1]
            for part, (inputs, units) in zip(parts, pairwise(self.sizes), strict=True)
        ]

    def outputs(self, X: Floats) -> Floats:
        return _outputs(self.weights, self.sizes, self._widths, np.ascontiguousarray(X, np.float32))

    def learn(self, X: Floats, targets: Floats, order: Integers, rule: Rule, steps: Floats) -> None:
        """Present the rows in ``order``. ``steps`` carries each weight's last change along."""
        rates = np.full(len(self.sizes) - 1, rule.learning_rate, np.float32)
        rates[0] *= rule.first_layer_share
        constants = np.array([rule.momentum, rule.flat_spot, rule.tolerance], np.float32)
        _learn(self.weights, steps, self.sizes, self._widths, X, targets, order, rates, constants)


def damping(inputs: int) -> float:
    """Give the factor that keeps units from saturating on more inputs than the paper has."""
    return min(PAPER_INPUTS / inputs, 1)


@_compiled
def _logistic(x: np.float32) -> np.float32:
    """Right to 1e-6. Unlike a call of ``exp``, a series lets the compiler use vector units."""
    small = min(max(-x, np.float32(-32)), np.float32(32)) / np.float32(32)
    power = _ONE
    for term in range(7, 0, -1):
        power = _ONE + power * small / np.float32(term)
    for _ in range(5):
        power *= power
    return _ONE / (_ONE + power)


@_compiled
def _forward(weights: Floats, sizes: Integers, widths: Integers, activity: Floats) -> None:
    """Fill each row of ``activity`` from the one before: its units, a 1 for the bias, and 0s."""
    start = np.uint64(0)
    for layer in range(1, len(sizes)):
        width, units = np.uint64(widths[layer - 1]), sizes[layer]
        below, here = activity[layer - 1], activity[layer]
        below[sizes[layer - 1]] = 1
        for unit in range(units):
            total = _ZERO
            for source in range(width):
                total += weights[start + source] * below[source]
            here[unit] = total
            start += width
        for unit in range(widths[layer]):
            here[unit] = _logistic(here[unit]) if unit < units else _ZERO


@_compiled
def _outputs(weights: Floats, sizes: Integers, widths: Integers, X: Floats) -> Floats:
    activity = np.zeros((len(sizes), widths.max()), np.float32)
    outputs = np.empty((len(X), sizes[-1]), np.float32)
    for row in range(len(X)):
        for column in range(sizes[0]):
            activity[0, column] = X[row, column]
        _forward(weights, sizes, widths, activity)
        for unit in range(sizes[-1]):
            outputs[row, unit] = activity[-1, unit]
    return outputs


@_compiled
def _learn(
    weights: Floats,
    steps: Floats,
    sizes: Integers,
    widths: Integers,
    X: Floats,
    targets: Floats,
    order: Integers,
    rates: Floats,
    constants: Floats,
) -> None:
    momentum, flat_spot, tolerance = constants
    activity = np.zeros((len(sizes), widths.max()), np.float32)
    errors = np.zeros_like(activity)
    for row in order:
        for column in range(sizes[0]):
            activity[0, column] = X[row, column]
        _forward(weights, sizes, widths, activity)
        for unit in range(sizes[-1]):
            miss = targets[row, unit] - activity[-1, unit]
            errors[-1, unit] = miss if abs(miss) > tolerance else _ZERO

        end = np.uint64(len(weights))
        for layer in range(len(sizes) - 1, 0, -1):
            width, units = np.uint64(widths[layer - 1]), np.uint64(sizes[layer])
            below, errors_below = activity[layer - 1], errors[layer - 1]
            errors_below[:width] = 0
            end -= units * width
            for unit in range(units):
                start, output = end + unit * width, activity[layer, unit]
                delta = errors[layer, unit] * (output * (_ONE - output) + flat_spot)
                if layer > 1:
                    for source in range(width):
                        errors_below[source] += delta * weights[start + source]
                push = rates[layer - 1] * delta
                for source in range(width):
                    step = push * below[source] + momentum * steps[start + source] + _TINY
                    steps[start + source] = step
                    weights[start + source] += step
