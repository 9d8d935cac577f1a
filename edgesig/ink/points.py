"""Points: a signature's strokes at RATE, whatever the pen's own rate.

They have Ink's columns, with time and position from first contact. Time keeps the pauses, though the
points skip them: the jump to the next stroke takes one step, and a rest is cut short.
"""

import numpy as np

from edgesig.ink.curves import sample_curves
from edgesig.ink.limits import MAX_POINTS, RATE
from edgesig.ink.samples import AZIMUTH, COLUMNS, Array, T, X, Y
from edgesig.ink.segmentation import Strokes

STILL_SHARE = 0.012  # of the largest stroke: a tip that stays this close to one spot is resting
REST_POINTS = 10  # how much of one rest counts as writing
THOUGHT_POINTS = 40  # of a rest that goes on for this much longer, nothing does
MIN_PAUSE_SECONDS = 1.75 / RATE  # a longer step between two points is a lift or a rest

NO_POINTS = np.empty((0, len(COLUMNS)))


def resample(rows: Array, strokes: Strokes, period: float = 1 / RATE) -> Array:
    if rows[:, AZIMUTH].any():
        rows = rows.copy()
        rows[:, AZIMUTH] = np.unwrap(rows[:, AZIMUTH], period=360)
    points = np.empty((MAX_POINTS, len(COLUMNS)))
    starts, stops = (np.ascontiguousarray(edges, np.intp) for edges in strokes[:2])
    return points[: sample_curves(np.ascontiguousarray(rows), starts, stops, period, points)]


def resting(points: Array, size: float, rest_points: int = REST_POINTS) -> Array:
    """Marks each point by which the tip has been still for `rest_points`."""
    path, half = positions(points), rest_points // 2
    now, still = path[rest_points:], np.zeros(len(points), dtype=bool)
    moved = np.maximum(np.abs(now - path[: len(now)]), np.abs(now - path[half : half + len(now)]))
    still[rest_points:] = moved < STILL_SHARE * size
    for start, stop in np.flatnonzero(still != np.append(still[1:], False)).reshape(-1, 2) + 1:
        if stop - start >= THOUGHT_POINTS:
            still[start - rest_points + 1 : start] = True
    return still


def positions(points: Array) -> Array:
    """As complex numbers."""
    path: Array = points[:, X] + 1j * points[:, Y]
    return path


def with_positions(points: Array, path: Array) -> Array:
    moved = points.copy()
    moved[:, X], moved[:, Y] = path.real, path.imag
    return moved


def pauses(points: Array) -> Array:
    """The seconds lost between each point and the next; 0 within a stroke."""
    steps = points[1:, T] - points[:-1, T]
    return np.where(steps > MIN_PAUSE_SECONDS, steps - 1 / RATE, 0)
