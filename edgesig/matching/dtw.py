"""Dynamic time warping against several references at once, a row for each frame that arrives."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from edgesig.errors import EdgesigError
from edgesig.ink.limits import MAX_POINTS
from edgesig.ink.samples import Array
from edgesig.matching import kernel

LANES = 4  # the kernels take this many features at a time
STEP_BYTES = 2**21  # the steps of an ordinary signature fit; a longer one's are worked out again in blocks
MIN_BLOCK = 2 * math.isqrt(MAX_POINTS)  # frames; where steps and checkpoints together take least memory


class Tracks:
    """Weighted references, laid out for the kernel. Padding lies past their ends, so it never counts."""

    def __init__(self, references: Sequence[Array], weights: Array) -> None:
        self.lengths = np.array([len(frames) for frames in references], dtype=np.int32)
        self.weights = 2 * weights.astype(np.float32)
        shape = (-(-len(weights) // LANES) * LANES, self.lengths.max(), len(references))
        columns = np.zeros(shape, dtype=np.float32)
        for index, frames in enumerate(references):
            columns[: len(weights), : len(frames), index] = (frames * self.weights).T
        self.columns = columns.reshape(len(columns), -1)
        self.halves = self.columns.sum(axis=0) / 2
        require_finite(self.halves.sum() if self.lengths.min() else math.nan)


class Paths(NamedTuple):
    """(references, frames): the first and the last frame of each reference that a frame is matched with."""

    firsts: Array
    lasts: Array

    @property
    def lengths(self) -> Array:
        """Of the references."""
        lengths: Array = self.lasts[:, -1] + 1
        return lengths

    def onto_references(self, values: Array) -> Array:
        """Takes a row for each frame; gives one for each frame of each reference, laid end to end."""
        means = np.zeros((sum(self.lengths.tolist()), values.shape[1]))
        if len(values) != self.firsts.shape[1]:
            raise ValueError("the values are not those of the warped frames")
        kernel.average(np.ascontiguousarray(values, float), *self, means)
        return means


class Warp:
    """The cost of a cell is the weighted Manhattan distance between its two frames."""

    def __init__(self, tracks: Tracks) -> None:
        self._tracks = tracks
        features, width = tracks.columns.shape
        self._frames = np.empty((MAX_POINTS, features), dtype=np.float32)
        self.count = 0  # of frames so far
        self._row = np.full(len(tracks.lengths) + width, np.inf, dtype=np.float32)
        self._row[: len(tracks.lengths)] = 0
        self._scratch = np.empty((2, width), dtype=np.float32)
        self._block = max(STEP_BYTES // width, MIN_BLOCK)
        self._steps = np.empty((min(self._block, MAX_POINTS), width), dtype=np.uint8)
        self._checkpoints: list[Array] = []  # the row before each block
        self._stepped: int | None = None  # the block whose steps are all in `_steps`

    def push(self, frames: Array) -> None:
        require_finite(frames.sum())
        end = self.count + len(frames)
        self._frames[self.count : end] = padded(frames * self._tracks.weights)
        while self.count < end:
            block, done = divmod(self.count, self._block)
            if not done:
                self._checkpoints.append(self._row.copy())
                self._stepped = block
            elif block != self._stepped:
                self._stepped = None
            stop = min(end, (block + 1) * self._block)
            self._advance(self._row, self.count, stop, self._steps[done:])
            self.count = stop

    def costs(self) -> Array:
        """Of the cheapest path to each reference's end."""
        lengths = self._tracks.lengths
        costs: Array = self._row[lengths * len(lengths) + np.arange(len(lengths))]
        return costs

    def paths(self) -> Paths:
        places = self._tracks.lengths - 1
        paths = Paths(*np.empty((2, len(places), self.count), dtype=np.int32))
        for block, checkpoint in reversed(list(enumerate(self._checkpoints))):
            start, stop = block * self._block, min((block + 1) * self._block, self.count)
            if block != self._stepped:
                self._advance(checkpoint.copy(), start, stop, self._steps)
                self._stepped = block
            kernel.trace(self._steps[: stop - start], start, places, *paths)
        return paths

    def _advance(self, row: Array, start: int, stop: int, steps: Array) -> None:
        tracks = self._tracks
        kernel.advance(
            self._frames[start:stop],
            tracks.columns,
            tracks.halves,
            len(tracks.lengths),
            row,
            self._scratch,
            steps,
        )


def padded(table: Array) -> Array:
    """In single precision, with columns of 0 up to a multiple of LANES."""
    wider = np.zeros((len(table), -(-table.shape[1] // LANES) * LANES), dtype=np.float32)
    wider[:, : table.shape[1]] = table
    return wider


def require_finite(total: float) -> None:
    """Takes a sum of values. The kernels check nothing, and a minimum can lose a NaN."""
    if not math.isfinite(total):
        raise EdgesigError("the frames are not finite numbers; check the bundle")
