"""The clip table of a corpus, from the layout in which its makers publish it."""

import logging
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from subtone.clips.corpora.layouts import LAYOUTS, Cells, Listed, Named
from subtone.clips.paths import is_audio_name, walk
from subtone.clips.table import from_files
from subtone.clips.text import quoted
from subtone.clips.write import write_table
from subtone.errors import DataError, UsageError
from subtone.files import PathLike

DRAWS = 5

log = logging.getLogger(__name__)


def index_corpus(folder: PathLike, *, layout: str | None = None) -> pd.DataFrame:
    """Return the clip table of the corpus under ``folder``, with a row for each distinct clip.

    ``layout`` is needed only if the folder holds several corpora. Corpora with a ``fold`` column
    also get the seeded orders, ``draw0`` to ``draw4``, in which evaluation reveals their labels.
    """
    if layout is not None and layout not in LAYOUTS:
        raise UsageError(f"Unknown layout {layout!r}. Choose from: {', '.join(LAYOUTS)}.")
    if not Path(folder).is_dir():
        raise DataError(f"There is no folder named {folder}.")
    root = Path(folder).resolve()
    prefix = root.as_posix().removesuffix("/") + "/"
    files = [prefix + name for name in walk(str(root), lambda entry: True)]
    matches = {name: _match(LAYOUTS[name], files) for name in ([layout] if layout else LAYOUTS)}
    found = [name for name in matches if matches[name]]
    if not found:
        raise DataError(
            f"{folder} is not laid out as {' or '.join(matches)}. Name the corpus's top folder, "
            "or write a table with the columns file, label and speaker."
        )
    if len(found) > 1:
        raise DataError(f"{folder} holds {' and '.join(found)}. Choose one with --layout.")
    chosen, paths = LAYOUTS[found[0]], matches[found[0]]
    if isinstance(chosen, Named):
        rows = _named_rows(chosen, paths)
    else:
        rows = dict(_listed_rows(chosen, paths, files))
    return _tabulate(rows, [str(Path(folder, path.removeprefix(prefix))) for path in rows])


def write_index(clips: pd.DataFrame, output: Path | None) -> None:
    """Write an index. In a file, paths are relative, so that it can move with its corpus."""
    if output is not None:
        clips = clips.assign(file="")  # The writer renames what does not lead to its file.
    write_table([clips.drop(columns=["start", "end"])], output)


def _match(layout: Named | Listed, files: list[str]) -> list[re.Match[str]]:
    is_named = isinstance(layout, Named)
    pattern = re.compile(rf"(?<=/){layout.pattern}" + (r"(?=\.\w+\Z)" if is_named else r"\Z"))
    candidates = (file for file in files if is_audio_name(file) == is_named)
    return list(filter(None, map(pattern.search, candidates)))


def _preference(path: str) -> tuple[bool, int, str]:
    """Order a clip's copies: lossless ones first, then those nearest to the top folder."""
    return not path.lower().endswith((".wav", ".flac", ".sph")), path.count("/"), path


def _named_rows(layout: Named, names: list[re.Match[str]]) -> dict[str, Cells]:
    clips: dict[str, tuple[str, Cells]] = {}
    for name in sorted(names, key=lambda name: _preference(name.string)):
        key, cells = layout.describe(name)
        clips.setdefault(key, (name.string, cells))
    if copies := len(names) - len(clips):
        log.info("Left out %d files that repeat another, in a video or another folder.", copies)
    return dict(clips[key] for key in sorted(clips, key=lambda k: (clips[k][1]["speaker"], k)))


def _listed_rows(
    layout: Listed, lists: list[re.Match[str]], files: list[str]
) -> Iterator[tuple[str, Cells]]:
    audio = sorted(filter(is_audio_name, files), key=_preference, reverse=True)
    by_stem = {path.rpartition("/")[2].rpartition(".")[0]: path for path in audio}
    rows = dict(row for found in lists for row in layout.read(Path(found.string)))
    missing = [stem for stem in rows if stem not in by_stem]
    if len(missing) == len(rows):
        raise DataError(f"None of the recordings that {lists[0].string} lists is in the folder.")
    if missing:
        log.warning("Left out %d clips with no audio: %s.", len(missing), quoted(missing, most=3))
    return ((by_stem[stem], rows[stem]) for stem in sorted(rows) if stem in by_stem)


def _tabulate(rows: dict[str, Cells], files: list[str]) -> pd.DataFrame:
    about = pd.DataFrame(rows.values(), dtype="str")
    if "fold" in about:
        for draw in range(DRAWS):
            about[f"draw{draw}"] = np.random.default_rng(draw).permutation(len(about)).astype(str)
    return from_files(files, list(rows)).assign(**about)
