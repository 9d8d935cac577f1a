"""Which contact on a touch panel is the finger that writes.

Many panels never flag a palm, and it may land before, during or after the finger. So a contact's reports are
held back until it moves as writing does, or lifts. A palm rests, jitters or slides slowly one way.
"""

import math

from firmware_io.evdev.contact import WINDOW, Touch
from firmware_io.report import AWAY, TimedReport

# A contact's reach, in diagonals of the panel: the least that is a stroke, a clear one, and beyond any palm.
SMALLEST, CLEAR, BRISK = 0.003, 0.012, 0.04
OUTDOES = 2  # times the reach of the contact that was taken for the finger
SLIDE = 1 / 3  # a straight stroke has at least this much of the signature's greatest reach
# How long a contact that writes, but not briskly, is held back in case a brisker one lands.
FIRST_PATIENCE, PATIENCE = 1.0, 0.3
SHORTEST_TAP, LONGEST_TAP = 0.02, 0.4  # a finger's dot lasts between these
NEAR, NEAR_OF_INK = 0.1, 0.5  # a stroke lands this close to the ink so far, or this fraction of its size
FORGET_SECONDS = 3.0  # after this long without ink, a contact begins another signature


class InkSoFar:
    """Of the signature that is being written."""

    def __init__(self) -> None:
        self.reach = 0.0
        self._left = self._top = math.inf
        self._right = self._bottom = -math.inf

    def __bool__(self) -> bool:
        return self._left <= self._right

    def add(self, place: complex, reach: float) -> None:
        self.reach = max(self.reach, reach)
        self._left, self._right = min(self._left, place.real), max(self._right, place.real)
        self._top, self._bottom = min(self._top, place.imag), max(self._bottom, place.imag)

    def is_near(self, place: complex) -> bool:
        if not self:
            return True
        x, y = place.real, place.imag
        away = math.hypot(max(self._left - x, 0, x - self._right), max(self._top - y, 0, y - self._bottom))
        size = math.hypot(self._right - self._left, self._bottom - self._top)
        return away <= max(NEAR, NEAR_OF_INK * size)


class WritingFinger:
    def __init__(self) -> None:
        self._writer: Touch | None = None
        self._inked_at = -math.inf
        self._ink = InkSoFar()

    def follow(self, t: float, touching: list[Touch], lifted: list[Touch]) -> list[TimedReport]:
        """The writing finger's reports that are ready after this frame, and AWAY at each of its lifts."""
        if self._writer is None and t - self._inked_at > FORGET_SECONDS:
            self._ink = InkSoFar()
        reports = []
        for contact in sorted(lifted, key=lambda contact: -contact.reach):
            if contact is self._writer or (self._writer is None and self._wrote(contact, t, touching)):
                reports += self._end_stroke(contact, t, touching)
        if (writer := self._writer) and writer.is_palm:
            reports += self._drop_writer()
        rivals = [contact for contact in touching if not contact.is_palm]
        best = max(rivals, key=lambda contact: contact.reach, default=None)
        if best and best is not self._writer and self._writes(best, t):
            if self._writer:
                self._writer.is_palm = True
                reports += self._drop_writer()
            self._writer = best
        if (writer := self._writer) and not self._is_challenged(writer, t, rivals):
            reports += self._release(writer)
        return reports

    def _writes(self, contact: Touch, t: float) -> bool:
        if self._writer:
            return contact.reach > max(OUTDOES * self._writer.reach, CLEAR) and self._is_stroke(contact)
        if contact.reach >= BRISK:
            return True
        waited = t - contact.landed_at >= (PATIENCE if self._ink else FIRST_PATIENCE)
        return waited and self._is_writing(contact)

    def _wrote(self, contact: Touch, t: float, touching: list[Touch]) -> bool:
        """Of a contact that lifted before it was taken for the finger."""
        seconds = t - contact.landed_at
        is_dot = seconds <= LONGEST_TAP and contact.landed_at >= self._inked_at
        if contact.is_palm or seconds < SHORTEST_TAP:
            return False
        if any(self._is_writing(other) and (is_dot or other.reach > contact.reach) for other in touching):
            return False
        return self._is_stroke(contact) or (is_dot and self._ink.is_near(contact.place))

    def _is_writing(self, contact: Touch) -> bool:
        """With no ink to set the pace, only its lift tells a straight stroke from a slide."""
        return (contact.has_turned or bool(self._ink)) and self._is_stroke(contact)

    def _is_stroke(self, contact: Touch) -> bool:
        if contact.is_palm or contact.reach < SMALLEST or not contact.is_coherent:
            return False
        keeps_pace = contact.reach >= SLIDE * self._ink.reach
        if self._ink.is_near(contact.place):
            return keeps_pace or contact.has_turned
        return contact.reach >= BRISK or (keeps_pace and contact.has_turned)

    def _is_challenged(self, writer: Touch, t: float, rivals: list[Touch]) -> bool:
        """A contact that has just landed needs one WINDOW to show that it is the brisker."""
        return writer.reach < BRISK and any(
            rival is not writer and t - rival.landed_at < WINDOW for rival in rivals
        )

    def _end_stroke(self, contact: Touch, t: float, touching: list[Touch]) -> list[TimedReport]:
        self._writer = None
        if contact.reach >= CLEAR:
            for other in touching:
                other.is_palm |= t - other.landed_at > WINDOW and other.reach < contact.reach
        return [*self._release(contact), (t, AWAY)]

    def _drop_writer(self) -> list[TimedReport]:
        self._writer = None
        return [(self._inked_at, AWAY)]

    def _release(self, contact: Touch) -> list[TimedReport]:
        reports = []
        for t, place, report in contact.held:
            if t >= self._inked_at:
                reports.append((t, report))
                self._inked_at = t
                self._ink.add(place, contact.reach)
        contact.held.clear()
        return reports
