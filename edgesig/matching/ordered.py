"""The ordered mixture: a left-to-right model of one person's frames, with a component for every few.

A component has a Laplace density in each feature. It is kept as the totals of its frames, so a reference is
added or left out by adding or subtracting its own totals.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Self

import numpy as np

from edgesig.ink.limits import MAX_POINTS
from edgesig.ink.samples import Array
from edgesig.matching import viterbi
from edgesig.matching.dtw import Paths, padded, require_finite
from edgesig.matching.signature import FramedSignature

FRAMES_PER_COMPONENT = 3
MAX_COMPONENTS = 256
ROUNDS = 4  # of aligning the references and refitting
PRIOR_FRAMES = 8  # a component's variance is shrunk towards the pooled one, with the weight of this many
VARIANCE_FLOOR = 0.04
FIRST_VARIANCE_FLOOR = 0.3  # while the model has seen one reference only
MEAN_DEVIATION = 0.8  # a Gaussian's mean absolute deviation, over its standard deviation
SKIP_COST = 0.1  # of a component that a path leaves out
SHARPNESS = 3  # of posteriors: the features, which overlap, count as this many independent ones
POSITION = 2  # columns after the features. They give the mean line, and play no part in the alignment.


class OrderedMixture:
    def __init__(self, totals: Array, variance_floor: float = VARIANCE_FLOOR) -> None:
        """`totals` has a row for each component: its count of frames, their sums and sums of squares."""
        self.totals = totals
        counts, means, variances = moments_of(totals)
        pooled = counts @ variances / counts.sum()
        weights = counts[:, None] / (counts[:, None] + PRIOR_FRAMES)
        variances = (pooled + weights * (variances - pooled))[:, :-POSITION] + variance_floor
        deviations = MEAN_DEVIATION * np.sqrt(variances)
        self.histogram = counts / counts.sum()  # the share of the references' frames in each component
        self.means = means[:, :-POSITION].astype(np.float32)
        self.line = means[:, -POSITION:] - means[:, -POSITION:].sum(axis=0) / len(means)
        # A frame's cost is minus its log density, per feature.
        self.columns = padded(self.means).T.copy()
        self.precisions = padded(1 / (deviations.shape[1] * deviations)).T.copy()
        self.constants = (np.log(deviations).sum(axis=1) / deviations.shape[1]).astype(np.float32)
        require_finite(self.means.sum() + self.constants.sum())

    def __len__(self) -> int:
        return len(self.totals)

    def marginal(self, features: Sequence[int]) -> Self:
        width = self.totals.shape[1] // 2
        kept = 1 + np.array([*features, *range(width - POSITION, width)])
        return self if len(kept) == width else type(self)(self.totals[:, [0, *kept, *(kept + width)]])

    def tally(self, signature: FramedSignature) -> Array:
        """The totals of this signature's frames, once they are aligned with the components."""
        decoder = Decoder(self)
        decoder.push(signature.frames)
        return _tally(signature, decoder.path()[0], len(self))


def moments_of(totals: Array) -> tuple[Array, Array, Array]:
    """Counts, means and variances. A component without frames takes the mean of the next that has some."""
    counts, width = totals[:, 0], totals.shape[1] // 2
    filled = np.flatnonzero(counts > 0.5)
    rows = totals[filled[np.minimum(np.searchsorted(filled, np.arange(len(totals))), len(filled) - 1)]]
    means, squares = rows[:, 1 : 1 + width] / rows[:, :1], rows[:, 1 + width :] / rows[:, :1]
    return counts, means, np.maximum(squares - means**2, 0)


def totals_of(counts: Array, means: Array, variances: Array) -> Array:
    totals: Array = np.column_stack([np.ones(len(counts)), means, variances + means**2]) * counts[:, None]
    return totals


def fit_ordered(references: Sequence[FramedSignature]) -> OrderedMixture:
    """Starts from equal parts of the reference of middle length, as parts of them all would blur."""
    lengths = [len(each.frames) for each in references]
    count = min(max(sum(lengths) // len(lengths) // FRAMES_PER_COMPONENT, 1), MAX_COMPONENTS)
    middle = references[int(np.argsort(lengths, kind="stable")[len(lengths) // 2])]
    parts = np.arange(len(middle.frames), dtype=np.int32) * count // len(middle.frames)
    mixture = OrderedMixture(_tally(middle, parts, count), FIRST_VARIANCE_FLOOR)
    for _ in range(ROUNDS):
        mixture = OrderedMixture(np.sum([mixture.tally(each) for each in references], axis=0))
    return mixture


def _tally(signature: FramedSignature, components: Array, count: int) -> Array:
    values = np.concatenate([signature.frames, signature.line], axis=1, dtype=np.float32)
    totals: Array = viterbi.tally(values, components, count)
    return totals


class Decoder:
    """Viterbi's algorithm, a row for each frame that arrives."""

    def __init__(self, mixture: OrderedMixture) -> None:
        self.mixture = mixture
        self.count = 0  # of frames so far
        # A path may start anywhere at a price, so that even the briefest ink reaches the end.
        self._row = np.arange(-viterbi.PADDING, len(mixture), dtype=np.float32) * (
            viterbi.PADDING * SKIP_COST
        )
        self._row[: viterbi.PADDING] = np.inf
        self._densities = np.empty((MAX_POINTS, len(mixture)), dtype=np.float32)
        self._steps = np.empty((MAX_POINTS, len(mixture)), dtype=np.uint8)

    def push(self, frames: Array) -> None:
        mixture, new = self.mixture, slice(self.count, self.count + len(frames))
        if new.stop > MAX_POINTS or frames.shape[1] != mixture.means.shape[1]:
            raise ValueError("the frames do not fit the mixture")
        frames, densities = padded(frames), self._densities[new]
        tables = mixture.columns, mixture.precisions, mixture.constants
        viterbi.advance(frames, *tables, SKIP_COST, SHARPNESS, self._row, densities, self._steps[new])
        # A fault in a frame reaches every component's cost, so no minimum can lose it.
        require_finite(self._row[-1])
        np.exp(densities, out=densities)
        self.count = new.stop

    def path(self) -> Array:
        """(2, frames): each frame's component, and the first of those that were skipped to reach it."""
        path: Array = viterbi.trace(self._steps[: self.count])
        return path

    def histogram(self, components: Array) -> Array:
        """The share of the frames in each component. A frame counts by its posterior for its component."""
        shares: Array = viterbi.posterior_shares(self._densities[: self.count], components)
        return shares


class Decoding:
    """A signature whose frames have all been pushed, with each frame in its component."""

    def __init__(self, frames: Array, decoder: Decoder) -> None:
        self.frames, self.mixture, self._decoder = frames, decoder.mixture, decoder
        path = decoder.path()
        self.components = path[0]
        self.paths = Paths(firsts=path[1:], lasts=path[:1])

    @cached_property
    def expected(self) -> Array:
        """For each frame, its component's mean."""
        expected: Array = self.mixture.means.take(self.components, axis=0)
        return expected

    @cached_property
    def averaged(self) -> Array:
        """For each frame, the mean of the signature's own frames in its component."""
        averaged: Array = viterbi.component_means(self.frames, self.components)
        return averaged

    def histogram(self) -> Array:
        return self._decoder.histogram(self.components)
