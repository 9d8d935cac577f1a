"""One signature's samples as they arrive, in a fixed buffer, and when it has ended."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from edgesig.errors import EdgesigError
from edgesig.ink import scans
from edgesig.ink.limits import (
    MAX_POINTS,
    MAX_SAMPLES,
    MAX_SECONDS,
    MAX_VALUE,
    MIN_STEP_SECONDS,
    PATIENT_SECONDS,
    QUIET_SECONDS,
)
from edgesig.ink.points import NO_POINTS, REST_POINTS, resample, resting
from edgesig.ink.resolution import Resolution, coarsened, resolution_of
from edgesig.ink.samples import COLUMNS, DOWN, Array, Ink, T, Y
from edgesig.ink.segmentation import DOT_SHARE, find_strokes, with_air


class StrokeRules(NamedTuple):
    """Which samples count as writing."""

    air: bool = False  # whether those between strokes do
    dot_share: float = DOT_SHARE
    rest_points: int = REST_POINTS


USUAL_RULES = StrokeRules()


class Writing(NamedTuple):
    """What counts of the samples so far. Later ink can show that earlier ink was a dot or a rest."""

    points: Array = NO_POINTS
    resolution: Resolution = Resolution()  # of the pen
    start: float = 0.0  # seconds from first contact to the first point

    def at(self, resolution: Resolution | None) -> Array:
        return coarsened(self.points, self.resolution, resolution) if resolution else self.points


def writing_of(rows: Array, rules: StrokeRules) -> Writing:
    strokes = find_strokes(rows, rules.dot_share)
    if not len(strokes.starts):
        return Writing()
    points = resample(rows, with_air(rows, strokes) if rules.air else strokes)
    points = points.compress(~resting(points, strokes.size, rules.rest_points), axis=0)
    start = float(points[0, T])
    points[:, : Y + 1] -= points[0, : Y + 1].copy()
    return Writing(points, resolution_of(rows, strokes), start)


class Trace:
    """`patience` tells how long the pen may stay away after these points."""

    def __init__(
        self, rules: StrokeRules = USUAL_RULES, patience: Callable[[Array], float] = lambda _: QUIET_SECONDS
    ) -> None:
        self.began: float | None = None
        self.ended = False
        self.overran = False
        self._rules, self._patience = rules, patience
        self._channels: frozenset[str] = frozenset()
        self._buffer = np.empty((MAX_SAMPLES, len(COLUMNS)))
        self._count = 0
        self._landed = 0.0  # when the tip last came down
        self._writing: Writing | None = None

    @property
    def rows(self) -> Array:
        """With times from first contact."""
        return self._buffer[: self._count]

    @property
    def down(self) -> bool:
        return bool(self._count and self._buffer[self._count - 1, DOWN] > 0)

    @property
    def writing(self) -> Writing:
        if self._writing is None:
            self._writing = writing_of(self.rows, self._rules)
        return self._writing

    @property
    def deadline(self) -> float | None:
        """When the signature ends, on the samples' clock, unless more is written."""
        if self.began is None:
            return None
        points, _, start = self.writing
        moved = max(self._landed, start + points[-1, T] if len(points) else 0)
        patience = self._patience(points)
        if self.down:  # a tip that rests before anything is written is about to begin
            patience = max(patience, QUIET_SECONDS if len(points) else PATIENT_SECONDS)
        return float(self.began + moved + patience)

    def ink(self) -> Ink:
        return Ink(self.rows.copy(), self._channels)

    def follow(self, ink: Ink) -> Iterator[None]:
        """Takes a live pen's samples, up to the signature's end, and stops at each lift."""
        rows = self._from_first_contact(ink)
        while len(rows) and not self.ended:
            down = rows[:, DOWN] > 0
            lifts = ~down & np.append(self.down, down[:-1])
            stop = int(lifts.argmax()) + 1 if lifts.any() else len(rows)
            late = rows[:stop, T] >= self.deadline
            stop = int(late.argmax()) if late.any() else stop
            if not stop:
                self.ended = True
                return
            self._keep(rows[:stop])
            if lifts[stop - 1] and not self.ended:
                yield
            rows = rows[stop:]

    def feed(self, ink: Ink) -> None:
        for _ in self.follow(ink):
            pass

    def add(self, ink: Ink) -> None:
        """Takes samples however long their pauses."""
        rows = self._from_first_contact(ink)
        if len(rows) and not self.ended:
            self._keep(rows)

    def _from_first_contact(self, ink: Ink) -> Array:
        rows = np.asarray(ink.rows, dtype=np.float64).reshape(-1, len(COLUMNS))
        if not scans.are_plausible(rows, MAX_VALUE):
            raise EdgesigError("a sample holds a value that is not a finite number of a plausible size")
        if self.began is None:
            down = rows[:, DOWN] > 0
            rows = rows[down.argmax() if down.any() else len(rows) :]
            if len(rows):
                self.began, self._channels = float(rows[0, T]), ink.channels
        return rows

    def _keep(self, new: Array) -> None:
        count, landed, overran = scans.keep_samples(
            new, self.began or 0.0, self._rules.air, MIN_STEP_SECONDS, MAX_SECONDS, self._buffer, self._count
        )
        if overran:
            self.ended = self.overran = True
        if landed is not None:
            self._landed = landed
        if count > self._count:
            self._count, self._writing = count, None


def whole_writing(ink: Ink, rules: StrokeRules = USUAL_RULES) -> Writing | None:
    """What an attempt would make of a whole signature, or None if it is over the limit."""
    trace = Trace(rules)
    trace.add(ink)
    return None if trace.overran or len(trace.writing.points) >= MAX_POINTS else trace.writing


def signature_points(ink: Ink, rules: StrokeRules = USUAL_RULES) -> Array | None:
    writing = whole_writing(ink, rules)
    return None if writing is None else writing.points
