"""Simulated signature pads behind the real kernel's hidraw, udev rule and sandbox."""

import json
from pathlib import Path

import pytest

from edgesig.demo.generated import GeneratedWriter
from tests.kiosk.door import GUEST, SEEDS
from tests.support import pad_firmware
from tests.support.bundles import make_bundle
from tests.support.hidraw import as_seen_by

pytestmark = pytest.mark.timeout(0)  # the machine has its own patience


def plug(door, model):
    """In place of any other pad."""
    door.run("systemctl stop pad 2>/dev/null || true; rm -f /run/pad /run/screen")
    door.run(f"systemd-run --collect --unit pad -E PYTHONPATH=/root python3 {GUEST}/pads.py {model}")
    door.machine.wait_for("[ -p /run/pad ] && ls /sys/bus/hid/devices/*")
    door.run("sleep 1; udevadm settle")


def attend(door, command, prompt, firmware, ink):
    """Runs a command, writes on the pad at its prompt, and gives its last line."""
    door.run("cat > /run/ink", json.dumps(as_seen_by(firmware, ink)))
    write = f'if [[ $line == *"{prompt}"* ]]; then echo /run/ink > /run/pad; fi'
    _, output = door.machine.attempt(f'{command} 2>&1 | while read -r line; do echo "$line"; {write}; done')
    return output.splitlines()[-1]


def verify(door, number):
    ink = GeneratedWriter(SEEDS["alice"]).genuine(number)
    return attend(door, "edgesig verify alice", "Sign now", pad_firmware.Stu(), ink)


def test_an_stu_that_the_wacom_driver_claims_opens_the_door_and_shows_the_verdict(door, tmp_path):
    site = make_bundle(tmp_path, SEEDS)
    door.boot_new_card("installed")
    for path in (site.bundle, site.kiosk_key, Path(pad_firmware.__file__)):
        door.machine.put(path)
    door.run(f"edgesig setup --key {site.kiosk_key.name} --bundle {site.bundle.name}")
    door.run("systemctl stop pen; modprobe -a uhid wacom hid-generic")
    plug(door, "stu")
    assert (
        door.run("basename $(readlink /sys/bus/hid/devices/*/driver); stat -c %U /dev/hidraw*")
        == "wacom\nedgesig"
    )
    assert verify(door, 10) == "match"
    door.machine.wait_for("tail -n 1 /run/screen | grep blank")
    assert door.run("cat /run/screen").split()[-3:] == ["inking", "picture", "blank"]
    assert "STU-540" in door.status()["pen"]["name"]


def test_it_is_read_again_after_unplugging(door):
    plug(door, "stu")
    assert verify(door, 11) == "match"


def test_a_pad_that_the_daemon_holds_cannot_be_recorded(door):
    assert "another program" in door.machine.attempt("edgesig devices --record /run/busy.txt")[1]


def test_a_topaz_pad_is_the_daemon_s_and_its_recording_replays(door):
    plug(door, "hsb")
    assert "Topaz" in door.machine.wait_for("edgesig status --json | grep Topaz")
    door.run("systemctl stop edgesig")
    ink = GeneratedWriter(SEEDS["bob"]).genuine(1)
    firmware = pad_firmware.TopazHsb()
    said = attend(door, "edgesig devices --record /run/hsb.txt", "Scribble", firmware, ink)
    written = sum(bool(sample and sample[2]) for sample in as_seen_by(firmware, ink))
    assert said.endswith(f"replays with {written} samples of ink"), said
    assert door.run("grep -c '^R: 24 06 00 ff' /run/hsb.txt") == "1"


@pytest.mark.parametrize(
    ("model", "cause"), [("stu-541", "STU-541"), ("stu-without-pen-usage", "no hidraw node")]
)
def test_a_pad_that_cannot_be_read_is_named(door, model, cause):
    plug(door, model)
    assert cause in door.run("edgesig devices")
