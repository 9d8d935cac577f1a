"""Follows docs/install.md on a real kernel and systemd. `make test-kiosk` runs it; it needs root.

The tests are the steps of one story: each begins where the last one ended.
"""

import json
import os

import pytest

from edgesig.demo.generated import write_enrolment_folder
from edgesig.formats.recipes import choose_recipe
from edgesig.site.export.bundles import export_folder
from firmware_io.virtual import VirtualPad
from tests.kiosk.disk import make_disk
from tests.kiosk.door import GUEST, SEEDS, Door
from tests.kiosk.machine import Machine
from tests.kiosk.roots import build_root

pytestmark = pytest.mark.timeout(0)  # the machine has its own patience

MATCH, NO_MATCH = (0, "match"), (1, "no_match")
STATE = "/var/lib/edgesig"


@pytest.fixture(scope="module")
def door(tmp_path_factory):
    folder, base = tmp_path_factory.mktemp("kiosk"), build_root("kiosk")
    make_disk(base / "root", folder / "disk")
    machine = Machine(base / "vmlinuz", base / "initrd", folder / "disk", folder)
    try:
        machine.boot()
        yield Door(machine)
    finally:
        machine.pull_plug()
        (folder / "disk").unlink()


@pytest.fixture(scope="module")
def workstation(tmp_path_factory):
    return tmp_path_factory.mktemp("workstation")


def send_bundle(workstation, door, method=None):
    """Exports on the host, copies new.bundle to the kiosk, and gives the export."""
    bundle = workstation / "new.bundle"
    export = export_folder(
        workstation / "people", bundle, workstation / "new.key", choose_recipe(method, None)
    )
    door.machine.put(bundle)
    return export


def failing_subjects(door):
    findings = json.loads(door.machine.attempt("edgesig doctor --json")[1])["findings"]
    return {finding["subject"]: finding["remedy"] for finding in findings if finding["remedy"]}


def test_setup_starts_a_kiosk_with_no_key_yet(door):
    door.plug_pen()
    door.run("/opt/edgesig/bin/edgesig setup")
    assert door.service("ActiveState") == "active"
    assert failing_subjects(door).keys() == {"key", "bundle"}


def test_enrol_through_the_daemon(door):
    status, output = door.attend("edgesig enroll alice people", "Sign now", "alice", ["genuine"] * 6)
    assert status == 0, output


def test_export_and_open_the_door(door):
    door.run("edgesig export people -o first.bundle --key first.key --method dtw")
    door.run("useradd door; edgesig setup --key first.key.kiosk --bundle first.bundle --controller door")
    assert door.verify("alice", account="door") == MATCH
    assert door.verify("alice", "forged") == NO_MATCH
    assert failing_subjects(door) == {}


def test_only_the_right_accounts_get_through(door):
    assert "permission denied" in door.verify("alice", account="nobody")[1]
    assert "permission denied" in door.machine.attempt("runuser -u door -- edgesig status")[1]
    owners = door.run("for node in /dev/input/event*; do stat -c %U $node; done").split()
    assert owners.count("edgesig") == 1 < len(owners), "the service may read the pen, and no keyboard"


def test_the_sudoers_line_lets_a_login_administer(door):
    relay = "runuser -u door -- edgesig relay"
    assert door.machine.attempt(relay)[0] != 0
    door.run("echo 'door ALL=(root) NOPASSWD: /usr/local/bin/edgesig relay' > /etc/sudoers.d/edgesig")
    assert "edgesig relay 1" in door.run(relay).splitlines()


def test_a_newer_bundle_is_installed(door):
    door.run("edgesig export people -o second.bundle --key first.key --method dtw")
    assert "installed" in door.run("edgesig install second.bundle")


def test_a_workstations_key_and_bundle_take_over(door, workstation):
    door.machine.get("people", workstation)
    write_enrolment_folder(workstation / "people", {"bob": SEEDS["bob"]})
    door.machine.put(send_bundle(workstation, door).kiosk_key_path)
    door.run("edgesig setup --key new.key.kiosk --bundle new.bundle")
    assert door.verify("alice") == MATCH


def test_a_key_whose_bundle_is_refused_is_not_kept(door):
    assert "older" in door.machine.attempt("edgesig setup --key first.key.kiosk --bundle first.bundle")[1]
    assert door.verify("bob") == MATCH


