"""Follows docs/tutorial-door.md to an open lock, then loses the workstation and the card."""

import json
import shutil
import subprocess

import pytest

from tests.kiosk.door import fingerprint_in
from tests.kiosk.lock import DOOR_TOML
from tests.kiosk.workstation import HOST, LOGIN

pytestmark = pytest.mark.timeout(0)  # the machine has its own patience

BADGE = "8106606"
PASSPHRASE = "correct horse battery\n"


def test_the_package_installs_with_no_compiler_or_index_and_shows_a_fingerprint(door):
    door.boot_new_card("bare")
    assert door.machine.attempt("command -v cc gcc")[0] != 0
    shown = door.run("SUDO_USER=pi apt-get install -y ./edgesig.deb")
    assert fingerprint_in(shown) == door.status()["fingerprint"]
    assert door.failing_subjects().keys() == {"key", "bundle"}


def test_the_installers_login_gets_one_command_without_a_password(door):
    assert door.run("visudo --check --quiet; python3 -V").startswith("Python 3.13")
    assert "edgesig relay 1" in door.run("runuser -u pi -- edgesig relay")
    for command in ("true", "edgesig status", "edgesig relay --socket=/run/other"):
        assert "password is required" in door.machine.attempt(f"runuser -u pi -- sudo -n {command}")[1]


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
    (workstation.folder / "people/users.csv").write_text(f"user,badge,doors\nalice,{BADGE},front\n")
    workstation.run(door, "publish people")
    assert door.status()["bundle"]["users"] == 1


def test_door_setup_finds_the_reader_and_leaves_a_safe_door_running(door, lock):
    lock.plug()
    # As Raspberry Pi OS has them.
    door.run(
        "mkdir -p /boot/firmware /usr/lib/systemd/system.conf.d; echo '[pi5]' > /boot/firmware/config.txt"
    )
    watchdog = "/usr/lib/systemd/system.conf.d/40-rpi-enable-watchdog.conf"
    door.run(f"cat > {watchdog}; systemctl daemon-reload", "[Manager]\nRuntimeWatchdogSec=1m\n")
    assert BADGE in lock.set_up(BADGE)
    door.machine.wait_for("edgesig doctor")
    assert door.run("cat /sys/class/watchdog/watchdog0/{state,timeout}").split() == ["active", "15"]
    assert door.run("stat -c '%U %a' /etc/edgesig/door.toml") == "edgesig 600"


def test_doctor_misses_the_safeguards_and_saving_the_wiring_brings_them_back(door):
    door.run("rm /etc/systemd/system.conf.d/90-edgesig.conf; : > /boot/firmware/config.txt")
    door.run("systemctl daemon-reload")
    assert door.failing_subjects().keys() == {"watchdog", "boot"}
    door.run("cat > /etc/edgesig/door.toml", DOOR_TOML)  # which restarts the controller
    door.machine.wait_for("grep gpio=17=op,dl /boot/firmware/config.txt")


def test_a_swipe_and_a_signature_open_the_lock(door, lock):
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
    door.run("edgesig setup --login pi")  # nobody's sudo installed it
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
