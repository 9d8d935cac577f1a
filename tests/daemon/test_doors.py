"""What a door controller needs: PINs, whether a match still stands, and its own entries in the log."""

import time

import pytest

from edgesig.bundle.pins import hash_pin
from edgesig.protocol.admin import Forget, Revoke, Status, Unlock
from edgesig.protocol.verifier import Check, DoorEvent, LogDoor, Stands, Verify, VerifyPin
from tests.support.signers import log_of, refusal

PIN = "90210555"


@pytest.fixture(scope="module")
def pin():
    return hash_pin(PIN)


def test_a_pin_shares_the_lockout_and_is_logged_as_one(start_door, amend, signers, pin):
    ended = hash_pin(PIN, until=time.time() - 1)
    door = start_door(amend({"alice": {"pin": pin}, "locum": {"pin": ended}}), lockout_failures=3)
    answer = door.ask(VerifyPin("0042", PIN))
    assert (answer.state, answer.user, answer.receipt) == ("match", "alice", None)
    assert [door.ask(VerifyPin(user, PIN)).state for user in ("bob", "locum")] == ["no_match"] * 2
    logged = [(entry["action"], entry["reason"]) for entry in log_of(door)]
    assert logged == [("verify_pin", reason) for reason in (None, "no_pin", "expired")]

    door.submit("alice", signers.forged("alice"))
    assert [door.ask(VerifyPin("alice", wrong)).user for wrong in ("", PIN + "\0")] == [None, None]
    assert refusal(door.ask, VerifyPin("alice", PIN)).name == "Locked"
    assert refusal(door.ask, Check("0042")).seconds > 0
    door.ask(Unlock())
    door.ask(Revoke("alice"))
    assert refusal(door.ask, VerifyPin("alice", PIN)).name == "NotEnrolled"
    assert not any(PIN.encode() in path.read_bytes() for path in door.state.rglob("*") if path.is_file())


def test_someone_who_cannot_sign_needs_no_pen(start_door, amend, pin):
    door = start_door(amend({"dee": {"pin": pin}}), pen="none")
    assert door.ask(Status()).problems == []
    assert refusal(door.ask, Verify("dee")).name == "PinOnly"
    assert refusal(door.ask, Check(pad=True)).code == "no_pen"
    assert door.ask(VerifyPin("dee", PIN)).state == "match"
    door.ask(Forget("dee"))
    assert refusal(door.ask, VerifyPin("dee", PIN)).name == "NotEnrolled"


def test_a_pin_may_follow_a_hang_up_at_once(start_door, amend, pin):
    door = start_door(amend({"alice": {"pin": pin}}))
    with door.client() as client:
        next(client.follow(Verify("alice")))
    assert door.ask(VerifyPin("alice", PIN)).state == "match"


def test_a_match_stands_until_access_is_withdrawn_or_the_daemon_restarts(start_door, amend):
    door = start_door(amend({name: {"pin": hash_pin(PIN)} for name in ("ann", "ben", "cy")}))
    attempts = [door.ask(VerifyPin(name, PIN)).attempt for name in ("ann", "ben", "cy")]
    attempts.append(door.ask(VerifyPin("cy", "0")).attempt)

    def standing():
        return [door.ask(Stands(attempt)).stands for attempt in attempts]

    assert standing() == [True, True, True, False]
    door.ask(LogDoor(DoorEvent.UNLOCKED, attempts[:2]))
    door.ask(LogDoor(DoorEvent.FORCED, [attempts[3]], ago=30))
    opening, forced = log_of(door, limit=2)
    assert (opening["user"], opening["partner"], opening["outcome"]) == ("ann", "ben", "unlocked")
    assert log_of(door, user="ben")[-1] == opening
    assert forced["user"] is None and forced["time"] < opening["time"]

    door.ask(Revoke("ann"))
    door.ask(Revoke("ann", lift=True))
    door.install(amend({"ben": {"pin": None}}))
    assert standing() == [False, False, True, False]
    door.restart()
    assert not any(standing())
