"""When a pen's tip really touches.

A worn or sticking nib closes the tip switch and shows some pressure in the air, and no threshold tells
that from light ink. But in the air pressure lies flat, and on the pad it varies. So reports of low pressure
are held back while they could be either. A lift that the switch reports is never held back.
"""

from enum import Enum, auto
from itertools import pairwise

from firmware_io.report import PadReport, TimedReport

# Fractions of the pressure range.
MOST_WEAR, FAINT = 0.2, 0.05
MARGIN, MARGIN_GROWTH = 0.003, 0.3  # contact starts this far above rest; noise grows with the reading
FLAT, RAMP = 0.055, 0.6  # of a level: pressure that stays this close is flat, unless it began this low
JITTER = 0.45  # of its steps turn back in noise, and fewer under a hand
HYSTERESIS = 0.6  # of the margin: contact ends lower than it starts
SAG = 1 / 5  # of a stroke's highest pressure: only below it can the pen have left the pad
SHORTEST_TOUCH, SHORTEST_LIFT = 0.012, 0.05  # seconds; a real pen has been seen to bounce for 43 ms
FAR = 0.5  # of the distance range


class TipDoubt(Enum):
    """Why reports are held back."""

    TAP = auto()  # a faint touch may be over at once: nobody made it
    WEAR = auto()  # the pen came with pressure: it is worn, or it does not hover
    STICKING = auto()  # pressure sagged in a stroke: the pen has lifted, or it writes lightly


LONGEST_DOUBT = {TipDoubt.TAP: 0.25, TipDoubt.WEAR: 1.5, TipDoubt.STICKING: 0.1}  # seconds
LONGEST_STROKE = 30.0  # seconds for which flat pressure stays in doubt, if the pen may never hover


