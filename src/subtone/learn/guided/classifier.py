"""The estimator that joins the steps."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
from scipy.special import softmax
from sklearn.decomposition import PCA
from sklearn.linear_model import Ridge
from sklearn.preprocessing import StandardScaler, normalize
from sklearn.utils import check_random_state

from subtone.arrays import Floats, Integers, View
from subtone.learn.base import UNKNOWN_SPEAKER, UNLABELLED, Learner
from subtone.learn.graph import Graph


class GuidedClassifier(Learner):
    """A linear student, taught by a teacher that sees only ``teacher_columns``."""

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "teacher_columns": ["array-like", None],
        "random_state": ["random_state"],
    }
    uses_views = True

    def __init__(
        self, *, teacher_columns: Sequence[int] | None = None, random_state: int | None = None
    ) -> None:
        self.teacher_columns = teacher_columns
        self.random_state = random_state

    def _fit(self, X: Floats, y: Integers, speakers: Integers, views: Mapping[str, View]) -> None:
        labelled = y != UNLABELLED
        if _speakers_give_labels_away(y[labelled], speakers[labelled]):
            self.decisions_.append("Speakers were ignored, as each shows mostly one class.")
            speakers = np.full_like(speakers, UNKNOWN_SPEAKER)
        targets = np.eye(len(self.classes_))[y]
        weights = np.where(labelled, 3.0, 1.0)
        if not labelled.all():
            columns = slice(None) if self.teacher_columns is None else list(self.teacher_columns)
            mean, basis = self._find_space(X, speakers, views, columns)
            Z = (X[:, columns] - mean) @ basis
            Z = normalize(Z - _speaker_means(Z, speakers))
            teacher = Ridge(3).fit(Z[labelled], targets[labelled])
            for _ in range(8):
                scores = teacher.predict(Z[~labelled])
                soft = softmax(scores / (0.3 * scores.std() + 1e-9), axis=1)
                for _ in range(20):
                    soft = normalize(soft / (soft.sum(axis=0) + 1e-9), norm="l1")
                targets[~labelled] = soft
                teacher.fit(Z, targets, weights)
            self.decisions_.append(f"Learned from {(~labelled).sum()} unlabelled clips.")
        self.mean_, self.basis_ = self._find_space(X, speakers, views, slice(None))
        student = Ridge(1).fit(normalize((X - self.mean_) @ self.basis_), targets, weights)
        self.coef_, self.intercept_ = 10 * student.coef_, 10 * student.intercept_

    def _find_space(
        self, X: Floats, speakers: Integers, views: Mapping[str, View], columns: slice | list[int]
    ) -> tuple[Floats, Floats]:
        rng = check_random_state(self.random_state)
        sample = X[rng.permutation(len(X))[:3000]][:, columns]
        scaler = StandardScaler().fit(sample)
        pca = PCA(min(300, *sample.shape), random_state=rng).fit(scaler.transform(sample))
        basis = (pca.components_ / scaler.scale_).T
        Z = (X[:, columns] - scaler.mean_) @ basis
        moves = [(v.X[:, columns] - scaler.mean_) @ basis - Z[v.rows] for v in views.values()]
        nuisances = [_speaker_means(Z, speakers), *([np.vstack(moves)] if moves else [])]
        basis = basis @ _whitener(sum(_unit_covariance(rows) for rows in nuisances), 0.3)
        Z = (X[:, columns] - scaler.mean_) @ basis
        return scaler.mean_, basis @ _whitener(_unit_covariance(Z), 5)

    def _export(self) -> bytes:
        graph = Graph(self.n_features_in_)
        z = graph.affine(graph.features, self.basis_, -self.mean_ @ self.basis_)
        z = graph.apply("LpNormalization", z)
        scores = graph.affine(z, self.coef_.T, self.intercept_)
        return graph.finish(graph.apply("Softmax", scores))


def _speakers_give_labels_away(y: Integers, speakers: Integers) -> bool:
    counts = np.zeros((speakers.max() + 2, y.max() + 1))
    np.add.at(counts, (speakers, y), 1)
    counts = counts[:-1]
    pairs = counts.sum(axis=1) @ (counts.sum(axis=1) - 1)
    chance = np.sum((np.bincount(y) / len(y)) ** 2)
    return pairs > 0 and (np.sum(counts * (counts - 1)) / pairs - chance) / (1 - chance) > 0.4


def _speaker_means(Z: Floats, speakers: Integers) -> Floats:
    sums = np.zeros((speakers.max() + 2, Z.shape[1]))
    np.add.at(sums, speakers + 1, Z)
    sums[0] = 0
    return (sums / np.maximum(np.bincount(speakers + 1), 1)[:, None])[speakers + 1]


def _unit_covariance(rows: Floats) -> Floats:
    covariance = rows.T @ rows
    return covariance / (np.trace(covariance) + 1e-6)


def _whitener(covariance: Floats, floor: float) -> Floats:
    values, vectors = np.linalg.eigh(covariance)
    return vectors / np.sqrt(values / (values.mean() + 1e-9) + floor)
