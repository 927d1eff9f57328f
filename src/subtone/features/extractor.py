"""Runs a feature set over many clips: on all cores, through the cache, in flat memory."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import KW_ONLY, dataclass, field
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import TypedDict

from subtone.arguments import require
from subtone.audio import RATE
from subtone.errors import UsageError
from subtone.features.base import EncoderOptions, FeatureSet
from subtone.features.cache import Cache
from subtone.features.describer import Describer
from subtone.features.parallel import chunked, in_order, thread_pool
from subtone.features.pieces import Ending, Outcome, Piece, assemble, split
from subtone.features.records import Description, Request
from subtone.features.registry import DEFAULT_FEATURES, find_feature_set
from subtone.files import PathLike
from subtone.progress import track
from subtone.runtime import count_cores, resolve_device

UTTERANCE_SECONDS = 30.0
SHORT_CLIP_SECONDS = 4
BATCHES_DECODED_AHEAD = 4

_Batch = list[Piece | Ending]


class ExtractionOptions(TypedDict, total=False):
    """The options of every call that reads audio. ``Extractor`` describes them."""

    device: str
    precision: str | None
    weights: PathLike | None
    check_speech: bool
    cache: bool
    workers: int | None
    scheduler: str | None


@dataclass(frozen=True)
class Extractor:
    """Describes clips with one feature set.

    Parameters
    ----------
    device : "auto", "cpu" or "cuda"
    precision : "int8" or "float32" on a CPU, "float16" or "float32" on CUDA; the first by default
    weights : a folder with the encoder's checkpoint, in place of the hub's
    check_speech : refuse clips with no speech in them; silent ones are always refused
    cache : keep vectors on disk, and reuse them
    workers : how many cores to use; all by default
    scheduler : the address of a Dask scheduler, whose workers then do the work
    utterance_seconds : cut clips of any length at pauses, into utterances no longer than this
    graph : an encoder that a model file carries
    """

    features: str = DEFAULT_FEATURES
    _: KW_ONLY
    device: str = "auto"
    precision: str | None = None
    weights: PathLike | None = None
    check_speech: bool = True
    cache: bool = True
    workers: int | None = None
    scheduler: str | None = None
    utterance_seconds: float | None = None
    graph: bytes | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        require(str, features=self.features)
        require(bool, check_speech=self.check_speech, cache=self.cache)
        require(int, optional=True, workers=self.workers)
        require(float, optional=True, utterance_seconds=self.utterance_seconds)
        require(str, optional=True, precision=self.precision)
        require(Path, optional=True, weights=self.weights)
        if self.workers is not None and self.workers < 1:
            raise UsageError(f"workers must be at least 1, not {self.workers}.")
        seconds = self.utterance_seconds
        if seconds is not None and not 1 <= seconds <= UTTERANCE_SECONDS:
            raise UsageError(
                f"Utterances can be cut at 1 to {UTTERANCE_SECONDS:g} s, not {seconds}."
            )
        if self.device != "auto" and not (self.scheduler and self.device == "cuda"):
            resolve_device(self.device)

    @property
    def feature_set(self) -> FeatureSet:
        weights = self.weights or os.environ.get("SUBTONE_WEIGHTS")
        # The machine that drives a cluster needs only the definition, and may have no GPU.
        device, precision = ("cpu", None) if self.scheduler else (self.device, self.precision)
        return _open(self.features, EncoderOptions(device, precision, weights, self.graph))

    def describe(self, requests: Iterable[Request], *, total: int = 1) -> Iterator[Description]:
        """Yield at least one description for each of ``total`` requests, in their order."""
        if self.scheduler:
            from subtone.features.cluster import describe_on_cluster

            descriptions = describe_on_cluster(self, requests, total=total)
        else:
            descriptions = assemble(self._describe_pieces(requests, alone=total == 1))
        return track(descriptions, "Describing clips", total=total, done=lambda each: each.row + 1)

    def _describe_pieces(self, requests: Iterable[Request], *, alone: bool) -> Iterator[Outcome]:
        cache = Cache() if self.cache else None
        describer = Describer(self.feature_set, check_speech=self.check_speech, cache=cache)
        workers = self.workers or count_cores()
        with thread_pool(workers) as pool:
            if alone:
                batches = self._decode(list(requests))
                first = list(islice(batches, 2))
                if len(first) == 1:  # One short clip is not worth starting a thread for.
                    yield from describer.describe(first[0])
                    return
                batches = chain(first, batches)
            else:
                chunks = chunked(requests, self.feature_set.batch_size)
                decoding = (pool.submit(self._start_decoding, chunk) for chunk in chunks)
                batches = chain.from_iterable(in_order(decoding, ahead=workers))
            describing = (pool.submit(describer.describe, batch) for batch in batches)
            yield from chain.from_iterable(in_order(describing, ahead=2 * workers))

    def _start_decoding(self, requests: list[Request]) -> Iterator[_Batch]:
        """Decode short clips here and now. The rest of a long one is decoded as it is used."""
        batches = self._decode(requests)
        return chain(list(islice(batches, BATCHES_DECODED_AHEAD)), batches)

    def _decode(self, requests: list[Request]) -> Iterator[_Batch]:
        feature_set = self.feature_set
        batch: _Batch = []
        room = full = feature_set.batch_size * SHORT_CLIP_SECONDS * RATE
        for request in requests:
            for piece in split(
                request,
                window_seconds=feature_set.window_seconds,
                utterance_seconds=self.utterance_seconds or UTTERANCE_SECONDS,
                always_cut=self.utterance_seconds is not None,
            ):
                batch.append(piece)
                room -= len(piece.samples) if isinstance(piece, Piece) else 0
                if room <= 0:
                    yield batch
                    batch, room = [], full
        yield batch


@lru_cache(maxsize=4)
def _open(name: str, options: EncoderOptions) -> FeatureSet:
    return find_feature_set(name)(name, options)
