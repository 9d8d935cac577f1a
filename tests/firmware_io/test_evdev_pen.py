import json

import pytest
from click.testing import CliRunner

from edgesig.cli.main import cli
from firmware_io.errors import PenError
from firmware_io.evdev import discovery
from firmware_io.spec import open_pen, parse_pen
from tests.support.input_device import FakeInputDevice
from tests.support.pens import strokes, touch_panel

PEN = parse_pen("evdev:/pen")
# Keys, axes and properties.
TABLET = [0x140, 0x14A], [0, 1, 0x18], []
NO_PROXIMITY = [0x14A, 0x14B], [0, 1, 0x18], []
PANEL = [0x14A], [0, 1, 0x2F, 0x35, 0x36, 0x39], [1]
TOUCHPAD = [0x145, 0x14A], [0, 1, 0x18, 0x2F, 0x35, 0x36, 0x39], [0]
BUTTON_PAD = [0x100, 0x14B], [0, 1, 8], []
KEYBOARD = [30, 31], [], []


def test_opening_grabs_then_sets_the_clock_then_asks_for_the_state(monkeypatch):
    kernel = FakeInputDevice(monkeypatch)
    kernel.send("PEN=1 TOUCH=1 X=100 Y=200 P=500;", start=1.7e9)  # queued under the wall clock
    pen = open_pen(PEN)
    assert kernel.calls == ["grab", "clock 1", "state"]
    assert (pen.read(1), pen.deadline) == ([], None)
    kernel.send("X=110;", start=2)
    assert pen.read(2)[0][:5] == (2, 1.1, 2, True, 500 / 1023)


def test_pressure_left_over_from_before_opening_is_not_ink(monkeypatch):
    kernel = FakeInputDevice(monkeypatch)
    kernel.send("PEN=1 X=100 Y=200 P=700;", lost=True)
    pen = open_pen(PEN)
    kernel.send("X=110;")
    assert not pen.read(0)[0].down


def test_a_late_read_takes_the_whole_queue_before_it_suspects_silence(monkeypatch):
    kernel = FakeInputDevice(monkeypatch)
    pen = open_pen(PEN)
    kernel.send("PEN=1 TOUCH=1 Y=1 P=500" + " X=100;" * 200)
    assert strokes(pen.read(1.0)) == [[1] * 200]


def test_a_panel_s_slots_are_asked_for(monkeypatch):
    kernel = FakeInputDevice(monkeypatch, touch_panel())
    kernel.send("SLOT=1 ID=5 MX=100 MY=200; ID=-1;", lost=True)
    pen = open_pen(PEN)
    kernel.send("ID=6 MX=300;")
    assert pen.read(0)[0][1:4] == (3, 2, True)


def test_a_pen_grabbed_by_another_program_is_refused_and_closed(monkeypatch):
    kernel = FakeInputDevice(monkeypatch)
    kernel.grabbed_elsewhere = True
    with pytest.raises(PenError, match="another program"):
        open_pen(PEN)
    assert kernel.closed


def test_python_evdev_itself_refuses_what_is_not_a_device(tmp_path):
    (tmp_path / "file").touch()
    for name, cause in {"file": "not a device", "missing": "no such device"}.items():
        with pytest.raises(PenError, match=cause):
            open_pen(parse_pen(f"evdev:{tmp_path / name}"))


@pytest.fixture
def plug(tmp_path, monkeypatch):
    monkeypatch.setattr(discovery, "SYSFS", tmp_path / "sys")
    monkeypatch.setattr(discovery, "NODES", tmp_path / "dev")
    monkeypatch.setattr("serial.tools.list_ports.comports", list)
    (tmp_path / "dev/by-id").mkdir(parents=True)

    def plug(number, name, capabilities):
        folder = tmp_path / f"sys/event{number}/device"
        (folder / "capabilities").mkdir(parents=True)
        (folder / "name").write_text(f"{name}\n")
        for file, codes in zip(
            ["capabilities/key", "capabilities/abs", "properties"], capabilities, strict=True
        ):
            bits, width = sum(1 << code for code in codes), discovery.WORD_BITS
            words = [
                f"{bits >> shift & (1 << width) - 1:x}" for shift in range(0, bits.bit_length() + 1, width)
            ]
            (folder / file).write_text(" ".join(reversed(words)) + "\n")
        (node := tmp_path / f"dev/event{number}").touch()
        return node

    return plug


def test_pens_come_before_panels_and_nothing_else_is_listed(plug):
    for number, capabilities in enumerate([KEYBOARD, PANEL, TOUCHPAD, BUTTON_PAD, NO_PROXIMITY]):
        plug(number, number, capabilities)
    plug(10, 10, TABLET)
    found = [(device.name, device.kind) for device in discovery.list_pens()]
    assert found == [("4", "pen"), ("10", "pen"), ("1", "touch panel")]


def test_auto_opens_the_pen_by_its_lasting_name_with_the_options_given(plug, monkeypatch):
    with pytest.raises(PenError, match="no pen or touch panel"):
        open_pen(parse_pen("auto"))
    plug(0, "Panel", PANEL)
    node = plug(1, "Tablet", TABLET)
    (link := node.parent / "by-id/usb-tablet").symlink_to("../event1")
    kernel = FakeInputDevice(monkeypatch)
    pen = open_pen(parse_pen("auto?mirror=x"))
    kernel.send("X=100 Y=200;")
    assert (kernel.path, pen.read(0)[0].x) == (str(link), 149)


def test_a_pen_hidden_by_permissions_is_named_and_not_passed_over(plug, monkeypatch):
    plug(0, "Panel", PANEL)
    node = plug(1, "Tablet\x1b[2J", TABLET)
    monkeypatch.setattr(discovery.os, "access", lambda path, _: path != node)
    monkeypatch.setattr(discovery.Path, "group", lambda _: "input")
    with pytest.raises(PenError, match=r"event1 .*permission denied.*usermod -aG input"):
        open_pen(parse_pen("auto"))
    shown = CliRunner().invoke(cli, ["devices"]).output
    assert f"Tablet\\x1b[2J (pen)\n  --pen evdev:{node}\n  permission denied" in shown
    tablet, panel = json.loads(CliRunner().invoke(cli, ["devices", "--json"]).output)
    assert (tablet["pen"], panel["kind"], panel["problem"]) == (f"evdev:{node}", "touch panel", None)


def test_devices_with_no_pen(plug):
    result = CliRunner().invoke(cli, ["devices"])
    assert (result.exit_code, result.output) == (0, "No pen or touch panel found.\n")
    assert CliRunner().invoke(cli, ["devices", "--json"]).output == "[]\n"
