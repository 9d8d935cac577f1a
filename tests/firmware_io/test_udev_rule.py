"""The udev rule, through as much of udev's matching as it uses."""

import re
from fnmatch import fnmatchcase
from pathlib import Path

import pytest

from firmware_io.hid.models import MODELS
from tests.support.input_device import bitmap

RULES = (Path(__file__).parents[2] / "systemd/70-edgesig.rules").read_text()
PEN, TOUCH, MOUSE = [0x140, 0x14A, 0x14B], [0x14A], [0x110, 0x111]
TOP_ROW, KEYPAD = [*range(2, 12), 28], [71, 72, 73, 75, 76, 77, 79, 80, 81, 82, 96]


def owner(keys, axes, kinds, word_bits):
    device = {"SUBSYSTEM": "input", "KERNEL": "event3"} | {f"ENV{{ID_INPUT_{kind}}}": "1" for kind in kinds}
    device["ATTRS{capabilities/key}"] = bitmap(keys, word_bits)
    device["ATTRS{capabilities/abs}"] = bitmap(axes, word_bits)
    return owner_of(device)


def owner_of(device):
    for line in RULES.splitlines():
        tests = re.findall(r'(\S+?)([=!])="(.*?)"', line)
        if tests and all(fnmatchcase(device.get(key, ""), glob) == (op == "=") for key, op, glob in tests):
            return "edgesig" if 'OWNER="edgesig"' in line else "root"
    return "root"


@pytest.mark.parametrize("word_bits", [32, 64])
@pytest.mark.parametrize(
    ("keys", "axes", "kinds", "expected"),
    [
        (PEN, [0, 1, 0x18], ["TABLET"], "edgesig"),
        (MOUSE + TOUCH, [0, 1, 0x18], ["MOUSE"], "edgesig"),
        ([*PEN, 139], [0, 1, 0x18], ["TABLET", "KEY"], "edgesig"),
        (TOUCH, [0x2F, 0x35, 0x36, 0x39], ["TOUCHSCREEN"], "edgesig"),
        ([*TOUCH, *range(59, 65), 116, 125], [0, 1, 0x35, 0x36], ["TOUCHSCREEN", "KEY"], "edgesig"),
        (range(1, 128), [], ["KEY", "KEYBOARD"], "root"),
        (range(1, 128), [0, 1, *range(40, 64)], ["KEY", "KEYBOARD"], "root"),
        ([*range(1, 128), *TOUCH], [0, 1], ["KEY", "KEYBOARD", "TOUCHSCREEN"], "root"),
        ([113, 114, 115, *MOUSE], [0, 1, 32], ["KEY", "MOUSE"], "root"),
        (TOP_ROW, [0, 1], ["KEY"], "root"),
        (TOP_ROW + TOUCH, [0, 1], ["KEY", "TOUCHSCREEN"], "root"),
        (KEYPAD + PEN, [0, 1], ["KEY", "TABLET"], "root"),
    ],
)
def test_pens_and_panels_are_the_daemon_s_and_no_keyboard_is(keys, axes, kinds, expected, word_bits):
    assert owner(keys, axes, kinds, word_bits) == expected


@pytest.mark.parametrize("ids", [*MODELS, (0x056A, 0x0374), (0x056A, 0x00A7), (0x046D, 0xC31C)])
def test_the_pads_that_are_read_are_the_daemon_s_and_no_other_hidraw_node_is(ids):
    node = {"SUBSYSTEM": "hidraw", "KERNEL": "hidraw0", "KERNELS": "0003:{:04X}:{:04X}.000B".format(*ids)}
    assert (owner_of(node) == "edgesig") == (ids in MODELS and not MODELS[ids].refusal)
