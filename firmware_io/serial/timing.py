"""Times for a serial pad's packets, which carry none.

Bridges and schedulers deliver packets late and in clumps, so packets are counted off at the pad's rate.
Arrival times serve only to measure that rate, and the gaps in which the pad sent nothing.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from firmware_io.report import AWAY, LIFT_DELAY, PadReport, TimedReport
from firmware_io.serial.rate import RateMeter

# A pad streams while the pen is in range, so a delay there is more likely the machine's than the pad's.
# These are the shortest delays, in seconds, that count as a gap. Within a stroke none does.
GAP_ON_RETURN, GAP_IN_AIR = 0.025, 0.3
# Some pads send nothing but ink. There a silence of GAP_IN_AIR is a lift, as is a shorter one at a leap.
GAP_AT_LEAP, LEAP, SHORTEST_LEAP = 0.04, 3, 10  # seconds; times the recent steps; counts
SILENCE = 1.0  # a read that finds nothing after this long ends the stream, and any stroke
KEPT_SILENCE = 3.0  # a silence is kept whole up to this length; the rest of it pays off any lead
MAX_LATENESS, DRIFT = 0.25, 0.05  # lag beyond these bounds is a slow pad, not a late read
LONGEST_MEASURED_DELAY = 0.15  # a longer one may be a gap, which would drag the measured rate down
LEARNING_SECONDS = 0.4


class Batch(NamedTuple):
    """The reports of one read."""

    reports: Sequence[PadReport]
    arrival: float
    gap_index: int  # if the pad paused at all, it was before this report
    least_gap: float  # the shortest delay to believe there; 0 when the pad is known to have been silent


class PacketClock:
    """Without a given rate, it holds the first packets back for a moment while it measures one."""

    def __init__(self, rate: float | None) -> None:
        self.lead = 0.0
        self.streaming = False
        self._given_rate = rate
        self._meter = RateMeter()
        self._held: list[Batch] = []
        self._recent = (AWAY, AWAY)
        self._sends_only_ink = True
        self._stride = math.inf  # the length of the recent steps
        self._stamped_down = False
        self._release_at = self._heard_at = self._stamped_at = self._t = -math.inf
        self._lateness = 0.0  # of the last read

    @property
    def deadline(self) -> float | None:
        if not self.streaming:
            return None
        return min(self._release_at, self._silent_at) if self._held else self._silent_at

    def stamp(self, reports: Sequence[PadReport], now: float) -> list[TimedReport]:
        """`reports` is all that arrived since the last call. None at all proves that the pad was silent."""
        if reports:
            self._hear(Batch(reports, now, *self._likeliest_gap(reports)))
        elif now >= self._silent_at:
            self.streaming = False
        if self.streaming and now < self._release_at:
            return []
        held, self._held = self._held, []
        return [stamped for batch in held for stamped in self._count_off(batch)]

    @property
    def _silent_at(self) -> float:
        return self._heard_at + (GAP_IN_AIR if self._sends_only_ink else SILENCE)

    def _likeliest_gap(self, reports: Sequence[PadReport]) -> tuple[int, float]:
        earlier, previous = self._recent
        gap = (0, math.inf if previous.down else GAP_IN_AIR) if self.streaming else (0, 0.0)
        for index, report in enumerate(reports):
            enters_range = report.near and not previous.near
            skips_the_air = earlier.down and not previous.down and report.down
            if (enters_range or skips_the_air) and gap[1] > GAP_ON_RETURN:
                gap = index, GAP_ON_RETURN
            if self._sends_only_ink:
                self._sends_only_ink = bool(report.down)
                if report.down and previous.down and self._leaps(previous, report) and gap[1] > GAP_AT_LEAP:
                    gap = index, GAP_AT_LEAP
            earlier, previous = previous, report
        self._recent = earlier, previous
        return gap

    def _leaps(self, before: PadReport, after: PadReport) -> bool:
        step, stride = math.hypot(after.x - before.x, after.y - before.y), self._stride
        self._stride = step if stride == math.inf else max(step, 0.7 * stride)
        return step > max(LEAP * stride, SHORTEST_LEAP)

    def _hear(self, batch: Batch) -> None:
        if not self._given_rate:
            if not (self.streaming or self._meter.measured):
                self._release_at = batch.arrival + LEARNING_SECONDS
            delay = batch.arrival - self._heard_at
            after_gap = batch.least_gap <= GAP_AT_LEAP or delay > LONGEST_MEASURED_DELAY
            self._meter.add(len(batch.reports), batch.arrival, after_gap)
        self._held.append(batch)
        self._heard_at, self.streaming = batch.arrival, True

    def _count_off(self, batch: Batch) -> list[TimedReport]:
        period = 1 / (self._given_rate or self._meter.rate)
        elapsed, counted = batch.arrival - self._stamped_at, len(batch.reports) * period
        unexplained, self._lateness = elapsed + self._lateness - counted, 0.0
        gap = 0.0
        if batch.least_gap == 0:
            resumes = (
                self._t + elapsed if elapsed < KEPT_SILENCE else max(batch.arrival, self._t + KEPT_SILENCE)
            )
            self._t = resumes - period
        elif unexplained > batch.least_gap:
            gap = unexplained
        else:
            self._lateness = min(max(unexplained - DRIFT * counted, 0.0), MAX_LATENESS)
        stamped = []
        for index, report in enumerate(batch.reports):
            if gap and index == batch.gap_index:
                if self._stamped_down and report.down:
                    stamped.append((self._t + LIFT_DELAY, AWAY))
                self._t += gap
            self._t += period
            self._stamped_down = bool(report.down)
            stamped.append((self._t, report))
        self._stamped_at, self.lead = batch.arrival, self._t - batch.arrival
        return stamped
