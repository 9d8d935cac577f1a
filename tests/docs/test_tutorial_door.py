"""Runs docs/tutorial-door.md with the real daemon, controller and ssh, on a virtual pad, reader and relay.

The commands that install software or need root or systemd have stand-ins: see `STOOD_IN`. tests/kiosk runs
the package in QEMU, and tests/packaging runs pipx.
"""

import re
import shlex
import time
from pathlib import Path

import pytest

from edgesig.demo.generated import GeneratedWriter
from edgesig.demo.kiosk import VirtualKiosk, wait_until
from edgesig.host.system_files import shipped
from edgesig.protocol.admin import Log, Status
from tests.support.checkout import CHECKOUT
from tests.support.enrolling import attend, signatures
from tests.support.kiosks import LoopbackSsh, run
from tests.support.virtual_door import VirtualDoor

pytestmark = pytest.mark.system

TUTORIAL = (CHECKOUT / "docs/tutorial-door.md").read_text(encoding="utf-8")
WORDS = " ".join(TUTORIAL.split())  # without its line breaks
STOOD_IN = [
    "pipx install .",  # by the checkout's own installation
    "sudo make deb ARCH=arm64",  # this and the next two by a new daemon behind an sshd
    "scp dist/edgesig_*_arm64.deb pi@front.local:",
    "sudo apt install ./edgesig_*_arm64.deb",
    "sudo reboot",  # by starting the controller, as systemd would
]
ALICE, RELAY = 1, 17
# A relay on the default line. It is off, the door is locked, it may unlock, and it did.
SETUP_ANSWERS = "\n\ny\ny\ny\ny\n"


def blocks(language):
    return re.findall(f"```{language}\n(.*?)```", TUTORIAL, re.DOTALL)


def arguments(command):
    return shlex.split(command.removeprefix("sudo ").removeprefix("edgesig "))


@pytest.fixture
def kiosk(tmp_path, monkeypatch):
    """What installing the package leaves, as the workstation in the current folder sees it."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("EDGESIG_KEY", str(tmp_path / "site.key"))
    with VirtualKiosk() as kiosk, LoopbackSsh(tmp_path / "ssh", monkeypatch) as ssh:
        ssh.add("front.local", kiosk)
        yield kiosk


@pytest.fixture
def door(kiosk):
    """A USB reader and a GPIO chip, and the package's door.toml beside the daemon's settings."""
    with VirtualDoor() as door:
        (door.folder / "gpiochip0").symlink_to(".")
        (door.folder / "input/by-id").mkdir(parents=True)
        (door.folder / "input/by-id/usb-reader-event-kbd").symlink_to(door.usb.path)
        door.config = kiosk.config.with_name("door.toml")
        door.config.write_text(f'socket = "{kiosk.socket}"\n{shipped("door.toml")}')
        yield door


def set_up(door, command, badge):
    """Without sudo, so the settings are named instead of being those in /etc."""
    process = door.launch(*arguments(command), "--config", str(door.config))
    process.stdin.write(SETUP_ANSWERS)
    process.stdin.close()
    wait_until(lambda: "Show a badge" in door.output or process.poll() is not None, "the prompt")
    while "Found" not in door.output and process.poll() is None:
        door.usb.type(badge)
        time.sleep(0.2)
    assert process.wait() == 0, door.output


def test_the_tutorial_works_as_typed(kiosk, door):
    commands = "".join(blocks("sh")).splitlines()
    assert [command for command in commands if command in STOOD_IN] == STOOD_IN
    door_setup, adopt, enroll, publish, log = (command for command in commands if command not in STOOD_IN)
    badge = re.search(r"number, here `(\d+)`", WORDS)[1]

    set_up(door, door_setup, badge.zfill(10))
    assert f"the badge {badge}." in door.output
    door.start("reader 1")

    run(*arguments(adopt), input=f"{kiosk.ask(Status()).fingerprint}\n")
    status, output = attend(kiosk.pad, signatures(ALICE), *arguments(enroll))
    assert status == 0, output
    (roster,) = blocks("csv")
    Path(re.search(r"saving this as `(.*?)`", WORDS)[1]).write_text(roster)
    run(*arguments(publish))

    wait_until(lambda: door.is_ready("daemon", "reader 1"), "the controller")
    before = door.levels(RELAY)
    door.usb.type(badge.zfill(10))
    wait_until(lambda: kiosk.ask(Status()).pen.busy, "the pad to be ready")
    assert door.levels(RELAY) == before and before[-1] == 0
    kiosk.play(GeneratedWriter(ALICE).genuine(6))
    wait_until(lambda: door.levels(RELAY) == [*before, 1, 0], "the lock to open and close")

    assert any(entry.outcome == "unlocked" for reply in kiosk.follow(Log()) for entry in reply.entries)
    first, then = re.search(r"The log shows `(\w+)` and then `(\w+)`", WORDS).groups()
    assert re.search(rf"alice.*\b{first}\b.*\n.*alice.*\b{then}\b", run(*arguments(log)).stdout)
