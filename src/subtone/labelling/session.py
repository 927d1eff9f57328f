"""A spell of labelling: the clips, their labels, and a model that follows them."""

import hashlib
import logging
import threading
import unicodedata
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from subtone.arrays import Integers
from subtone.clips.labels import NO_LABEL, class_key
from subtone.clips.table import FORMULA_ERRORS
from subtone.errors import DataError, UsageError
from subtone.labelling.background import Background
from subtone.labelling.choosing import choose
from subtone.labelling.pool import Labels, Pool
from subtone.labelling.table import Clip, ConflictError, LabelTable, list_clips
from subtone.labelling.trainer import Trainer
from subtone.labelling.turns import Turns
from subtone.model.training import MOST_CLASSES

LONGEST_CLASS_NAME = 100
SUGGESTIONS_IN_HAND = 10

log = logging.getLogger(__name__)


class UnknownClipError(DataError):
    """The clip is not among those given, or needs no label any more."""


class Session:
    """Threads may share it. A clip's id comes from its span, so it outlasts the process."""

    def __init__(
        self,
        pool: Pool,
        table: LabelTable,
        model_file: Path,
        *,
        classes: Iterable[str] = (),
    ) -> None:
        """``classes`` are offered first, whether or not any clip has them."""
        self._pool = pool
        dataset = pool.dataset
        self._table = table
        self._lock = threading.Lock()
        self._clips = list_clips(dataset.clips)
        self._ids = [_identify(clip, pool.seed) for clip in self._clips]
        self._rows = {clip_id: row for row, clip_id in enumerate(self._ids)}
        self._labels = dataset.clips["label"].to_numpy(dtype=object, copy=True)
        own = sorted(dataset.clips["label"].dropna().unique())
        spellings = {class_key(name): name for name in own}
        self._classes: dict[str, str] = {}
        for name in [*map(clean_class_name, classes), *own]:
            self._classes.setdefault(class_key(name), spellings.get(class_key(name), name))
        self._offered = set(self._classes)
        self._turns = Turns(np.argsort(self._ids, kind="stable"))
        self._choosing = Background(self._choose)
        self.trainer = Trainer(pool, self._snapshot, model_file)
        self._choose()
        self.trainer.request()

    def next(self, held: Iterable[str] = ()) -> str | None:
        """Return the id of a clip to label, other than those that the asker has in hand."""
        with self._lock:
            rows = {self._rows[clip_id] for clip_id in held if clip_id in self._rows}
            row = self._turns.take(pd.notna(self._labels), rows)
        return None if row is None else self._ids[row]

    def clip(self, clip_id: str) -> Clip:
        """Return a clip that still needs a label."""
        row = self._row(clip_id)
        if pd.notna(self._labels[row]):
            raise UnknownClipError("That clip has a label by now.")
        return self._clips[row]

    def label(self, clip_id: str, name: str) -> str:
        """Put a label on disk, and return it as its class is spelt."""
        row, name = self._row(clip_id), clean_class_name(name)
        with self._lock:
            label = self._classes.get(class_key(name), name)
            if class_key(label) not in self._classes and len(self._classes) >= MOST_CLASSES:
                raise UsageError(f"There can be at most {MOST_CLASSES} classes.")
            try:
                self._table.label(self._clips[row], label)
            except ConflictError:
                if pd.isna(self._labels[row]):
                    self._turns.skipped.add(row)
                raise
            self._classes[class_key(label)] = label
            self._turns.skipped.discard(row)
            self._set_label(row, label)
        return label

    def unlabel(self, clip_id: str, label: str) -> None:
        """Take back a label, and its class too if it was the first use of a new one."""
        row = self._row(clip_id)
        with self._lock:
            self._table.unlabel(self._clips[row], label)
            self._set_label(row, None)
            if class_key(label) not in self._offered and label not in self._labels:
                self._classes.pop(class_key(label), None)

    def skip(self, clip_id: str) -> None:
        """Offer a clip no more, for as long as this process lasts."""
        with self._lock:
            row = self._row(clip_id)
            if pd.isna(self._labels[row]):
                self._turns.skipped.add(row)
            self._turns.release(row)
        self._choosing.request()

    def unskip(self, clip_id: str) -> None:
        with self._lock:
            self._turns.skipped.discard(self._row(clip_id))

    def guess(self, clip_id: str) -> pd.Series:
        return self.trainer.guess(self._row(clip_id))

    def progress(self) -> dict[str, Any]:
        """Describe the labels and the model in plain values."""
        with self._lock:
            labelled = pd.notna(self._labels)
            counts = pd.Series(self._labels[labelled]).value_counts()
            names = list(self._classes.values())
            checked = len(self._turns.fair_sample(labelled))
        return {
            "table": str(self._table.path),
            "clips": len(self._clips),
            "classes": [{"label": name, "count": int(counts.get(name, 0))} for name in names],
            "checked": checked,
            **self.trainer.progress(),
        }

    def wait(self) -> None:
        """Let the work in the background end."""
        self._choosing.wait()
        self.trainer.wait()

    def close(self) -> None:
        """Save a model, if the labels have changed and allow one."""
        labels = pd.Series(self._snapshot()[0], dtype="str")
        log.info("%s holds %d labels.", self._table.path, labels.count())
        if labels.nunique() > 1 and not labels.equals(self._pool.dataset.clips["label"]):
            self.trainer.save()
            log.info("Saved the model to %s.", self.trainer.model_file)
        self.wait()

    def _row(self, clip_id: str) -> int:
        if clip_id not in self._rows:
            raise UnknownClipError("There is no such clip.")
        return self._rows[clip_id]

    def _set_label(self, row: int, label: str | None) -> None:
        self._labels[row] = label
        self._turns.release(row)
        self._choosing.request()
        self.trainer.request()

    def _snapshot(self) -> tuple[Labels, Integers]:
        with self._lock:
            return self._labels.copy(), self._turns.fair_sample(pd.notna(self._labels))

    def _choose(self) -> None:
        with self._lock:
            labels = self._labels.copy()
            passed = [*self._turns.reserved, *self._turns.skipped]
        self._turns.suggested = choose(self._pool, labels, SUGGESTIONS_IN_HAND, taken=passed)


def clean_class_name(name: str) -> str:
    name = " ".join(unicodedata.normalize("NFC", name).split())
    if not 0 < len(name) <= LONGEST_CLASS_NAME:
        raise UsageError(f"A class needs a name of 1 to {LONGEST_CLASS_NAME} characters.")
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in name):
        raise UsageError("A class's name cannot hold control characters.")
    if name.lower() in NO_LABEL or name in FORMULA_ERRORS:
        raise UsageError(f"In a table, “{name}” means no label. Choose another name.")
    return name


def _identify(clip: Clip, seed: int) -> str:
    span = (clip.file, round(clip.start, 3), round(clip.end, 3), clip.channel, seed)
    return hashlib.blake2b(ascii(span).encode(), digest_size=8).hexdigest()
