"""The policy's arithmetic, with time as an argument."""

import random
import time

import pytest

from edgesig.daemon.config import Policy
from edgesig.daemon.state import audit, history, lockout
from edgesig.daemon.state.audit import Entry, Kind, Note
from edgesig.daemon.state.database import Database
from edgesig.daemon.state.ledger import Ledger
from edgesig.daemon.state.store import Store

POLICY = Policy()


@pytest.fixture
def db(tmp_path):
    database = Database(tmp_path / "state.db", Ledger(tmp_path / "ledger"))
    with database.transaction() as connection:
        yield connection
    database.close()


def test_locks_double_up_to_the_cap(db):
    now, waits = 0, []
    for _ in range(13):
        lockout.charge(db, POLICY, "alice", now)
        waits.append(lockout.wait_seconds(db, POLICY, "alice", now))
        now += waits[-1]
    assert waits == [0, 0, 0, 0, 60, 120, 240, 480, 960, 1920, 3600, 3600, 3600]
    assert lockout.lock_seconds(POLICY, 100_000) == 3600
    assert lockout.wait_seconds(db, POLICY, "bob", now - 1) == 0


def test_many_failures_slow_everyone_down_until_they_age(db):
    for user in range(21):
        assert lockout.wait_seconds(db, POLICY, "alice", user) == 0
        lockout.charge(db, POLICY, str(user), user)
    assert lockout.wait_seconds(db, POLICY, "alice", 20) == 15
    assert lockout.wait_seconds(db, POLICY, "alice", 35) == 0
    lockout.charge(db, POLICY, "late", 620)
    assert lockout.wait_seconds(db, POLICY, "alice", 620) == 0


def test_a_rush_of_honest_arrivals_never_slows_the_door(db):
    chance, refusals = random.Random(1), 0
    for arrival in range(120):
        now, user = arrival * 7.5, str(arrival)
        for _ in range(POLICY.lockout_failures):
            assert lockout.slowed_until(db, POLICY, now) is None
            lockout.charge(db, POLICY, user, now)
            if chance.random() > 0.35:  # over three times the usual share of refusals
                lockout.clear(db, user)
                break
            refusals += 1
    assert refusals > 2 * POLICY.slowdown_failures


@pytest.mark.parametrize("leap", [-1e9, 1e9])
def test_neither_a_reboot_nor_the_date_changes_a_lock(tmp_path, monkeypatch, leap):
    def boot(uptime, date):
        monkeypatch.setattr(time, "monotonic", lambda: uptime)
        monkeypatch.setattr(time, "time", lambda: date)
        return Store(tmp_path, POLICY)

    store = boot(uptime=2e9, date=2e9)
    for _ in range(5):
        store.start(lambda db, now: lockout.charge(db, POLICY, "alice", now)).result()
    monkeypatch.setattr(time, "monotonic", lambda: 2e9 + 20)
    store.close()

    store = boot(uptime=2e9 + leap, date=2e9 + leap)
    assert store.start(lambda db, now: lockout.wait_seconds(db, POLICY, "alice", now)).result() == 40
    store.close()


def test_the_history_keeps_each_users_newest(db, monkeypatch):
    monkeypatch.setattr(history, "KEPT", 32)
    history.remember(db, "bob", b"b")
    for number in range(40):
        history.remember(db, "alice", bytes([number]))
    assert history.profiles(db, "alice") == [bytes([number]) for number in range(8, 40)]
    assert history.profiles(db, "bob") == [b"b"]


def test_the_summary_ranks_by_the_share_refused(db):
    for user, matches, refusals in [("busy", 90, 10), ("drifted", 2, 6), ("once", 0, 1), ("sure", 5, 0)]:
        for outcome in ["match"] * matches + ["no_match"] * refusals + ["interrupted"]:
            audit.append(db, Note(Kind.SCORED, Entry("", "door", "verify", user, outcome, None)), 0, 0)
    ranked = [(tally.user, tally.attempts, tally.refused) for tally in audit.summary(db)]
    assert ranked == [("drifted", 8, 6), ("once", 1, 1), ("busy", 100, 10), ("sure", 5, 0)]
