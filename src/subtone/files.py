"""Writing files so that nothing is lost, and where subtone keeps its own."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import TypeAlias

from platformdirs import user_cache_path

from subtone.errors import SubtoneError, UsageError

PathLike: TypeAlias = str | os.PathLike[str]

DRAFT_PREFIX = ".subtone-"


def cache_folder() -> Path:
    return Path(os.environ.get("SUBTONE_CACHE") or user_cache_path("subtone"))


@contextmanager
def atomic_write(path: PathLike, *, durable: bool = True) -> Iterator[Path]:
    """Yield a hidden draft to write, which takes the place of ``path`` only once it is whole.

    The draft has the same suffix as ``path``. ``durable`` waits for the disk, so that the file
    also survives a power cut.
    """
    target = Path(os.path.realpath(path))
    draft = target.with_name(f"{DRAFT_PREFIX}{os.urandom(8).hex()}{target.suffix}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        yield draft
        if durable:
            with draft.open("rb+") as written:
                os.fsync(written.fileno())
        with suppress(FileNotFoundError):
            shutil.copymode(target, draft)
        draft.replace(target)
    except BaseException as error:
        with suppress(OSError):
            draft.unlink()
        if isinstance(error, OSError):
            raise SubtoneError(f"Cannot write {path}: {error.strerror or error}.") from error
        raise


def check_output(output: PathLike, inputs: Iterable[PathLike]) -> None:
    """Refuse, before any work is done, an output that cannot be written or is also an input."""
    target = Path(os.path.realpath(output))
    folder = next(filter(os.path.exists, target.parents), target)
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise SubtoneError(f"Cannot write {output}: {folder} is not a folder that may be written.")
    if not target.exists():
        return
    if not target.is_file():
        raise UsageError(f"The output {output} is not a regular file. Name a file to write.")
    for source in inputs:
        if os.path.exists(source) and target.samefile(source):  # noqa: PTH110 (never raises)
            raise UsageError(f"The output {output} is also an input. Choose another name.")


def unused_name(path: Path) -> Path:
    """Return ``path``, or number it if something is there already."""
    names = (path.with_stem(f"{path.stem}-{n}") if n > 1 else path for n in count(1))
    return next(name for name in names if not (name.exists() or name.is_symlink()))
