"""Lockout, replays and revocation in the running daemon."""

import math
import sqlite3
import time
from contextlib import closing

import numpy as np
import pytest

from edgesig.demo.kiosk import wait_until
from edgesig.ink.samples import DOWN, Ink, T
from edgesig.matching.patience import LEAST_SECONDS
from tests.support.signers import ODD_NAME, failures, log_of, refusal, states


def disguised(ink, rate=100):
    """Shifted, scaled and resampled."""
    t = np.arange(ink.column("t")[0], ink.column("t")[-1], 1 / rate)
    x, y, down, pressure = (
        np.interp(t, ink.column("t"), ink.column(c)) for c in ("x", "y", "down", "pressure")
    )
    return Ink.from_columns(t, 1.03 * x + 7, 1.03 * y - 4, down > 0.5, pressure=pressure)


def test_name_badge_pad_and_terminal_share_one_lock(door, signers):
    forged = signers.forged("alice")
    verdicts = [door.sign("alice", forged), door.sign("0042", forged)]
    verdicts += [door.submit(claim, forged) for claim in ("alice", "0042", "alice")]
    assert verdicts == ["no_match"] * 5
    for attempt in (door.sign, door.submit):
        error = refusal(attempt, "0042", signers.genuine("alice"))
        assert error.name == "Locked" and 0 < error.parameters["seconds"] <= 60
    assert [lock["user"] for lock in door.admin("Status")["locks"]] == ["alice"]
    assert door.submit("bob", signers.genuine("bob")) == "match"
    assert door.admin("Unlock", user="0042") == {"cleared": ["alice"]}
    assert door.sign("alice", signers.genuine("alice")) == "match"


def test_a_match_on_the_last_try_clears_the_count(door, signers):
    for _ in range(4):
        door.submit("bob", signers.forged("bob"))
    assert door.submit("bob", signers.genuine("bob")) == "match"
    assert door.admin("Status")["locks"] == [] and failures(door) == []


def test_locks_and_the_slowdown_pass_by_themselves(start_door, signers):
    door = start_door(lockout_failures=1, lockout_seconds=0.2, slowdown_failures=1, slowdown_seconds=1000)
    door.submit("alice", signers.forged("alice"))
    wait_until(lambda: not door.admin("Status")["locks"])
    assert door.submit("alice", signers.forged("alice")) == "no_match"
    assert door.admin("Status")["slowed"]
    assert refusal(door.submit, "bob", signers.forged("bob")).parameters["seconds"] > 900

    door.configure(slowdown_window_seconds=0.2)
    door.restart()
    wait_until(lambda: not door.admin("Status")["slowed"])
    assert door.submit("bob", signers.genuine("bob")) == "match"


def test_a_kill_loses_neither_a_charge_nor_the_replay_history(start_door, signers):
    door, accepted = start_door(lockout_failures=1), signers.genuine("bob")
    assert door.sign("bob", accepted) == "match"
    with door.client() as client:
        next(client.stream("Verify", user="alice", ink=True))
        door.pad.play(signers.forged("alice").samples(), speed=math.inf)
        wait_until(lambda: door.admin("Status")["locks"])
        door.kill()
    door.start()
    assert refusal(door.sign, "alice", None).name == "Locked"
    assert door.sign("bob", accepted) == "no_match"


def test_no_verdict_is_given_unless_the_charge_is_stored(door, signers):
    with door.client() as client, closing(sqlite3.connect(door.state / "state.db")) as intruder:
        replies = client.stream("Verify", user="alice")
        next(replies)
        intruder.execute("BEGIN IMMEDIATE")
        door.play(signers.genuine("alice"))
        error = refusal(list, replies)
    assert error.name == "PenUnavailable" and "another program" in error.parameters["reason"]


@pytest.mark.parametrize("original", ["reference", "accepted"])
def test_a_replay_is_no_match(door, signers, original):
    ink = signers.writers["alice"].genuine(0) if original == "reference" else signers.genuine("alice")
    if original == "accepted":
        assert door.submit("alice", ink) == "match"
    assert door.submit("alice", ink) == "no_match"
    assert door.submit("alice", disguised(ink)) == "no_match"
    assert [entry["reason"] for entry in log_of(door, limit=2)] == ["replay", "replay"]
    assert failures(door) == ["alice"]


def test_a_resampled_replay_is_no_match(door, signers):
    assert door.submit("bob", disguised(signers.writers["bob"].genuine(1), rate=200)) == "no_match"
    assert log_of(door, limit=1)[0]["reason"] == "replay"


def test_a_replay_at_the_pad_is_refused_no_sooner_than_any_forgery(door, signers):
    with door.client() as client:
        replies = client.stream("Verify", user="alice")
        next(replies)
        began = time.monotonic()
        door.pad.play(signers.writers["alice"].genuine(0).samples(), speed=math.inf)
        assert states(replies) == ["writing", "no_match"]
    assert time.monotonic() - began > LEAST_SECONDS / 2


def test_a_scribble_does_not_hide_the_replay_before_it(door, signers):
    copy = signers.writers["alice"].genuine(0)
    copy, scribble = copy[: len(copy) * 90 // 100], signers.forged("bob")
    copy.rows[-1, DOWN] = 0
    scribble.rows[:, T] += copy.column("t")[-1] + 0.5
    with door.client() as client:
        replies = client.stream("Verify", user="alice", ink=True)
        next(replies)
        door.play(Ink(np.vstack([copy.rows, scribble.rows]), copy.channels))
        assert states(replies)[-1] == "no_match"
    assert log_of(door, limit=1)[0]["reason"] == "replay"


def test_revoking_ends_an_attempt_until_it_is_lifted(door, signers):
    with door.client() as client:
        replies = client.stream("Verify", user=ODD_NAME)
        next(replies)
        assert door.admin("Revoke", user=ODD_NAME)["changed"]
        assert refusal(next, replies).name == "NotEnrolled"
    assert refusal(door.submit, ODD_NAME, signers.genuine(ODD_NAME)).name == "NotEnrolled"
    assert door.admin("Status")["revoked"] == [ODD_NAME]
    assert door.admin("Revoke", user=ODD_NAME, lift=True)["changed"]
    assert door.sign(ODD_NAME, signers.genuine(ODD_NAME)) == "match"
