"""Follows docs/install.md from the package to an open lock, then loses the workstation and the card."""

import json
import shutil
import subprocess

import pytest

from tests.kiosk.door import fingerprint_in
from tests.kiosk.lock import DOOR_TOML, Lock
from tests.kiosk.workstation import HOST, LOGIN

pytestmark = pytest.mark.timeout(0)  # the machine has its own patience

BADGE = "8106606"
PASSPHRASE = "correct horse battery\n"


@pytest.fixture(scope="module")
def lock(door):
    return Lock(door)


def test_the_package_installs_with_no_compiler_or_index_and_shows_a_fingerprint(door):
    door.boot_new_card("bare")
    assert door.machine.attempt("command -v cc gcc")[0] != 0
    shown = door.run("apt-get install -y ./edgesig.deb")
    assert fingerprint_in(shown) == door.status()["fingerprint"]
    assert door.failing_subjects().keys() == {"key", "bundle"}


def test_the_workstation_adopts_it(door, workstation):
    workstation.run(door, f"adopt front {LOGIN} people --fingerprint {door.status()['fingerprint']}")
    assert door.status()["owner"]


def test_it_refuses_another_owner(door, workstation):
    before = door.status()
    command = f"adopt front {LOGIN} rivals --key other.key --fingerprint {before['fingerprint']}"
    status, output = workstation.attempt(door, command)
    assert status != 0 and "--disown" in output, output
    assert door.status()["owner"] == before["owner"]


def test_alice_enrols_at_its_pad_and_is_published(door, workstation):
    workstation.run(door, f"enroll alice people --kiosk {LOGIN}", signer="alice")
    (workstation.folder / "people/users.csv").write_text(f"user,badge\nalice,{BADGE}\n")
    workstation.run(door, "publish people")
    assert door.status()["bundle"]["users"] == 1


def test_a_swipe_and_a_signature_open_the_lock(door, lock):
    lock.plug()
    door.run("cat > /etc/edgesig/door.toml", DOOR_TOML)  # which starts the controller
    assert lock.opens("alice", BADGE) == pytest.approx(3000, abs=500)
    assert lock.visit("alice", "42") == "No prompt"
    assert door.failing_subjects() == {}


def test_the_other_reader_and_the_sensor_work(lock):
    lock.check_readers_and_sensor("alice", BADGE)


def test_killing_or_hanging_the_controller_drops_the_relay(lock):
    milliseconds = lock.check_relay_drops("alice", BADGE)
    assert milliseconds["KILL"] < 3000 and milliseconds["STOP"] < 8000, milliseconds


def test_a_backup_restores_the_site_on_a_new_workstation(door, workstation):
    workstation.run(door, "publish people")  # which takes the wiring into the site's folder
    workstation.run(door, "backup people site.backup", stdin=PASSPHRASE)
    shutil.rmtree(workstation.folder / "people")
    shutil.rmtree(workstation.folder / ".config")  # with KEY
    workstation.run(door, "restore site.backup people", stdin=PASSPHRASE)
    workstation.run(door, "publish people")
    assert "unlocked" in workstation.run(door, "log --site people")


def test_the_same_command_replaces_a_dead_card_with_its_people_and_wiring(door, workstation, lock):
    dead = door.status()["fingerprint"]
    door.boot_new_card("installed")
    lock.plug()
    fingerprint = fingerprint_in(door.failing_subjects()["key"])
    assert fingerprint != dead

    adopt = f"adopt front {LOGIN} people --fingerprint {fingerprint}"
    status, output = workstation.attempt(door, adopt)
    assert status != 0 and "ssh-keygen -R" in output, output
    subprocess.run(["ssh-keygen", "-q", "-R", HOST, "-f", workstation.known_hosts], check=True)
    workstation.run(door, adopt)
    assert door.run("cat /etc/edgesig/door.toml") == DOOR_TOML.strip()
    lock.opens("alice", BADGE)


def test_an_upgrade_restarts_the_controller_on_the_new_release(door, lock):
    controller = door.service("MainPID", "edgesig-door")
    door.run("dpkg-reconfigure edgesig")
    assert door.service("MainPID", "edgesig-door") not in (controller, "0")
    lock.opens("alice", BADGE)


def test_once_disowned_it_admits_nobody_and_keeps_its_log(door):
    assert fingerprint_in(door.run("edgesig setup --disown"))
    assert door.verify("alice")[0] == 3
    entries = json.loads(door.run("edgesig log --json"))["entries"]
    assert "unlocked" in [entry["outcome"] for entry in entries]
