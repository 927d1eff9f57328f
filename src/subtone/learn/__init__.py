"""scikit-learn estimators on matrices, with ``-1`` for an unlabelled row."""

from typing import TYPE_CHECKING

from subtone.imports import lazy_exports

__all__ = [
    "DeepAutoencoderClassifier",
    "GuidedClassifier",
    "SSAEClassifier",
    "SpeakerFolds",
    "uar_scorer",
]

if TYPE_CHECKING:
    from subtone.learn.deep_autoencoder import DeepAutoencoderClassifier
    from subtone.learn.guided import GuidedClassifier
    from subtone.learn.selection import SpeakerFolds, uar_scorer
    from subtone.learn.ssae import SSAEClassifier

__getattr__ = lazy_exports(
    __name__,
    DeepAutoencoderClassifier="deep_autoencoder",
    GuidedClassifier="guided",
    SSAEClassifier="ssae",
    SpeakerFolds="selection",
    uar_scorer="selection",
)
