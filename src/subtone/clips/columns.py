"""Finding a table's header, and which of its columns is which."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from subtone.clips.paths import Finder, is_audio_name
from subtone.clips.text import quoted
from subtone.errors import TableError

ROWS_SEARCHED = 50
COLUMNS_SEARCHED = 100

# Compared without case, spaces or punctuation. A role's own name beats any other name for it.
_NAMES = {
    "file": "filename filepath path fullpath relativepath audio audiofile audiopath audiofilename "
    "audiofilepath wav wavfile wavpath wavfilename soundfile files",
    "label": "labels emotion emotions emotionlabel emo emoclass class classlabel classname "
    "category target",
    "speaker": "speakerid speakername spk spkid spkr spkrid talker actor actorid participant "
    "participantid subject subjectid",
    "channel": "channelid channelindex",
    "start": "starttime timestart starttimestamp begin begintime onset onsettime tmin xmin tstart "
    "segmentstart segstart clipstart utterancestart uttstart",
    "end": "endtime timeend endtimestamp stop stoptime finish offsettime tmax xmax tend "
    "segmentend segend clipend utteranceend uttend",
    "duration": "dur",
    "offset": "",
}
_ROLES = {name: role for role, names in _NAMES.items() for name in (role, *names.split())}
_TIMES = ("start", "end", "duration", "offset")
_UNIT = re.compile(
    r"(?:in)?(?:(ms|msec|millis|milliseconds)|s|secs?|seconds|h?hmmss(?:ms)?|ssmsec)"
)
_RATER = re.compile(
    r"(?:label|emotion)?(?:rater|annotator|coder|judge)(?:\d+|[a-r])(?:label|emotion)?"
    r"|(?:label|emotion)\d+"
)


class Columns(NamedTuple):
    """Positions of the columns with a meaning: one a role, and one a rater for the labels."""

    roles: dict[str, int]
    labels: list[int]

    @property
    def used(self) -> set[int]:
        return {*self.roles.values(), *self.labels}


def simplify(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold())


def role_of(name: str) -> str | None:
    simple = simplify(name)
    return _ROLES.get(simple) or _time_role(simple)[0]


def is_rater(name: str) -> bool:
    return bool(_RATER.fullmatch(simplify(name)))


def in_milliseconds(name: str) -> bool:
    return _time_role(simplify(name))[1]


def _time_role(simple: str) -> tuple[str | None, bool]:
    if simple.startswith(_TIME_NAMES):
        for name in _TIME_NAMES:
            if simple.startswith(name) and (unit := _UNIT.fullmatch(simple, len(name))):
                return _ROLES[name], bool(unit[1])
    return None, False


_TIME_NAMES = tuple(name for name, role in _ROLES.items() if role in _TIMES)


def outer_columns(count: int) -> list[int]:
    """Give the first and last positions. Between them, a very wide table holds only features."""
    last = range(max(COLUMNS_SEARCHED, count - COLUMNS_SEARCHED), count)
    return [*range(min(count, COLUMNS_SEARCHED)), *last]


def count_roles(row: Sequence[str]) -> int:
    cells = (row[position] for position in outer_columns(len(row)))
    return len({role_of(c) for c in cells if 0 < len(c) < 40 and not c[-1].isdigit()} - {None})


def width_of(row: Sequence[str]) -> int:
    """Count a row's cells, up to the last that is filled."""
    return next((i for i in range(len(row), 0, -1) if row[i - 1].strip()), 0)


def find_header(rows: Sequence[Sequence[str]]) -> int:
    """Return the position of the header, which may lie below a title, notes or empty rows."""
    head = rows[:ROWS_SEARCHED]
    widths = [width_of(row) for row in head]
    usual = sorted(widths)[len(widths) // 2]

    def merit(position: int) -> tuple[bool, int, int]:
        # A title such as "Audio" is narrower than the table under it.
        wide_enough = widths[position] > min(usual // 2, 1)
        roles = count_roles(head[position])
        return roles > 0 and wide_enough, roles, min(widths[position], max(usual, 1))

    return max(range(len(head)), key=merit)


def find_columns(
    names: Sequence[str],
    sample: Callable[[int], list[str]],
    *,
    folder: str,
    where: str,
    column: str | None,
    with_labels: bool,
) -> Columns:
    """Give columns their roles. ``sample`` gives the first cells of a column."""
    chosen = None if column is None else _find_named(names, column)
    if column is not None and chosen is None:
        raise TableError(f"{where}: no column is named {column!r}. It has {quoted(names)}.")
    candidates: dict[str, list[int]] = {}
    for position, name in enumerate(names):
        if position != chosen and (role := role_of(name)):
            candidates.setdefault(role, []).append(position)
    if chosen is not None:
        candidates["label"] = [chosen]
    if not with_labels:
        candidates.pop("label", None)
    named = candidates.get("file", [])
    searched = named or outer_columns(len(names))
    if len(named) != 1 and (holding := _hold_files(searched, sample, folder)):
        candidates["file"] = holding
    for helper in ("duration", "offset"):
        if "end" in candidates and (helper == "duration" or "start" in candidates):
            candidates.pop(helper, None)
    if "offset" in candidates:
        _place_offset(candidates)
    if "start" not in candidates:
        candidates.pop("duration", None)
    roles = {role: _choose(role, found, names, where) for role, found in candidates.items()}
    if "label" in roles:
        return Columns(roles, [roles.pop("label")])
    return Columns(roles, [i for i, name in enumerate(names) if with_labels and is_rater(name)])


def _find_named(names: Sequence[str], column: str) -> int | None:
    if column in names:
        return names.index(column)
    return next((i for i, name in enumerate(names) if simplify(name) == simplify(column)), None)


def _hold_files(
    positions: Iterable[int], sample: Callable[[int], list[str]], folder: str
) -> list[int]:
    """Let the cells say which columns hold the files, where the header does not."""
    cells = {i: column for i in positions if _mostly_audio(column := sample(i))}
    if len(cells) < 2:
        return list(cells)
    # Tables often give both a name and a path. One of those that lead to the same files will do.
    finder = Finder(folder)
    found: dict[tuple[str | None, ...], int] = {}
    for position, column in cells.items():
        if any(paths := tuple(finder.find(cell) if cell else None for cell in column)):
            found.setdefault(paths, position)
    return list(found.values() or cells)


def _mostly_audio(cells: list[str]) -> bool:
    return 2 * sum(map(is_audio_name, cells)) > len(cells)


def _place_offset(candidates: dict[str, list[int]]) -> None:
    """An offset ends what an onset starts, but starts what a duration ends."""
    offset = candidates.pop("offset")
    if "start" in candidates:
        candidates["end"] = offset
        candidates.pop("duration", None)
    elif "duration" in candidates or "end" in candidates:
        candidates["start"] = offset


def _choose(role: str, found: list[int], names: Sequence[str], where: str) -> int:
    best = [position for position in found if simplify(names[position]) == role] or found
    if len(best) > 1:
        other_way = ", or choose one with --column" if role == "label" else ""
        raise TableError(
            f"{where}: the columns {quoted(names[i] for i in best)} could each be the {role}. "
            f"Name one of them {role!r}, and no other{other_way}."
        )
    return best[0]
