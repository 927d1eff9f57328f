"""A corpus, with its features extracted when an experiment first asks for them."""

from dataclasses import dataclass, field, replace

import pandas as pd

from subtone.features.extractor import Extractor
from subtone.model.dataset import Dataset, load_dataset
from subtone.model.training import report_left_out


@dataclass(frozen=True, eq=False)
class Corpus:
    name: str
    clips: pd.DataFrame
    extractor: Extractor
    is_pool: bool = False
    """Whether it serves only as unlabelled speech, in which a long recording is many clips."""
    _datasets: dict[str, Dataset] = field(default_factory=dict, init=False, repr=False)

    def dataset(self, features: str | None = None) -> Dataset:
        features = features or self.extractor.features
        if features not in self._datasets:
            clips = self.clips.assign(label=pd.Series(dtype="str")) if self.is_pool else self.clips
            extractor = replace(self.extractor, features=features)
            dataset = load_dataset(clips, extractor=extractor, cut_unlabelled=self.is_pool)
            if not self._datasets:
                report_left_out(dataset.clips[~dataset.usable])
            self._datasets[features] = dataset
        return self._datasets[features]
