"""A Wacom STU's input reports become samples, without I/O."""

import math
import struct
from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

from firmware_io.hid.models import TIME, Capability, Model
from firmware_io.hid.node import QUEUE_LENGTH
from firmware_io.pen import REPORTS_LOST, Notice
from firmware_io.report import AWAY, PadReport, TimedReport
from firmware_io.sample import Sample
from firmware_io.serial.timing import KEPT_SILENCE, SILENCE, PacketClock
from firmware_io.spec import PenSpec
from firmware_io.surface import Extent, Surface
from firmware_io.tracker import Tracker

RATE, COUNTS_PER_MM = 200, 100
PLAIN, ONE_COUNTER, BOTH_COUNTERS = 0x01, 0x30, 0x34  # the ids of pen reports
LAYOUTS = {
    PLAIN: struct.Struct(">x3H"),
    ONE_COUNTER: struct.Struct(">x4H"),
    BOTH_COUNTERS: struct.Struct(">x5H"),
}
NEAR, TIP, PRESSURE = 0x8000, 0x1000, 0x0FFF
WRAP = 2**16
MOST_LOST = 8  # reports in a row that a stroke can do without
LATE_SECONDS = 0.3  # a pen that comes back this much later than its clock says has a clock that paused


class PenReport(NamedTuple):
    report: PadReport
    milliseconds: int | None
    sequence: int | None


class PadClock:
    """Puts the pad's milliseconds, which wrap, on a clock that starts from the machine's."""

    def __init__(self) -> None:
        self.lead = 0.0
        self.heard_at = self._t = -math.inf
        self._milliseconds = 0
        self._was_near = False

    def stamp(self, report: PadReport, milliseconds: int, now: float) -> TimedReport:
        step, elapsed = (milliseconds - self._milliseconds) % WRAP / 1000, now - self.heard_at
        if elapsed > KEPT_SILENCE:
            self._t = max(now, self._t + KEPT_SILENCE)
        elif not self._was_near and not step - KEPT_SILENCE < elapsed < step + LATE_SECONDS:
            self._t += max(elapsed, 1 / RATE)
        else:
            self._t += step if 0 < step < elapsed + KEPT_SILENCE else 1 / RATE
        self._milliseconds, self._was_near = milliseconds, report.near
        self.heard_at, self.lead = now, self._t - now
        return self._t, report


class StuDecoder:
    """Reports that carry no time are counted off at the pad's rate, as a serial pad's are."""

    channels = frozenset({"pressure"})

    def __init__(self, model: Model, capability: Capability, spec: PenSpec) -> None:
        self._model, self._capability = model, capability
        x, y = Extent(capability.x, COUNTS_PER_MM), Extent(capability.y, COUNTS_PER_MM)
        self._tracker = Tracker(Surface(x, y, spec), self.channels)
        self._own_clock, self._counting_clock = PadClock(), PacketClock(RATE)
        self._last = PenReport(AWAY, None, None)

    @property
    def deadline(self) -> float | None:
        if self._last.milliseconds is None:
            return self._counting_clock.deadline
        return self._own_clock.heard_at + SILENCE if self._last.report.near else None

    @property
    def lead(self) -> float:
        return self._counting_clock.lead if self._last.milliseconds is None else self._own_clock.lead

    def feed(self, reports: list[bytes], now: float) -> list[Sample | Notice]:
        """`reports` is all that arrived since the last call."""
        parsed = [each for each in map(self._parse, reports) if each]
        if len(reports) >= QUEUE_LENGTH and any(each.report.near for each in parsed):
            self._tracker.tell(REPORTS_LOST)
        for is_timed, run in groupby(parsed, key=lambda each: each.milliseconds is not None):
            if is_timed:
                self._follow_own_clock(run, now)
            else:
                self._count_off(run, now)
        if not parsed and (deadline := self.deadline) is not None and now >= deadline:
            self._count_off([], now)
            self._tracker.fall_silent(now + self.lead)
            self._last = self._last._replace(report=AWAY)
        return self._tracker.take()

    def _follow_own_clock(self, run: Iterable[PenReport], now: float) -> None:
        for each in run:
            self._count_lost(each)
            self._tracker.add(*self._own_clock.stamp(each.report, each.milliseconds or 0, now))
            self._last = each

    def _count_off(self, run: Iterable[PenReport], now: float) -> None:
        reports = []
        for each in run:
            reports += [*_between(self._last.report, each.report, self._count_lost(each)), each.report]
            self._last = each
        for t, report in self._counting_clock.stamp(reports, now):
            self._tracker.add(t, report)

    def _parse(self, data: bytes) -> PenReport | None:
        layout = LAYOUTS.get(data[0]) if data else None
        if layout is None or len(data) < layout.size:
            return None
        flags, x, y, *counters = layout.unpack_from(data)
        if data[0] == ONE_COUNTER:
            counters = [*counters, None] if self._model.counters == TIME else [None, *counters]
        pressure = min((flags & PRESSURE) / self._capability.pressure, 1.0)
        report = PadReport(x, y, bool(flags & TIP), pressure) if flags & NEAR else AWAY
        return PenReport(report, *counters or (None, None))

    def _count_lost(self, following: PenReport) -> int:
        """The reports that are missing from a stroke before this one. Too many void the attempt."""
        last = self._last
        if (
            last.sequence is None
            or following.sequence is None
            or not (last.report.near and following.report.near)
        ):
            return 0
        lost = max((following.sequence - last.sequence) % WRAP - 1, 0)
        if lost <= MOST_LOST:
            return lost
        if last.report.down or following.report.down:
            self._tracker.tell(REPORTS_LOST)
        return 0


def _between(before: PadReport, after: PadReport, count: int) -> list[PadReport]:
    """Stands in for lost reports, so that those after them are counted off at the right times."""
    shares = ((index + 1) / (count + 1) for index in range(count))
    return [
        before._replace(
            x=round(before.x + share * (after.x - before.x)), y=round(before.y + share * (after.y - before.y))
        )
        for share in shares
    ]
