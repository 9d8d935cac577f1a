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
# So is one that stays this close, as a share of all the ink, and gets no further than a few of its own steps.
JITTER_SHARE, JITTER_STEPS = 0.03, 3.5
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
    extent = max(np.ptp(path.real), np.ptp(path.imag))
    for start, stop in _long_runs(moved < JITTER_SHARE * extent):
        marked, steps = still[rest_points:][start:stop], np.abs(np.diff(now[start:stop]))
        # Where the rest was found already, the few points around it are writing.
        if (~marked).sum() > REST_POINTS and moved[start:stop].mean() < JITTER_STEPS * steps.mean():
            marked[:] = True
    for start, _ in _long_runs(still):
        still[start - rest_points + 1 : start] = True
    return still


def _long_runs(marked: Array) -> list[list[int]]:
    padded = np.concatenate([[False], marked, [False]])
    edges = np.flatnonzero(padded[1:] != padded[:-1]).reshape(-1, 2).tolist()
    return [[start, stop] for start, stop in edges if stop - start >= THOUGHT_POINTS]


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
