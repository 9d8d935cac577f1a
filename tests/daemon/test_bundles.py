"""Installing, rolling back and forgetting."""

import base64
import shutil
import signal
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from edgesig.bundle.keys import load_kiosk_key
from edgesig.bundle.reader import OpenBundle
from edgesig.demo.kiosk import wait_until
from edgesig.protocol.client import Client
from edgesig.protocol.varlink import ADMIN
from tests.support.bundles import make_bundle
from tests.support.signers import ROSTER, SEEDS, log_of, refusal, states


@pytest.fixture(scope="module")
def newer(site, tmp_path_factory):
    """The same site, with one more person."""
    folder = shutil.copytree(site.bundle.parent, tmp_path_factory.mktemp("newer"), dirs_exist_ok=True)
    return make_bundle(folder, SEEDS | {"carol": 4}, roster=ROSTER).bundle


@pytest.fixture(scope="module")
def foreign(tmp_path_factory):
    return make_bundle(tmp_path_factory.mktemp("foreign"), {"alice": 1})


def install(door, content):
    with Client(door.admin_socket, ADMIN) as admin:
        admin.call("Upload", data=base64.b64encode(content).decode())
        return admin.call("Install", name="the.bundle")


def users(door):
    return door.admin("Status")["bundle"]["users"]


def test_installing_drops_no_caller_and_there_is_no_way_back(start_door, site, newer, signers):
    door = start_door()
    door.admin("Revoke", user="bob")
    with door.client() as client:
        replies = client.stream("Verify", user="alice")
        next(replies)
        assert install(door, newer.read_bytes())["bundle"]["users"] == 4
        door.play(signers.genuine("alice"))
        assert states(replies)[-1] == "match"
    assert "the.bundle: older than" in str(refusal(install, door, site.bundle.read_bytes()))

    door.restart()
    assert users(door) == 4
    assert refusal(door.sign, "bob", None).name == "NotEnrolled"

    door.stop()
    (door.state / "policy.db").unlink()
    door.launch()
    assert door.process.wait() == 3
    assert f"{site.bundle}: older than" in door.output.splitlines()[-1]


def test_a_bad_bundle_leaves_the_old_in_service(door, newer, foreign, signers):
    good = newer.read_bytes()
    changed = [
        good[:at] + bytes([good[at] ^ 1]) + good[at + 1 :] for at in (0, 200, len(good) // 2, len(good) - 1)
    ]
    for content in [b"", good[:-1], good + b"x", foreign.bundle.read_bytes(), *changed]:
        error = refusal(install, door, content)
        assert error.name == "Failed" and str(error).startswith("the.bundle: ")
    with Client(door.admin_socket, ADMIN) as admin:
        admin.call("Upload", data="AAAA")
    wait_until(lambda: not list(door.state.glob("incoming*")))
    assert users(door) == 3
    assert door.sign("alice", signers.genuine("alice")) == "match"


def test_a_new_kiosk_runs_without_key_or_bundle_and_keys_can_be_replaced(
    start_door, newer, site, foreign, signers
):
    door = start_door(bundle=None, key=None)
    assert "no key yet" in refusal(door.sign, "alice", None).parameters["reason"]
    assert "no key yet" in str(refusal(install, door, newer.read_bytes()))
    with Client(door.admin_socket, ADMIN) as admin:
        assert next(admin.stream("Capture", timeout=0)) == {"state": "ready"}

    for key, bundle, problem in [
        (site.kiosk_key, newer, "no bundle yet"),
        (foreign.kiosk_key, foreign.bundle, "wrong key"),
    ]:
        shutil.copy(key, door.folder / "key.kiosk")
        door.restart()
        assert problem in door.admin("Status")["problems"][0]
        install(door, bundle.read_bytes())
        assert door.sign("alice", signers.genuine("alice")) == "match"


def test_a_reload_takes_a_newer_bundle_and_keeps_the_old_for_a_bad_one(start_door, site, newer, tmp_path):
    door = start_door(bundle=shutil.copy(site.bundle, tmp_path))

    def reload(content):
        (tmp_path / "next").write_bytes(content)
        (tmp_path / "next").replace(door.settings["bundle"])
        lines = door.output.count("\n")
        door.process.send_signal(signal.SIGHUP)
        wait_until(lambda: door.output.count("\n") > lines)
        return users(door)

    assert [reload(b"junk"), reload(newer.read_bytes()), reload(site.bundle.read_bytes())] == [3, 4, 4]
    door.admin("Forget", user="bob")  # which also rewrites the older file
    assert users(door) == 3


def test_a_forgotten_person_is_in_no_file_and_no_bundle_brings_them_back(
    start_door, site, newer, signers, tmp_path
):
    configured = Path(shutil.copy(site.bundle, tmp_path))
    door = start_door(bundle=configured)
    install(door, newer.read_bytes())
    for ink in (signers.genuine("alice"), signers.forged("alice")):
        door.submit("alice", ink)
    door.submit("bob", signers.genuine("bob"))
    door.admin("Revoke", user="alice")
    shutil.copy(door.state / "state.db-wal", door.state / "state.db.damaged")

    with closing(sqlite3.connect(door.state / "policy.db")) as db:
        query = "SELECT substr(sealed, 1, 32) FROM parts WHERE digest = ?"
        ((sealed,),) = db.execute(query, (signers.grants["alice"].template,))

    def traces():
        found = [path for path in door.folder.rglob("*") if path.is_file() and b"alice" in path.read_bytes()]
        with OpenBundle(configured, load_kiosk_key(site.kiosk_key)) as bundle:
            found += [configured] * (signers.grants["alice"].template in {p.digest for p in bundle.parts()})
        return found + [path for path in door.state.glob("policy.db*") if sealed in path.read_bytes()]

    assert len(traces()) >= 5
    assert door.admin("Forget", user="0042") == {
        "user": "alice",
        "enrolled": True,
        "remaining": [],
        "held": 0,
    }
    assert traces() == []
    assert install(door, newer.read_bytes())["erased"] == ["alice"]
    assert refusal(door.sign, "alice", None).name == "NotEnrolled"
    door.admin("Revoke", user="alice")
    assert [entry["outcome"] for entry in log_of(door, user="bob")] == ["match"]
    assert traces() == []

    door.admin("Revoke", user="alice", lift=True)
    install(door, newer.read_bytes())
    assert door.sign("alice", signers.genuine("alice")) == "match"
