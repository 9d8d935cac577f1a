"""The modified Fisher ratio of Richiardi, Ketabdar and Drygajlo, with equal priors."""

from collections.abc import Sequence

import numpy as np

from edgesig.ink.samples import Array
from edgesig.training.selection.classes import Problem
from edgesig.training.selection.search import Subset

MIN_SCATTER = 1e-12


class Fisher:
    """Traces and squared distances are sums over features, so each feature's share is computed once."""

    def __init__(self, problems: Sequence[Problem]) -> None:
        """Takes normalised problems."""
        means = np.array([[frames.mean(axis=0) for frames in problem] for problem in problems])
        first, second = np.triu_indices(means.shape[1], 1)
        self._within = np.mean([[frames.var(axis=0) for frames in problem] for problem in problems], axis=1)
        self._between = means.var(axis=1)  # both (problems, features)
        self._gaps = (means[:, first] - means[:, second]) ** 2  # (problems, pairs of classes, features)

    def ratio(self, subset: Subset) -> Array:
        """J, for each problem."""
        between, within = (scatter[:, subset].sum(axis=1) for scatter in (self._between, self._within))
        ratios: Array = between / np.maximum(within, MIN_SCATTER)
        return ratios

    def spread(self, subset: Subset) -> Array:
        """E, the mean distance between two classes' means, for each problem."""
        spreads: Array = np.sqrt(self._gaps[:, :, subset].sum(axis=2)).mean(axis=1)
        return spreads

    def __call__(self, subset: Subset) -> float:
        """J′."""
        return float(np.mean(np.sqrt(self.ratio(subset)) + self.spread(subset)))
