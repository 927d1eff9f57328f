"""Adapting to a speaker: taking away the tilt that their voice gives to every clip's scores."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from subtone.arrays import Floats, Integers

FEWEST_CLIPS = 3
IMAGINED_CLIPS = 1.5
"""The variance of clips within a class, over that of speakers' offsets."""
# Beside the training clips, a new speaker's classes lie closer together and spread wider.
CLOSENESS = 0.75
WIDENING = 1.5
LOPSIDED_SHARES = (0.5, 0.9, 0.999)
COST_PER_SHARE = 0.75


@dataclass(frozen=True)
class Adapter:
    """Models the log probabilities of a clip as its class's mean, a speaker's offset and noise.

    A speaker who sounds angry in every clip may have such a voice, or may be angry. The spread
    of their clips tells which. An offset is removed only as far as the clips look like a full mix
    of the classes, so a speaker with few clips or mostly one class is left alone.
    """

    means: Floats
    """Of each class, in shape (classes, classes)."""
    spread: Floats
    """A square root of the noise's covariance."""
    shares: Floats
    """Of each class in a full mix: those of training, unless one class swamped it."""

    @classmethod
    def fit(cls, probabilities: Floats) -> Self:
        """Learn from the model's output on the training clips."""
        scores, classes = _to_scores(probabilities), probabilities.shape[1]
        members = np.eye(classes)[scores.argmax(axis=1)]
        counts = members.sum(axis=0)
        means = members.T @ scores / np.maximum(counts, 1)[:, None]
        noise = scores - members @ means
        covariance = noise.T @ noise / len(noise)
        # The floor is for models that fit their few training clips all but exactly.
        covariance += (0.05 * scores.var() + 1e-9) * np.eye(classes)
        shares = (counts + 1) / (counts + 1).sum()
        if shares.max() > (1 + 1 / classes) / 2:  # Such a mix is lopsided, and no sign of a voice.
            shares = np.full(classes, 1 / classes)
        return cls(CLOSENESS * means, np.linalg.cholesky(WIDENING * covariance), shares)

    def apply(self, probabilities: Floats, speakers: Integers) -> Floats:
        """Revise each row in the light of its speaker's other rows. Speakers count from 0."""
        adapted = probabilities.astype(np.float64)
        ends = np.cumsum(np.bincount(speakers))
        for rows in np.split(np.argsort(speakers, kind="stable"), ends):
            if len(rows) >= FEWEST_CLIPS:
                scores = _to_scores(probabilities[rows])
                adapted[rows] = _softmax(scores - self._find_offset(scores))
        return adapted

    def _find_offset(self, scores: Floats) -> Floats:
        """Weigh mixes of the classes by how well each, with its own offset, explains the clips."""
        whiten = np.linalg.inv(self.spread).T
        clips, means, count = scores @ whiten, self.means @ whiten, len(scores)
        full_mixes = np.stack([self.shares, np.full(len(means), 1 / len(means))])
        lopsided = [
            share * np.eye(len(means)) + (1 - share) / len(means) for share in LOPSIDED_SHARES
        ]
        as_predicted = _softmax(scores).mean(axis=0) + 1e-9
        mixes = np.vstack([full_mixes, *lopsided, as_predicted])
        offsets = (clips.mean(axis=0) - mixes @ means) * count / (count + IMAGINED_CLIPS)

        fits = clips @ means.T - np.square(means).sum(axis=1) / 2
        evidence = offsets @ clips.sum(axis=0)
        evidence -= (count + IMAGINED_CLIPS) * np.square(offsets).sum(axis=1) / 2
        for index, tilt in enumerate(np.log(mixes) - offsets @ means.T):
            evidence[index] += np.logaddexp.reduce(fits + tilt, axis=1).sum()
        # Beforehand, full mixes are about as likely as lopsided ones, of which there are many.
        evidence[: len(full_mixes)] += np.log(len(means) - 1)
        evidence[-1] -= COST_PER_SHARE * (len(means) - 1)  # It was fitted to the clips.
        return _softmax(evidence)[: len(full_mixes)] @ offsets[: len(full_mixes)] @ self.spread.T


def _to_scores(probabilities: Floats) -> Floats:
    scores = np.log(probabilities.astype(np.float64) + 1e-30)
    return scores - scores.mean(axis=1, keepdims=True)


def _softmax(scores: Floats) -> Floats:
    return np.exp(scores - np.logaddexp.reduce(scores, axis=-1, keepdims=True))
