"""Who gets in: a state machine without I/O or a clock.

Its owner tells it events and the time, and then makes the world agree with `unlocked`, `signal` and
`question`, and logs `notes`. It stores nothing, so a restart leaves the door locked and nobody half in.
"""

from dataclasses import dataclass
from math import inf
from typing import NamedTuple

from edgesig.door.badges import Badge, Misread, PinOrBadge
from edgesig.door.doorway import Doorway
from edgesig.door.events import (
    CLEAR,
    ENTER,
    CheckPin,
    CheckSignature,
    CheckStanding,
    Condition,
    Event,
    InputChange,
    Key,
    LogEvent,
    Match,
    Outcome,
    PassOn,
    Question,
    Reply,
)
from edgesig.door.settings import DoorSettings, KeyboardReader
from edgesig.door.signals import Signal
from edgesig.door.turns import Turns
from edgesig.protocol.verifier import DoorEvent

TRIES = 3
MAX_PIN_DIGITS = 12
PIN_SECONDS = 30
ANSWER_SECONDS = 60  # beyond the wait for ink; the longest signature takes half of it
SILENCE_SECONDS = 5  # after which a daemon's verdict could find the person gone, so it no longer counts
VERDICT_SECONDS = 2  # for which a verdict is shown


class FirstPerson(NamedTuple):
    badge: Badge
    match: Match
    by_pin: bool
    until: float


@dataclass
class Visit:
    """All that follows from one swipe."""

    badge: Badge
    question: Question | None = None  # None while it waits for the keypad
    give_up_at: float = inf
    expires_at: float = inf  # unless the daemon is heard from
    signal: Signal = Signal.IDLE
    tries: int = 0
    takes_keys: bool = False
    has_tried: bool = False  # with ink or a PIN
    pin: str | None = None
    match: Match | None = None
    attempts: tuple[str, ...] = ()

    @property
    def deadline(self) -> float:
        return min(self.give_up_at, self.expires_at)


