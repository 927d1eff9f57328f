"""Which clips to label next, and which labels to hear again."""

import logging
from typing import Unpack

import numpy as np
import pandas as pd

from subtone.arguments import require, require_known
from subtone.clips.read import Clips, list_sources, read_clips, read_unlabelled
from subtone.errors import UsageError
from subtone.features.extractor import Extractor
from subtone.features.registry import DEFAULT_FEATURES
from subtone.features.tables import is_feature_table
from subtone.labelling.choosing import CANDIDATES, choose
from subtone.labelling.doubts import find_doubts
from subtone.labelling.pool import Pool, load_pool
from subtone.model.model import PredictionOptions

MOST_SUGGESTIONS = 5000
MOST_DOUBTS_NAMED = 10

log = logging.getLogger(__name__)


def suggest(
    clips: Clips,
    n: int = 20,
    *,
    unlabelled: Clips | None = None,
    features: str = DEFAULT_FEATURES,
    seed: int = 0,
    **options: Unpack[PredictionOptions],
) -> pd.DataFrame:
    """Return the ``n`` unlabelled clips most worth labelling, best first, as a clip table.

    Parameters
    ----------
    clips : a folder, a clip or feature table, or a DataFrame, with any number of labels or none
    unlabelled : more clips, whose labels are ignored
    features : a name from ``subtone train --help``
    seed : the same seed and clips give the same suggestions
    **options : as for ``Extractor``

    Long recordings are cut into utterances. Labels that look wrong are logged.
    """
    require(int, n=n)
    if not 1 <= n <= MOST_SUGGESTIONS:
        raise UsageError(f"Ask for 1 to {MOST_SUGGESTIONS} clips, not {n!r}.")
    pool = _load_sample(clips, unlabelled, n, features, seed, options)
    rows = choose(pool, pool.dataset.clips["label"], n)
    if len(rows) < n:
        log.warning("Usable clips with no label: %d.", len(rows))
    _report(_tabulate_doubts(pool))
    return _clip_table(pool).iloc[rows].reset_index(drop=True)


def find_wrong_labels(
    clips: Clips,
    *,
    unlabelled: Clips | None = None,
    features: str = DEFAULT_FEATURES,
    seed: int = 0,
    **options: Unpack[PredictionOptions],
) -> pd.DataFrame:
    """Return the clips whose label the other labels speak against, most doubtful first.

    The clip table has two more columns: ``sounds_like``, a class, and ``doubt``, from 0 to 1.
    The parameters are those of ``suggest``.
    """
    return _tabulate_doubts(_load_sample(clips, unlabelled, 0, features, seed, options))


def _load_sample(
    clips: Clips,
    unlabelled: Clips | None,
    n: int,
    features: str,
    seed: int,
    options: PredictionOptions,
) -> Pool:
    """Describing audio is the slow part, and a few thousand clips offer choice enough."""
    require_known(options, PredictionOptions.__optional_keys__)
    require(int, seed=seed)
    if seed < 0:
        raise UsageError(f"The seed cannot be negative, as {seed} is.")
    extractor = Extractor(features, **options)

    def thin(table: pd.DataFrame) -> pd.DataFrame:
        labelled = table["label"].notna().to_numpy()
        # The sample grows in steps, so that one round finds the features of the last cached.
        size = CANDIDATES * (1 + 2 * (int(labelled.sum()) + n) // CANDIDATES)
        if len(table) <= size:
            return table
        log.info("Looking at a random %d of the %d clips.", size, len(table))
        return table[labelled | (np.random.default_rng(seed).permutation(len(table)) < size)]

    more = [] if unlabelled is None else list_sources(unlabelled)
    if not any(map(is_feature_table, [clips, *more])):
        clips, more = thin(read_clips(clips)), more and [thin(read_unlabelled(more))]
    return load_pool(clips, unlabelled=more, extractor=extractor, seed=seed)


def _clip_table(pool: Pool) -> pd.DataFrame:
    return pool.dataset.clips.drop(columns=["status", "reason", "fingerprint"])


def _tabulate_doubts(pool: Pool) -> pd.DataFrame:
    doubts = find_doubts(pool, pool.dataset.clips["label"])
    return _clip_table(pool).iloc[doubts.index].assign(**doubts).reset_index(drop=True)


def _report(doubts: pd.DataFrame) -> None:
    if doubts.empty:
        return
    named = doubts[["origin", "file", "label", "sounds_like"]].head(MOST_DOUBTS_NAMED)
    lines = [
        f"  {origin or file}: labelled {label!r}, sounds like {other!r}"
        for origin, file, label, other in named.to_numpy()
    ]
    log.warning(
        "Labels worth hearing again: %d. `subtone suggest --wrong` gives them as a table.\n%s",
        len(doubts),
        "\n".join(lines),
    )
