"""State that is damaged, full or read-only opens no door, and recovery readmits nobody."""

import asyncio
import os
import resource
import shutil
import sqlite3
import stat
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from edgesig.daemon.config import Policy
from edgesig.daemon.state import audit, history, lockout
from edgesig.daemon.state.database import VERSION, DamagedState, Database, StateError
from edgesig.daemon.state.ledger import Ledger
from edgesig.daemon.state.store import Store
from tests.support.data import ROOT
from tests.support.signers import log_of, refusal, submit


def overwrite(path, start=0):
    with path.open("r+b") as stream:
        stream.seek(start)
        stream.write(b"\xa5" * (path.stat().st_size - start))


def open_and_write(folder):
    with (
        closing(Database(folder / "state.db", Ledger(folder / "ledger"))) as database,
        database.transaction() as db,
    ):
        db.execute("UPDATE clock SET seconds = seconds + 1")


@pytest.mark.parametrize(
    "damage",
    [
        overwrite,
        lambda p: overwrite(p, 8192),
        lambda p: os.truncate(p, 0),
        lambda p: os.truncate(p, 5000),
        os.unlink,
    ],
    ids=["overwritten", "partly overwritten", "emptied", "cut", "deleted"],
)
def test_damage_is_never_taken_for_a_fresh_start(tmp_path, damage):
    open_and_write(tmp_path)
    damage(tmp_path / "state.db")
    with pytest.raises(DamagedState, match="edgesig recover"):
        open_and_write(tmp_path)
    with closing(Store(tmp_path, Ledger(tmp_path / "ledger"), Policy())) as records:
        assert [asyncio.run(records.recover()) for _ in range(2)] == [True, False]
    open_and_write(tmp_path)


def test_a_newer_state_is_refused_and_not_replaced(tmp_path):
    open_and_write(tmp_path)
    with closing(sqlite3.connect(tmp_path / "state.db")) as db:
        db.execute(f"PRAGMA user_version = {VERSION + 1}")
    records = Store(tmp_path, Ledger(tmp_path / "ledger"), Policy())
    with closing(records), pytest.raises(StateError, match="newer than this edgesig"):
        asyncio.run(records.recover())


def test_a_read_only_state_says_so():
    uid = os.geteuid()
    os.seteuid(uid or 65534)  # root may write anything
    try:
        with tempfile.TemporaryDirectory() as name:
            open_and_write(Path(name))
            Path(name, "state.db").chmod(0o400)
            with pytest.raises(StateError, match="read-only"):
                open_and_write(Path(name))
    finally:
        os.seteuid(uid)


def test_a_full_disk_opens_no_door_until_there_is_room(start_door, signers):
    door, ink = start_door(), signers.genuine("alice")
    resource.prlimit(door.process.pid, resource.RLIMIT_FSIZE, (1000, resource.RLIM_INFINITY))
    for _ in range(2):
        error = refusal(door.sign, "alice", ink)
        assert error.name == "PenUnavailable" and "full" in error.parameters["reason"]
    assert "full" in door.admin("Status")["problems"][0]
    assert refusal(door.admin, "Recover").name == "Failed"
    door.admin("Revoke", user="bob")

    resource.prlimit(door.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    assert door.sign("alice", ink) == "match"
    assert refusal(door.sign, "bob", None).name == "NotEnrolled"


def test_recovery_readmits_nobody_though_every_file_was_overwritten(start_door, signers):
    door = start_door()
    door.admin("Revoke", user="bob")
    door.stop()
    for path in filter(Path.is_file, door.state.rglob("*")):
        overwrite(path)
    door.start()
    assert "edgesig recover" in door.output
    assert "edgesig recover" in refusal(submit, door, "alice", signers.genuine("alice")).parameters["reason"]
    assert door.admin("Recover") == {"replaced": True}
    assert submit(door, "alice", signers.genuine("alice")) == "match"
    assert refusal(submit, door, "bob", signers.genuine("bob")).name == "NotEnrolled"

    (door.state / "state.db").unlink()
    assert "is gone" in refusal(submit, door, "alice", signers.genuine("alice")).parameters["reason"]


def test_what_the_daemon_creates_is_private_and_holds_no_ink(door, signers):
    door.sign("alice", signers.genuine("alice"))
    assert set(log_of(door, limit=1)[0]) == {"time", "peer", "action", "user", "outcome", "reason"}
    paths = [door.state, *door.state.rglob("*"), door.admin_socket]
    assert [path for path in paths if stat.S_IMODE(path.stat().st_mode) & 0o077] == []
    assert stat.S_IMODE(door.socket.stat().st_mode) == 0o660
    assert "alice" not in door.output


@pytest.mark.parametrize("version", range(1, VERSION + 1))
def test_the_state_of_every_version_opens(tmp_path, version):
    folder = shutil.copytree(ROOT / f"tests/fixtures/state/v{version}", tmp_path / "state")
    ledger = Ledger(folder / "ledger")
    assert (ledger.revoked(), ledger.is_erased("carol"), ledger.is_revoked("alice")) == (["bob"], True, False)
    with closing(Store(folder, ledger, Policy())) as records:
        assert [lock["user"] for lock in records.start(lockout.locks).result()] == ["alice"]
        assert len(records.start(lambda db, _: history.profiles(db, "alice")).result()) == 1
        tally = {"user": "alice", "attempts": 6, "refused": 5}
        assert records.start(lambda db, _: audit.summary(db)).result() == [tally]
