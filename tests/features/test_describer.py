import numpy as np

from subtone.features import views
from subtone.features.base import FeatureSet
from subtone.features.describer import Describer
from subtone.features.pieces import Piece
from subtone.features.records import Request


class Length(FeatureSet):
    version, columns, window_seconds = 1, ("samples",), 1.5

    def describe(self, samples):
        return np.array([len(samples)])


def test_a_view_never_outgrows_the_window(monkeypatch):
    monkeypatch.setitem(views.VIEWS, "slow", lambda samples: np.repeat(samples, 2))
    samples = np.sin(np.arange(16000, dtype=np.float32))
    describer = Describer(Length("length"), check_speech=False, cache=None)
    ((_, description),) = describer.describe([Piece(Request(0, samples), 0, samples, ("slow",))])
    assert (description.vector[0], description.views["slow"][0]) == (16000, 24000)
