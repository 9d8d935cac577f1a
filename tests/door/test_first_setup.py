"""`edgesig door setup`, answered as an installer would, on virtual wires."""

import time

import pytest
from osdp import CardFormat, LibFlag, commands, events

from edgesig.demo.kiosk import wait_until
from edgesig.door.formats import wiegand_frame
from edgesig.door.settings import Bus, KeyboardReader, Relay, WiegandReader, load_settings
from edgesig.host.system_files import shipped
from tests.support import osdp_peers
from tests.support.osdp_peers import ADDRESS, Wire

KEY = "8f3a1c5e7b9d2f4061728394a5b6c7d8"
KEPT = 'relay = {line = 4, active = "high", seconds = 0.1}\n[two_people]  # ours\n'


@pytest.fixture
def pi(door):
    """An updated Pi 5, whose header is not the first chip."""
    for name in ("gpiochip0", "input/by-id", "serial/by-id"):
        (door.folder / name).mkdir(parents=True)
    (door.folder / "gpiochip15").symlink_to(".")
    (door.folder / "label").write_text("pinctrl-rp1")
    (door.folder / "input/by-id/usb-reader-event-kbd").symlink_to(door.usb.path)
    door.config.write_text(shipped("door.toml") + KEPT)
    return door


@pytest.fixture
def wire(pi):
    wire = Wire(pi.folder / "serial/by-id/usb-adapter")
    yield wire
    wire.unplug()


def set_up(door, answers, swipe):
    """Swipes until the badge is found, and gives the exit status."""
    process = door.launch("door", "setup", "--config", str(door.config))
    process.stdin.write("".join(f"{answer}\n" for answer in answers))
    process.stdin.close()

    def found():
        with_reader = "Found" in door.output or process.poll() is not None
        if not with_reader and "Show a badge" in door.output:
            swipe()
            time.sleep(0.2)
        return with_reader

    wait_until(found)
    return process.wait()


def test_a_usb_reader_and_an_active_low_board_on_the_headers_chip(pi):
    assert set_up(pi, ["", "", *"nyyyy"], lambda: pi.usb.type("0008106606")) == 0, pi.output
    settings = load_settings(pi.config)
    assert settings.reader == (KeyboardReader(pi.folder / "input/by-id/usb-reader-event-kbd"),)
    assert settings.relay == Relay(17, "low", 0.1) and pi.levels(17) == [0, 1, 1, 0, 1]
    assert settings.two_people and "# ours" in pi.config.read_text() and "8106606" in pi.output
    assert pi.config.stat().st_mode & 0o777 == 0o600


def test_a_wiegand_reader_that_sends_its_bytes_backwards(pi):
    def swipe():
        if (pi.folder / "23.edges").exists():
            pi.send_wiegand(23, 24, wiegand_frame(0x5AE2319C, 34))

    assert set_up(pi, ["relay", 12, 2620514906, *"yyyy"], swipe) == 0, pi.output
    settings = load_settings(pi.config)
    assert (settings.reader, settings.relay.line) == ((WiegandReader(23, 24, reverse_bytes=True),), 12)


@pytest.mark.parametrize(
    ("answers", "cause"), [("nn", "on at both levels"), ("yyyn", "check line 17"), ("", "")]
)
def test_nothing_is_written_unless_the_lock_works(pi, answers, cause):
    before = pi.config.read_text()
    assert set_up(pi, ["", "", *answers], lambda: pi.usb.type("11")) != 0
    assert cause in pi.output and pi.config.read_text() == before


def test_a_line_that_a_pi_pulls_up_at_power_on_is_refused_for_an_active_high_relay(pi):
    before = pi.config.read_text()
    assert set_up(pi, ["relay", 4, *"yyyy"], lambda: pi.usb.type("11")) == 3
    assert "move the relay" in pi.output and pi.config.read_text() == before


def test_a_new_osdp_reader_is_found_and_given_a_key(pi, wire):
    card = events.CardRead(format=CardFormat.Wiegand, data=bytes.fromhex("bdd93740"), bits=26)
    with osdp_peers.reader(wire, None, LibFlag.InstallMode) as reader:

        def swipe():
            if "again" in pi.output:
                reader.submit_event(card)

        assert set_up(pi, ["", "", "", *"yyyy"], swipe) == 0, pi.output
        (found,) = load_settings(pi.config).reader
        assert commands.Keyset(data=found.base_key) in iter(lambda: reader.get_command(-1), None)
    assert (found.port, found.address) == (wire.path, ADDRESS)


def test_a_panel_replaces_the_relay_and_its_bus_is_not_searched(pi, wire):
    with osdp_peers.panel(wire, bytes.fromhex(KEY)):
        assert set_up(pi, ["panel", "", ADDRESS, "", "", KEY], lambda: pi.usb.type("11")) == 0, pi.output
    settings = load_settings(pi.config)
    assert (settings.panel, settings.relay) == (Bus(wire.path, address=ADDRESS, key=KEY), None)
    assert settings.badges.bits == 26 and b"\xff\x53\x00\x09" not in wire.heard
