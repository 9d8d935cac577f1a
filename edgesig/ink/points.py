"""Points: a signature's strokes at RATE, whatever the pen's own rate.

They have Ink's columns, with time and position from first contact. Time keeps the pauses, though the
points skip them: the jump to the next stroke takes one step, and a rest is cut short.
"""

import numpy as np

from edgesig.ink import scans
from edgesig.ink.limits import MAX_POINTS, RATE
from edgesig.ink.samples import AZIMUTH, COLUMNS, Array, X, Y
from edgesig.ink.segmentation import Strokes

STILL_SHARE = 0.012  # of the largest stroke: a tip that stays this close to one spot is resting
# So is one that stays this close, as a share of all the ink, and gets no further than a few of its own steps.
JITTER_SHARE, JITTER_STEPS = 0.03, 3.5
REST_POINTS = 10  # how much of one rest counts as writing
THOUGHT_POINTS = 40  # of a rest that goes on for this much longer, nothing does
MIN_PAUSE_SECONDS = 1.75 / RATE  # a longer step between two points is a lift or a rest

NO_POINTS = np.empty((0, len(COLUMNS)))


def resample(rows: Array, strokes: Strokes, period: float = 1 / RATE) -> Array:
    azimuths = rows[:, AZIMUTH]
    if np.count_nonzero(np.abs(azimuths[1:] - azimuths[:-1]) >= 180):
        rows = rows.copy()
        rows[:, AZIMUTH] = np.unwrap(azimuths, period=360)
    points = np.empty((MAX_POINTS, len(COLUMNS)))
    return points[: scans.sample_curves(rows, strokes.starts, strokes.stops, period, points)]


def resting(points: Array, size: float, rest_points: int = REST_POINTS) -> Array:
    """Marks each point by which the tip has been still for `rest_points`."""
    moved, still = scans.travel(points, rest_points), np.zeros(len(points), dtype=bool)
    still[rest_points:] = moved < STILL_SHARE * size
    for start, stop in scans.long_runs(moved < JITTER_SHARE * extent(points), THOUGHT_POINTS):
        during = slice(rest_points + start, rest_points + stop)
        steps = np.abs(np.diff(positions(points[during])))
        # Where the rest was found already, the few points around it are writing.
        if (~still[during]).sum() > REST_POINTS and moved[start:stop].mean() < JITTER_STEPS * steps.mean():
            still[during] = True
    for start, _ in scans.long_runs(still, THOUGHT_POINTS):
        still[start - rest_points + 1 : start] = True
    return still


def extent(rows: Array) -> float:
    """The width or the height, whichever is larger."""
    return float(scans.extent(rows, 0, len(rows))) if len(rows) else 0.0


def positions(points: Array) -> Array:
    """As complex numbers."""
    path: Array = points[:, X : Y + 1].copy().view(complex)[:, 0]
    return path


def with_positions(points: Array, path: Array) -> Array:
    moved = points.copy()
    moved[:, X], moved[:, Y] = path.real, path.imag
    return moved


def pauses(points: Array) -> Array:
    """The seconds lost between each point and the next; 0 within a stroke."""
    lost: Array = scans.lost_time(points, 1 / RATE, MIN_PAUSE_SECONDS)
    return lost
