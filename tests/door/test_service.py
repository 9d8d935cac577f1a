"""The real controller and the real daemon, on virtual wires."""

import signal
import socket
import time

import pytest

from edgesig.demo.kiosk import wait_until
from edgesig.door.checkup import check_door
from edgesig.door.formats import wiegand_frame
from edgesig.door.machine import SILENCE_SECONDS
from edgesig.door.turns import REPEAT_SECONDS, WALLET_SECONDS
from edgesig.protocol.admin import Revoke
from tests.door.conftest import PIN

RELAY, GREEN, RED, BUZZER, SENSOR, D0, D1 = 17, 27, 22, 25, 6, 23, 24
PARTS = ("daemon", "reader 1", "reader 2", "reader 3")
WIRING = f"""
reader = [
    {{kind = "keyboard", device = "usb"}},
    {{kind = "keypad", device = "keys"}},
    {{kind = "wiegand", d0 = {D0}, d1 = {D1}}},
]
green = {{line = {GREEN}, active = "high"}}
red = {{line = {RED}, active = "high"}}
buzzer = {{line = {BUZZER}, active = "high"}}
sensor = {{line = {SENSOR}, open = "low"}}
[relay]
line = {RELAY}
active = "low"
seconds = 60
"""
OFF, ON = 1, 0


@pytest.fixture
def wired(door, kiosk):
    door.configure(kiosk.socket, WIRING)
    return door


def wait_for_relay(door, *levels):
    wait_until(lambda: door.levels(RELAY) == list(levels), f"the relay to go {levels}")


def prompted(door, swipe):
    """Swipes, and waits for amber: no other signal turns both lights on in one step."""
    before = door.changes(GREEN)[-1][1]
    swipe()

    def amber():
        lit = [
            [when for level, when in door.changes(line) if level and when > before] for line in (GREEN, RED)
        ]
        return all(lit) and door.levels(GREEN)[-1] == door.levels(RED)[-1] == 1

    wait_until(amber, "the prompt")


def wait_for_light(door, lit, dark):
    """The daemon logs a verdict before the controller has it, and a swipe in between is dropped."""

    def lit_alone():
        turned_on = max(when for level, when in door.changes(lit) if level)
        level, since = door.changes(dark)[-1]
        return not level and turned_on > since

    wait_until(lit_alone, "the verdict's light")


def type_pin(door, badge="22"):
    prompted(door, lambda: door.usb.type(badge))
    door.keys.type(PIN)


def walk_through(door):
    door.drive(SENSOR, 0)
    door.drive(SENSOR, 1)


def test_a_day_at_the_door(wired, kiosk):
    door = wired
    door.start(*PARTS)
    prompted(door, lambda: door.usb.type("0008106606"))
    kiosk.write("alice", forged=True)
    kiosk.wait_for_log("no_match alice")
    wait_for_light(door, RED, GREEN)
    assert door.levels(RELAY) == [OFF] and 1 in door.levels(BUZZER)

    prompted(door, lambda: door.send_wiegand(D0, D1, wiegand_frame(8106606, 26)))
    door.usb.type("22")  # during her attempt
    door.drive(SENSOR, 1)
    kiosk.write("alice")
    wait_for_relay(door, OFF, ON)
    walk_through(door)
    wait_for_relay(door, OFF, ON, OFF)
    kiosk.wait_for_log("no_match alice", "match alice", "unlocked alice", "opened alice")

    door.usb.unplug()
    wait_until(lambda: not door.is_ready("reader 1"))
    assert [name for name, _, remedy in check_door(door.config, door.folder) if remedy] == ["reader 1"]
    door.usb.plug()
    wait_until(lambda: door.is_ready("reader 1"))
    prompted(door, lambda: door.usb.type("22", end=""))
    for key in [*map(int, PIN), 11]:
        door.send_wiegand(D0, D1, f"{key:04b}")
    wait_for_relay(door, OFF, ON, OFF, ON)
    kiosk.wait_for_log("match bob", "unlocked bob")
    assert not any(word in door.output for word in ("alice", "8106606", PIN))


