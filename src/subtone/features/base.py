"""What every feature set provides."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from subtone.arrays import Floats, Samples
from subtone.files import PathLike


@dataclass(frozen=True)
class EncoderOptions:
    """How to run a pretrained encoder. The classic sets have none, and ignore these."""

    device: str = "auto"
    precision: str | None = None
    weights: PathLike | None = None
    """A folder to take the weights from, in place of the hub."""
    graph: bytes | None = field(default=None, repr=False)
    """An encoder that a model file carries."""


class FeatureSet(ABC):
    """Turns the samples of one clip into one vector. Safe to call from several threads."""

    name: str
    version: int
    """Raised with any change to the values, so that caches and saved models notice."""
    columns: Sequence[str]
    teacher_columns: Sequence[int] | None = None
    """The columns that carry voice and prosody rather than words; ``None`` offers them all."""
    precision: str = "float32"
    window_seconds: float = 60.0
    """The most audio described at once. A longer clip gets the mean over its windows."""
    batch_size: int = 4
    """How many short clips to hand to ``describe_batch`` at a time."""

    def __init__(self, name: str, options: EncoderOptions | None = None) -> None:
        self.name = name

    @property
    def weights(self) -> str:
        """Identify the pretrained weights, if there are any."""
        return ""

    @property
    def definition(self) -> str:
        """Vectors can be compared only if this is the same, as in ``is09/1``."""
        return f"{self.name}/{self.version}/{self.weights}".rstrip("/")

    @abstractmethod
    def describe(self, samples: Samples) -> Floats:
        """Return finite values, of shape (columns,), for at least 0.1 s of audio."""

    def describe_batch(self, clips: Sequence[Samples]) -> Floats:
        return np.stack([self.describe(samples) for samples in clips])

    def portable_encoder(self) -> bytes | None:
        """Return what a model file must carry to describe audio with no network, if anything."""
        return None
