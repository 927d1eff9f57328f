"""The clips that could be labelled, with their features."""

import numpy as np

from subtone.clips.read import Clips
from subtone.errors import DataError
from subtone.features.extractor import Extractor
from subtone.model.dataset import Dataset, load_dataset
from subtone.model.training import report_left_out


def load_pool(clips: Clips, *, unlabelled: Clips | None = None, extractor: Extractor) -> Dataset:
    """Describe clips as training does, so that it finds them cached, and keep the usable ones."""
    dataset = load_dataset(clips, unlabelled=unlabelled, extractor=extractor, with_views=True)
    report_left_out(dataset.clips[~dataset.usable])
    if not dataset.usable.any():
        raise DataError("None of the clips holds speech that can be read.")
    labelled_first = dataset.clips.sort_values("label", kind="stable")
    is_copy = labelled_first["fingerprint"].duplicated() & labelled_first["label"].isna()
    dataset.X[is_copy.sort_index().to_numpy()] = np.nan  # Nobody wants to hear a clip twice.
    return dataset.close_up()