def test_two_people_and_a_revocation(wired, kiosk):
    door = wired
    door.configure(kiosk.socket, WIRING + "[two_people]")
    door.start(*PARTS)
    type_pin(door)
    kiosk.wait_for_log("match bob")
    wait_for_light(door, GREEN, RED)
    kiosk.ask(Revoke("bob"))
    kiosk.ask(Revoke("bob", lift=True))
    kiosk.issue_pin("bob")
    prompted(door, lambda: door.usb.type("11"))
    kiosk.write("alice")
    kiosk.wait_for_log("match alice")
    wait_for_light(door, GREEN, RED)
    assert door.levels(RELAY) == [OFF]
    time.sleep(REPEAT_SECONDS)  # or his badge would seem to have lain there
    type_pin(door)
    wait_for_relay(door, OFF, ON)
    kiosk.wait_for_log("match bob", "unlocked alice bob")


def test_a_card_that_is_read_again_does_not_take_the_next_persons_signature(door, kiosk):
    door.configure(kiosk.socket, WIRING.replace("60", "0.1"))
    door.start(*PARTS)
    prompted(door, lambda: door.usb.type("11"))
    kiosk.write("alice")
    wait_for_relay(door, OFF, ON, OFF)
    time.sleep(REPEAT_SECONDS + WALLET_SECONDS)
    prompted(door, lambda: door.usb.type("11"))  # so slow a repeat looks like a new swipe
    prompted(door, lambda: door.usb.type("22"))
    door.usb.type("11")
    kiosk.write("bob")
    kiosk.wait_for_log("match bob", "unlocked bob")
    assert "no_match" not in [entry.outcome for entry in kiosk.entries()[kiosk.earlier :]]


def test_a_pin_that_comes_as_a_card_opens_with_the_setting(door, kiosk):
    door.configure(kiosk.socket, WIRING.replace(f"d1 = {D1}", f"d1 = {D1}, pin_as_card = true"))
    door.start(*PARTS)
    prompted(door, lambda: door.send_wiegand(D0, D1, wiegand_frame(22, 26)))
    door.send_wiegand(D0, D1, wiegand_frame(22, 26))  # his card again, which is no PIN
    door.send_wiegand(D0, D1, wiegand_frame(int(PIN), 34))
    kiosk.wait_for_log("match bob", "unlocked bob")
    assert PIN.lstrip("0") not in door.output + repr(kiosk.entries())


@pytest.mark.parametrize("by_pin", [True, False], ids=["PIN", "signature"])
def test_a_stalled_daemon_opens_nothing_when_it_wakes(wired, kiosk, by_pin):
    door = wired
    door.start(*PARTS)
    prompted(door, lambda: door.usb.type("22"))
    kiosk.process.send_signal(signal.SIGSTOP)
    try:
        door.keys.type(PIN) if by_pin else kiosk.write("bob")
        time.sleep(SILENCE_SECONDS + 1)
    finally:
        kiosk.process.send_signal(signal.SIGCONT)
    wait_until(lambda: kiosk.entries()[kiosk.earlier :])
    time.sleep(1.5)
    assert door.levels(RELAY) == [OFF]


def test_a_slow_signer_is_not_taken_for_a_stalled_daemon(wired, kiosk):
    wired.start(*PARTS)
    prompted(wired, lambda: wired.usb.type("22"))
    time.sleep(SILENCE_SECONDS + 0.5)
    kiosk.write("bob")
    wait_for_relay(wired, OFF, ON)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGKILL], ids=lambda n: n.name)
