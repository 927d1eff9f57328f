"""Whose turn it is among the clips, with several tabs asking."""

import time
from collections.abc import Collection, Iterable
from itertools import chain

import numpy as np

from subtone.arrays import Integers, Mask
from subtone.labelling.accuracy import TURNS_PER_RANDOM_CLIP, fair_sample

SECONDS_RESERVED = 120


class Turns:
    """Hands out suggested clips, and at times the next of a random order, to test the model on."""

    def __init__(self, random_order: Integers) -> None:
        self.suggested: list[int] = []
        self.skipped: set[int] = set()
        self._random_order = random_order
        self._reserved_until: dict[int, float] = {}
        self._taken = 0

    @property
    def reserved(self) -> set[int]:
        """The clips that a tab has in hand."""
        now = time.monotonic()
        return {row for row, until in self._reserved_until.items() if until > now}

    def take(self, labelled: Mask, held: Collection[int] = ()) -> int | None:
        """Reserve a clip for a tab that already has ``held``. Tabs share only the last clips."""
        self._taken += 1
        suggested = self.suggested if self._taken % TURNS_PER_RANDOM_CLIP else []
        for unwanted in ({*held, *self.reserved}, held):
            rows: Iterable[int] = chain(suggested, self._random_order)
            for row in rows:
                if not (labelled[row] or row in self.skipped or row in unwanted):
                    self._reserved_until[int(row)] = time.monotonic() + SECONDS_RESERVED
                    return int(row)
        return None

    def release(self, row: int) -> None:
        self._reserved_until.pop(row, None)

    def fair_sample(self, labelled: Mask) -> Integers:
        is_skipped = np.isin(self._random_order, list(self.skipped))
        return fair_sample(self._random_order[~is_skipped], labelled)
