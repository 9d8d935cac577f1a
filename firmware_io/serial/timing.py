"""Times for a serial pad's packets, which carry none.

Bridges and schedulers deliver packets late and in clumps, so packets are counted off at the pad's rate.
Arrival times serve only to measure that rate, and the gaps in which the pad sent nothing.
"""

import math
from collections import deque
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from firmware_io.reading import AWAY, Reading

# A pad streams while the pen is in range, so a delay there is more likely the machine's than the pad's.
# These are the shortest delays, in seconds, that count as a gap. Within a stroke none does.
GAP_ON_RETURN, GAP_IN_AIR = 0.025, 0.3
SILENCE = 1.0  # a read that finds nothing after this long ends the stream, and any stroke
KEPT_SILENCE = 3.0  # a silence is kept whole up to this length; the rest of it pays off any lead
MAX_LATENESS, DRIFT = 0.25, 0.05  # lag beyond these bounds is a slow pad, not a late read

USUAL_RATES = (100.0, 400 / 3, 200.0)
PLAUSIBLE_RATES = (20, 400)
SNAP, RETUNE = 0.04, 0.02  # fractions of a rate: close enough to a usual one; far enough to change to
SHORTEST_SPAN, LONGEST_SPAN = 0.08, 0.4
EARLY, EARLY_DOUBT = 32, 2
LEARNING_SECONDS = 0.4


class RateMeter:
    """Measures the rate over many short spans of unbroken streaming, and trusts the middle half of them."""

    def __init__(self) -> None:
        self.rate = USUAL_RATES[0]
        self._marks: deque[tuple[float, int]] = deque(maxlen=512)  # arrival, packets so far
        self._rates: deque[float] = deque(maxlen=256)
        self._packets = 0
        self._measurements = 0

    @property
    def measured(self) -> bool:
        return bool(self._rates)

    def add(self, packets: int, now: float, after_gap: bool) -> None:
        if after_gap:
            self._marks.clear()
        self._packets += packets
        self._marks.append((now, self._packets))
        while len(self._marks) > 2 and now - self._marks[1][0] >= LONGEST_SPAN:
            self._marks.popleft()
        then, packets_then = self._marks[0]
        if now - then < SHORTEST_SPAN:
            return
        rate = (self._packets - packets_then) / (now - then)
        if PLAUSIBLE_RATES[0] <= rate <= PLAUSIBLE_RATES[1]:
            self._rates.append(rate)
            self._measurements += 1
            if self._measurements < EARLY or self._measurements % 16 == 0:  # sorting each time costs too much
                self._retune()

    def _retune(self) -> None:
        quarter = len(self._rates) // 4
        middle = sorted(self._rates)[quarter : len(self._rates) - quarter]
        rate = fmean(middle)
        usual = min(USUAL_RATES, key=lambda usual: abs(rate / usual - 1))
        # Early spans share their start, so their mean is no surer than their scatter.
        doubt = EARLY_DOUBT * (middle[-1] - middle[0]) if self._measurements < EARLY else 0
        if abs(rate - usual) < SNAP * usual + doubt:
            rate = usual
        if abs(rate / self.rate - 1) > RETUNE:
            self.rate = rate


class Batch(NamedTuple):
    """The readings of one read."""

    readings: Sequence[Reading]
    arrival: float
    gap_index: int  # if the pad paused at all, it was before this reading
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
        self._release_at = self._heard_at = self._stamped_at = self._t = -math.inf
        self._lateness = 0.0  # of the last read

    @property
    def deadline(self) -> float | None:
        if self._held:
            return self._release_at
        return self._heard_at + SILENCE if self.streaming else None

    def stamp(self, readings: Sequence[Reading], now: float) -> list[tuple[float, Reading]]:
        """`readings` is all that arrived since the last call. None at all proves that the pad was silent."""
        if readings:
            self._hear(Batch(readings, now, *self._likeliest_gap(readings)))
        elif now >= self._heard_at + SILENCE:
            self.streaming = False
        if now < self._release_at:
            return []
        held, self._held = self._held, []
        return [stamped for batch in held for stamped in self._count_off(batch)]

    def _likeliest_gap(self, readings: Sequence[Reading]) -> tuple[int, float]:
        earlier, previous = self._recent
        gap = (0, math.inf if previous.down else GAP_IN_AIR) if self.streaming else (0, 0.0)
        for index, reading in enumerate(readings):
            enters_range = reading.near and not previous.near
            skips_the_air = earlier.down and not previous.down and reading.down
            if (enters_range or skips_the_air) and gap[1] > GAP_ON_RETURN:
                gap = index, GAP_ON_RETURN
            earlier, previous = previous, reading
        self._recent = earlier, previous
        return gap

    def _hear(self, batch: Batch) -> None:
        if not self._given_rate:
            if not (self.streaming or self._meter.measured):
                self._release_at = batch.arrival + LEARNING_SECONDS
            after_gap = batch.least_gap <= GAP_ON_RETURN or batch.arrival - self._heard_at > batch.least_gap
            self._meter.add(len(batch.readings), batch.arrival, after_gap)
        self._held.append(batch)
        self._heard_at, self.streaming = batch.arrival, True

    def _count_off(self, batch: Batch) -> list[tuple[float, Reading]]:
        period = 1 / (self._given_rate or self._meter.rate)
        steps = [period] * len(batch.readings)
        elapsed, counted = batch.arrival - self._stamped_at, len(steps) * period
        unexplained, self._lateness = elapsed + self._lateness - counted, 0.0
        if batch.least_gap == 0:
            self._t, steps[0] = max(batch.arrival, self._t + min(elapsed, KEPT_SILENCE)), 0
        elif unexplained > batch.least_gap:
            steps[batch.gap_index] += unexplained
        else:
            self._lateness = min(max(unexplained - DRIFT * counted, 0.0), MAX_LATENESS)
        stamped = []
        for step, reading in zip(steps, batch.readings, strict=True):
            self._t += step
            stamped.append((self._t, reading))
        self._stamped_at, self.lead = batch.arrival, self._t - batch.arrival
        return stamped
