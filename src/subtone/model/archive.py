"""The model file: a zip of JSON, ONNX graphs and arrays. Nothing in it is code."""

import json
import zipfile
from dataclasses import dataclass
from typing import Any

import safetensors.numpy
from numpy.typing import NDArray

from subtone.errors import ModelError
from subtone.files import PathLike, atomic_write

FORMAT_VERSION = 1
MOST_UNPACKED_BYTES = 2_000_000_000
MOST_MANIFEST_BYTES = 50_000_000

_MANIFEST, _GRAPH, _ARRAYS, _ENCODER = (
    "model.json",
    "classifier.onnx",
    "arrays.safetensors",
    "encoder.onnx",
)


@dataclass(frozen=True)
class Archive:
    manifest: dict[str, Any]
    graph: bytes
    arrays: dict[str, NDArray[Any]]
    encoder: bytes | None = None


def write_archive(archive: Archive, path: PathLike) -> None:
    manifest = {"format_version": FORMAT_VERSION, **archive.manifest}
    arrays = {name: array.copy(order="C") for name, array in archive.arrays.items()}
    members = {
        _MANIFEST: json.dumps(manifest, indent=1).encode(),
        _GRAPH: archive.graph,
        _ARRAYS: safetensors.numpy.save(arrays),
        _ENCODER: archive.encoder,
    }
    with atomic_write(path) as draft, zipfile.ZipFile(draft, "w") as file:
        for name, content in members.items():
            if content is not None:
                # ZipInfo's default date is fixed, so that equal models are equal files.
                file.writestr(zipfile.ZipInfo(name), content)


def read_archive(path: PathLike) -> Archive:
    """Read a model file. Its damage shows as the errors of the libraries that parse it."""
    with zipfile.ZipFile(path) as file:

        def read(name: str) -> bytes:
            with file.open(name) as member:
                # Unlike a plain read, this stops unpacking at the size that was checked.
                return member.read(file.getinfo(name).file_size + 1)

        if (
            sum(member.file_size for member in file.infolist()) > MOST_UNPACKED_BYTES
            or file.getinfo(_MANIFEST).file_size > MOST_MANIFEST_BYTES
        ):
            raise ModelError(f"{path} unpacks to more than a model may hold.")
        manifest = json.loads(read(_MANIFEST))
        if (version := manifest.pop("format_version")) > FORMAT_VERSION:
            raise ModelError(
                f"{path} has format version {version}, and is from a newer subtone than this one, "
                f"which reads up to version {FORMAT_VERSION}. Upgrade subtone."
            )
        encoder = read(_ENCODER) if _ENCODER in file.namelist() else None
        return Archive(manifest, read(_GRAPH), safetensors.numpy.load(read(_ARRAYS)), encoder)
