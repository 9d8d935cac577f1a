"""Turns any pen's timed readings into strokes that begin and end properly and make no impossible jumps."""

import math
from collections import deque

from firmware_io.pen import Notice
from firmware_io.reading import Reading
from firmware_io.sample import Sample
from firmware_io.surface import Surface

MAX_SPEED = 4000.0  # mm/s: several times that of the fastest flourish
SHORTEST_STEP = 0.005  # frames may share a time, yet the pen moved between them
STALE_SECONDS = 0.05  # after this long the pen could be anywhere
LIFT_DELAY = 0.001  # an inferred lift follows the last ink by this much
CONFIRMING_IN_AIR, CONFIRMING_IN_STROKE = 2, 6  # samples that must agree before a leap is believed
MANY_JUMPS, JUMP_WINDOW = 5, 2.0

ERASER_SEEN = Notice("the pen reports an eraser, which leaves no ink; sign with its tip", voids=False)
JUMPING = Notice("the pen's position keeps jumping; sign again", voids=True)


class StrokeBuilder:
    def __init__(self, surface: Surface) -> None:
        self._surface = surface
        self._ready: list[Sample | Notice] = []
        self._last: Sample | None = None  # the latest that was passed on
        self._suspects: list[Sample] = []  # far from `_last` but near each other
        self._jump_times: deque[float] = deque(maxlen=MANY_JUMPS)
        self._previous_t = -math.inf
        self._erasing = False

    @property
    def down(self) -> bool:
        return self._last is not None and self._last.down

    def add(self, t: float, reading: Reading) -> None:
        if reading.eraser and not self._erasing:
            self.tell(ERASER_SEEN)
        self._erasing = reading.eraser
        if reading.near:
            self._screen(self._surface.sample(t, reading), t - self._previous_t)
            self._previous_t = t
        else:
            self.lift(t)

    def lift(self, t: float | None = None) -> None:
        """Ends the stroke, if there is one, where it last was: at `t`, or else right after its last ink."""
        self._drop_suspects()
        if (last := self._last) and last.down:
            t = last.t + LIFT_DELAY if t is None else t
            self._pass(last._replace(t=t, down=False, pressure=None if last.pressure is None else 0.0))

    def tell(self, notice: Notice) -> None:
        self._ready.append(notice)

    def take(self) -> list[Sample | Notice]:
        ready, self._ready = self._ready, []
        return ready

    def _screen(self, sample: Sample, step: float) -> None:
        if self._last is None or step > STALE_SECONDS:
            self._drop_suspects()
            self._pass(sample)
            return
        reach = MAX_SPEED * max(step, SHORTEST_STEP)
        leap = _distance(self._last, sample)
        follows_suspect = self._suspects and _distance(self._suspects[-1], sample) < min(reach, leap)
        if not follows_suspect:
            self._drop_suspects()
            if leap <= reach:
                self._pass(sample)
                return
        if self.down and not sample.down:
            self.lift(sample.t)
            return
        self._suspects.append(sample)
        if len(self._suspects) >= (CONFIRMING_IN_STROKE if self.down else CONFIRMING_IN_AIR):
            moved, self._suspects = self._suspects, []
            if self.down:
                self._count_jump(sample.t)
                self.lift()
            for confirmed in moved:
                self._pass(confirmed)

    def _drop_suspects(self) -> None:
        if self._suspects:
            if self._suspects[0].down:
                self._count_jump(self._suspects[0].t)
            self._suspects = []

    def _count_jump(self, t: float) -> None:
        self._jump_times.append(t)
        if len(self._jump_times) == MANY_JUMPS and t - self._jump_times[0] < JUMP_WINDOW:
            self._jump_times.clear()
            self.tell(JUMPING)

    def _pass(self, sample: Sample) -> None:
        if self._last and sample.t < self._last.t:
            sample = sample._replace(t=self._last.t)
        self._last = sample
        self._ready.append(sample)


def _distance(a: Sample, b: Sample) -> float:
    return math.hypot(a.x - b.x, a.y - b.y)
