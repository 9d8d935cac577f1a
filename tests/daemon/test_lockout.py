"""The policy's arithmetic, with time as an argument."""

import random
import time

import pytest

from edgesig.bundle.cipher import Cipher
from edgesig.daemon.config import DaemonSettings
from edgesig.daemon.state import audit, lockout
from edgesig.daemon.state.audit import Entry, Kind, PendingEntry
from edgesig.daemon.state.database import Database
from edgesig.daemon.state.ledger import Ledger
from edgesig.daemon.state.records import DoorRecords
from edgesig.daemon.state.store import Store
from edgesig.matching.replay import MAX_HISTORY
from edgesig.protocol.records import Record, RecordKind

SETTINGS = DaemonSettings()
CIPHER = Cipher(bytes(32), b"")


@pytest.fixture
def db(tmp_path):
    database = Database(tmp_path / "state.db", Ledger(tmp_path / "ledger"), lambda: CIPHER)
    with database.transaction() as connection:
        yield connection
    database.close()


def test_locks_double_up_to_the_cap(db):
    now, waits = 0, []
    for _ in range(13):
        lockout.charge(db, SETTINGS, "alice", now)
        waits.append(lockout.wait_seconds(db, SETTINGS, "alice", now))
        now += waits[-1]
    assert waits == [0, 0, 0, 0, 60, 120, 240, 480, 960, 1920, 3600, 3600, 3600]
    assert lockout.lock_seconds(SETTINGS, 100_000) == 3600
    assert lockout.wait_seconds(db, SETTINGS, "bob", now - 1) == 0


def test_many_failures_slow_everyone_down_until_they_age(db):
    for user in range(21):
        assert lockout.wait_seconds(db, SETTINGS, "alice", user) == 0
        lockout.charge(db, SETTINGS, str(user), user)
    assert lockout.wait_seconds(db, SETTINGS, "alice", 20) == 15
    assert lockout.wait_seconds(db, SETTINGS, "alice", 35) == 0
    lockout.charge(db, SETTINGS, "late", 620)
    assert lockout.wait_seconds(db, SETTINGS, "alice", 620) == 0


def test_a_rush_of_honest_arrivals_never_slows_the_door(db):
    chance, refusals = random.Random(1), 0
    for arrival in range(120):
        now, user = arrival * 7.5, str(arrival)
        for _ in range(SETTINGS.lockout_failures):
            assert lockout.slowed_until(db, SETTINGS, now) is None
            lockout.charge(db, SETTINGS, user, now)
            if chance.random() > 0.35:  # over three times the usual share of refusals
                lockout.clear(db, user)
                break
            refusals += 1
    assert refusals > 2 * SETTINGS.slowdown_failures


@pytest.mark.parametrize("leap", [-1e9, 1e9])
def test_neither_a_reboot_nor_the_date_changes_a_lock(tmp_path, monkeypatch, leap):
    def boot(uptime, date):
        monkeypatch.setattr(time, "monotonic", lambda: uptime)
        monkeypatch.setattr(time, "time", lambda: date)
        return Store(tmp_path, SETTINGS)

    store = boot(uptime=2e9, date=2e9)
    for _ in range(5):
        store.start(lambda db, now: lockout.charge(db, SETTINGS, "alice", now)).result()
    monkeypatch.setattr(time, "monotonic", lambda: 2e9 + 20)
    store.close()

    store = boot(uptime=2e9 + leap, date=2e9 + leap)
    assert store.start(lambda db, now: lockout.wait_seconds(db, SETTINGS, "alice", now)).result() == 40
    store.close()


def test_the_history_keeps_each_persons_last_entries_even_if_the_clock_goes_back(db):
    records, entries = DoorRecords(db, CIPHER), [b"%d" % number for number in range(MAX_HISTORY + 8)]
    records.add(Record("1", "bob", RecordKind.ACCEPTED, 0, data=b"b"))
    for number, entry in enumerate(entries):
        records.add(Record(str(number), "alice", RecordKind.ACCEPTED, 2e9 - number, data=entry))
    assert sorted(records.history("alice")) == sorted(entries[8:])
    assert records.history("bob") == [b"b"]


def test_the_summary_ranks_by_the_share_refused(db):
    for user, matches, refusals in [("busy", 90, 10), ("drifted", 2, 6), ("once", 0, 1), ("sure", 5, 0)]:
        for outcome in ["match"] * matches + ["no_match"] * refusals + ["interrupted"]:
            audit.append(
                db, PendingEntry(Kind.SCORED, Entry("", "door", "verify", user, outcome, None)), 0, 0
            )
    ranked = [(tally.user, tally.attempts, tally.refused) for tally in audit.summary(db)]
    assert ranked == [("drifted", 8, 6), ("once", 1, 1), ("busy", 100, 10), ("sure", 5, 0)]
