import numpy as np
import pytest

from subtone.audio import RATE
from subtone.audio.decode import read
from subtone.features.views import MOST_CLIPS, VIEWS, choose_views


@pytest.mark.parametrize("name", VIEWS)
def test_a_view_differs_from_its_clip_and_is_the_same_each_time(name, speech):
    clip = read(speech["file"][0])
    view = VIEWS[name](clip)
    assert not np.array_equal(view, clip)
    np.testing.assert_array_equal(view, VIEWS[name](clip.copy()))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", VIEWS)
def test_the_shortest_clips_and_lone_clicks_have_views(name):
    for place in range(0, RATE // 4, 100):
        view = VIEWS[name](np.eye(1, RATE // 4, place, dtype=np.float32)[0])
        assert view.dtype == np.float32
        assert len(view) >= RATE // 10
        assert np.isfinite(view).all()


def test_each_view_gets_a_bounded_sample_that_changes_little_as_the_table_grows():
    def chosen(name, count):
        return {row for row, names in enumerate(choose_views(count)) if name in names}

    for name in VIEWS:
        first = chosen(name, 2000)
        assert len(first) == pytest.approx(MOST_CLIPS, rel=0.1)
        assert len(chosen(name, 2020) - first) <= 20
