"""The default method: a teacher that hears only the voice labels clips for a student."""

from subtone.learn.guided.classifier import GuidedClassifier

__all__ = ["GuidedClassifier"]