class Machine:
    def __init__(self, settings: DoorSettings) -> None:
        self.notes: list[LogEvent] = []
        self._faulty_parts: set[str] = set()
        self._settings = settings
        self._has_keypad = any(
            not isinstance(reader, KeyboardReader) or reader.pin_as_card for reader in settings.reader
        )
        self._turns = Turns()
        self._doorway = Doorway(settings, self._note)
        self._visit: Visit | None = None
        self._first: FirstPerson | None = None
        self._verdict, self._verdict_until = Signal.IDLE, inf
        self._now = 0.0

    @property
    def unlocked(self) -> bool:
        return self._doorway.unlocked

    @property
    def question(self) -> Question | None:
        return self._visit.question if self._visit else None

    @property
    def signal(self) -> Signal:
        if self._visit:
            return self._visit.signal
        if self._verdict is not Signal.IDLE:
            return self._verdict
        if self.unlocked:
            return Signal.GRANTED
        if self._first:
            return Signal.NEXT_PERSON
        return Signal.OUT_OF_ORDER if self._faulty_parts else Signal.IDLE

    @property
    def deadline(self) -> float:
        """When `advance` is next due."""
        visit, first = self._visit.deadline if self._visit else inf, self._first.until if self._first else inf
        return min(visit, first, self._verdict_until, self._doorway.deadline)

    def advance(self, now: float) -> None:
        self._now = now
        self._doorway.advance(now)
        if self._first and now >= self._first.until:
            self._first = None
        if now >= self._verdict_until:
            self._show(Signal.IDLE)
        if self._visit and now >= self._visit.deadline:
            self._finish(Signal.OUT_OF_ORDER if self._visit.question else Signal.REFUSED)

    def handle(self, event: Event, now: float) -> None:
        """Whatever fits no case is dropped for good."""
        self.advance(now)
        visit = self._visit
        match event:
            case Badge():
                self._swipe(event)
            case PinOrBadge(pin, badge) if visit and visit.takes_keys and not self._is_repeat(visit, badge):
                self._check_pin(visit, pin)
            case PinOrBadge(_, badge):
                self.handle(badge, now)
            case Misread() if not visit:
                self._finish(Signal.REFUSED)
            case Key(character) if visit and visit.takes_keys:
                self._key(visit, character)
            case Reply(question) if visit and question is visit.question:
                self._answer(visit, event)
            case InputChange("sensor", is_open):
                self._doorway.sensor(is_open, now)
            case InputChange("exit_button", pressed):
                self._doorway.exit_button(pressed, now)
            case Condition(part, None):
                self._faulty_parts.discard(part)
            case Condition(part):
                self._faulty_parts.add(part)

    def _swipe(self, badge: Badge) -> None:
        visit = self._visit
        if self._first and self._first.badge.name == badge.name:
            self._turns.note_repeat(badge.name, self._now)  # it must not use up the second person's turn
            return
        has_begun = bool(visit and (visit.pin is not None or not visit.takes_keys))
        if self._turns.take(badge.name, self._now, visit.badge.name if visit else None, has_begun):
            self._visit = Visit(badge)
            self._show(Signal.IDLE)
            self._ask_to_sign(self._visit)

    def _is_repeat(self, visit: Visit, reading: Badge | Misread) -> bool:
        if isinstance(reading, Misread):
            return False
        return reading.name == visit.badge.name or self._turns.has_stayed(reading.name, self._now)

    def _answer(self, visit: Visit, answer: Reply) -> None:
        match answer.question, answer.outcome:
            case CheckSignature(), Outcome.READY:
                visit.signal, visit.expires_at = Signal.SIGN_NOW, self._now + SILENCE_SECONDS
            case CheckSignature(), Outcome.ALIVE:
                visit.expires_at = self._now + SILENCE_SECONDS
            case CheckSignature(), Outcome.WRITING:
                visit.takes_keys = False  # a hand on the keypad must not spoil a signature
                visit.has_tried = True
            case CheckSignature(), Outcome.RETRY if visit.tries < TRIES:
                self._ask_to_sign(visit)
            case CheckSignature(), Outcome.PIN_ONLY if self._has_keypad:
                self._wait_for_keys(visit, Signal.TYPE_PIN, self._settings.sign_seconds)
            case CheckSignature(), Outcome.NO_PEN if self._has_keypad:
                self._wait_for_keys(visit, Signal.OUT_OF_ORDER, self._settings.sign_seconds)
            case CheckSignature() | CheckPin(), Outcome.YES if answer.match:
                self._matched(visit, answer.match)
            case CheckStanding(attempt), Outcome.YES if visit.match:
                self._admit(visit, (attempt, visit.match.attempt))
            case CheckStanding(), Outcome.NO if visit.match:
                self._first = None
                self._matched(visit, visit.match)
            case PassOn(), Outcome.DELIVERED:
                self._note(DoorEvent.PASSED_ON, visit.attempts)
            case PassOn(), Outcome.YES:
                self._finish(Signal.GRANTED)
            case PassOn(), Outcome.UNTOLD:
                self._finish(Signal.IDLE)
            case _, Outcome.FAULT | Outcome.NO_PEN:
                self._finish(Signal.OUT_OF_ORDER)
            case _:
                self._finish(Signal.REFUSED)

    def _key(self, visit: Visit, character: str) -> None:
        if character == CLEAR and not visit.pin:
            self._finish(Signal.IDLE)
        elif character == CLEAR:
            visit.pin = ""
        elif character == ENTER:
            if visit.pin:
                self._check_pin(visit, visit.pin)
        elif visit.pin is None:
            self._wait_for_keys(visit, Signal.TYPE_PIN, PIN_SECONDS)
            visit.pin = character
        elif len(visit.pin) < MAX_PIN_DIGITS:
            visit.pin += character
        else:
            self._finish(Signal.REFUSED)

    def _check_pin(self, visit: Visit, pin: str) -> None:
        visit.pin, visit.has_tried = pin, True
        self._ask(visit, CheckPin(visit.badge, pin))

    def _matched(self, visit: Visit, match: Match) -> None:
        self._turns.end(visit.badge.name, self._now, matched=True)
        rule, first, by_pin = self._settings.two_people, self._first, visit.pin is not None
        if rule is None:
            self._admit(visit, (match.attempt,))
        elif first is None:
            self._finish(Signal.IDLE)
            self._first = FirstPerson(visit.badge, match, by_pin, self._now + rule.window_seconds)
        elif first.match.signer == match.signer or (first.by_pin and by_pin):
            self._finish(Signal.REFUSED)
        else:
            visit.match = match
            self._ask(visit, CheckStanding(first.match.attempt))

    def _admit(self, visit: Visit, attempts: tuple[str, ...]) -> None:
        if self._settings.panel:
            visit.attempts = attempts
            self._ask(visit, PassOn(visit.badge))
        else:
            self._finish(Signal.IDLE)
            self._doorway.admit(attempts, self._now)

    def _ask_to_sign(self, visit: Visit) -> None:
        self._ask(visit, CheckSignature(visit.badge))
        visit.give_up_at += self._settings.sign_seconds
        visit.tries += 1
        visit.takes_keys = True

    def _ask(self, visit: Visit, question: Question) -> None:
        visit.question, visit.signal, visit.takes_keys = question, Signal.IDLE, False
        visit.give_up_at = self._now + ANSWER_SECONDS
        # Nobody signs before the prompt, so until then a daemon that is starting may take its time.
        is_due_at_once = isinstance(question, CheckPin | CheckStanding)
        visit.expires_at = self._now + SILENCE_SECONDS if is_due_at_once else inf

    def _wait_for_keys(self, visit: Visit, signal: Signal, seconds: float) -> None:
        visit.question, visit.signal, visit.takes_keys = None, signal, True
        visit.give_up_at, visit.expires_at = self._now + seconds, inf

    def _finish(self, verdict: Signal) -> None:
        """However a visit ends, the first of two people has to begin again."""
        if self._visit and not self._visit.has_tried:
            self._turns.end(self._visit.badge.name, self._now, matched=False)
        self._visit = self._first = None
        self._show(verdict)

    def _show(self, verdict: Signal) -> None:
        self._verdict = verdict
        self._verdict_until = inf if verdict is Signal.IDLE else self._now + VERDICT_SECONDS

    def _note(self, event: DoorEvent, attempts: tuple[str, ...]) -> None:
        self.notes.append(LogEvent(event, attempts, self._now))