class Tip:
    """Takes the reports of a pen with pressure, and gives them back in order with `down` decided."""

    def __init__(self) -> None:
        self._resting: float | None = None  # the pressure in the air; None while the switch can be believed
        self._held: list[TimedReport] = []
        self._doubt = TipDoubt.TAP
        self._peak = 0.0  # of the current stroke
        self._down = self._in_range = self._has_pressed = self._was_in_air = False
        self._hovers = True  # as it did last time
        self._has_hovered = False  # beyond doubt: with its switch open, or before pressing harder than wear

    @property
    def in_doubt(self) -> bool:
        return bool(self._held)

    def add(self, t: float, report: PadReport) -> list[TimedReport]:
        settled = []
        if self._held:
            if self._prolongs_doubt(t, report):
                self._held.append((t, report))
                return []
            settled = self._settle(t, report)
        if not report.near:
            self._leave_range()
            settled.append((t, report))
        elif doubt := self._doubt_about(report):
            self._doubt, self._held = doubt, [(t, report)]
        else:
            settled.append((t, self._decide(report)))
        return settled

    def flush(self, t: float) -> list[TimedReport]:
        """The pen has been silent up to `t`."""
        return self._settle(t, None) if self._held else []

    def _doubt_about(self, report: PadReport) -> TipDoubt | None:
        pressure, entering = report.pressure or 0.0, not self._in_range
        self._in_range = True
        if pressure > MOST_WEAR:
            return None
        if self._down:
            sagged = pressure < SAG * self._peak and self._touches(report)
            return TipDoubt.STICKING if sagged else None
        if entering and pressure > 0:
            if report.down is False or (report.distance or 0) >= FAR:
                self._resting = pressure
            elif self._hovers and report.distance is None and self._touches(report):
                return TipDoubt.WEAR
        if pressure < FAINT and self._resting is None and self._touches(report):
            return TipDoubt.WEAR if report.down is None else TipDoubt.TAP
        return None

    def _prolongs_doubt(self, t: float, report: PadReport) -> bool:
        began, first = self._held[0]
        pressure, level = report.pressure or 0.0, first.pressure or 0.0
        if not _is_closed(report):
            return False
        if self._may_not_hover and self._stays_flat(t):
            return pressure <= level + _margin(level)
        if t - began > LONGEST_DOUBT[self._doubt]:
            return False
        if self._doubt is TipDoubt.TAP:
            return pressure == 0 or (pressure < FAINT and t - began < SHORTEST_TOUCH)
        return abs(pressure - level) <= _margin(level)

    @property
    def _may_not_hover(self) -> bool:
        """If so, only its leaving or a harder press tells whether flat pressure was ink or wear."""
        return self._doubt is TipDoubt.WEAR and not self._has_hovered

    def _stays_flat(self, t: float) -> bool:
        began, usual_doubt = self._held[0][0], LONGEST_DOUBT[TipDoubt.WEAR]
        if self._held[-1][0] - began <= usual_doubt < t - began:  # judged once, as it takes a sort
            return _is_flat([report.pressure or 0.0 for _, report in self._held])
        return t - began < LONGEST_STROKE

    def _settle(self, t: float, following: PadReport | None) -> list[TimedReport]:
        held, self._held = self._held, []
        pressures, seconds = [report.pressure or 0.0 for _, report in held], t - held[0][0]
        ended = following is not None and not _is_closed(following)
        if ended and not self._down and self._is_phantom(pressures, seconds):
            return [(t, report._replace(down=False)) for t, report in held]
        switch_works = following is not None and ended and (following.near or self._may_not_hover)
        too_brief = self._doubt is TipDoubt.STICKING and seconds < SHORTEST_LIFT
        if self._doubt is not TipDoubt.TAP and not switch_works and not too_brief and _is_flat(pressures):
            self._resting, self._down = min(pressures), False
        return [(t, self._decide(report)) for t, report in held]

    def _is_phantom(self, pressures: list[float], seconds: float) -> bool:
        return seconds < SHORTEST_TOUCH or (self._has_pressed and not any(pressures))

    def _touches(self, report: PadReport) -> bool:
        if self._resting is None:
            return _is_closed(report)
        margin = _margin(self._resting) * (HYSTERESIS if self._down else 1)
        return _is_closed(report) and (report.pressure or 0.0) > self._resting + margin

    def _decide(self, report: PadReport) -> PadReport:
        pressure = report.pressure or 0.0
        if self._resting is not None:
            self._resting = min(self._resting, pressure) if pressure or report.down else None
        self._down = down = self._touches(report)
        self._has_hovered |= not _is_closed(report) or (self._resting is not None and pressure > MOST_WEAR)
        if not down:
            self._peak, self._was_in_air = 0.0, True
        elif pressure > self._peak:
            self._peak, self._has_pressed = pressure, True
        if self._resting:
            return report._replace(down=down, pressure=(pressure - self._resting) / (1 - self._resting))
        return report if report.down == down else report._replace(down=down)

    def _leave_range(self) -> None:
        if self._in_range:
            self._hovers = self._was_in_air or not self._down
            if self._down or not self._has_hovered:
                self._resting = None  # a worn pen passes through the air on its way out
        self._down = self._in_range = self._was_in_air = False
        self._peak = 0.0


def _is_closed(report: PadReport) -> bool:
    """Whether the pen itself claims to touch."""
    return bool(report.pressure) if report.down is None else report.down


def _margin(level: float) -> float:
    return MARGIN + MARGIN_GROWTH * level


def _is_flat(pressures: list[float]) -> bool:
    """Level but for its ends, or jittering about one level. A hand's pressure drifts smoothly."""
    if len(pressures) < 2:
        return False
    ordered, fifth = sorted(pressures), len(pressures) // 5
    if pressures[0] < RAMP * ordered[len(ordered) // 2]:
        return False
    if ordered[-1 - fifth] - ordered[fifth] <= FLAT * ordered[fifth]:
        return True
    steps = [after - before for before, after in pairwise(pressures) if after != before]
    reversals = sum(before * after < 0 for before, after in pairwise(steps))
    return reversals >= max(2, min(JITTER * len(steps), len(pressures) / 4))
