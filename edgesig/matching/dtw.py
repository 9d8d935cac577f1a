"""Dynamic time warping against several references at once, a row for each frame that arrives."""

from collections.abc import Callable, Sequence

import numpy as np

from edgesig.ink.samples import Array

BLOCK_VALUES = 200_000  # keeps the costs' scratch array in the processor's cache


class Tracks:
    """References side by side. Their padding lies past their ends, so it never counts."""

    def __init__(self, references: Sequence[Array]) -> None:
        self.lengths = np.array([len(frames) for frames in references])
        self.shape = (len(references), int(self.lengths.max()))
        padded = np.zeros((references[0].shape[1], *self.shape), dtype=np.float32)
        for index, frames in enumerate(references):
            padded[:, index, : len(frames)] = frames.T
        self.columns = padded.reshape(len(padded), -1)  # (features, references * length)


Cost = Callable[[Array], Array]  # (frames, features) to (frames, references * length)


def manhattan(tracks: Tracks, weights: Array) -> Cost:
    weights = weights.astype(np.float32)
    reference_sums = weights @ tracks.columns

    def cost(frames: Array) -> Array:
        # |a - b| = 2 max(a, b) - a - b takes one pass over the large array instead of two.
        costs: Array = (2 * weights) @ np.maximum(frames[:, :, None], tracks.columns)
        costs -= reference_sums
        costs -= (frames @ weights)[:, None]
        return costs

    return cost


def cosine(tracks: Tracks) -> Cost:
    """For frames of unit length."""
    return lambda frames: 1 - frames @ tracks.columns


def next_row(row: Array, costs_before: Array, costs_through: Array, scratch: Array) -> None:
    """Advances `row`, (references, 1 + length), by one frame, given that frame's cumulative costs.

    A path enters the new row from above or diagonally and then runs along it: a min-plus scan.
    """
    np.minimum(row[:, 1:], row[:, :-1], out=scratch)
    scratch -= costs_before
    np.fmin.accumulate(scratch, axis=1, out=scratch)
    np.add(scratch, costs_through, out=row[:, 1:])
    row[:, 0] = np.inf


def first_row(shape: tuple[int, int]) -> Array:
    row = np.full((shape[0], 1 + shape[1]), np.inf, dtype=np.float32)
    row[:, 0] = 0
    return row


class Warp:
    def __init__(self, tracks: Tracks, cost: Cost) -> None:
        self._tracks = tracks
        self._cost = cost
        self._row = first_row(tracks.shape)
        self._scratch = np.empty(tracks.shape, dtype=np.float32)

    def push(self, frames: Array) -> None:
        block = max(BLOCK_VALUES // self._tracks.columns.size, 1)
        for start in range(0, len(frames), block):
            costs = self._cost(frames[start : start + block]).reshape(-1, *self._tracks.shape)
            through = np.cumsum(costs, axis=2)
            for before_row, through_row in zip(through - costs, through, strict=True):
                next_row(self._row, before_row, through_row, self._scratch)

    def distances(self) -> Array:
        """The cheapest path's cost to each reference's end, per frame of that reference."""
        lengths = self._tracks.lengths
        distances: Array = self._row[np.arange(len(lengths)), lengths] / lengths
        return distances
