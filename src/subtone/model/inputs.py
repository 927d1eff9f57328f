"""Which features a dataset holds and a model takes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from subtone.errors import DataError, ModelError
from subtone.features.base import EncoderOptions, FeatureSet
from subtone.features.registry import FEATURE_SETS, find_feature_set


@dataclass(frozen=True)
class Inputs:
    """``definition`` is that of the feature set, or empty for a table made by another tool."""

    definition: str
    columns: tuple[str, ...]

    @classmethod
    def of(cls, feature_set: FeatureSet) -> Self:
        return cls(feature_set.definition, tuple(feature_set.columns))

    @property
    def name(self) -> str:
        return self.definition.partition("/")[0]

    def teacher_columns(self) -> Sequence[int] | None:
        feature_set = self._feature_set()
        if feature_set and tuple(feature_set.columns) == self.columns:
            return feature_set.teacher_columns
        return None

    def added_columns(self) -> list[str]:
        """Name the columns that someone has added to a table of one of our feature sets."""
        feature_set = self._feature_set()
        return sorted(set(self.columns) - set(feature_set.columns)) if feature_set else []

    def _feature_set(self) -> FeatureSet | None:
        if self.name not in FEATURE_SETS:
            return None
        return find_feature_set(self.name)(self.name, EncoderOptions(device="cpu"))

    def require(self, given: "Inputs") -> None:
        """Refuse features whose values may mean something other than these do."""
        if given.definition != self.definition:
            raise ModelError(
                f"The model takes {self}, but would be given {given}. Train it again, or use the "
                "release and the weights that it was trained with."
            )
        if given.columns != self.columns:
            different = sorted(set(self.columns) ^ set(given.columns))
            cause = f"such as {different[0]!r}" if different else "in their order"
            raise DataError(f"The feature columns differ from those in training, {cause}.")

    def __str__(self) -> str:
        return f"the features {self.definition}" if self.definition else "another tool's features"
