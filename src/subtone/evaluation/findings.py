"""What an evaluation found."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Final, Literal, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from subtone.arguments import as_path
from subtone.arrays import Floats
from subtone.evaluation import scores
from subtone.files import PathLike
from subtone.model.dataset import Dataset

ALL: Final = "all"
Budget: TypeAlias = int | Literal["all"]
"""How many labels of each class training may use."""


@dataclass(frozen=True)
class Setting:
    """One way to train and predict: a row of the table of scores."""

    method: str
    labels_per_class: Budget | None
    """None for a saved model."""
    labels_alone: bool = False
    """Whether the unlabelled clips were withheld."""
    adapt: bool = False

    @property
    def system(self) -> str:
        return self.method + ", labels alone" * self.labels_alone + ", adapt" * self.adapt


@dataclass(frozen=True, eq=False)
class Result:
    """The predictions of one setting for every test clip, and their scores in percent."""

    setting: Setting
    clips: pd.DataFrame = field(repr=False)
    """The test clips, with their true ``label`` and their ``voice``: the speaker, named or not."""
    classes: Sequence[str]
    probabilities: Floats = field(repr=False)
    """Of shape (draws, clips, classes), with NaN for a clip that was given no label."""

    @cached_property
    def predicted(self) -> NDArray[np.object_]:
        """The labels, in shape (draws, clips)."""
        refused = np.isnan(self.probabilities[..., 0])
        choices = np.where(refused, -1, self.probabilities.argmax(axis=-1))
        return np.array([*self.classes, None], dtype=object)[choices]

    @cached_property
    def recalls(self) -> pd.Series:
        return scores.recalls(self.clips["label"], self.predicted)

    @property
    def uar(self) -> float:
        return float(self.recalls.mean())

    @cached_property
    def interval(self) -> tuple[float, float]:
        """The 95% interval of the UAR over speakers, or NaN with only one."""
        return scores.uar_interval(self.clips["label"], self.predicted, self.clips["voice"])

    @property
    def uar_by_draw(self) -> list[float]:
        return [scores.uar(self.clips["label"], draw) for draw in self.predicted]

    @cached_property
    def confusion(self) -> pd.DataFrame:
        """Counts, summed over the draws, with a row for each true class."""
        return scores.confusion(self.clips["label"], self.predicted, self.classes)

    @property
    def by_class(self) -> pd.DataFrame:
        counts = self.confusion
        right = pd.Series({name: counts.loc[name, name] for name in counts.index})
        return pd.DataFrame(
            {
                "clips": self.clips["label"].value_counts().sort_index(),
                "recall": self.recalls,
                "precision": 100 * right / counts.sum()[counts.index],
            }
        ).rename_axis("class")

    @property
    def by_speaker(self) -> pd.DataFrame:
        """Each speaker's UAR is over the classes that they show."""
        truth = self.clips["label"].to_numpy(dtype=object)
        rows = {
            voice: {"clips": len(own), "uar": scores.uar(truth[own], self.predicted[:, own])}
            for voice, own in self.clips.groupby("voice").indices.items()
        }
        return pd.DataFrame.from_dict(rows, orient="index").rename_axis("speaker")

    @property
    def predictions(self) -> pd.DataFrame:
        """A row for each draw and test clip."""
        draws, clips, _ = self.probabilities.shape
        wanted = ("file", "start", "end", "speaker", "channel", "fold", "status", "label")
        rows = self.clips[[name for name in wanted if name in self.clips]]
        rows = pd.concat([rows] * draws, ignore_index=True).assign(
            predicted=pd.array(self.predicted.ravel(), dtype="str"),
            confidence=self.probabilities.max(axis=-1).ravel(),
            **vars(self.setting) | {"labels_per_class": str(self.setting.labels_per_class or "")},
            draw=np.repeat(np.arange(draws), clips),
        )
        columns = [f"p_{name}" for name in self.classes]
        return rows.join(pd.DataFrame(np.concatenate(self.probabilities), columns=columns))

    def summary(self) -> dict[str, Any]:
        return {
            **vars(self.setting),
            "uar": self.uar,
            "uar_low": self.interval[0],
            "uar_high": self.interval[1],
            "accuracy": scores.accuracy(self.clips["label"], self.predicted),
            "draws": len(self.probabilities),
        }


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """From ``subtone.evaluate``. Print it for the tables that the command shows."""

    results: Sequence[Result]
    dataset: Dataset
    """The test clips and their features."""
    procedure: str
    """How the scores were made, in a sentence."""
    notes: Sequence[str] = ()
    """Whatever a reader must know to trust the scores."""

    @property
    def main(self) -> Result:
        """The first method's result with the most labels. It is not picked for its score."""
        first = [each for each in self.results if each.setting.system == self.system]
        return first[-1]

    @property
    def system(self) -> str:
        return self.results[0].setting.system

    @property
    def uar(self) -> float:
        return self.main.uar

    @property
    def scores(self) -> pd.DataFrame:
        """A row for each setting: UAR, its interval, accuracy and each class's recall."""
        return pd.DataFrame(
            each.summary() | each.recalls.add_prefix("recall_").to_dict() for each in self.results
        )

    @property
    def predictions(self) -> pd.DataFrame:
        """A row for each setting, draw and test clip."""
        return pd.concat([each.predictions for each in self.results], ignore_index=True)

    def to_json(self) -> str:
        results = [
            {name: None if pd.isna(value) else value for name, value in each.summary().items()}
            | {
                "uar_by_draw": each.uar_by_draw,
                "recall": each.recalls.to_dict(),
                "uar_by_speaker": each.by_speaker["uar"].to_dict(),
                "confusion": each.confusion.to_dict(orient="index"),
            }
            for each in self.results
        ]
        whole = {
            "procedure": self.procedure,
            "notes": list(self.notes),
            "features": self.dataset.features.definition,
            "clips": len(self.dataset),
            "classes": list(self.main.classes),
            "results": results,
        }
        return json.dumps(whole, indent=2, allow_nan=False)

    def save_report(self, path: PathLike, *, audio: bool = False) -> None:
        """Write one HTML file. It holds no voices unless ``audio`` makes its mistakes playable."""
        from subtone.evaluation.report.page import write_report

        write_report(self, as_path(path), audio=audio)

    def __repr__(self) -> str:
        from subtone.evaluation.text import describe

        return describe(self)
