"""A trained model: predicting with it, saving it and loading it."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Unpack

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from subtone.arguments import as_path, require, require_known
from subtone.arrays import Floats, Mask
from subtone.audio.signal import from_array
from subtone.clips.read import Clips, read_unlabelled
from subtone.errors import ModelError, SubtoneError, UsageError
from subtone.features.extractor import ExtractionOptions, Extractor
from subtone.features.parallel import chunked
from subtone.features.records import Request, make_requests
from subtone.features.registry import FEATURE_SETS
from subtone.features.tables import is_feature_table
from subtone.files import PathLike
from subtone.model.archive import Archive, read_archive, write_archive
from subtone.model.classifier import Classifier
from subtone.model.dataset import Dataset, gather, read_dataset
from subtone.model.inputs import Inputs

ROWS_PER_FRAME = 128


class PredictionOptions(ExtractionOptions, total=False):
    utterance_seconds: float | None


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """An emotion recogniser, from ``subtone.train`` or ``subtone.load``. Threads may share it."""

    classifier: Classifier
    features: Inputs
    training: dict[str, Any]
    """How it was trained: the method, its parameters, the seed and counts of clips."""
    seen: NDArray[np.uint64]
    """Hashes of the training clips' samples."""
    encoder: bytes | None = None

    def __repr__(self) -> str:
        return f"<subtone.Model: {self.training['method']} for {', '.join(self.classes)}>"

    @property
    def classes(self) -> list[str]:
        return list(self.classifier.classes)

    def predict(
        self,
        clips: Clips,
        *,
        adapt: bool = False,
        min_confidence: float | None = None,
        **options: Unpack[PredictionOptions],
    ) -> pd.DataFrame:
        """Predict a row for each clip, or for each utterance of one over 30 s, in input order.

        Parameters
        ----------
        clips : an audio file, a folder, a clip or feature table, a DataFrame, or a list of paths
        adapt : judge each clip in the light of its speaker's other clips
        min_confidence : below this, give no label and the status ``uncertain``
        **options : as for ``Extractor``
        """
        frames = self.stream(clips, adapt=adapt, min_confidence=min_confidence, **options)
        return pd.concat(frames, ignore_index=True)

    def stream(
        self,
        clips: Clips,
        *,
        adapt: bool = False,
        min_confidence: float | None = None,
        **options: Unpack[PredictionOptions],
    ) -> Iterator[pd.DataFrame]:
        """Yield the rows of ``predict`` as they are ready; without ``adapt``, in flat memory."""
        _check_options(adapt, min_confidence, options)
        datasets: Iterable[Dataset]
        if is_feature_table(clips):
            datasets = [read_dataset(clips)]
        else:
            table = read_unlabelled(clips)
            requests = make_requests(table, cut=True)
            descriptions = self.extractor(**options).describe(requests, total=len(table))
            chunks = [descriptions] if adapt else chunked(descriptions, ROWS_PER_FRAME)
            datasets = (gather(table, chunk, self.features) for chunk in chunks)
        for dataset in datasets:
            yield self.predict_dataset(dataset, adapt=adapt, min_confidence=min_confidence)

    def predict_signal(
        self,
        samples: ArrayLike,
        rate: int,
        *,
        adapt: bool = False,
        min_confidence: float | None = None,
        **options: Unpack[PredictionOptions],
    ) -> pd.DataFrame:
        """Predict an array of floats or integers, with any number of channels. None is cached."""
        _check_options(adapt, min_confidence, options)
        dataset = self._describe_once(Request(0, from_array(samples, rate), cut=True), "", options)
        return self.predict_dataset(dataset, adapt=adapt, min_confidence=min_confidence)

    def predict_bytes(
        self,
        data: bytes,
        *,
        name: str = "",
        max_seconds: float | None = None,
        adapt: bool = False,
        min_confidence: float | None = None,
        **options: Unpack[PredictionOptions],
    ) -> pd.DataFrame:
        """Predict an audio file held in memory. Past ``max_seconds``, raise ``TooLongError``."""
        require(bytes, data=data)
        require(float, optional=True, max_seconds=max_seconds)
        _check_options(adapt, min_confidence, options)
        request = Request(0, bytes(data), cut=True, max_seconds=max_seconds)
        dataset = self._describe_once(request, name, options)
        return self.predict_dataset(dataset, adapt=adapt, min_confidence=min_confidence)

    def predict_dataset(
        self, dataset: Dataset, *, adapt: bool = False, min_confidence: float | None = None
    ) -> pd.DataFrame:
        self.features.require(dataset.features)
        return self.classifier.predict(dataset, adapt=adapt, min_confidence=min_confidence)

    def probabilities(self, X: Floats) -> Floats:
        """Map features of shape (clips, columns) to shape (clips, classes)."""
        return self.classifier.probabilities(X)

    def extractor(self, **options: Unpack[PredictionOptions]) -> Extractor:
        """Return an extractor of exactly the features that the model was trained on."""
        if self.features.name not in FEATURE_SETS:
            raise ModelError(
                f"The model takes {self.features}, which this subtone cannot make from audio. "
                "Give it a feature table with the columns that it was trained on."
            )
        extractor = Extractor(self.features.name, graph=self.encoder, **options)
        self.features.require(Inputs.of(extractor.feature_set))
        return extractor

    def has_seen(self, fingerprints: Iterable[str]) -> Mask:
        """Mark the clips that were in training, with or without a label."""
        return np.isin(shorten(fingerprints), self.seen)

    def info(self) -> dict[str, Any]:
        """Describe the model in plain values."""
        return {
            "classes": self.classes,
            "features": self.features.name or "from a table",
            "feature_definition": self.features.definition,
            "feature_columns": len(self.features.columns),
            "carries_encoder": self.encoder is not None,
            **self.training,
        }

    def with_encoder(self, *, weights: PathLike | None = None) -> "Model":
        """Return a model that carries its encoder, so that its file predicts with no network."""
        feature_set = self.extractor(device="cpu", weights=weights).feature_set
        return replace(self, encoder=feature_set.portable_encoder())

    def save(self, path: PathLike) -> None:
        """Write the model file, whole or not at all."""
        features = {"definition": self.features.definition, "columns": self.features.columns}
        manifest = {"classes": self.classes, "training": self.training, "features": features}
        arrays = {**self.classifier.to_arrays(), "seen": self.seen}
        write_archive(Archive(manifest, self.classifier.graph, arrays, self.encoder), as_path(path))

    def _describe_once(self, request: Request, name: str, options: PredictionOptions) -> Dataset:
        extractor = replace(self.extractor(**options), cache=False)
        return gather(pd.DataFrame({"file": [name]}), extractor.describe([request]), self.features)


