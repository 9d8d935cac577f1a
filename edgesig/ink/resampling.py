"""Points: a signature's kept samples at RATE, in Ink's columns, with position from first contact."""

import numpy as np

from edgesig.ink.limits import MAX_POINTS, RATE
from edgesig.ink.samples import COLUMNS, Array, Ink, T, X, Y
from edgesig.ink.strokes import Strokes, checked_rows

TOLERANCE = 0.01  # of a step, so that rounding in a pen's clock cannot cost the last point


class Resampler:
    def __init__(self) -> None:
        self._buffer = np.empty((MAX_POINTS, len(COLUMNS)))
        self._count = 0
        self._last = np.empty((0, len(COLUMNS)))
        self._origin = np.zeros(len(COLUMNS))

    @property
    def points(self) -> Array:
        return self._buffer[: self._count]

    def extend(self, rows: Array) -> None:
        """Takes rows from `Strokes.take`."""
        if not len(rows):
            return
        if not len(self._last):
            self._origin[[X, Y]] = rows[0, [X, Y]]
            rows[0, T] = 0
        rows = np.concatenate([self._last, rows - self._origin])
        rows[:, T] = times = np.cumsum(rows[:, T])
        self._last = rows[-1:]

        count = min(int(times[-1] * RATE + TOLERANCE) + 1, MAX_POINTS)
        place = np.interp(np.arange(self._count, count) / RATE, times, np.arange(len(rows)))
        before = place.astype(int)
        after = np.minimum(before + 1, len(rows) - 1)
        share = (place - before)[:, None]
        self._buffer[self._count : count] = rows[before] + (rows[after] - rows[before]) * share
        self._count = count


def signature_points(ink: Ink, air: bool = False) -> Array | None:
    """The points that an attempt would make of a whole signature, or None if it is over the limit."""
    strokes, resampler = Strokes(air), Resampler()
    for row in checked_rows(ink):
        strokes.add(row)
    strokes.finish()
    resampler.extend(strokes.take())
    return None if strokes.overran else resampler.points.copy()


def extent(points: Array) -> float:
    return float(np.ptp(points[:, X : Y + 1], axis=0).max())
