"""Where each corpus keeps its labels: in the names of its recordings, or in files beside them."""

import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple, TypeAlias

from subtone.clips.sheet import read_sheet
from subtone.clips.text import lines_of, quoted, read_text
from subtone.errors import TableError

Cells: TypeAlias = dict[str, str | None]
Row: TypeAlias = tuple[str, Cells]
"""What tells a clip from the others, and its cells."""


class Named(NamedTuple):
    """A corpus whose recordings' paths say it all. ``pattern`` ends where the suffix starts."""

    pattern: str
    describe: Callable[[re.Match[str]], Row]


class Listed(NamedTuple):
    """A corpus with label files, whose paths end in ``pattern``. Rows name recordings by stem."""

    pattern: str
    read: Callable[[Path], Iterable[Row]]


def _codes(listing: str) -> dict[str, str | None]:
    """Read ``code=name`` pairs. A code with no name means that the raters did not agree."""
    return {code: name or None for code, name in (pair.split("=") for pair in listing.split())}


_EMODB = _codes("W=anger L=boredom E=disgust A=fear F=joy T=sadness N=neutral")
_RAVDESS = _codes("1=neutral 2=calm 3=happy 4=sad 5=angry 6=fearful 7=disgust 8=surprised")
_CREMA_D = _codes("ANG=anger DIS=disgust FEA=fear HAP=happy NEU=neutral SAD=sad")
_CREMA_D_LEVELS = _codes("LO=low MD=medium HI=high")
_AIBO = _codes("A=anger E=emphatic N=neutral P=positive R=rest")
_IEMOCAP = _codes(
    "ang=anger dis=disgust exc=excited fea=fear fru=frustration hap=happiness neu=neutral "
    "oth=other sad=sadness sur=surprise xxx="
)
_MSP_PODCAST = _codes(
    "A=anger C=contempt D=disgust F=fear H=happiness N=neutral O=other S=sadness U=surprise X="
)

_EMOBOX_FOLDS = "043135322101514454200523"
"""The test fold of each RAVDESS actor, from the first to the 24th, in the EmoBox benchmark."""
_EMODB_SPEAKERS = ("03", "08", "09", "10", "11", "12", "13", "14", "15", "16")


def _emodb(name: re.Match[str]) -> Row:
    speaker, text, emotion, _ = name.groups()
    return name[0], {
        "label": _EMODB[emotion],
        "speaker": f"s{speaker}",
        "text": text,
        "fold": str(_EMODB_SPEAKERS.index(speaker)),
    }


def _ravdess(name: re.Match[str]) -> Row:
    _, voice, emotion, intensity, statement, actor = name.groups()
    # A video has the sound of the audio file whose name differs only in its first field.
    return name[0][3:], {
        "label": _RAVDESS[emotion],
        "speaker": f"a{actor}",
        "voice": "speech" if voice == "1" else "song",
        "intensity": "normal" if intensity == "1" else "strong",
        "text": "kids" if statement == "1" else "dogs",
        "fold": _EMOBOX_FOLDS[int(actor) - 1],
    }


def _crema_d(name: re.Match[str]) -> Row:
    actor, text, emotion, level = name.groups()
    cells = {"label": _CREMA_D[emotion], "speaker": actor, "text": text}
    return name[0], cells | {"intensity": _CREMA_D_LEVELS.get(level)}


def _susas(name: re.Match[str]) -> Row:
    domain, speaker, condition, word = name[0].lower().rsplit("/", 3)
    cells: Cells = {"label": condition, "speaker": speaker, "domain": domain}
    return name[0], cells | {"text": word.rstrip("0123456789")}


def _read_aibo(path: Path) -> Iterator[Row]:
    for number, line in lines_of(read_text(path).content):
        where = f"{path}, line {number}"
        found = re.fullmatch(r"\s*(((Ohm|Mont)_\d+)_\S+)\s+(\S+)\s+(\S+)\s*", line)
        if not found:
            raise TableError(f"{where}: expected a chunk, its class and the raters' agreement.")
        chunk, speaker, school, code, agreement = found.groups()
        cells = {"label": _decode(code, _AIBO, where), "speaker": speaker}
        split = "train" if school == "Ohm" else "test"
        yield chunk, cells | {"split": split, "agreement": agreement}


def _read_iemocap(path: Path) -> Iterator[Row]:
    for number, line in lines_of(read_text(path).content):
        if not line.startswith("["):  # The heading, or one rater's view of the turn above.
            continue
        where = f"{path}, line {number}"
        found = re.match(r"\[[^]]*]\s+((Ses\d\d)[FM]_([a-z]+)\w*_([FM])\w*)\s+(\S+)", line)
        if not found:
            raise TableError(f"{where}: expected times, a turn and its emotion.")
        turn, session, kind, sex, code = found.groups()
        cells = {"label": _decode(code, _IEMOCAP, where), "speaker": session + sex}
        yield turn, cells | {"session": session, "scenario": kind}


def _read_msp_podcast(path: Path) -> Iterator[Row]:
    sheet = read_sheet(path)
    names, wanted = sheet.table.column_names, ("FileName", "EmoClass", "SpkrID", "Split_Set")
    if missing := [name for name in wanted if name not in names]:
        raise TableError(f"{path} lacks the columns {quoted(missing)}.")
    columns = (sheet.trimmed(names.index(name)).to_pylist() for name in wanted)
    for where, file, code, speaker, split in zip(sheet.places(), *columns, strict=True):
        cells = {"label": _decode(code, _MSP_PODCAST, where)}
        cells["speaker"] = None if speaker in ("Unknown", "") else speaker
        yield file.removesuffix(".wav"), cells | {"split": split.lower()}


def _decode(code: str, codes: dict[str, str | None], where: str) -> str | None:
    if code not in codes:
        raise TableError(f"{where}: the class {quoted([code])} is none of {', '.join(codes)}.")
    return codes[code]


LAYOUTS: dict[str, Named | Listed] = {
    "emodb": Named(rf"({'|'.join(_EMODB_SPEAKERS)})([ab]\d\d)([WLEAFTN])([a-z])", _emodb),
    # Modality 02 is video with no sound.
    "ravdess": Named(r"0([13])-0([12])-0([1-8])-0([12])-0([12])-0\d-(0[1-9]|1\d|2[0-4])", _ravdess),
    "crema-d": Named(r"(\d{4})_([A-Z]{3})_(ANG|DIS|FEA|HAP|NEU|SAD)_([A-Z]{1,2})", _crema_d),
    "susas": Named(r"(?i:actual/[^/]+|simulate[^/]*)/[^/]+/[^/]+/[^/]+(?=\.(?i:sph|wav))", _susas),
    "fau-aibo": Listed(r"chunk_labels_5cl_corpus\.txt", _read_aibo),
    "iemocap": Listed(r"EmoEvaluation/Ses[^/]+\.txt", _read_iemocap),
    "msp-podcast": Listed(r"labels_con[sc]ensus\.csv", _read_msp_podcast),
}