def load(path: PathLike) -> Model:
    """Open a model file. This runs no code from it, and reads no other file."""
    path = as_path(path)
    try:
        archive = read_archive(path)
        manifest, features = archive.manifest, archive.manifest["features"]
        classes = tuple(map(str, manifest["classes"]))
        model = Model(
            Classifier.from_arrays(classes, archive.graph, archive.arrays),
            Inputs(str(features["definition"]), tuple(features["columns"])),
            dict(manifest["training"]),
            archive.arrays["seen"],
            archive.encoder,
        )
        model.classifier.check(columns=len(model.features.columns))
    except SubtoneError:
        raise
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise ModelError(f"Cannot open the model {path}: {error.strerror}.") from error
    except Exception as error:  # Each parser has errors of its own, with no common base.
        raise ModelError(f"{path} is damaged, or is not a subtone model ({error}).") from error
    return model


def _check_options(adapt: bool, min_confidence: float | None, options: PredictionOptions) -> None:
    require_known(options, PredictionOptions.__optional_keys__)
    require(bool, adapt=adapt)
    require(float, optional=True, min_confidence=min_confidence)
    if min_confidence is not None and not 0 <= min_confidence <= 1:
        raise UsageError(f"The minimum confidence is from 0 to 1, not {min_confidence}.")


def shorten(fingerprints: Iterable[str]) -> NDArray[np.uint64]:
    digests = (hashlib.blake2b(text.encode(), digest_size=8).digest() for text in fingerprints)
    return np.frombuffer(b"".join(digests), dtype="<u8")
