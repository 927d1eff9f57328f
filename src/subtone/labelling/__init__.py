"""Which clips to label next, and keeping labels safe."""

from typing import TYPE_CHECKING

from subtone.imports import lazy_exports

__all__ = ["find_wrong_labels"]

if TYPE_CHECKING:
    from subtone.labelling.suggest import find_wrong_labels

__getattr__ = lazy_exports(__name__, find_wrong_labels="suggest")
