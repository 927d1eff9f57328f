"""Time a labeller's wait from a key to the next clip, while the model retrains.

python -m benchmarks.labelling [--rows 1000] [--labels 40]

The table has that many overlapping spans of the demo's speech. Their features are those of 140
clips with noise added, as the wait depends on their number alone. It starts its own server, on
loopback.
"""

import argparse
import tempfile
import threading
import time
from dataclasses import replace
from pathlib import Path

import httpx
import numpy as np
import pandas as pd

import subtone
from subtone.clips.write import write_table
from subtone.evaluation.demo import demo_clips
from subtone.features.extractor import Extractor
from subtone.labelling.pool import Pool, load_pool
from subtone.labelling.session import Session
from subtone.labelling.table import LabelTable
from subtone.web.hosting import listen
from subtone.web.labelling import create_app

DESCRIBED = 140
SECONDS_LISTENING = 0.5


def make_pool(rows: int) -> Pool:
    clips = subtone.read_clips(demo_clips()).sample(DESCRIBED, random_state=0)
    dataset = load_pool(clips, extractor=Extractor()).dataset
    laps, sources = np.divmod(np.arange(rows), len(dataset))
    clips = dataset.clips.iloc[sources].reset_index(drop=True)
    clips = clips.assign(start=clips["start"] + laps / 200, end=clips["end"] + laps / 200)
    X, spread, rng = dataset.X[sources], dataset.X.std(axis=0), np.random.default_rng(0)
    for row in X[len(dataset) :]:
        row += spread * (rng.random(len(row), np.float32) - 0.5)
    return Pool(replace(dataset, clips=clips, X=X).with_labels([None] * rows))


def label_in_turn(client: httpx.Client, labels: int) -> pd.DataFrame:
    waits = []
    for turn in range(labels):
        began = time.perf_counter()
        clip = client.post("next", json={"held": []}).json()["id"]
        client.get(f"clips/{clip}").raise_for_status()
        client.get(f"clips/{clip}/audio").raise_for_status()
        fetching = time.perf_counter() - began
        time.sleep(SECONDS_LISTENING)
        began = time.perf_counter()
        client.put(f"clips/{clip}/label", json={"label": f"class {turn % 5}"}).raise_for_status()
        waits.append({"label on disk": time.perf_counter() - began, "next clip": fetching})
    return 1000 * pd.DataFrame(waits)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--rows", type=int, default=1000)
    parser.add_argument("--labels", type=int, default=40)
    arguments = parser.parse_args()

    pool = make_pool(max(arguments.rows, DESCRIBED))
    with tempfile.TemporaryDirectory() as folder, listen("127.0.0.1", 0) as listener:
        table = Path(folder, "clips.csv")
        write_table([pool.dataset.clips[["file", "path", "label", "start", "end"]]], table)
        session = Session(pool, LabelTable(table), Path(folder, "model.subtone"))
        server = listener.make_server(create_app(session))
        thread = threading.Thread(target=server.run, args=[[listener.socket]])
        thread.start()
        try:
            with httpx.Client(base_url=listener.url, trust_env=False, timeout=60) as client:
                waits = label_in_turn(client, arguments.labels)
        finally:
            server.should_exit = True
            thread.join()
            session.wait()
    print("Milliseconds. The page fetches the next clip while the one before it plays.")
    print(waits.agg(["median", "max"]).round().to_string())


if __name__ == "__main__":
    main()
