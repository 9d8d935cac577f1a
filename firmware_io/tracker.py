"""Turns any pen's timed reports into samples whose strokes end properly and make no impossible jumps."""

import math
from collections import deque

from firmware_io.pen import Notice
from firmware_io.report import LIFT_DELAY, PadReport
from firmware_io.sample import Sample
from firmware_io.surface import Surface
from firmware_io.tip import Tip

SUDDEN_SPEED = 12  # diagonals of the pad a second: a hand is that fast only by gathering speed
GATHERING = 3  # how many times faster than the step before a step can be
SHORTEST_STEP = 0.005  # frames may share a time, yet the pen moved between them
STALE_SECONDS = 0.05  # after this long the pen could be anywhere
CONFIRMING_IN_AIR, CONFIRMING_IN_STROKE = 2, 6  # samples that must agree before a leap is believed
MANY_JUMPS, JUMP_WINDOW = 5, 2.0

ERASER_SEEN = Notice("the pen reports an eraser, which leaves no ink; sign with its tip", voids=False)
JUMPING = Notice("the pen's position keeps jumping; sign again", voids=True)


class Tracker:
    def __init__(self, surface: Surface, channels: frozenset[str]) -> None:
        self._surface = surface
        self._sudden_speed = SUDDEN_SPEED * surface.diagonal
        self._tip = Tip() if "pressure" in channels else None
        self._ready: list[Sample | Notice] = []
        self._last: Sample | None = None  # the latest that was passed on
        self._speed = 0.0  # of the step to `_last`
        self._suspects: list[Sample] = []  # far from `_last` but near each other
        self._jump_times: deque[float] = deque(maxlen=MANY_JUMPS)
        self._previous_t = -math.inf
        self._erasing = False

    @property
    def may_be_down(self) -> bool:
        return self._down or bool(self._tip and self._tip.in_doubt)

    def add(self, t: float, report: PadReport) -> None:
        if report.eraser and not self._erasing:
            self.tell(ERASER_SEEN)
        self._erasing = report.eraser
        for decided in self._tip.add(t, report) if self._tip else [(t, report)]:
            self._follow(*decided)

    def fall_silent(self, now: float) -> None:
        """Ends the stroke, if there is one, right after its last ink."""
        for decided in self._tip.flush(now) if self._tip else []:
            self._follow(*decided)
        self._lift()

    def tell(self, notice: Notice) -> None:
        self._ready.append(notice)

    def take(self) -> list[Sample | Notice]:
        ready, self._ready = self._ready, []
        return ready

    @property
    def _down(self) -> bool:
        return self._last is not None and self._last.down

    def _follow(self, t: float, report: PadReport) -> None:
        if report.near:
            self._screen(self._surface.sample(t, report), max(t - self._previous_t, SHORTEST_STEP))
            self._previous_t = t
        else:
            self._lift(t)

    def _lift(self, t: float | None = None) -> None:
        self._drop_suspects()
        if (last := self._last) and last.down:
            t = last.t + LIFT_DELAY if t is None else t
            self._pass(last._replace(t=t, down=False, pressure=None if last.pressure is None else 0.0))

    def _screen(self, sample: Sample, step: float) -> None:
        last, suspects = self._last, self._suspects
        leap = _distance(last, sample) if last else 0.0
        if suspects and not (step <= STALE_SECONDS and _distance(suspects[-1], sample) < leap):
            self._drop_suspects()
        speed = leap / step
        plausible = speed <= self._sudden_speed or speed <= GATHERING * self._speed or step > STALE_SECONDS
        if not last or (plausible and not suspects):
            self._speed = speed
            self._pass(sample)
        elif len(suspects) == 1 and leap >= (1 + 1 / GATHERING) * _distance(last, suspects[0]):
            self._speed = _distance(suspects[0], sample) / step  # it carries on, so it was a flourish
            self._pass(suspects.pop())
            self._pass(sample)
        elif last.down and not sample.down:
            self._lift(sample.t)
        else:
            suspects.append(sample)
            if len(suspects) >= (CONFIRMING_IN_STROKE if last.down else CONFIRMING_IN_AIR):
                self._believe_suspects()

    def _believe_suspects(self) -> None:
        """The pen is really there, but it drew no line on its way."""
        moved, self._suspects, self._speed = self._suspects, [], 0.0
        if self._down:
            self._count_jump(moved[-1].t)
            self._lift()
        for sample in moved:
            self._pass(sample)

    def _drop_suspects(self) -> None:
        if self._suspects and self._suspects[0].down:
            self._count_jump(self._suspects[0].t)
        self._suspects.clear()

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
