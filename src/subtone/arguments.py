"""Checks on the arguments of the Python API, so that a slip fails at once and by name."""

import difflib
import os
from collections.abc import Collection, Iterable, Mapping
from numbers import Integral, Real
from pathlib import Path
from typing import Any

import numpy as np

from subtone.errors import UsageError

_KINDS: dict[type, tuple[Any, str]] = {
    bool: (bool | np.bool_, "True or False"),
    int: (Integral, "a whole number"),
    float: (Real, "a number"),
    str: (str, "text"),
    bytes: (bytes | bytearray | memoryview, "bytes"),
    dict: (Mapping, "a dictionary"),
    Path: (str | os.PathLike, "a path"),
}


class ArgumentError(UsageError, TypeError):
    """An argument has an unknown name or the wrong type."""


def require(kind: type, *, optional: bool = False, **arguments: object) -> None:
    """Refuse any argument that is not of the ``kind``, or of a type that stands for it."""
    types, wanted = _KINDS[kind]
    for name, value in arguments.items():
        if not isinstance(value, types) and not (optional and value is None):
            raise ArgumentError(f"{name} must be {wanted}, not {type(value).__name__}.")


def require_known(options: Iterable[str], known: Collection[str]) -> None:
    for name in options:
        if name in ("labels_from_folders", "split_channels", "column"):
            raise ArgumentError(f"Give {name} to subtone.read_clips, and pass on its result.")
        if name not in known:
            close = difflib.get_close_matches(name, [*known, "unlabelled"], n=1, cutoff=0.8)
            hint = f" Did you mean {close[0]!r}?" if close and close != [name] else ""
            raise ArgumentError(f"There is no option {name!r}.{hint}")


def as_path(path: str | os.PathLike[str]) -> Path:
    """Take a path from the user, in which ``~`` is their home folder."""
    require(Path, path=path)
    return Path(os.path.expanduser(path))  # noqa: PTH111 (never raises)
