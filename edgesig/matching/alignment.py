"""A probe's line, laid along warping paths onto other lines: the references', or a mixture's mean line."""

import numpy as np

from edgesig.ink.samples import Array
from edgesig.matching import kernel
from edgesig.matching.dtw import Paths

RIDGE = 1e-4  # keeps the map finite for ink that is one straight line


class Alignment:
    """Arrays along the other lines have a value for each of their positions, laid end to end."""

    def __init__(self, line: Array, paths: Paths, others: Array) -> None:
        self.paths, self.lengths = paths, paths.lengths
        self.starts = self.lengths.cumsum() - self.lengths
        self._misfit = paths.onto_references(line)
        if self._misfit.shape != others.shape:
            raise ValueError("the paths do not lead along these lines")
        # For each line, the linear map that best fits the probe to it, and their complex correlation.
        self.maps, correlations = kernel.fit_maps(self._misfit, others, self.lengths, RIDGE)
        # Near 1 in size for the same shape, with the turn as its angle.
        self.likeness: complex = sum(correlations) / len(correlations)

    def means(self, along: Array) -> Array:
        """One for each line."""
        means: Array = np.add.reduceat(along, self.starts) / self.lengths
        return means

    def spread(self, each: Array) -> Array:
        """The reverse: a value for each line, at each of its positions."""
        return np.repeat(each, self.lengths, axis=0)

    def misfit(self) -> Array:
        """How far each position is from the probe's, under that line's map."""
        return np.asarray(np.hypot(*self._misfit.T))

    def local_misfit(self, reach: int) -> Array:
        """The same, less its moving mean: a stroke that was only placed elsewhere costs little."""
        lengths: Array = kernel.local_lengths(self._misfit, self.lengths, reach)
        return lengths
