"""Training and prediction with nkululeko, through its command line."""

import configparser
from pathlib import Path

import pandas as pd

from benchmarks.timing.environments import find_python


def command(module: str, *arguments: object) -> list[object]:
    return [find_python("nkululeko"), "-m", f"nkululeko.{module}", *arguments]


def configure(clips: pd.DataFrame, folder: Path, *, features: str) -> Path:
    """Write an experiment with an SVM. It insists on test clips, and gets two of each class."""
    folder.mkdir()
    table = clips.rename(columns={"label": "emotion"})
    test = table.groupby("emotion").head(2)
    data = {"databases": "['train', 'test']", "target": "emotion"}
    for name, part in {"train": table.drop(test.index), "test": test}.items():
        part[["file", "emotion", "speaker"]].to_csv(folder / f"{name}.csv", index=False)
        data |= {name: folder / f"{name}.csv", f"{name}.type": "csv"}
        data |= {f"{name}.split_strategy": name}
    experiment = configparser.ConfigParser()
    experiment.read_dict(
        {
            "EXP": {"root": folder, "name": "run", "save": True},
            "DATA": data,
            "FEATS": {"type": [features], "scale": "standard"},
            "MODEL": {"type": "svm", "save": True},
        }
    )
    with (folder / "experiment.ini").open("w") as file:
        experiment.write(file)
    return folder / "experiment.ini"
