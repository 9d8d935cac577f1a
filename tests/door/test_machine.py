"""The controller's logic, on a clock of the test's own."""

from itertools import count

import pytest

from edgesig.door.badges import Badge, Misread, PinOrBadge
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
from edgesig.door.settings import (
    Bus,
    DoorSettings,
    ExitButton,
    KeyboardReader,
    Relay,
    Sensor,
    TwoPeople,
    WiegandReader,
)
from edgesig.door.signals import Signal

SENSOR = Sensor(line=6, open="high")


class Door(Machine):
    def __init__(self, **settings):
        wiring = {"reader": (WiegandReader(d0=1, d1=2),), "relay": Relay(line=17, active="high")}
        super().__init__(DoorSettings(**wiring | settings))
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

    def pass_seconds(self, seconds):
        """With a daemon that keeps answering."""
        for _ in range(round(10 * seconds)):
            self.wait(0.1)
            if isinstance(self.question, CheckSignature):
                self.answer(Outcome.ALIVE)

    def answer(self, outcome, user=None):
        self.tell(Reply(self.question, outcome, user and Match(user, f"{user}{next(self.attempts)}")))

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
        self.tell(*(InputChange("sensor", position == "open") for position in positions))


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
    late = Reply(door.question, Outcome.YES, Match("alice", "1"))
    door.time += 76
    door.tell(late)
    assert (door.unlocked, door.signal) == (False, Signal.OUT_OF_ORDER)
    door.tell(Badge("7"), late)
    assert not door.unlocked


@pytest.mark.parametrize("keys", ["1234#", ""], ids=["PIN", "signature"])
@pytest.mark.parametrize(("stall", "opens"), [(4, True), (6, False), (25, False)])
def test_a_verdict_expires_when_the_daemon_has_been_silent(keys, stall, opens):
    door = Door()
    door.tell(Badge("7"))
    door.wait(8)  # the daemon is starting
    door.answer(Outcome.READY)
    door.pass_seconds(10)
    door.type(keys)
    verdict = Reply(door.question, Outcome.YES, Match("alice", "1"))
    door.wait(stall)
    door.tell(verdict)
    assert door.unlocked == opens


@pytest.mark.parametrize("period", [0.2, 0.5, 1, 1.9, 3, 5, 10, 30])
@pytest.mark.parametrize("bob_comes_after", [0.6, 2, 4.5, 12, 33])
@pytest.mark.parametrize("wallet", [["alice"], ["alice", "her bus pass"]])
def test_a_card_left_on_the_reader_never_gets_the_next_persons_signature(period, bob_comes_after, wallet):
    door, next_read = Door(), 0

    def pass_time(seconds):
        nonlocal next_read
        for _ in range(round(10 * seconds)):
            if door.time >= next_read:
                door.tell(*map(Badge, wallet))
                next_read = door.time + period
            door.pass_seconds(0.1)

    def sign(user):
        door.answer(Outcome.WRITING)
        pass_time(2)
        assert door.question.badge.name == user
        door.answer(Outcome.YES, user)

    pass_time(2)
    sign("alice")
    pass_time(bob_comes_after)
    door.tell(Badge("bob"))
    pass_time(3)
    sign("bob")
    assert door.log == ["unlocked alice1", "unlocked bob2"]


@pytest.mark.parametrize("outcomes", [[], [Outcome.WRITING, Outcome.NO]], ids=["unsigned", "refused"])
def test_the_card_of_someone_who_gave_up_makes_way_too(outcomes):
    door = Door()
    door.tell(Badge("alice"))
    for outcome in outcomes:
        door.answer(outcome)
    for badge in ["alice"] * 3 + ["bob", "alice"]:
        door.pass_seconds(1)
        door.tell(Badge(badge))
    assert door.question.badge.name == "bob"


@pytest.mark.parametrize(("read_while_signing", "holder"), [(True, "bob"), (False, "alice")])
def test_after_a_refusal_a_second_try_keeps_its_turn_but_a_slow_repeat_does_not(read_while_signing, holder):
    door = Door()
    door.tell(Badge("alice"))
    door.answer(Outcome.WRITING)
    door.pass_seconds(3)
    door.tell(*[Badge("alice")] * read_while_signing)
    door.answer(Outcome.NO)
    for badge in ("alice", "bob"):
        door.pass_seconds(3)
        door.tell(Badge(badge))
    assert door.question.badge.name == holder


def test_a_card_that_lies_there_prompts_once_and_works_again_when_lifted():
    door, prompts = Door(), set()
    for _ in range(100):
        door.tell(Badge("alice"))
        prompts.add(door.question)
        if door.question:
            door.answer(Outcome.NO)  # nobody signed
        door.wait(1)
    door.wait(2)
    door.tell(Badge("alice"))
    assert len(prompts - {None}) == 1 and door.question


def test_a_repeat_does_not_prompt_someone_whose_swipe_was_dropped():
    door = Door()
    door.tell(Badge("alice"))
    door.answer(Outcome.WRITING)
    door.wait(2)
    door.tell(Badge("bob"))
    door.answer(Outcome.YES, "alice")
    door.wait(3)
    door.tell(Badge("alice"))
    assert door.question is None


def test_a_whole_pin_counts_only_after_a_swipe():
    door, pin = Door(), PinOrBadge("00001234", Badge("1234"))
    door.tell(pin)
    assert door.question.badge.name == "1234"
    door.answer(Outcome.NO)
    door.wait(3)
    door.tell(Badge("7"), PinOrBadge("00000007", Badge("7")), pin)
    assert (door.question.badge.name, door.question.pin) == ("7", "00001234")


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
    door.tell(InputChange("exit_button", True))  # found so at the start
    assert not door.unlocked
    door.tell(InputChange("exit_button", False), InputChange("exit_button", True))
    assert door.unlocked == unlocks
    door.wait(20)
    assert not door.unlocked
    door.tell(InputChange("exit_button", False))
    door.move("open", "closed")
    assert door.log == ["exit", "opened"]
