"""Decides which samples belong to a signature, and when it has ended."""

import math

import numpy as np

from edgesig.errors import EdgesigError
from edgesig.ink.limits import MAX_COORDINATE_MM, MAX_SECONDS, MIN_EXTENT_MM, QUIET_SECONDS, RATE
from edgesig.ink.samples import AZIMUTH, COLUMNS, DOWN, Array, Ink, T, X, Y

# A first or last stroke is stray if it is a dot, or if it is this brief and this far from the rest.
BRIEF_SECONDS, APART_SECONDS = 0.1, 0.3
STILL_MM = 0.3  # a tip that stays this close to one spot is resting
REST_SECONDS = 0.4  # how much of one rest counts as writing
# A silence this many times the step before is a lift that the pen did not report, not slow movement.
GAP_STEPS, MIN_GAP_SECONDS, MAX_GAP_SECONDS = 2.5, 0.025, 0.1
MAX_PERIOD_SECONDS = 0.02
MIN_STEP_SECONDS = 0.001  # bounds what can be held back


class Strokes:
    """Keeps the samples that count, on a clock that stops while the pen is away.

    Dots, rests and hovering are held back until real ink follows, so a signature never ends with them.
    """

    def __init__(self, air: bool) -> None:
        self.began: float | None = None
        self.ended = False
        self.overran = False
        self._air = air
        self._kept: list[list[float]] = []
        self._held: list[list[float]] = []
        self._previous: list[float] | None = None
        self._period = 1 / RATE  # a jump takes one of the pen's own steps, so ink time suits any rate
        self._gap = MIN_GAP_SECONDS
        self._down = False
        self._inked = False
        self._stray_until = -math.inf  # the current stroke may be stray unless it moves after this
        self._is_dot = True
        self._moved_at = self._touched_at = -math.inf
        self._spot = self._start = (0.0, 0.0)

    @property
    def deadline(self) -> float | None:
        return None if self.began is None else self._moved_at + QUIET_SECONDS

    def add(self, row: list[float]) -> bool:
        """Takes one sample, and tells whether it is a lift."""
        t, was_down, down = row[T], self._down, row[DOWN] > 0
        if self.began is not None:
            self.ended = self.ended or t >= self._moved_at + QUIET_SECONDS
            if down and not self.ended and t - self.began > MAX_SECONDS:
                self.ended = self.overran = True
        if self.ended:
            return False
        self._down = down
        if down:
            self._touch(row, was_down)
            return False
        if was_down:
            self._release()
        if self._air and self.began is not None:
            self._hold(row)
        else:
            self._previous = None
        return was_down

    def finish(self) -> None:
        if self._down and not self.ended:
            self._release()
        self.ended = True

    def take(self) -> Array:
        """The rows kept since the last call, with T as the step from the row before."""
        rows = np.array(self._kept).reshape(-1, len(COLUMNS))
        self._kept.clear()
        return rows

    def _touch(self, row: list[float], was_down: bool) -> None:
        t, spot = row[T], (row[X], row[Y])
        moved = not was_down or math.dist(spot, self._spot) > STILL_MM
        if not was_down or (moved and t - self._touched_at > self._gap):
            self._begin_stroke(t, spot)
        if moved:
            self._spot, self._moved_at = spot, t
            self._is_dot = self._is_dot and math.dist(spot, self._start) < MIN_EXTENT_MM
        self._touched_at = t
        if t - self._moved_at <= REST_SECONDS:
            self._hold(row)
        else:
            self._previous = None
        if moved:
            self._release()

    def _begin_stroke(self, t: float, spot: tuple[float, float]) -> None:
        if self.began is None:
            self.began = t
        apart = t - self._touched_at > APART_SECONDS
        if (apart or self._is_dot) and not self._inked:
            self._held.clear()
            self._previous = None
        if apart or not self._inked:
            self._stray_until = t + BRIEF_SECONDS - MIN_STEP_SECONDS / 2
        self._start, self._is_dot = spot, True

    def _hold(self, row: list[float]) -> None:
        step, azimuth = self._period, row[AZIMUTH]
        if self._previous is not None:
            elapsed = row[T] - self._previous[T]
            if elapsed < MIN_STEP_SECONDS:
                return
            if elapsed <= self._gap:
                step, self._period = elapsed, min(elapsed, MAX_PERIOD_SECONDS)
            self._gap = min(max(GAP_STEPS * elapsed, MIN_GAP_SECONDS), MAX_GAP_SECONDS)
            azimuth += 360 * round((self._previous[AZIMUTH] - azimuth) / 360)
        row[AZIMUTH] = azimuth
        self._previous = row
        self._held.append([step, *row[X:]])

    def _release(self) -> None:
        if self._moved_at >= self._stray_until and not self._is_dot:
            self._inked = True
            self._kept += self._held
            self._held.clear()


def checked_rows(ink: Ink) -> list[list[float]]:
    if not (np.isfinite(ink.rows).all() and (np.abs(ink.rows[:, X:]) <= MAX_COORDINATE_MM).all()):
        raise EdgesigError("a sample holds a value that is not a finite number of a plausible size")
    rows: list[list[float]] = ink.rows.tolist()
    return rows
