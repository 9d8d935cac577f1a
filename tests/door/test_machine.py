"""The controller's logic, on a clock of the test's own."""

from itertools import count

import pytest

from edgesig.door.badges import Badge, Misread
from edgesig.door.events import (
    Answer,
    CheckPin,
    CheckSignature,
    CheckStanding,
    Condition,
    Contact,
    Key,
    Match,
    Outcome,
    PassOn,
)
from edgesig.door.machine import Machine
from edgesig.door.settings import (
    Bus,
    ExitButton,
    KeyboardReader,
    Relay,
    Sensor,
    Settings,
    TwoPeople,
    WiegandReader,
)
from edgesig.door.signals import Signal

SENSOR = Sensor(line=6, open="high")


class Door(Machine):
    def __init__(self, **settings):
        wiring = {"reader": (WiegandReader(d0=1, d1=2),), "relay": Relay(line=17, active="high")}
        super().__init__(Settings(**wiring | settings))
        self.time, self.attempts = 100.0, count(1)

    @property
    def log(self):
        return [" ".join([note.event, *note.attempts]) for note in self.notes]

    def tell(self, *events):
        for event in events:
            self.handle(event, self.time)

    def wait(self, seconds):
        """Time passes as it does for the service, which sleeps until each deadline."""
        self.time += seconds
        while self.deadline <= self.time:
            self.advance(self.deadline)

    def answer(self, outcome, user=None):
        self.tell(Answer(self.question, outcome, user and Match(user, f"{user}{next(self.attempts)}")))

    def type(self, keys):
        self.tell(*map(Key, keys))

    def visit(self, user, badge=None, pin=False):
        self.tell(Badge(badge or user))
        if pin:
            self.type("1234#")
        self.answer(Outcome.YES, user)
        if isinstance(self.question, CheckStanding):
            self.answer(Outcome.YES)

    def move(self, *positions):
        self.tell(*(Contact("sensor", position == "open") for position in positions))


def test_a_match_unlocks_for_the_set_time():
    door = Door()
    door.tell(Badge("7"))
    assert (door.question.badge, door.signal) == (Badge("7"), Signal.IDLE)
    door.answer(Outcome.READY)
    assert (door.unlocked, door.signal) == (False, Signal.SIGN_NOW)
    door.answer(Outcome.YES, "alice")
    door.wait(4.9)
    assert (door.unlocked, door.signal) == (True, Signal.GRANTED)
    door.wait(0.2)
    assert (door.unlocked, door.signal, door.log) == (False, Signal.IDLE, ["unlocked alice1"])


@pytest.mark.parametrize(
    ("outcomes", "signal"),
    [
        ([Outcome.NO], Signal.REFUSED),
        ([Outcome.RETRY] * 3, Signal.REFUSED),
        ([Outcome.YES], Signal.REFUSED),  # names nobody
        ([Outcome.PIN_ONLY], Signal.REFUSED),
        ([Outcome.NO_PEN], Signal.OUT_OF_ORDER),
        ([Outcome.READY, Outcome.FAULT], Signal.OUT_OF_ORDER),
    ],
)
def test_without_a_keypad_anything_else_ends_the_visit(outcomes, signal):
    door = Door(reader=(KeyboardReader(device="usb"),))
    door.tell(Badge("7"))
    for outcome in outcomes:
        assert isinstance(door.question, CheckSignature)
        door.answer(outcome)
    assert (door.unlocked, door.signal, door.question) == (False, signal, None)
    door.wait(2)
    assert door.signal is Signal.IDLE


def test_a_swipe_during_an_attempt_is_dropped():
    door = Door()
    door.tell(Badge("7"), Badge("8"), Misread("noise"))
    assert door.question.badge.name == "7"
    door.answer(Outcome.NO)
    door.wait(3)
    assert door.question is None


def test_a_match_that_comes_too_late_opens_nothing_even_for_the_same_badge():
    door = Door()
    door.tell(Badge("7"))
    late = Answer(door.question, Outcome.YES, Match("alice", "1"))
    door.time += 76
    door.tell(late)
    assert (door.unlocked, door.signal) == (False, Signal.OUT_OF_ORDER)
    door.tell(Badge("7"), late)
    assert not door.unlocked


@pytest.mark.parametrize("outcome", [Outcome.READY, Outcome.PIN_ONLY, Outcome.NO_PEN])
def test_a_pin_follows_the_swipe_and_is_for_the_daemon_to_judge(outcome):
    door = Door()
    door.type("99")
    door.tell(Badge("7"))
    door.answer(outcome)
    door.type("#5")
    assert (door.question, door.signal) == (None, Signal.TYPE_PIN)
    door.type("*0123#4")
    assert isinstance(door.question, CheckPin) and door.question.pin == "0123" and not door.unlocked
    door.answer(Outcome.YES, "alice")
    assert door.unlocked


