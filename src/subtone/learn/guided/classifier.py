"""The estimator that joins the steps."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar

import joblib
import numpy as np
from sklearn.utils import check_random_state

from subtone.arrays import Floats, Integers, View
from subtone.errors import UsageError
from subtone.learn.base import UNLABELLED, Learner
from subtone.learn.graph import Graph
from subtone.learn.guided.lesson import Lesson, learn
from subtone.learn.guided.space import Space, find_space
from subtone.learn.guided.trust import Trust

EXTENTS = {
    Trust.NONE: "trusted little or not at all",
    Trust.STEADY: "trusted where the labels alone agree",
    Trust.ALL: "trusted fully",
}

LARGEST_POOL = 20_000
"""About 20 clips for each axis of the space. It bounds the memory that fitting takes."""


class GuidedClassifier(Learner):
    """A linear student, taught on unlabelled clips by a teacher that ignores speakers and words.

    Directions along which clips differ from their ``views`` are shrunk. In what is left, a teacher
    sets aside each speaker's offset and any repeated sentences, and spreads the labels over the
    unlabelled rows. Held-out labels decide how far the student trusts those, and how sure it is.
    With no unlabelled rows, this is a calibrated ridge classifier with balanced classes.

    Parameters
    ----------
    teacher_columns : sequence of int, optional
        The columns that carry voice and prosody. The others are taken to carry the words: they
        count half, and reveal repeated sentences. By default there are no others.
    warm_start : bool
        Keep the space, for a next fit that differs only in its labels. No result changes.
    random_state : int, optional

    Attributes
    ----------
    bounds_ : two arrays of shape (columns,)
        Features are clipped to these, far outside their range in training.
    coef_ : array of shape (classes, columns)
    intercept_ : array of shape (classes,)
    rows_ : array of int
        The rows that it learned from: all, but for unlabelled ones past a random 20,000.
    label_distributions_ : array of shape (rows, classes)
        Their real and soft labels.
    trust_ : {"none", "steady", "all"}
        Which unlabelled rows the student mainly learned from. Steady ones are those on which the
        teacher agrees with the labels alone.
    decisions_ : list of str
        What training chose, in words.
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "teacher_columns": ["array-like", None],
        "warm_start": ["boolean"],
        "random_state": ["random_state"],
    }
    uses_views = True

    def __init__(
        self,
        *,
        teacher_columns: Sequence[int] | None = None,
        warm_start: bool = False,
        random_state: int | None = None,
    ) -> None:
        self.teacher_columns = teacher_columns
        self.warm_start = warm_start
        self.random_state = random_state

    def _fit(self, X: Floats, y: Integers, speakers: Integers, views: Mapping[str, View]) -> None:
        columns = self.teacher_columns
        if columns is not None and not _are_columns(np.asarray(columns), X.shape[1]):
            raise UsageError(f"teacher_columns must list columns from 0 to {X.shape[1] - 1}.")
        seed = check_random_state(self.random_state).randint(2**31 - 1)
        self.rows_ = rows = _bound_pool(y, seed)
        space = self._find_space(X, views=views, teacher_columns=columns, rows=rows, seed=seed)
        lesson = learn(space, y[rows], speakers[rows], seed=seed)
        self.bounds_ = space.bounds
        self.coef_ = (space.basis @ lesson.student.weights).T.astype(np.float64)
        self.intercept_ = lesson.student.bias - self.coef_ @ space.mean
        self.label_distributions_ = lesson.targets
        self.trust_ = lesson.verdict.trust.value
        if len(rows) < len(y):
            self.decisions_.append(f"A random {LARGEST_POOL:,} of the unlabelled clips were used.")
        self.decisions_ += _explain(lesson, y[rows])

    def _find_space(self, X: Floats, **given: Any) -> Space:
        if not self.warm_start:
            return find_space(X, **given)
        key = joblib.hash((X, given))
        if key not in getattr(self, "spaces_", ()):
            self.spaces_ = {key: find_space(X, **given)}
        return self.spaces_[key]

    def _export(self) -> bytes:
        graph = Graph(self.n_features_in_)
        lowest, highest = self.bounds_
        clipped = graph.apply("Min", graph.apply("Max", graph.features, lowest), highest)
        scores = graph.affine(clipped, self.coef_.T, self.intercept_)
        return graph.finish(graph.apply("Softmax", scores))


def _bound_pool(y: Integers, seed: int) -> Integers:
    spare = np.random.default_rng(seed).permutation(np.flatnonzero(y == UNLABELLED))[LARGEST_POOL:]
    return np.delete(np.arange(len(y)), spare)


def _are_columns(numbers: Integers, count: int) -> bool:
    return numbers.dtype.kind in "iu" and bool(np.isin(numbers, range(count)).all())


def _explain(lesson: Lesson, y: Integers) -> Iterator[str]:
    pool, verdict = lesson.targets[y == UNLABELLED], lesson.verdict
    if lesson.sentences:
        yield f"About {lesson.sentences} sentences are repeated, so their wording was set aside."
    if not len(pool):
        yield "There were no unlabelled clips, so the model learned from the labels alone."
        return
    if not lesson.speakers_set_aside:
        yield "Speakers may differ mainly by class, so their voices were not set aside."
    elif lesson.voices > 1:
        yield f"Clips with no known speaker were grouped into {lesson.voices} voices."
    largest = f"{pool.mean(axis=0).max():.0%}"
    evenness = "unevenly" if lesson.shares_are_unequal else "fairly evenly"
    yield f"The unlabelled clips seem {evenness} spread: about {largest} are in the largest class."
    check = "there are too few labels to check that"
    if recalls := verdict.recalls:
        taught = recalls[Trust.ALL if verdict.trust is Trust.NONE else verdict.trust]
        alone = recalls[Trust.NONE]
        check = f"held-out labels scored a UAR of {taught:.0f}% with them and {alone:.0f}% without"
    yield f"The {len(pool):,} unlabelled clips were {EXTENTS[verdict.trust]}: {check}."
