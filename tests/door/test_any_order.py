"""In any order of swipes, verdicts, faults and restarts, the lock opens only after a match for that swipe."""

import random
from collections import Counter
from dataclasses import dataclass
from math import inf

import pytest

from edgesig.door.badges import Badge, Misread
from edgesig.door.events import (
    CheckPin,
    CheckSignature,
    CheckStanding,
    Condition,
    InputChange,
    Key,
    Match,
    Outcome,
    PassOn,
    Reply,
)
from edgesig.door.machine import Machine
from edgesig.door.settings import Bus, DoorSettings, ExitButton, Relay, Sensor, TwoPeople, WiegandReader

PULSE, WINDOW = 5, 60
OWNERS = {"1": "alice", "2": "alice", "3": "bob", "4": "carol"}
RELAY = {
    "relay": Relay(line=17, active="high", seconds=PULSE),
    "sensor": Sensor(line=6, open="high"),
    "exit_button": ExitButton(line=5, active="low"),
}
PANEL = {"panel": Bus(port="bus")}
PROGRESS = (Outcome.READY, Outcome.ALIVE, Outcome.WRITING, Outcome.RETRY, Outcome.PIN_ONLY, Outcome.NO_PEN)


@dataclass
class Matched:
    swipe: Badge
    match: Match
    by_pin: bool
    time: float


class World:
    """Does anything to the controller, and keeps its own account of who has earned an opening."""

    def __init__(self, settings, seed):
        self.settings, self.random = settings, random.Random(seed)
        self.pick = self.random.choice
        self.now, self.openings, self.questions = 0.0, 0, []
        self.restart()

    def restart(self):
        self.machine = Machine(self.settings)
        self.swipes, self.matches = [], []  # those made while nobody was at the door, and not yet used
        self.unlocked_until, self.passing, self.writing = -inf, None, None

    def step(self):
        action = self.random.choices(
            [self.swipe, self.answer, self.stale_answer, self.type, self.noise, self.wait, self.restart],
            [20, 45, 8, 8, 5, 12, 1],
        )[0]
        self.machine.advance(self.now)
        earned = action()
        question = self.machine.question
        if question and question not in self.questions[-1:]:
            self.questions.append(question)
        if earned:
            self.openings += 1
            self.unlocked_until, self.passing = self.now + PULSE, earned
            assert self.machine.unlocked or isinstance(question, PassOn)
        assert not self.machine.unlocked or (self.settings.relay and self.now < self.unlocked_until)
        assert not isinstance(question, PassOn) or question.badge is self.passing
        assert self.machine.deadline > self.now

    def tell(self, event):
        self.machine.handle(event, self.now)

    def swipe(self):
        badge, busy = Badge(self.pick(list(OWNERS))), self.machine.question
        self.tell(badge)
        if (
            isinstance(busy, CheckSignature)
            and busy is not self.writing
            and self.machine.question is not busy
        ):
            self.swipes, busy = [], None  # it took the turn of a card that was left behind
        if not busy:
            self.swipes.append(badge)

    def answer(self):
        """Gives the swipe that this answer entitles to an opening, if any."""
        question, outcome = self.machine.question, self.pick([*Outcome, *[Outcome.YES] * 15])
        if isinstance(question, CheckSignature | CheckPin):
            assert any(question.badge is swipe for swipe in self.swipes)
            self.writing = question if outcome is Outcome.WRITING else self.writing
            match = Match(OWNERS[question.badge.name], str(len(self.questions)))
            self.tell(Reply(question, outcome, match))
            if outcome is Outcome.YES:
                self.swipes.clear()
                self.matches.append(Matched(question.badge, match, isinstance(question, CheckPin), self.now))
                return None if self.settings.two_people else question.badge
        elif question:
            self.tell(Reply(question, outcome))
            if isinstance(question, CheckStanding) and outcome is Outcome.YES:
                first, second = self.matches[-2:]
                assert first.match.attempt == question.attempt and second.time - first.time < WINDOW
                assert first.match.signer != second.match.signer and not (first.by_pin and second.by_pin)
                self.matches.clear()
                return second.swipe
            if isinstance(question, CheckStanding) and outcome is Outcome.NO:
                del self.matches[:-1]
                return None
        if question and outcome not in PROGRESS:
            self.matches.clear()
        return None

    def stale_answer(self):
        if old := [question for question in self.questions[-5:] if question is not self.machine.question]:
            self.tell(Reply(self.pick(old), Outcome.YES, Match("alice", "stale")))

    def type(self):
        for key in self.pick(["1234#", "1234#", "1", "*", "#"]):
            self.tell(Key(key))

    def noise(self):
        contact = InputChange(self.pick(["sensor", "exit_button"]), self.pick([False, True]))
        self.tell(
            self.pick([contact, contact, Misread("parity"), Condition("daemon", self.pick([None, "down"]))])
        )

    def wait(self):
        self.now += self.pick([0.1, 1, 4.9, 5, 20, 59, 100])
        self.machine.advance(self.now)


@pytest.mark.parametrize("lock", [RELAY, PANEL], ids=["relay", "panel"])
@pytest.mark.parametrize("rule", [None, TwoPeople(window_seconds=WINDOW)], ids=["one", "two"])
def test_the_lock_opens_only_after_a_match_for_that_swipe(lock, rule):
    world = World(DoorSettings(reader=(WiegandReader(d0=1, d1=2),), two_people=rule, **lock), seed=1)
    asked = Counter()
    for _ in range(30_000):
        world.step()
        asked[type(world.machine.question)] += 1
    assert world.openings > 100 and asked[CheckPin] > 100
