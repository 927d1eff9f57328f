"""Imports that wait until they are needed, so that commands start quickly."""

from collections.abc import Callable
from importlib import import_module
from types import ModuleType
from typing import Any

from subtone.errors import SubtoneError


def resolve(reference: str) -> Any:
    """Import the object that ``"package.module:name"`` refers to."""
    module, _, name = reference.partition(":")
    return getattr(import_module(module), name)


def lazy_exports(package: str, **modules: str) -> Callable[[str], Any]:
    """Make a package's ``__getattr__``, which finds each name in the submodule given for it."""

    def find(name: str) -> Any:
        if name not in modules:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return resolve(f"{package}.{modules[name]}:{name}")

    return find


def require(module: str, *, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise SubtoneError(
            f"This needs the '{extra}' extra. In subtone's checkout, run: pip install '.[{extra}]'"
        ) from error
