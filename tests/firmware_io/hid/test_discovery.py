import asyncio
import json
from contextlib import ExitStack, closing

import pytest
from click.testing import CliRunner

from edgesig.cli.main import cli
from edgesig.daemon.pad.pad import Pad
from firmware_io.errors import PenError
from firmware_io.hid import discovery
from firmware_io.opening import open_pen
from firmware_io.spec import parse_pen
from tests.support.hidraw import HidrawPad
from tests.support.input_device import FakeInputDevice
from tests.support.pad_firmware import Stu, TopazHsb
from tests.support.pens import read_until, strokes, touch_panel

TABLET = [0x140, 0x14A], [0, 1, 0x18], []
PANEL = [0x14A], [0, 1, 0x2F, 0x35, 0x36, 0x39], [1]


@pytest.fixture
def plug_pad(plug, hidraw):
    with ExitStack() as pads:

        def plug_pad(number, firmware, has_node=True):
            folder = discovery.HID_DEVICES / f"0003:{firmware.vendor:04X}:{firmware.product:04X}.{number:04X}"
            (folder / (f"hidraw/hidraw{number}" if has_node else "power")).mkdir(parents=True)
            pad = pads.enter_context(HidrawPad(firmware))
            (discovery.NODES / f"hidraw{number}").symlink_to(pad.path)
            return pad

        yield plug_pad


def listed():
    return [
        (each["name"], each["pen"])
        for each in json.loads(CliRunner().invoke(cli, ["devices", "--json"]).output)
    ]


def test_pads_are_listed_first_without_their_mute_input_node(plug, plug_pad):
    node = plug(1, "Screen", PANEL)
    plug(2, "Wacom STU-540 Pen", TABLET, vendor="056a", product="00a8")
    plug_pad(3, Stu())
    plug_pad(4, TopazHsb())
    assert listed() == [("Wacom STU-540", "stu"), ("Topaz HSB", "hsb"), ("Screen", f"evdev:{node}")]
    plug_pad(5, Stu(0xA4))
    assert [pen for _, pen in listed()[:2]] == [f"stu:{discovery.NODES}/hidraw{number}" for number in (5, 3)]


@pytest.mark.parametrize("spec", ["auto", "stu"])
def test_a_pad_is_found_without_a_path_and_the_screen_beside_it_is_left_alone(plug, plug_pad, spec):
    plug(1, "Screen", PANEL)
    plug_pad(7, Stu())
    with closing(open_pen(parse_pen(spec))) as pen:
        assert pen.name.endswith("(Wacom STU-540)") and pen.screen


def test_auto_hears_a_pad_beside_a_tablet(plug, plug_pad, monkeypatch):
    plug(1, "Tablet", TABLET)
    FakeInputDevice(monkeypatch)
    pad = plug_pad(2, Stu())
    with closing(open_pen(parse_pen("auto"))) as pen:
        pad.write([(10, 10, True, 0.5), None])
        assert strokes(read_until(pen, strokes)) == [[10]] and pen.screen


@pytest.mark.parametrize("spec", ["auto", "stu"])
def test_the_541_is_refused_by_name(plug, spec):
    (folder := discovery.USB_DEVICES / "1-2").mkdir(parents=True)
    (discovery.USB_DEVICES / "1-2:1.0").mkdir()
    (folder / "idVendor").write_text("056a\n")
    (folder / "idProduct").write_text("00a9\n")
    assert listed() == [("Wacom STU-541", None)]
    assert "--pen" not in CliRunner().invoke(cli, ["devices"]).output
    with pytest.raises(PenError, match=r"STU-541.*not supported"):
        open_pen(parse_pen(spec))


def test_a_pad_that_the_kernel_gave_no_node_is_named_with_the_remedy(plug_pad):
    plug_pad(1, Stu(0xA5), has_node=False)
    with pytest.raises(PenError, match=r"STU-530.*no hidraw node.*wacom"):
        open_pen(parse_pen("auto"))


def test_a_kiosk_leaves_its_touch_screen_for_a_pad_that_is_plugged_in_later(plug, plug_pad, monkeypatch):
    plug(1, "Screen", PANEL)
    FakeInputDevice(monkeypatch, touch_panel())

    async def pen_names():
        pad = Pad("auto")
        keeping = asyncio.create_task(pad.keep_open())
        await pad.find()
        first = pad.pen
        await pad.find()
        assert pad.pen is first
        plug_pad(2, Stu())
        await pad.find()
        keeping.cancel()
        return first.name, pad.pen.name

    before, after = asyncio.run(pen_names())
    assert "evdev" in before and "STU-540" in after
