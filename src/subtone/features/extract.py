"""Feature tables from clips, and feature vectors from arrays."""

import re
from collections.abc import Iterable, Iterator
from typing import Unpack

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from subtone.arguments import require_known
from subtone.arrays import Floats
from subtone.audio.signal import from_array
from subtone.clips.read import Clips, read_clips
from subtone.errors import AudioError
from subtone.features.extractor import ExtractionOptions, Extractor
from subtone.features.parallel import chunked
from subtone.features.records import Description, Request, make_requests, tabulate
from subtone.features.registry import DEFAULT_FEATURES

LEADING_COLUMNS = ("file", "start", "end", "label", "speaker", "channel", "status", "reason")
VALUES_PER_FRAME = 2_000_000

_PROTOCOL = re.compile(r"fold|split|draw[ _]?\d+")
"""Columns that evaluation follows. Any others could be read back as features."""


def extract(
    clips: Clips, *, features: str = DEFAULT_FEATURES, **options: Unpack[ExtractionOptions]
) -> pd.DataFrame:
    """Return a row for each clip, in input order, with a column for each feature.

    A clip that is unreadable, silent or too short has NaN for its features, and a ``status`` and
    ``reason``. Any other sound is described, unless ``check_speech=True``.
    """
    extractor = _open_extractor(features, options)
    return pd.concat(stream_features(read_clips(clips), extractor), ignore_index=True)


def extract_signal(
    samples: ArrayLike,
    rate: int,
    *,
    features: str = DEFAULT_FEATURES,
    **options: Unpack[ExtractionOptions],
) -> "pd.Series[float]":
    """Return the features of an array of samples, indexed by name."""
    extractor = _open_extractor(features, {**options, "cache": False})
    (description,) = extractor.describe([Request(0, from_array(samples, rate))])
    if description.vector is None:
        raise AudioError(f"These samples have no features: {description.reason}.")
    return pd.Series(description.vector, index=list(extractor.feature_set.columns), name=features)


def _open_extractor(features: str, options: ExtractionOptions) -> Extractor:
    require_known(options, ExtractionOptions.__optional_keys__)
    options.setdefault("check_speech", False)
    return Extractor(features, **options)


def stream_features(clips: pd.DataFrame, extractor: Extractor) -> Iterator[pd.DataFrame]:
    """Yield the feature table of a clip table, some rows at a time."""
    columns = pd.Index(extractor.feature_set.columns)
    definition = extractor.feature_set.definition
    protocol = [name for name in clips if _PROTOCOL.fullmatch(str(name).lower())]
    descriptions = extractor.describe(make_requests(clips), total=len(clips))
    for chunk in chunked(descriptions, VALUES_PER_FRAME // len(columns)):
        table = tabulate(clips, chunk)
        leading = table[[name for name in LEADING_COLUMNS if name in table] + protocol]
        leading = leading.assign(feature_set=definition, fingerprint=table["fingerprint"])
        values = pd.DataFrame(stack_vectors(chunk, len(columns)), columns=columns, copy=False)
        yield pd.concat([leading, values], axis=1)


def stack_vectors(descriptions: Iterable[Description], width: int) -> Floats:
    """Return shape (descriptions, width), with NaN where there is no vector."""
    blank = np.full(width, np.nan, dtype=np.float32)
    # Unlike ``np.fromiter``, a bytearray does not touch the room that it reserves as it grows.
    values = bytearray()
    for each in descriptions:
        values += (blank if each.vector is None else each.vector).tobytes()
    return np.frombuffer(values, np.float32).reshape(-1, width)
