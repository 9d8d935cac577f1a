"""A shop with one box, on which everything then goes wrong: the pen, the daemon and the power."""

import json
import os

import pytest

from edgesig.demo.generated import write_enrolment_folder
from edgesig.formats.recipes import choose_recipe
from edgesig.site.exporting import export_folder
from edgesig.site.templates import ScoringMethod
from firmware_io.virtual import VirtualPad
from tests.kiosk.door import GUEST, MATCH, NO_MATCH, SEEDS

pytestmark = pytest.mark.timeout(0)  # the machine has its own patience

STATE = "/var/lib/edgesig"
SHOP, PASSPHRASE = "/var/lib/edgesig-terminal/shop.sealed", "correct horse battery"


def send_bundle(workstation, door, method=None):
    """Exports on the host, copies new.bundle to the kiosk, and gives the export."""
    folder = workstation.folder
    export = export_folder(
        folder / "people", folder / "new.bundle", folder / "new.key", ScoringMethod(method)
    )
    door.machine.put(folder / "new.bundle")
    return export


def test_one_box_enrols_and_opens_with_the_default_method_and_keeps_nothing_readable(door):
    door.boot_new_card("installed")
    door.run("useradd door; edgesig setup --controller door --terminal")
    door.run(f"echo {PASSPHRASE} | edgesig adopt shop local {SHOP}")
    status, output = door.attend(f"echo {PASSPHRASE} | edgesig enroll alice {SHOP}", "alice", ["genuine"] * 6)
    assert status == 0, output
    door.run(f"echo {PASSPHRASE} | edgesig publish {SHOP}")
    assert door.verify("alice", account="door") == MATCH
    assert door.verify("alice", "forged") == NO_MATCH
    assert door.status()["bundle"]["method"] == choose_recipe(None, None).method
    assert door.failing_subjects() == {}
    places = "/etc /root /dev/shm /run /tmp /var"
    assert door.run(f"find {places} -name alice -o -name '*.csv' -o -name site.key") == ""


def test_the_counters_page_opens_the_sealed_site_within_its_sandbox(door):
    secret = door.machine.wait_for("edgesig terminal --addresses | grep -o '/staff#.*'").partition("#")[2]
    headers = {"Authorization": f"Bearer {secret}", "Content-Type": "application/json"}
    body = json.dumps({"user": "carol", "passphrase": PASSPHRASE}).encode()
    request = f"Request('http://127.0.0.1:8441/screen/enrol', {body!r}, {headers!r})"
    assert door.run("python3", f"from urllib.request import *; print(urlopen({request}).status)") == "200"
    door.run("systemctl disable --now edgesig-terminal.socket edgesig-terminal")


def test_only_the_right_accounts_get_through(door):
    assert "permission denied" in door.verify("alice", account="nobody")[1]
    assert "permission denied" in door.machine.attempt("runuser -u door -- edgesig status")[1]
    owners = door.run("for node in /dev/input/event*; do stat -c %U $node; done").split()
    assert owners.count("edgesig") == 1 < len(owners), "the service may read the pen, and no keyboard"


def test_setup_lets_a_login_administer(door):
    relay = "runuser -u door -- edgesig relay"
    assert door.machine.attempt(relay)[0] != 0
    door.run("edgesig setup --login door")
    assert "edgesig relay 1" in door.run(relay).splitlines()


def test_a_key_and_bundle_given_by_hand_take_over(door, workstation):
    write_enrolment_folder(workstation.folder / "people", SEEDS)
    send_bundle(workstation, door)
    door.run("mv new.bundle older.bundle")
    door.machine.put(send_bundle(workstation, door).kiosk_key_path)
    door.run("edgesig setup --key new.key.kiosk --bundle new.bundle")
    assert door.verify("bob") == MATCH


def test_a_change_whose_bundle_is_refused_is_taken_back(door):
    command = "edgesig setup --key new.key.kiosk --bundle older.bundle --pen isdv4:/dev/ttyS3"
    assert "older" in door.machine.attempt(command)[1]
    assert door.verify("bob") == MATCH


def test_events_that_the_kernel_dropped_give_a_retry(door):
    status, reply = door.verify("alice", "flood")
    assert status == 3 and reply.startswith("retry") and "kernel dropped" in reply
    assert door.verify("alice") == MATCH


def test_unplug_while_signing_and_plug_in_again(door):
    status, reply = door.verify("alice", "unplug")
    assert status == 3 and "unplugged" in reply
    assert door.failing_subjects().keys() == {"pen"}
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


def test_the_network_runs_in_the_sandbox(door, workstation):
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
