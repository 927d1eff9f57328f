"""Finding audio on disk: all of it under a folder, or one file by a name that someone typed."""

# There may be a million paths, and strings are many times quicker than Path.
# ruff: noqa: PTH110, PTH111, PTH112, PTH113, PTH118, PTH122, PTH123, PTH208

import functools
import logging
import os
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from urllib.parse import unquote, urlsplit

from subtone.audio.decode import AUDIO_SUFFIXES
from subtone.clips.text import PADDING, printable
from subtone.files import PathLike

_AUDIO_MAGIC = re.compile(
    rb"(?:RIFF|RF64)....WAVE|FORM....AIF[FC]|fLaC|OggS|ID3[\2-\4]|\xff[\xf1\xf3\xf9\xfb]|NIST_1A|#!AMR"
    rb"|....ftyp(?:M4A |mp4|iso|3gp)|\x1aE\xdf\xa3",
    re.DOTALL,
)

log = logging.getLogger(__name__)


def is_audio_name(name: str) -> bool:
    dot = name.rfind(".")
    return dot >= 0 and name[dot:].rstrip().lower() in AUDIO_SUFFIXES


def starts_like_audio(path: PathLike) -> bool:
    """Whether a file begins as the common formats do, whatever its name says."""
    try:
        with open(path, "rb", buffering=0) as file:
            return bool(_AUDIO_MAGIC.match(file.read(12)))
    except (OSError, ValueError):
        return False


def is_audio_file(entry: os.DirEntry[str]) -> bool:
    return is_audio_name(entry.name) or (os.path.isfile(entry) and starts_like_audio(entry))


def walk(folder: str, wanted: Callable[[os.DirEntry[str]], bool]) -> Iterator[str]:
    """Yield the wanted files under a folder, relative to it, in order of name, but no hidden one.

    Each folder is entered once however many links lead to it, by its own name if it has one.
    """
    seen: set[str] = set()
    links = [""]

    def descend(prefix: str, real: str) -> Iterator[str]:
        if real in seen:
            return
        seen.add(real)
        try:
            entries = sorted(os.scandir(real), key=lambda entry: entry.name)
        except OSError as error:
            log.warning("Skipped %s: %s.", printable(os.path.join(folder, prefix)), error.strerror)
            return
        for entry in entries:
            if entry.name.startswith(".") or entry.name == "__MACOSX":
                continue
            if entry.is_dir(follow_symlinks=False):
                yield from descend(prefix + entry.name + os.sep, entry.path)
            elif entry.is_symlink() and os.path.isdir(entry.path):
                links.append(prefix + entry.name + os.sep)
            elif wanted(entry):
                yield prefix + entry.name

    root = os.path.join(os.path.realpath(folder), "")
    for link in links:
        target = os.path.realpath(os.path.join(folder, link))
        # A link to a folder above this one is a loop too, and would bring in its neighbours.
        if not link or not root.startswith(os.path.join(target, "")):
            yield from descend(link, target)


class Finder:
    """Finds files whose names were typed on another system, listing each folder at most once."""

    def __init__(self, folder: str) -> None:
        self.folder = os.path.realpath(folder)
        self._listings: dict[str, dict[str, list[str]]] = {}

    def locate(self, name: str) -> str:
        """Return the absolute path of the file, or where it should have been."""
        return self.find(name) or self._join(name)

    def find(self, name: str) -> str | None:
        """Find the file as named, else its one match but for accents, case, slashes or suffix."""
        path = self._join(name)
        if os.access(path, os.F_OK):
            return path
        if name.startswith("file://"):
            name = unquote(urlsplit(name).path)
        name = os.path.expanduser(name.strip('"'))  # Windows's "Copy as path" adds the quotes.
        return self._match(name) or ("\\" in name and self._match(name.replace("\\", "/"))) or None

    def _join(self, name: str) -> str:
        path = os.path.join(self.folder, name.replace("\0", "\ufffd"))
        # Only the file system knows where ".." leads from a linked folder.
        if f"..{os.sep}" in path:
            head, tail = os.path.split(path)
            return os.path.join(os.path.realpath(head), tail)
        return os.path.normpath(path)

    def _match(self, name: str) -> str | None:
        path, missing = self._join(name), []
        while not os.access(path, os.F_OK):
            path, part = os.path.split(path)
            if not part:
                return None
            missing.append(part)
        for part in reversed(missing):
            matches = self._listing(path).get(_loosely(part), [])
            if len(matches) > 1:
                matches = [match for match in matches if _composed(match) == _composed(part)]
            if len(matches) != 1:
                return None
            path = os.path.join(path, matches[0])
        return path

    def _listing(self, folder: str) -> dict[str, list[str]]:
        if folder not in self._listings:
            listing = self._listings[folder] = {}
            for name in os.listdir(folder) if _can_list(folder) else []:
                listing.setdefault(_loosely(name), []).append(name)
                if is_audio_name(name):
                    listing.setdefault(_loosely(os.path.splitext(name)[0]), []).append(name)
        return self._listings[folder]


def locate_all(names: Sequence[str], folder: str) -> list[str]:
    """Locate a table's files from its folder, or from the working folder if none is there."""
    finder, from_here = Finder(folder), Finder(os.curdir)
    distinct = dict.fromkeys(names)
    found = {name: finder.find(name) for name in distinct}
    if not any(found.values()) and finder.folder != from_here.folder:
        found = {name: from_here.find(name) for name in distinct}
        if any(found.values()):
            log.info("The table's files are not in %s; using the working folder.", folder)
    return [found[name] or finder.locate(name) for name in names]


def find_audio(annotation: Path, links: Sequence[str]) -> str:
    """Name the recording of an annotation file: one that it links to, or its namesake."""
    finder = Finder(str(annotation.parent))
    bases = [link.replace("\\", "/").rpartition("/")[2] for link in links]
    stems = [annotation.stem, *(os.path.splitext(name)[0] for name in (*bases, annotation.stem))]
    for name in (*links, *bases, *(stem + suffix for stem in stems for suffix in (".wav", ""))):
        if name and (found := finder.find(name)) and is_audio_name(found):
            return name if name in links else os.path.relpath(found, finder.folder)
    return bases[0] if bases else annotation.stem + ".wav"


def relative_names(names: Sequence[str], paths: Sequence[str], folder: str) -> list[str]:
    """Name files for a table in ``folder``, keeping each name that leads to its file from there."""
    finder = Finder(folder)
    relative = functools.cache(lambda parent: _relative(parent, finder.folder))

    def rename(name: str, path: str) -> str:
        if os.path.join(finder.folder, name) == path or finder.find(name) == path:
            return name
        parent, base = os.path.split(path)
        return (
            os.path.normpath(os.path.join(relative(parent), base)) if os.path.exists(path) else name
        )

    return [rename(name, path) for name, path in zip(names, paths, strict=True)]


def _relative(path: str, folder: str) -> str:
    same_drive = os.path.splitdrive(path)[0] == os.path.splitdrive(folder)[0]
    return os.path.relpath(path, folder) if same_drive else path


def _can_list(folder: str) -> bool:
    return os.path.isdir(folder) and os.access(folder, os.R_OK)


def _composed(name: str) -> str:
    return unicodedata.normalize("NFC", printable(name).strip(PADDING))


def _loosely(name: str) -> str:
    return _composed(name).casefold()
