"""What every feature set provides."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from subtone.arrays import Floats, Samples


class FeatureSet(ABC):
    """Turns the samples of one clip into one vector. Safe to call from several threads."""

    name: str
    version: int
    """Raised with any change to the values, so that caches and saved models notice."""
    columns: Sequence[str]
    teacher_columns: Sequence[int] | None = None
    """The columns that carry voice and prosody rather than words; ``None`` offers them all."""
    weights: str = ""
    """Identifies pretrained weights, if there are any."""
    precision: str = "float32"
    window_seconds: float = 300.0
    """The most audio described at once. A longer clip gets the mean over its windows."""
    batch_size: int = 1

    def __init__(self, name: str) -> None:
        self.name = name

    @abstractmethod
    def describe(self, samples: Samples) -> Floats:
        """Return finite values, of shape (columns,), for at least 0.1 s of audio."""

    def describe_batch(self, clips: Sequence[Samples]) -> Floats:
        return np.stack([self.describe(samples) for samples in clips])
