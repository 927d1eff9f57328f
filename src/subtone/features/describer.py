"""Describes pieces of audio: is it speech, is it cached, and what are its vectors?"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from subtone.arrays import Floats, Samples
from subtone.audio import RATE
from subtone.audio.signal import is_silent
from subtone.audio.speech import has_speech
from subtone.features import views
from subtone.features.base import FeatureSet
from subtone.features.cache import Cache
from subtone.features.pieces import NO_SPEECH_FOUND, Ending, Outcome, Piece, fingerprint
from subtone.features.records import Description, Status

_OWN_TAKE = ""


class Describer:
    def __init__(self, feature_set: FeatureSet, *, check_speech: bool, cache: Cache | None) -> None:
        self._feature_set = feature_set
        self._check_speech = check_speech
        self._cache = cache
        self._definition = f"{feature_set.definition}/{feature_set.precision}"

    def describe(self, batch: Sequence[Piece | Ending]) -> list[Outcome]:
        """Describe each piece, and pass each ending on."""
        pieces = [item for item in batch if isinstance(item, Piece)]
        verdicts = [self._judge(piece) for piece in pieces]
        vectors = self._find_vectors(
            {
                self._key(verdict, take): (piece.samples, take)
                for piece, (verdict, takes) in zip(pieces, verdicts, strict=True)
                for take in takes
            }
        )
        described = (
            _complete(verdict, {take: vectors[self._key(verdict, take)] for take in takes})
            for verdict, takes in verdicts
        )
        return [
            item if isinstance(item, Ending) else (item.request, next(described)) for item in batch
        ]

    def _judge(self, piece: Piece) -> tuple[Description, tuple[str, ...]]:
        """Give the piece its status, and name the takes that need a vector."""
        seconds, content = len(piece.samples) / RATE, fingerprint(piece.samples)
        row, end = piece.request.row, round(piece.start + seconds, 7)
        verdict = Description(row, piece.start, end, Status.OK, "", content, seconds)
        takes = (_OWN_TAKE, *piece.views)
        if is_silent(piece.samples):
            return replace(verdict, status=Status.NO_SPEECH, reason="the audio is silent"), ()
        if self._check_speech and not has_speech(piece.samples):
            verdict = replace(verdict, status=Status.NO_SPEECH, reason=NO_SPEECH_FOUND)
            return verdict, takes if piece.request.labelled else ()
        return verdict, takes

    def _key(self, piece: Description, take: str) -> str:
        view = f"/{take}/{views.VERSION}" if take else ""
        return f"{self._definition}/{piece.fingerprint}{view}"

    def _find_vectors(self, wanted: dict[str, tuple[Samples, str]]) -> dict[str, Floats]:
        cached = {key: self._cache.get(key) for key in wanted} if self._cache else {}
        vectors = {key: vector for key, vector in cached.items() if vector is not None}
        window = round(self._feature_set.window_seconds * RATE)  # A slowed take may outgrow it.
        missing = {
            key: views.VIEWS[take](samples)[:window] if take else samples
            for key, (samples, take) in wanted.items()
            if key not in vectors
        }
        if missing:
            made = self._feature_set.describe_batch(list(missing.values()))
            for key, vector in zip(missing, made.astype(np.float32, copy=False), strict=True):
                vectors[key] = vector
                if self._cache:
                    self._cache.put(key, vector)
        return vectors


def _complete(verdict: Description, takes: dict[str, Floats]) -> Description:
    if not all(np.isfinite(vector).all() for vector in takes.values()):
        return replace(verdict, status=Status.UNREADABLE, reason="its features are not finite")
    vector = takes.pop(_OWN_TAKE, None)
    return replace(verdict, vector=vector, views=takes)
