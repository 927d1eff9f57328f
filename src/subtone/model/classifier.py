"""The fitted part of a model: from a dataset to the table of predictions."""

from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from subtone.arrays import Floats
from subtone.features.records import Status
from subtone.model.adapt import Adapter
from subtone.model.dataset import Dataset
from subtone.model.familiarity import Familiarity
from subtone.runtime import classify, open_session

UNFAMILIAR = "unlike the audio in training"
COLUMNS = ("file", "start", "end", "label", "confidence", "status", "reason", "speaker", "channel")


@dataclass(frozen=True)
class Classifier:
    classes: tuple[str, ...]
    graph: bytes = field(repr=False)
    adapter: Adapter
    familiarity: Familiarity

    @classmethod
    def from_arrays(
        cls, classes: tuple[str, ...], graph: bytes, arrays: dict[str, NDArray[Any]]
    ) -> Self:
        def restore(kind: Any, part: str) -> Any:
            return kind(**{each.name: arrays[f"{part}.{each.name}"] for each in fields(kind)})

        return cls(classes, graph, restore(Adapter, "adapter"), restore(Familiarity, "familiarity"))

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        parts = {"adapter": self.adapter, "familiarity": self.familiarity}
        return {
            f"{name}.{each.name}": np.asarray(getattr(part, each.name))
            for name, part in parts.items()
            for each in fields(part)  # type: ignore[arg-type]
        }

    def check(self, *, columns: int) -> None:
        """Raise unless the parts fit each other and a row of that many features."""
        row = np.zeros((1, columns), dtype=np.float32)
        self.familiarity.is_unfamiliar(row)
        if self.probabilities(row).shape != (1, len(self.classes)):
            raise ValueError("its graph does not fit its classes")

    def probabilities(self, X: Floats) -> Floats:
        return classify(self._session, X)

    def predict(
        self, dataset: Dataset, *, adapt: bool = False, min_confidence: float | None = None
    ) -> pd.DataFrame:
        clips = dataset.clips
        status, reason = (clips[name].to_numpy(object, copy=True) for name in ("status", "reason"))
        ok = status == Status.OK.value
        probabilities = np.full((len(clips), len(self.classes)), np.nan)
        if ok.any():
            X = dataset.X if ok.all() else dataset.X[ok]
            probabilities[ok] = self.probabilities(X)
            if adapt:
                probabilities[ok] = self.adapter.apply(probabilities[ok], number_voices(clips)[ok])
            _add_note(reason, np.flatnonzero(ok)[self.familiarity.is_unfamiliar(X)], UNFAMILIAR)
        probabilities = probabilities.round(8)
        confidence = probabilities.max(axis=1)
        if min_confidence:
            uncertain = np.flatnonzero(confidence < min_confidence)
            status[uncertain] = Status.UNCERTAIN.value
            _add_note(reason, uncertain, f"the confidence is under {min_confidence:g}")
        likeliest = np.array(self.classes, dtype=object)[probabilities.argmax(axis=1)]
        likeliest[status != Status.OK.value] = None
        made = {
            "label": pd.array(likeliest, dtype="str"),
            "confidence": confidence,
            "status": pd.array(status, dtype="str"),
            "reason": pd.array(reason, dtype="str"),
        }
        given = {
            name: clips[name].array.copy() for name in COLUMNS if name in clips and name not in made
        }
        columns = {name: (given | made)[name] for name in COLUMNS if name in given | made}
        columns |= {f"p_{name}": probabilities[:, i] for i, name in enumerate(self.classes)}
        return pd.DataFrame(columns, copy=False)

    def __getstate__(self) -> dict[str, Any]:
        """Leave the session behind, so that a model can be sent to another process."""
        return {each.name: getattr(self, each.name) for each in fields(self)}

    @cached_property
    def _session(self) -> Any:
        return open_session(self.graph)


def number_voices(clips: pd.DataFrame) -> NDArray[np.intp]:
    """Number the speakers. Where none is named, a channel of a recording stands for one."""
    named = clips.reindex(columns=["speaker", "path", "channel"]).astype("str")
    named.loc[named["speaker"].notna(), ["path", "channel"]] = ""
    return np.asarray(named.groupby(list(named), dropna=False).ngroup(), dtype=np.intp)


def _add_note(reasons: NDArray[np.object_], rows: NDArray[np.intp], note: str) -> None:
    for row in rows:
        reasons[row] = f"{reasons[row]}; {note}" if reasons[row] else note
