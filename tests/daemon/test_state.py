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

from edgesig.bundle.cipher import Cipher
from edgesig.daemon.config import DaemonSettings
from edgesig.daemon.state.database import Database
from edgesig.daemon.state.errors import DamagedState, StateError
from edgesig.daemon.state.ledger import Ledger
from edgesig.daemon.state.schema import VERSION
from edgesig.daemon.state.store import Store
from tests.support.signers import log_of, refusal


def overwrite(path, start=0):
    with path.open("r+b") as stream:
        stream.seek(start)
        stream.write(b"\xa5" * (path.stat().st_size - start))


def open_and_write(folder):
    with (
        closing(
            Database(folder / "state.db", Ledger(folder / "ledger"), lambda: Cipher(bytes(32), b""))
        ) as database,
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
    with closing(Store(tmp_path, DaemonSettings())) as store:
        assert [asyncio.run(store.recover()) for _ in range(2)] == [True, False]
    open_and_write(tmp_path)


def test_a_newer_state_is_refused_and_not_replaced(tmp_path):
    open_and_write(tmp_path)
    with closing(sqlite3.connect(tmp_path / "state.db")) as db:
        db.execute(f"PRAGMA user_version = {VERSION + 1}")
    store = Store(tmp_path, DaemonSettings())
    with closing(store), pytest.raises(StateError, match="newer than this edgesig"):
        asyncio.run(store.recover())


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
    assert "edgesig recover" in refusal(door.submit, "alice", signers.genuine("alice")).parameters["reason"]
    assert door.admin("Recover") == {"replaced": True}
    assert door.submit("alice", signers.genuine("alice")) == "match"
    assert refusal(door.submit, "bob", signers.genuine("bob")).name == "NotEnrolled"

    (door.state / "state.db").unlink()
    assert "is gone" in refusal(door.submit, "alice", signers.genuine("alice")).parameters["reason"]


def test_what_the_daemon_creates_is_private(door, signers):
    door.sign("alice", signers.genuine("alice"))
    paths = [door.state, *door.state.rglob("*"), door.admin_socket]
    assert [path for path in paths if stat.S_IMODE(path.stat().st_mode) & 0o077] == []
    assert stat.S_IMODE(door.socket.stat().st_mode) == 0o660
    assert "alice" not in door.output


def test_recovering_twice_keeps_both_damaged_files(tmp_path):
    open_and_write(tmp_path)
    with closing(Store(tmp_path, DaemonSettings())) as store:
        for content in (b"first" * 999, b"second" * 999):
            asyncio.run(store.scrub())
            (tmp_path / "state.db").write_bytes(content)
            assert asyncio.run(store.recover())
    kept = {path.read_bytes()[:5] for path in tmp_path.glob("state.db.damaged*")}
    assert kept >= {b"first", b"secon"}


def test_an_old_sqlite_is_named_as_that(tmp_path, monkeypatch):
    open_and_write(tmp_path)
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with (
        closing(Store(tmp_path, DaemonSettings())) as store,
        pytest.raises(StateError, match=r"3\.37 or newer") as caught,
    ):
        asyncio.run(store.recover())
    assert caught.value.code == "sqlite_too_old" and not list(tmp_path.glob("*damaged*"))


def test_a_deleted_ledger_loses_no_revocation(start_door):
    door = start_door()
    door.admin("Revoke", user="bob")
    door.admin("Revoke", user="alice")
    door.admin("Revoke", user="alice", lift=True)
    door.admin("Forget", user="carol")
    door.stop()
    shutil.rmtree(door.state / "ledger")
    status = door.start().admin("Status")
    assert (status["revoked"], status["erased"], status["problems"]) == (["bob"], 1, [])
    assert refusal(door.sign, "bob", None).name == "NotEnrolled"
    assert "restore" in [entry["action"] for entry in log_of(door)]

    door.stop()
    shutil.rmtree(door.state / "ledger")
    (door.state / "state.db").unlink()
    assert refusal(door.start().sign, "bob", None).code == "state_damaged"
