"""Load a server with many clients, and compare its throughput with the library's.

python -m benchmarks.serving [--model MODEL] [--requests 2000] [--clients 16]

Both sides predict the same WAV files of the demo's speech, with no cache. The clients share the
server's cores, which counts against the server. It starts its own server, on loopback.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import psutil

import subtone
from subtone.audio.decode import read
from subtone.audio.encode import to_wav
from subtone.evaluation.demo import demo_clips

ROUNDS = 4
WARM_UP_REQUESTS = 32


class Answer(NamedTuple):
    label: str | None
    seconds: float


def write_clips(folder: Path, count: int) -> pd.DataFrame:
    clips = subtone.read_clips(demo_clips()).sample(frac=1, random_state=0).head(count)
    files = [folder / f"{number}.wav" for number in range(len(clips))]
    for file, clip in zip(files, clips.to_dict("records"), strict=True):
        file.write_bytes(to_wav(read(Path(clip["path"]), start=clip["start"], end=clip["end"])))
    return clips[["label", "speaker"]].assign(file=list(map(str, files)))


@contextmanager
def start_server(model_file: Path) -> Iterator[tuple[psutil.Process, int]]:
    command = [sys.executable, "-m", "subtone", "serve", str(model_file), "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            for line in server.stderr or ():
                if found := re.search(r"http://127\.0\.0\.1:(\d+)", line):
                    yield psutil.Process(server.pid), int(found[1])
                    return
            sys.exit("The server did not start.")
        finally:
            server.terminate()


def send(files: list[str], port: int, clients: int) -> list[Answer]:
    """Post each file once. A request that fails in any way gets no label."""
    answers = [Answer(None, np.nan)] * len(files)
    turns = iter(list(enumerate(files)))

    def client(_: int) -> None:
        with closing(HTTPConnection("127.0.0.1", port)) as connection:
            for place, file in turns:
                began = time.perf_counter()
                connection.request("POST", "/predict", Path(file).read_bytes())
                response = connection.getresponse()
                rows = json.load(response)
                if response.status == 200:
                    answers[place] = Answer(rows[0]["label"], time.perf_counter() - began)

    with ThreadPoolExecutor(clients) as pool:
        pool.map(client, range(clients))
    return answers


def family(process: psutil.Process) -> list[psutil.Process]:
    return [process, *process.children(recursive=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--model", type=Path, help="by default, one is trained on 70 clips")
    parser.add_argument("--requests", type=int, default=2000)
    parser.add_argument("--clients", type=int, default=16)
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        clips = write_clips(Path(folder), arguments.requests // ROUNDS)
        files = clips["file"].to_numpy()[np.arange(arguments.requests) % len(clips)]
        model_file = arguments.model or Path(folder, "model.subtone")
        if not arguments.model:
            subtone.train(clips.head(70)).save(model_file)
        model = subtone.load(model_file)
        with start_server(model_file) as (server, port):
            send(files[:WARM_UP_REQUESTS].tolist(), port, arguments.clients)
            model.predict(files[:WARM_UP_REQUESTS].tolist(), cache=False)
            rounds = []
            for part in np.array_split(files, ROUNDS):
                began = time.perf_counter()
                expected = model.predict(part.tolist(), cache=False)["label"]
                middle = time.perf_counter()
                answers = pd.DataFrame(send(part.tolist(), port, arguments.clients))
                ended = time.perf_counter()
                rounds.append(
                    {
                        "requests": len(part),
                        "lost": answers["seconds"].isna().sum(),
                        "unlike library": (
                            answers["label"].fillna("") != expected.fillna("")
                        ).sum(),
                        "library, clips/s": len(part) / (middle - began),
                        "server, clips/s": len(part) / (ended - middle),
                        "median wait, ms": 1000 * answers["seconds"].median(),
                        "memory, MB": sum(each.memory_info().rss for each in family(server)) / 1e6,
                    }
                )
    table = pd.DataFrame(rounds)
    print(table.round(1).to_string(index=False))
    share = (1 / table["library, clips/s"]).sum() / (1 / table["server, clips/s"]).sum()
    print(
        f"The server has {share:.0%} of the library's throughput, and lost {table['lost'].sum()}."
    )


if __name__ == "__main__":
    main()
