"""Times for a serial pad's packets, which carry none.

Bridges and schedulers deliver packets late and in clumps, so packets are counted off at the pad's rate.
Arrival times serve only to measure that rate, and the gaps in which the pad sent nothing.
"""

import math
from collections import deque
from collections.abc import Sequence
from statistics import fmean

from firmware_io.reading import AWAY, Reading

# A pad streams while the pen is in range, so a delay there is more likely the machine's than a silence.
# It counts as a gap only if it is longer than these, in seconds.
GAP_AFTER_LEAVING, GAP_IN_AIR, GAP_IN_STROKE = 0.025, 0.3, 1.0
KEPT_SILENCE = 3.0  # a silence is kept whole up to this length; the rest of it pays off any lead
MAX_LATENESS, DRIFT = 0.25, 0.05  # lag beyond these bounds is a slow pad, not a late read

USUAL_RATES = (100.0, 400 / 3, 200.0)
PLAUSIBLE_RATES = (20, 400)
SNAP, RETUNE = 0.04, 0.02  # fractions of a rate: close enough to a usual one; far enough to change to
SHORTEST_SPAN, LONGEST_SPAN = 0.08, 0.4
LEARNING_SECONDS = 0.3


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
            if self._measurements < 64 or self._measurements % 16 == 0:  # sorting each time costs too much
                self._retune()

    def _retune(self) -> None:
        quarter = len(self._rates) // 4
        rate = fmean(sorted(self._rates)[quarter : len(self._rates) - quarter])
        rate = next((usual for usual in USUAL_RATES if abs(rate / usual - 1) < SNAP), rate)
        if abs(rate / self.rate - 1) > RETUNE:
            self.rate = rate


class PacketClock:
    """Without a given rate, it holds the first packets back for a moment while it measures one."""

    def __init__(self, rate: float | None) -> None:
        self.lead = 0.0
        self._given_rate = rate
        self._meter = RateMeter()
        self._held: list[tuple[Sequence[Reading], list[float], float]] = []  # readings, least gaps, arrival
        self._release_at = -math.inf
        self._recent = (AWAY, AWAY)
        self._heard_at = -math.inf
        self._streaming = False
        self._t = -math.inf
        self._stamped_at = -math.inf
        self._lateness = 0.0

    @property
    def streaming(self) -> bool:
        return self._streaming

    @property
    def deadline(self) -> float | None:
        if self._held:
            return self._release_at
        return self._heard_at + GAP_IN_STROKE if self._streaming else None

    def stamp(self, readings: Sequence[Reading], now: float) -> list[tuple[float, Reading]]:
        """`readings` is all that arrived since the last call. None at all proves that the pad was silent."""
        if readings:
            self._hear(readings, now)
        elif now >= self._heard_at + GAP_IN_STROKE:
            self._streaming = False
        if now < self._release_at:
            return []
        held, self._held = self._held, []
        return [stamped for batch in held for stamped in self._count_off(*batch)]

    def _hear(self, readings: Sequence[Reading], now: float) -> None:
        least_gaps = [self._least_gap_before(reading) for reading in readings]
        if not self._streaming:
            least_gaps[0] = 0
            if not (self._given_rate or self._meter.measured):
                self._release_at = now + LEARNING_SECONDS
        if not self._given_rate:
            least = min(least_gaps)
            after_gap = least <= GAP_AFTER_LEAVING or now - self._heard_at > least
            self._meter.add(len(readings), now, after_gap)
        self._held.append((readings, least_gaps, now))
        self._heard_at, self._streaming = now, True

    def _least_gap_before(self, reading: Reading) -> float:
        earlier, previous = self._recent
        self._recent = previous, reading
        if previous.down:
            return GAP_IN_STROKE
        returns = (reading.near and not previous.near) or (reading.down and earlier.down)
        return GAP_AFTER_LEAVING if returns else GAP_IN_AIR

    def _count_off(
        self, readings: Sequence[Reading], least_gaps: list[float], now: float
    ) -> list[tuple[float, Reading]]:
        period = 1 / (self._given_rate or self._meter.rate)
        elapsed, counted = now - self._stamped_at, len(readings) * period
        unexplained = elapsed + self._lateness - counted
        steps = [period] * len(readings)
        least = min(least_gaps)
        self._lateness = 0.0
        if least == 0 or unexplained > KEPT_SILENCE:
            self._t = max(now, self._t + min(elapsed, KEPT_SILENCE))
            steps[0] = 0
        elif unexplained > least:
            steps[least_gaps.index(least)] += unexplained
        else:
            self._lateness = min(max(unexplained - DRIFT * counted, 0.0), MAX_LATENESS)
        stamped = []
        for step, reading in zip(steps, readings, strict=True):
            self._t += step
            stamped.append((self._t, reading))
        self._stamped_at, self.lead = now, self._t - now
        return stamped
