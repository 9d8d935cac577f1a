import json
import select
from contextlib import closing
from dataclasses import replace

import pytest
from click.testing import CliRunner

from edgesig.cli.main import cli
from firmware_io.errors import PenError
from firmware_io.evdev import discovery
from firmware_io.evdev import pen as evdev_pen
from firmware_io.opening import open_pen
from firmware_io.spec import parse_pen
from tests.support.data import shared
from tests.support.input_device import FakeInputDevice
from tests.support.pens import device, notices, strokes, touch_panel

# Keys, axes and properties.
TABLET = [0x140, 0x14A], [0, 1, 0x18], []
NO_PROXIMITY = [0x14A, 0x14B], [0, 1, 0x18], []
PANEL = [0x14A], [0, 1, 0x2F, 0x35, 0x36, 0x39], [1]
TOUCHPAD = [0x145, 0x14A], [0, 1, 0x18, 0x2F, 0x35, 0x36, 0x39], [0]
BUTTON_PAD = [0x100, 0x14B], [0, 1, 8], []
KEYBOARD = [30, 31], [], []
KEYBOARD_WITH_AXES = range(1, 128), [0, 1, 0x18, *range(40, 64)], []
PIN_PAD_WITH_TOUCH = [*range(2, 12), 0x14A], [0, 1], [1]
MEDIA_KEYS = [113, 114, 115], [0, 1, *range(40, 64)], []
STROKE = "PEN=1 X=100 Y=200; TOUCH=1 P=500; X=110; TOUCH=0 P=0;"
SWIPE = "ID=1 MX=100 MY=200; MX=200; +50 ID=-1;"


def test_pens_come_before_panels_and_nothing_else_is_listed(plug):
    for number, capabilities in enumerate([KEYBOARD, PANEL, TOUCHPAD, BUTTON_PAD, NO_PROXIMITY]):
        plug(number, number, capabilities)
    for number, capabilities in enumerate([KEYBOARD_WITH_AXES, PIN_PAD_WITH_TOUCH, MEDIA_KEYS], start=5):
        plug(number, number, capabilities)
    plug(10, 10, TABLET)
    found = [(device.name, device.kind) for device in discovery.list_pens()]
    assert found == [("4", "pen"), ("10", "pen"), ("1", "touch panel")]


def test_auto_opens_the_pen_by_its_lasting_name_with_the_options_given(plug, monkeypatch):
    with pytest.raises(PenError, match="no pen or touch panel"):
        open_pen(parse_pen("auto"))
    plug(0, "Panel", PANEL, product="0002")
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


@pytest.fixture
def kernels(monkeypatch):
    """Gives fake devices for nodes, by their descriptions."""

    def kernels(described):
        fakes = {str(node): FakeInputDevice(monkeypatch, each) for node, each in described.items()}
        monkeypatch.setattr(evdev_pen, "InputDevice", fakes.get)
        return fakes.values()

    return kernels


@pytest.mark.parametrize("writer", [0, 1])
def test_auto_uses_the_node_that_writes(plug, kernels, monkeypatch, writer):
    monkeypatch.setattr(discovery, "SYSFS", shared("cases", "auto-picks-mute-node", "sys"))
    monkeypatch.setattr(discovery, "WORD_BITS", 64)
    nodes = [discovery.NODES / name for name in ("event2", "event8")]
    for node in nodes:
        node.touch()
    fakes = list(kernels(dict.fromkeys(nodes, device())))
    with closing(open_pen(parse_pen("auto"))) as pen:
        assert not select.select([pen], [], [], 0)[0]
        fakes[1 - writer].send("PEN=1 X=900 Y=800;")
        fakes[writer].send(STROKE)
        assert select.select([pen], [], [], 0)[0]
        assert (strokes(pen.read(0.02)), pen.channels) == ([[1, 1.1]], {"pressure"})
    assert all(fake.closed and "grab" in fake.calls for fake in fakes)


def test_of_two_nodes_that_write_one_counts_until_it_has_rested(plug, kernels):
    first, second = kernels({plug(1, "A", TABLET): device(), plug(2, "B", TABLET): device(P=None)})
    with closing(open_pen(parse_pen("auto"))) as pen:
        first.send(STROKE)
        second.send(STROKE)
        assert strokes(pen.read(0.02)) == [[1, 1.1]]
        second.send(STROKE, start=10)
        later = pen.read(10.02)
        assert strokes(later) == [[1, 1.1]] and pen.channels == frozenset()
        assert [notice.voids for notice in notices(later)] == [True]


def test_a_node_that_cannot_be_opened_does_not_hide_the_one_that_writes(plug, kernels):
    busy, free = kernels({plug(1, "A", TABLET): device(), plug(2, "B", TABLET): device()})
    busy.grabbed_elsewhere = True
    with closing(open_pen(parse_pen("auto"))) as pen:
        free.send(STROKE)
        assert strokes(pen.read(0.02)) == [[1, 1.1]]


def test_a_screen_s_panel_writes_until_its_pen_is_seen(plug, kernels):
    plug(0, "Another screen", PANEL, product="0002")
    panel, stylus = kernels({plug(1, "Screen", PANEL): touch_panel(), plug(2, "Stylus", TABLET): device()})
    with closing(open_pen(parse_pen("auto"))) as pen:
        panel.send(SWIPE)
        assert strokes(pen.read(0.1)) == [[1, 2]] and "grab" not in panel.calls
        panel.send(SWIPE, start=1)
        stylus.send(STROKE, start=1)
        assert strokes(pen.read(1.1)) == [[1, 1.1]] and panel.closed


def test_auto_leaves_a_counter_s_touch_screen_to_the_browser(plug, kernels):
    (panel,) = kernels({plug(1, "Screen", PANEL): touch_panel()})
    with closing(open_pen(parse_pen("auto"))) as pen:
        panel.send(SWIPE)
        assert strokes(pen.read(0.1)) == [[1, 2]] and "grab" not in panel.calls


def test_a_pen_display_is_grabbed_only_when_it_is_named(plug, kernels):
    node = plug(1, "Display", (*TABLET[:2], [1]))
    (display,) = kernels({node: replace(device(), properties=[1])})
    open_pen(parse_pen("auto"))
    assert "grab" not in display.calls
    open_pen(parse_pen(f"evdev:{node}")).close()
    assert "grab" in display.calls


def test_a_screen_that_clicks_is_a_panel_and_a_mouse_with_the_same_keys_is_not(plug):
    plug(1, "Screen", ([0x110, 0x111], [0, 1], [1]))
    plug(2, "Mouse", ([0x110, 0x111], [0, 1], []))
    assert [(device.name, device.kind) for device in discovery.list_pens()] == [("Screen", "touch panel")]