def test_however_it_ends_the_relay_goes_off(wired, number):
    door = wired
    controller = door.start(*PARTS)
    type_pin(door)
    wait_for_relay(door, OFF, ON)
    door.config.write_text("broken meanwhile")
    controller.send_signal(number)
    assert controller.wait() == (-number if number == signal.SIGKILL else 0)
    if number == signal.SIGKILL:
        assert door.levels(RELAY) == [OFF, ON]
        assert door.launch(module="edgesig.door.leftovers").wait() == 0
    assert door.levels(RELAY) == [OFF, ON, OFF] and door.levels(GREEN)[-1] == 0


def test_without_the_daemon_nothing_opens_and_the_log_waits(door, kiosk):
    link = door.folder / "verifier.sock"
    door.configure(link, WIRING)
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(address := str(door.folder / "notify"))
        door.start(*PARTS[1:], NOTIFY_SOCKET=address, WATCHDOG_USEC="200000")
        assert {systemd.recv(99) for _ in range(3)} == {b"READY=1", b"WATCHDOG=1"}
    wait_until(lambda: 1 in door.levels(RED), "out of order")
    door.usb.type("22")
    door.keys.type(PIN)
    walk_through(door)
    wait_until(lambda: "closed" in door.output)
    link.symlink_to(kiosk.socket)
    kiosk.wait_for_log("forced", "closed")
    assert door.levels(RELAY) == [OFF]


def test_doctor_knows_whether_the_controller_runs_on_these_settings(wired, kiosk):
    door = wired
    controller = door.start(*PARTS)
    findings = check_door(door.config, door.folder)
    assert ("relay", "line 17, active low", None) in findings and not any(remedy for *_, remedy in findings)
    door.configure(kiosk.socket, WIRING.replace("60", "5"))
    assert "has changed" in check_door(door.config, door.folder)[0][1]
    assert door.launch("door", "test", "--config", str(door.config)).wait() == 3
    assert "systemctl stop edgesig-door" in door.output and controller.poll() is None
    # Out here the stand-ins are not in place, so the real libraries meet things that are no devices.
    findings = check_door(door.config, door.folder / "missing")
    assert "not running" in findings[0][1] and all(remedy for *_, remedy in findings)


def test_swipe_shows_one_spelling_and_the_reason_for_a_refusal(wired):
    door = wired
    swipe = door.launch("door", "--config", str(door.config), "swipe")
    wait_until(lambda: door.output.count("ready") == 3)
    door.usb.type("0008106606")
    door.send_wiegand(D0, D1, wiegand_frame(8106606, 26))
    door.send_wiegand(D1, D0, wiegand_frame(8106606, 26))
    wait_until(lambda: "swapped" in door.output)
    swipe.send_signal(signal.SIGINT)
    assert swipe.wait() == 0 and door.levels(RELAY) == []
    assert door.output.splitlines().count("8106606") == 2 and "facility 123, card 45678" in door.output


@pytest.mark.parametrize(
    ("extra", "answers", "levels", "last_words"),
    [
        ("", "yyyy", [OFF, OFF, ON, OFF], "The wiring is right"),
        ("", "ny", [OFF, ON], 'relay.active must be "high"'),
        ("", "nn", [OFF, ON], "on at both levels"),  # a 5 V board, which 3.3 V does not switch off
        ('[sensor]\nline = 6\nopen = "low"', "yyyyyy", [OFF, OFF, ON, OFF], "line 6 does not change"),
    ],
)
def test_the_wiring_test_pulses_once_and_names_what_is_wrong(door, extra, answers, levels, last_words):
    reader = '[[reader]]\nkind = "keyboard"\ndevice = "usb"\n'
    door.configure("unused", f'{reader}[relay]\nline = 17\nactive = "low"\nseconds = 0.1\n{extra}')
    test = door.launch("door", "test", "--config", str(door.config))
    test.communicate("\n".join(answers) + "\n")
    assert last_words in door.output and door.levels(RELAY) == levels
    assert (test.returncode == 0) == ("right" in last_words)
