"""The larger classic sets, computed by openSMILE, which is an optional extra."""

import logging
from functools import cache

import numpy as np

from subtone.arrays import Floats, Samples
from subtone.audio import RATE
from subtone.features.base import EncoderOptions, FeatureSet
from subtone.imports import require

OPENSMILE_NAMES = {
    "is10": "IS10",
    "is11": "IS11",
    "is12": "IS12",
    "is13": "IS13",
    "egemaps": "eGeMAPSv02",
}
LARGEST_16_BIT_SAMPLE = 32767 / 32768

log = logging.getLogger(__name__)


class OpenSmile(FeatureSet):
    """The sets of the INTERSPEECH challenges of 2010 to 2013, and eGeMAPS."""

    version = 1

    def __init__(self, name: str, options: EncoderOptions | None = None) -> None:
        super().__init__(name, options)
        opensmile = require("opensmile", extra="opensmile")
        _mention_licence()
        # This holds only settings. Each call starts an engine of its own, so threads can share it.
        self._smile = opensmile.Smile(opensmile.FeatureSet[OPENSMILE_NAMES[name]])
        self.columns = tuple(self._smile.feature_names)

    def describe(self, samples: Samples) -> Floats:
        # openSMILE takes 16 bits, and would wrap a louder sample round to the other sign.
        values = self._smile(np.clip(samples, -1, LARGEST_16_BIT_SAMPLE), RATE)
        return np.nan_to_num(values.ravel(), posinf=0, neginf=0)


@cache
def _mention_licence() -> None:
    log.warning(
        "These features come from openSMILE, whose licence allows research but bars use in "
        "products, also of the features and of models trained on them. "
        "The is09, cibau46 and Whisper features do not use openSMILE."
    )
