"""The default method: a teacher that ignores speakers and words labels clips for a student."""

from subtone.learn.guided.classifier import GuidedClassifier

__all__ = ["GuidedClassifier"]
