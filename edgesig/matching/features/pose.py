"""Undoes size, turn and pressure gain as the ink arrives, by comparing its progress with the references'."""

from collections.abc import Sequence

import numpy as np

from edgesig.ink.samples import PRESSURE, Array, X, Y

MAX_SCALE = 1.6
SCALE_SHARE = 0.7  # undoing all of it would also hurry a slow forger along
MAX_TURN = 0.45  # radians
FREE_TURN, FULL_TURN = 0.15, 0.25  # below the first it is mostly noise; from the second it is all undone
MIN_HEADWAY = 0.003  # ink that stays near its start has no heading
MAX_STEP = 3  # times the usual step: the jump to the next stroke varies, and would swamp the writing
SETTLING_POINTS = 5  # the first estimates are trusted less
TRAVEL, PRESSED, ACROSS, ALONG = range(4)
FLOORS = np.array([0.01, 0.001])  # of travel and pressure: a ratio stays near 1 while both sides are near 0


def _steps(points: Array, previous: Array) -> Array:
    path = np.concatenate([previous, points])
    position = path[:, X] + 1j * path[:, Y]
    steps: Array = position[1:] - position[:-1]
    return steps


def _totals(points: Array, steps: Array, before: Array) -> Array:
    """(points, 4) running sums of step length, pressure and the two parts of the step."""
    terms = np.empty((len(points) + 1, 4))
    terms[0] = before
    terms[1:, TRAVEL], terms[1:, PRESSED] = np.abs(steps), points[:, PRESSURE]
    terms[1:, ACROSS], terms[1:, ALONG] = steps.real, steps.imag
    return np.cumsum(terms, axis=0)[1:]


def usual_progress(references: Sequence[Array]) -> Array:
    """The references' running means at each point in time; the last row holds for ever after."""
    longest = max(map(len, references))
    curves = []
    for points in references:
        counts = np.arange(1, len(points) + 1)[:, None]
        means = _totals(points, _steps(points, points[:1]), np.zeros(4)) / counts
        curves.append(means[np.minimum(np.arange(longest), len(points) - 1)])
    usual: Array = np.mean(curves, axis=0)
    return usual


class Pose:
    def __init__(self, usual: Array) -> None:
        self._usual = usual
        self._count = 0
        self._totals = np.zeros(4)
        self._previous: Array | None = None
        self._position = 0j

    def correct(self, points: Array) -> Array:
        steps = _steps(points, points[:1] if self._previous is None else self._previous)
        totals = _totals(points, steps, self._totals)
        counts = np.arange(self._count + 1, self._count + len(points) + 1)
        own, usual = totals / counts[:, None], self._usual[np.minimum(counts, len(self._usual)) - 1]
        trust = counts / (counts + SETTLING_POINTS)

        gains = (own[:, :ACROSS] + FLOORS) / (usual[:, :ACROSS] + FLOORS)
        scale = gains[:, TRAVEL].clip(1 / MAX_SCALE, MAX_SCALE) ** (trust * SCALE_SHARE)
        heading = (own[:, ACROSS] + 1j * own[:, ALONG]) * (usual[:, ACROSS] - 1j * usual[:, ALONG])
        headway = np.abs(heading)
        trust = trust * headway / (headway + MIN_HEADWAY * usual[:, TRAVEL] ** 2 + 1e-9)
        turn = np.angle(heading).clip(-MAX_TURN, MAX_TURN) * trust
        turn *= ((np.abs(turn) - FREE_TURN) / (FULL_TURN - FREE_TURN)).clip(0, 1)

        longest = MAX_STEP * self._usual[-1, TRAVEL]
        steps *= np.exp(-1j * turn) / np.maximum(scale, np.abs(steps) / longest)
        steps[0] += self._position
        position = np.cumsum(steps)
        corrected = points.copy()
        corrected[:, X], corrected[:, Y] = position.real, position.imag
        corrected[:, PRESSURE] /= gains[:, PRESSED]
        self._count, self._totals = int(counts[-1]), totals[-1]
        self._previous, self._position = points[-1:], position[-1]
        return corrected