@pytest.mark.parametrize(("keys", "seconds"), [("*", 0), ("1**", 0), ("1" * 13, 0), ("12", 30)])
def test_a_pin_that_is_given_up_frees_the_door(keys, seconds):
    door = Door()
    door.tell(Badge("7"))
    door.type(keys)
    door.wait(seconds)
    door.tell(Badge("8"))
    assert door.question.badge.name == "8"


def test_keys_do_not_interrupt_someone_who_is_writing():
    door = Door()
    door.tell(Badge("7"))
    door.answer(Outcome.WRITING)
    door.type("*1#")
    assert isinstance(door.question, CheckSignature)


def test_a_problem_shows_until_it_is_mended():
    door = Door()
    door.tell(Condition("daemon", "no pen"), Condition("reader 1"))
    assert door.signal is Signal.OUT_OF_ORDER
    door.tell(Condition("daemon"))
    assert door.signal is Signal.IDLE


@pytest.mark.parametrize("pins", [(False, False), (True, False), (False, True)])
def test_two_people_make_one_opening(pins):
    door = Door(two_people=TwoPeople())
    door.visit("alice", pin=pins[0])
    door.tell(Badge("alice"))  # her badge lingers at the reader
    door.wait(59)
    assert (door.unlocked, door.signal) == (False, Signal.NEXT_PERSON)
    door.visit("bob", pin=pins[1])
    assert (door.unlocked, door.log) == (True, ["unlocked alice1 bob2"])
    door.wait(6)
    door.visit("carol")
    assert not door.unlocked


@pytest.mark.parametrize(
    "between",
    [
        lambda door: door.wait(60),
        lambda door: door.visit("alice", badge="her other one"),
        lambda door: door.visit("carol", pin=True),
        lambda door: door.tell(Misread("another site's")),
        lambda door: (door.tell(Badge("carol")), door.answer(Outcome.NO)),
        lambda door: (door.tell(Badge("carol")), door.answer(Outcome.FAULT)),
    ],
)
def test_the_first_of_two_has_to_begin_again(between):
    door = Door(two_people=TwoPeople())
    door.visit("alice", pin=True)
    between(door)
    door.visit("bob")
    assert (door.log, door.signal) == ([], Signal.NEXT_PERSON)


def test_when_the_first_no_longer_stands_the_second_becomes_the_first():
    door = Door(two_people=TwoPeople())
    door.visit("alice")
    door.tell(Badge("bob"))
    door.answer(Outcome.YES, "bob")
    assert door.question.attempt == "alice1"
    door.answer(Outcome.NO)
    assert not door.unlocked
    door.visit("carol")
    assert door.log == ["unlocked bob2 carol3"]


@pytest.mark.parametrize(
    ("outcome", "signal"),
    [(Outcome.YES, Signal.GRANTED), (Outcome.NO, Signal.REFUSED), (Outcome.UNTOLD, Signal.IDLE)],
)
def test_a_panel_has_the_last_word(outcome, signal):
    door = Door(relay=None, panel=Bus(port="bus"))
    door.visit("alice")
    assert isinstance(door.question, PassOn) and (door.log, door.signal) == ([], Signal.IDLE)
    door.answer(Outcome.DELIVERED)
    door.answer(outcome)
    assert (door.log, door.signal, door.unlocked) == (["passed_on alice1"], signal, False)


def test_the_door_relocks_on_closing_and_a_second_opening_is_forced():
    door = Door(sensor=SENSOR)
    door.move("closed")
    door.visit("alice")
    door.move("open")
    assert door.unlocked
    door.move("closed")
    assert not door.unlocked
    door.move("open", "closed")
    assert door.log == ["unlocked alice1", "opened alice1", "forced", "closed"]


@pytest.mark.parametrize(
    ("seconds", "log"),
    [(6, ["opened alice1", "held", "closed"]), (8, ["never_opened alice1", "forced", "held", "closed"])],
)
def test_an_opening_counts_only_just_after_the_pulse(seconds, log):
    door = Door(sensor=SENSOR)
    door.move("closed")
    door.visit("alice")
    door.wait(seconds)
    door.move("open")
    door.wait(100)
    door.move("closed")
    assert door.log[1:] == log


def test_a_door_found_open_is_not_forced_and_closing_it_robs_nobody_of_their_pulse():
    door = Door(sensor=SENSOR)
    door.move("open")
    door.visit("alice")
    door.move("closed")
    assert (door.unlocked, door.log) == (True, ["unlocked alice1", "opened alice1"])


@pytest.mark.parametrize("unlocks", [False, True])
def test_the_exit_button_excuses_an_opening_and_unlocks_only_if_set_to(unlocks):
    door = Door(sensor=SENSOR, exit_button=ExitButton(line=5, active="low", unlocks=unlocks))
    door.move("closed")
    door.tell(Contact("exit_button", True))  # found so at the start
    assert not door.unlocked
    door.tell(Contact("exit_button", False), Contact("exit_button", True))
    assert door.unlocked == unlocks
    door.wait(20)
    assert not door.unlocked
    door.tell(Contact("exit_button", False))
    door.move("open", "closed")
    assert door.log == ["exit", "opened"]
