"""Names for the arrays that pass between packages."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Integers: TypeAlias = NDArray[np.integer[Any]]
Mask: TypeAlias = NDArray[np.bool_]
Samples: TypeAlias = NDArray[np.float32]
"""Mono audio at 16 kHz, with full scale at 1."""


class View(NamedTuple):
    """Features of another take on some clips: ``X[i]`` belongs to the clip in row ``rows[i]``."""

    rows: Integers
    X: Floats

    def take(self, rows: Integers) -> "View":
        """Follow a selection of distinct rows from the clips' own matrix."""
        _, here, there = np.intersect1d(self.rows, rows, return_indices=True)
        return View(there, self.X[here])
