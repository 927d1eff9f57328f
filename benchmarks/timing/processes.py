"""Running a command on chosen cores, with an empty cache, for its time and its memory."""

import contextlib
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import psutil

from subtone.files import cache_folder

SUBTONE = Path(sys.executable).with_name("subtone")
THREAD_SETTINGS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


class Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float
    """The peak over the process and its children together, if it was watched."""
    output: str


def run(*command: object, cores: int = 1, watch: bool = False, cache: Path | None = None) -> Run:
    """Run to the end. Watching memory takes a little time, so do it only where it is reported."""
    allowed = sorted(os.sched_getaffinity(0))[-cores:]
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile("w+") as output:
        cache = cache or Path(scratch)
        cache.mkdir(exist_ok=True)
        with contextlib.suppress(FileExistsError):
            (cache / "encoders").symlink_to(cache_folder() / "encoders")
        settings = dict.fromkeys(THREAD_SETTINGS, str(cores)) | {"SUBTONE_CACHE": str(cache)}
        settings["CUDA_VISIBLE_DEVICES"] = ""
        began, spent = time.perf_counter(), _children_cpu_seconds()
        process = subprocess.Popen(
            ["taskset", "--cpu-list", ",".join(map(str, allowed)), *map(str, command)],
            env=os.environ | settings,
            cwd=scratch,
            stdout=output,
            stderr=subprocess.STDOUT,
        )
        peak = 0
        while watch and process.poll() is None:
            peak = max(peak, _memory(process.pid))
            time.sleep(min(0.25, (time.perf_counter() - began) / 50))
        process.wait()
        seconds = time.perf_counter() - began
        output.seek(0)
        text = output.read()
    if process.returncode:
        raise SystemExit(f"{' '.join(map(str, command))} failed:\n{text[-2000:]}")
    return Run(seconds, _children_cpu_seconds() - spent, peak / 1e6, text)


def _children_cpu_seconds() -> float:
    times = os.times()
    return times.children_user + times.children_system


def _memory(pid: int) -> int:
    """Add up resident memory, counting once what the processes share."""
    with contextlib.suppress(psutil.Error):
        parent = psutil.Process(pid)
        children = parent.children(recursive=True)
        return parent.memory_info().rss + sum(child.memory_full_info().uss for child in children)
    return 0
