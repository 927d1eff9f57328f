"""Clips with their features: what training and evaluation work on."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from subtone.arrays import Floats, Mask, View
from subtone.clips.read import Clips, list_sources, read_clips, read_unlabelled
from subtone.errors import DataError, UsageError
from subtone.features.extract import stack_vectors
from subtone.features.extractor import Extractor
from subtone.features.pieces import fingerprint
from subtone.features.records import Description, Request, Status, make_requests, tabulate
from subtone.features.registry import DEFAULT_FEATURES
from subtone.features.tables import is_feature_table, read_feature_table
from subtone.features.views import choose_views
from subtone.model.inputs import Inputs

MOST_UTTERANCES_WITH_VIEWS = 1000


@dataclass(frozen=True)
class Dataset:
    """A clip table with ``status``, ``reason`` and ``fingerprint``, and a row of ``X`` for each."""

    clips: pd.DataFrame
    X: Floats
    """Of shape (clips, columns), with NaN for a clip that has no features."""
    views: Mapping[str, View]
    features: Inputs

    def __len__(self) -> int:
        return len(self.clips)

    @property
    def usable(self) -> Mask:
        """Mark the clips to learn from. The speech check never overrules a label."""
        wanted = (self.clips["status"] == Status.OK) | self.clips["label"].notna()
        return wanted.to_numpy() & ~np.isnan(self.X[:, 0])

    def take(self, rows: ArrayLike) -> Self:
        """Select distinct clips, by position or with a mask."""
        positions = np.arange(len(self))[np.asarray(rows)]
        return replace(
            self,
            clips=self.clips.iloc[positions].reset_index(drop=True),
            X=self.X[positions],
            views={name: view.take(positions) for name, view in self.views.items()},
        )

    def with_labels(self, labels: ArrayLike) -> Self:
        """Replace the labels, by position. ``None`` or NaN is unlabelled."""
        column = pd.array(np.asarray(labels, dtype=object), dtype="str")
        return replace(self, clips=self.clips.assign(label=column))

    def close_up(self) -> Self:
        """Keep the usable clips, as ``take`` does, but within this dataset's own memory.

        This spoils ``self``. It spares a second copy of what may be gigabytes.
        """
        rows = np.flatnonzero(self.usable)
        for position in np.flatnonzero(rows != np.arange(len(rows))):
            self.X[position] = self.X[rows[position]]
        return replace(replace(self, X=self.X[:, :0]).take(rows), X=self.X[: len(rows)])


def load_dataset(
    clips: Clips,
    *,
    unlabelled: Clips | None = None,
    extractor: Extractor,
    with_views: bool = False,
    cut_unlabelled: bool = True,
) -> Dataset:
    """Describe audio, or read feature tables. Any labels in ``unlabelled`` are ignored.

    A labelled recording is one row however long. An unlabelled one over 30 s is a row for each
    utterance, but for those that a labelled row covers.
    """
    pools = [] if unlabelled is None else list_sources(unlabelled)
    tables = [is_feature_table(source) for source in (clips, *pools)]
    if all(tables):
        dataset = read_dataset(clips)
        if (held := dataset.features.name) and extractor.features not in (held, DEFAULT_FEATURES):
            raise UsageError(f"The table holds the features {held}, not {extractor.features}.")
        return _join([dataset, *(_hide_labels(read_dataset(pool)) for pool in pools)])
    if any(tables):
        raise DataError("Feature tables and audio cannot be mixed. Give all clips in one form.")
    table = read_clips(clips)
    if pools:
        pool = read_unlabelled(pools)
        spans = _spans(pool)
        is_new = ~spans.isin(_spans(table)) & ~spans.duplicated()
        table = pd.concat([table, pool[is_new]], ignore_index=True)
    requests = _plan(table, with_views=with_views, cut_unlabelled=cut_unlabelled)
    descriptions = _without_covered(table, extractor.describe(requests, total=len(table)))
    return gather(table, descriptions, Inputs.of(extractor.feature_set))


def gather(clips: pd.DataFrame, descriptions: Iterable[Description], inputs: Inputs) -> Dataset:
    """Collect the descriptions of a clip table, holding each vector only once."""
    outcomes: list[Description] = []
    takes: dict[str, tuple[list[int], bytearray]] = {}

    def note(description: Description) -> Description:
        for name, vector in description.views.items():
            rows, values = takes.setdefault(name, ([], bytearray()))
            rows.append(len(outcomes))
            values += vector.tobytes()
        outcomes.append(replace(description, vector=None, views={}))
        return description

    X = stack_vectors(map(note, descriptions), len(inputs.columns))
    views = {
        name: View(np.array(rows), np.frombuffer(values, np.float32).reshape(len(rows), -1))
        for name, (rows, values) in takes.items()
    }
    return Dataset(tabulate(clips, outcomes), X, views, inputs)


def read_dataset(source: Any) -> Dataset:
    """Read a feature table."""
    clips, X, columns = read_feature_table(source)
    given = clips.reindex(columns=["status", "reason", "fingerprint", "feature_set"]).astype("str")
    definitions = given["feature_set"].fillna("").unique()
    if len(definitions) > 1:
        raise DataError(f"The table mixes the feature sets {', '.join(definitions)}.")
    broken = np.array([not np.isfinite(row).all() for row in X], dtype=bool)
    X = np.require(X, requirements=["C", "W"])
    X[broken] = np.nan
    status = given["status"].fillna(Status.OK.value)
    unexplained = broken & (status == Status.OK)
    clips = clips.assign(
        status=status.mask(unexplained, Status.UNREADABLE.value),
        reason=given["reason"].fillna("").mask(unexplained, "some of its features are missing"),
        fingerprint=given["fingerprint"].fillna(pd.Series([fingerprint(row) for row in X])),
    )
    return Dataset(clips, X, {}, Inputs("".join(definitions), tuple(columns)))


def _hide_labels(dataset: Dataset) -> Dataset:
    return dataset.with_labels(np.full(len(dataset), None))


def _join(parts: list[Dataset]) -> Dataset:
    first, *others = parts
    if not others:
        return first
    if any(other.features != first.features for other in others):
        raise DataError("The feature tables have different columns, or different feature sets.")
    clips = pd.concat([part.clips for part in parts], ignore_index=True)
    joined = Dataset(clips, np.concatenate([part.X for part in parts]), {}, first.features)
    is_repeat = clips["fingerprint"].duplicated() & joined.usable & (clips.index >= len(first))
    return joined.take(~is_repeat) if is_repeat.any() else joined


def _spans(clips: pd.DataFrame) -> pd.MultiIndex:
    spans = clips.reindex(columns=["path", "channel", "start", "end"])
    return pd.MultiIndex.from_frame(spans.fillna({"channel": -1, "start": 0, "end": -1}))


def _plan(clips: pd.DataFrame, *, with_views: bool, cut_unlabelled: bool) -> Iterator[Request]:
    labelled = clips["label"].notna().to_numpy()
    views = choose_views(len(clips)) if with_views else [()] * len(clips)
    share = max(1, MOST_UTTERANCES_WITH_VIEWS // max(1, int((~labelled).sum())))
    for request in make_requests(clips, utterances_with_views=share):
        has_label = bool(labelled[request.row])
        cut = cut_unlabelled and not has_label
        yield replace(request, labelled=has_label, cut=cut, views=views[request.row])


def _without_covered(
    clips: pd.DataFrame, descriptions: Iterable[Description]
) -> Iterator[Description]:
    """Drop the utterances of an unlabelled recording that have a labelled row of their own."""
    spans = _spans(clips).tolist()
    labelled = clips["label"].notna().to_numpy()
    covered: dict[tuple[str, int], list[tuple[float, float]]] = {}
    for row in np.flatnonzero(labelled):
        path, channel, start, end = spans[row]
        covered.setdefault((path, channel), []).append((start, np.inf if end < 0 else end))
    for each in descriptions:
        middle = (each.start + each.end) / 2
        others = () if labelled[each.row] else covered.get(spans[each.row][:2], ())
        if not any(start <= middle <= end for start, end in others):
            yield each
