"""Where the encoder comes from: the hub or a folder, converted once and kept in the cache."""

import hashlib
import json
import logging
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from subtone.errors import SubtoneError, UsageError
from subtone.files import atomic_write, cache_folder

FILES = ("config.json", "model.safetensors")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Size:
    revision: str
    layers: int
    width: int
    bands: int = 80


SIZES = {
    "whisper-tiny": Size("169d4a4341b33bc18d8881c4b69c2e104e1cc0af", 4, 384),
    "whisper-base": Size("e37978b90ca9030d5170a5c07aadb050351a65bb", 6, 512),
    "whisper-small": Size("973afd24965f72e36ca33b3055d56a652f456b4d", 12, 768),
    "whisper-medium": Size("abdf7c39ab9d0397620ccaea8974cc764cd0953e", 24, 1024),
    "whisper-large-v3": Size("06f233fe06e710322aca913c1bc4249a0d71fce1", 32, 1280, bands=128),
}


@dataclass(frozen=True)
class Checkpoint:
    """The weights of one size: those in ``folder``, else the hub's at a pinned revision."""

    name: str
    folder: Path | None = None

    def __post_init__(self) -> None:
        if not self.folder:
            return
        if not all((self.folder / file).is_file() for file in FILES):
            raise UsageError(f"The weights folder {self.folder} needs {' and '.join(FILES)}.")
        size = SIZES[self.name]
        try:
            config = json.loads((self.folder / "config.json").read_bytes())
            found = config["encoder_layers"], config["d_model"], config["num_mel_bins"]
        except (ValueError, KeyError, TypeError):
            found = None
        if found != (size.layers, size.width, size.bands):
            raise UsageError(f"The config.json in {self.folder} is not that of {self.name}.")

    def fetch(self) -> Path:
        """Return a folder that holds the checkpoint."""
        if self.folder:
            return self.folder
        from huggingface_hub import hf_hub_download

        repository, revision = f"openai/{self.name}", SIZES[self.name].revision
        try:
            paths = [hf_hub_download(repository, file, revision=revision) for file in FILES]
        except Exception as error:  # The hub's client passes on those of its HTTP library.
            raise SubtoneError(
                f"Cannot download {self.name} ({type(error).__name__}). Connect to the internet "
                f"once; or copy {' and '.join(FILES)} from https://huggingface.co/{repository} to "
                "a folder, and name it with --weights or SUBTONE_WEIGHTS; or train with "
                "--features is09, which needs no download."
            ) from error
        return Path(paths[0]).parent

    def converted(self, *, version: int, precision: str) -> Path:
        """Return the encoder as an ONNX file."""
        path = cache_folder() / "encoders" / f"{self.name}-{self._key()}-{version}-{precision}.onnx"
        if path.exists():
            return path
        log.info("Preparing the %s encoder. This happens once.", self.name)
        checkpoint = self.fetch()
        with atomic_write(path) as draft:
            command = [sys.executable, "-P", "-m", f"{__package__}.convert"]
            result = subprocess.run([*command, checkpoint, precision, draft], capture_output=True)
            if result.returncode:
                cause = result.stderr.decode(errors="replace").strip().rpartition("\n")[2]
                raise SubtoneError(f"Cannot convert the Whisper encoder in {checkpoint}: {cause}")
        return path

    def _key(self) -> str:
        if not self.folder:
            return SIZES[self.name].revision[:12]
        weights = (self.folder / "model.safetensors").resolve()
        identity = (weights, weights.stat().st_size, weights.stat().st_mtime_ns)
        return hashlib.sha256(repr(identity).encode()).hexdigest()[:12]
