"""Train a speech emotion recogniser on your own recordings from a handful of labels."""

from typing import TYPE_CHECKING

from subtone.errors import SubtoneError
from subtone.imports import lazy_exports
from subtone.version import __version__

__all__ = [
    "Model",
    "SubtoneError",
    "__version__",
    "evaluate",
    "extract",
    "extract_signal",
    "load",
    "read_clips",
    "suggest",
    "train",
]

if TYPE_CHECKING:
    from subtone.clips.read import read_clips
    from subtone.evaluation.evaluate import evaluate
    from subtone.features.extract import extract, extract_signal
    from subtone.labelling.suggest import suggest
    from subtone.model.model import Model, load
    from subtone.model.training import train

__getattr__ = lazy_exports(
    __name__,
    Model="model.model",
    evaluate="evaluation.evaluate",
    extract="features.extract",
    extract_signal="features.extract",
    load="model.model",
    read_clips="clips.read",
    suggest="labelling.suggest",
    train="model.training",
)
