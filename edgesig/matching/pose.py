"""The normalisation `adapt`: undoes part of size, turn and pressure gain, by the references' progress."""

from collections.abc import Sequence

import numpy as np

from edgesig.ink.points import positions, with_positions
from edgesig.ink.samples import PRESSURE, Array

MAX_SCALE = 1.6
SCALE_SHARE = 0.7  # undoing all of it would also hurry a slow forger along
MAX_TURN = 0.45  # radians
FREE_TURN, FULL_TURN = 0.15, 0.25  # below the first it is mostly noise; from the second it is all undone
MIN_HEADWAY = 0.003  # ink that stays near its start has no heading
MAX_STEP = 3  # times the usual step: the jump to the next stroke varies, and would swamp the writing
SETTLING_POINTS = 5  # the first estimates are trusted less
TRAVEL, PRESSED, ACROSS, ALONG = range(4)
FLOORS = np.array([0.01, 0.001])  # of travel and pressure: a ratio stays near 1 while both sides are near 0


def _progress(points: Array) -> tuple[Array, Array]:
    """The steps, and (points, 4) running means of their length, the pressure and their two parts."""
    steps = np.diff(positions(points), prepend=positions(points[:1]))
    terms = np.column_stack([np.abs(steps), points[:, PRESSURE], steps.real, steps.imag])
    return steps, np.cumsum(terms, axis=0) / np.arange(1, len(points) + 1)[:, None]


def usual_progress(references: Sequence[Array]) -> Array:
    """The references' running means at each point in time; the last row holds for ever after."""
    moments = np.arange(max(map(len, references)))
    curves = [_progress(points)[1][np.minimum(moments, len(points) - 1)] for points in references]
    usual: Array = np.mean(curves, axis=0)
    return usual


def adapted(points: Array, progress: Array) -> Array:
    steps, own = _progress(points)
    counts = np.arange(1, len(points) + 1)
    usual, trust = progress[np.minimum(counts, len(progress)) - 1], counts / (counts + SETTLING_POINTS)

    gains = (own[:, :ACROSS] + FLOORS) / (usual[:, :ACROSS] + FLOORS)
    scale = gains[:, TRAVEL].clip(1 / MAX_SCALE, MAX_SCALE) ** (trust * SCALE_SHARE)
    heading = (own[:, ACROSS] + 1j * own[:, ALONG]) * (usual[:, ACROSS] - 1j * usual[:, ALONG])
    headway = np.abs(heading)
    trust = trust * headway / (headway + MIN_HEADWAY * usual[:, TRAVEL] ** 2 + 1e-9)
    turn = np.angle(heading).clip(-MAX_TURN, MAX_TURN) * trust
    turn *= ((np.abs(turn) - FREE_TURN) / (FULL_TURN - FREE_TURN)).clip(0, 1)

    longest = MAX_STEP * progress[-1, TRAVEL]
    steps *= np.exp(-1j * turn) / np.maximum(scale, np.abs(steps) / longest)
    corrected = with_positions(points, np.cumsum(steps))
    corrected[:, PRESSURE] /= gains[:, PRESSED]
    return corrected