def test_events_that_the_kernel_dropped_give_a_retry(door):
    status, reply = door.verify("alice", "flood")
    assert status == 3 and reply.startswith("retry") and "kernel dropped" in reply
    assert door.verify("alice") == MATCH


def test_unplug_while_signing_and_plug_in_again(door):
    status, reply = door.verify("alice", "unplug")
    assert status == 3 and "unplugged" in reply
    assert failing_subjects(door).keys() == {"pen"}
    door.plug_pen()
    assert door.verify("alice") == MATCH


def test_reload_takes_up_new_settings_in_the_same_process(door):
    process = door.service("MainPID")
    door.run("""echo 'callers = ["root"]' >> /etc/edgesig/edgesig.toml; systemctl reload edgesig""")
    door.machine.wait_for("(runuser -u door -- edgesig verify nobody 2>&1 || true) | grep callers")
    assert door.service("MainPID") == process


@pytest.mark.parametrize("blow", ["systemctl kill --signal KILL edgesig", "systemctl stop edgesig.service"])
def test_the_next_caller_is_served_after(door, blow):
    process = door.service("MainPID")
    door.run(blow)
    assert door.verify("alice") == MATCH
    assert door.service("MainPID") != process


def test_the_watchdog_replaces_a_hung_daemon(door):
    process = door.service("MainPID")
    door.run(f"kill -STOP {process}")
    door.machine.wait_for(f"[ ! -e /proc/{process} ]")
    assert "Watchdog timeout" in door.run("journalctl -b -u edgesig")
    assert door.verify("alice") == MATCH


def test_the_encoder_runs_in_the_sandbox(door, workstation):
    send_bundle(workstation, door, "neural")
    door.run("edgesig install new.bundle")
    assert door.verify("alice") == MATCH
    assert door.verify("alice", "forged") == NO_MATCH
    assert "onnxruntime" in door.run(f"cat /proc/{door.service('MainPID')}/maps")


def test_after_a_reboot_the_door_opens_and_a_usb_serial_pad_is_seen(door):
    door.run("edgesig revoke bob")
    with VirtualPad() as pad:
        line = f"serial,id=pad,path={os.path.realpath(pad.path)}"
        door.restart_after(
            "systemctl reboot", "-chardev", line, "-device", "qemu-xhci", "-device", "usb-serial,chardev=pad"
        )
        door.machine.wait_for("systemctl is-active edgesig")  # with no caller to start it
        assert door.verify("alice") == MATCH
        assert "revoked" in door.verify("bob")[1]

        door.run("edgesig setup --pen isdv4:/dev/ttyUSB0")
        door.machine.wait_for("edgesig status | grep 'pen: .*pressure'", seconds=600)
        door.run("edgesig setup --pen auto")


@pytest.mark.parametrize(
    ("event", "folder", "journal"),
    [
        pytest.param("modify", STATE, "committed", id="while it arrives"),
        pytest.param("moved_to", STATE, "lost", id="at the rename, which is lost"),
        pytest.param("moved_to", STATE, "committed", id="at the rename, which is kept"),
        pytest.param("create", f"{STATE}/ledger", "committed", id="as its sequence is noted"),
    ],
)
def test_a_power_cut_during_an_install_leaves_the_door_serving(door, workstation, event, folder, journal):
    old, new = door.status()["bundle"]["sequence"], send_bundle(workstation, door).sequence
    door.restart_after(f"chrt --fifo 50 {GUEST}/cut-power new.bundle {event} {folder} {journal}")
    assert door.verify("alice") == MATCH
    renamed = event != "modify" and journal == "committed"
    assert door.status()["bundle"]["sequence"] in ({new} if renamed else {old, new})
    assert "incoming" not in door.run(f"ls -A {STATE}; edgesig doctor")


def test_an_install_that_was_confirmed_outlasts_a_power_cut(door, workstation):
    new = send_bundle(workstation, door).sequence
    door.restart_after("edgesig install new.bundle; echo b > /proc/sysrq-trigger")
    assert door.verify("alice") == MATCH
    status = door.status()
    assert (status["bundle"]["sequence"], status["revoked"]) == (new, ["bob"])
