"""Joint mutual information between features and class. It assumes no shape of density."""

from collections.abc import Sequence

import numpy as np
from scipy.special import entr

from edgesig.ink.samples import Array
from edgesig.training.selection.classes import Problem
from edgesig.training.selection.search import Subset

MIN_BINS, MAX_BINS = 2, 8
FRAMES_PER_CELL = 2  # of a class, in a table of two features


class MutualInformation:
    """In bits: the sum of I(two features; class) over a subset's pairs, over its size less one.

    Independent features add their information up; those that repeat each other do not.
    """

    def __init__(self, problems: Sequence[Problem]) -> None:
        self._pairs = np.mean([_pair_information(problem) for problem in problems], axis=0)

    def __call__(self, subset: Subset) -> float:
        table = self._pairs[np.ix_(subset, subset)]
        if len(subset) == 1:
            return float(table.sum())
        return float(np.triu(table, 1).sum() / (len(subset) - 1))


def _pair_information(problem: Problem) -> Array:
    """(features, features), with each feature's own information on the diagonal. Bins hold equal shares."""
    usual_frames = np.median([len(frames) for frames in problem])
    bins = int(np.clip(np.sqrt(usual_frames / FRAMES_PER_CELL), MIN_BINS, MAX_BINS))
    edges = np.quantile(np.concatenate(problem), np.arange(1, bins) / bins, axis=0)
    pooled, within = np.zeros(1), np.zeros(1)
    for frames in problem:
        places = (frames[:, None] > edges).sum(axis=1)
        marks = np.eye(bins, dtype=np.float32)[places].reshape(len(frames), -1)
        shares = (marks.T @ marks).reshape(-1, bins, frames.shape[1], bins) / len(frames)
        pooled = pooled + shares / len(problem)
        within = within + _entropy(shares, len(frames)) / len(problem)
    bits: Array = (_entropy(pooled, sum(map(len, problem))) - within) / np.log(2)
    return bits


def _entropy(shares: Array, count: int) -> Array:
    """With Miller's correction: a few frames in many cells look more orderly than their source."""
    entropy: Array = entr(shares).sum(axis=(1, 3)) + ((shares > 0).sum(axis=(1, 3)) - 1) / (2 * count)
    return entropy
