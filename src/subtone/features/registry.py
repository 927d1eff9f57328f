"""The feature sets by name."""

from subtone.errors import UsageError
from subtone.imports import resolve

DEFAULT_FEATURES = "whisper-base"

_WHISPER = "subtone.features.whisper.features:Whisper"
_OPENSMILE = "subtone.features.opensmile:OpenSmile"

FEATURE_SETS = {
    "whisper-tiny": _WHISPER,
    "whisper-base": _WHISPER,
    "whisper-small": _WHISPER,
    "whisper-medium": _WHISPER,
    "whisper-large-v3": _WHISPER,
    "is09": "subtone.features.is09:IS09",
    "cibau46": "subtone.features.cibau46:Cibau46",
    "is10": _OPENSMILE,
    "is11": _OPENSMILE,
    "is12": _OPENSMILE,
    "is13": _OPENSMILE,
    "egemaps": _OPENSMILE,
}


def find_feature_set(name: str) -> type:
    if name not in FEATURE_SETS:
        raise UsageError(f"Unknown features {name!r}. Choose from: {', '.join(FEATURE_SETS)}.")
    return resolve(FEATURE_SETS[name])
