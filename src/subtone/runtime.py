"""Where arithmetic runs: cores, ONNX Runtime sessions and CUDA."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeAlias, get_args

from subtone.errors import SubtoneError, UsageError

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

    from subtone.arrays import Floats

ROWS_PER_RUN = 64

Device: TypeAlias = Literal["auto", "cpu", "cuda"]


def count_cores() -> int:
    """Count the cores that this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def open_session(graph: bytes | Path) -> "InferenceSession":
    """Open an ONNX graph on one core: running clips side by side beats splitting one clip."""
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4  # Failures are raised; logging them too is noise.
    options.enable_mem_pattern = False  # It keeps a plan for each input length.
    # A graph can name files to take its tensors from. Give it nowhere to look.
    options.add_session_config_entry(
        "session.model_external_initializers_file_folder_path", os.devnull
    )
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


def classify(session: "InferenceSession", X: "Floats") -> "Floats":
    """Run a classifier's graph a few rows at a time, as it makes several copies of its input."""
    import numpy as np

    blocks = np.array_split(X, len(X) // ROWS_PER_RUN + 1)
    inputs = ({"features": np.ascontiguousarray(block, dtype=np.float32)} for block in blocks)
    return np.concatenate([session.run(["probabilities"], each)[0] for each in inputs])


def resolve_device(device: str) -> Literal["cpu", "cuda"]:
    """Turn ``auto`` into a device, and refuse ``cuda`` where there is none."""
    if device not in get_args(Device):
        raise UsageError(f"Unknown device {device!r}. Choose from: {', '.join(get_args(Device))}.")
    if device != "cpu" and _cuda_works():
        return "cuda"
    if device == "cuda":
        raise SubtoneError(
            "CUDA is not available: it needs an NVIDIA GPU, its driver and a CUDA build of "
            "PyTorch. Use the device 'cpu' or 'auto'."
        )
    return "cpu"


def _cuda_works() -> bool:
    import ctypes

    try:
        # Looking for the driver first spares other machines the import of PyTorch.
        ctypes.CDLL("nvcuda.dll" if os.name == "nt" else "libcuda.so.1")
    except OSError:
        return False
    import torch

    return torch.cuda.is_available()
