"""Finds pens without opening anything: sysfs describes even the devices that this user may not read."""

import os
import struct
from pathlib import Path

from firmware_io.evdev import events as ev
from firmware_io.found import PEN, SERIAL_PORT, TOUCH_PANEL, Found, access_problem
from firmware_io.hid.models import MODELS

SYSFS, NODES = Path("/sys/class/input"), Path("/dev/input")
WORD_BITS = 8 * struct.calcsize("l")


def list_pens() -> list[Found]:
    """Pens, then touch panels. No keyboard, whatever axes it declares."""
    return [found for found, _ in _nodes()]


def candidates() -> tuple[list[Found], list[Found]]:
    """The pens, and the touch panels that may stand in for them, which is all if there is no pen.

    Many touch screens show a pen node although they have no pen, so the same product's panel stands in.
    """
    nodes = _nodes()
    products = {product for found, product in nodes if found.kind == PEN}
    panels = [
        found for found, product in nodes if found.kind != PEN and (product in products or not products)
    ]
    return [found for found, _ in nodes if found.kind == PEN], panels


def list_serial_ports() -> list[Found]:
    from serial.tools.list_ports import comports  # a daemon with an evdev pen never needs pyserial

    lasting = {str(link.resolve()): str(link) for link in Path("/dev/serial/by-id").glob("*")}
    return [
        Found(
            None,
            SERIAL_PORT,
            port.product or port.name,
            lasting.get(port.device, port.device),
            access_problem(Path(port.device), os.R_OK | os.W_OK) if os.name == "posix" else None,
        )
        for port in sorted(comports())
    ]


def _nodes() -> list[tuple[Found, tuple[int, ...]]]:
    """Each with its vendor and product."""
    lasting = {link.resolve(): link for link in NODES.glob("by-id/*")}
    nodes = []
    for entry in sorted(SYSFS.glob("event*"), key=lambda entry: (len(entry.name), entry.name)):
        try:
            kind, name = _kind_of(entry / "device"), (entry / "device/name").read_text("utf-8", "replace")
            product = tuple(
                int((entry / "device/id" / part).read_text(), 16) for part in ("vendor", "product")
            )
        except OSError:
            continue  # unplugged just now
        if kind and product not in MODELS:  # the kernel gives a signature pad a node that stays mute
            node = NODES / entry.name
            path = str(lasting.get(node, node))
            found = Found(f"evdev:{path}", kind, name.strip(), path, access_problem(node, os.R_OK))
            nodes.append((found, product))
    return sorted(nodes, key=lambda pair: pair[0].kind != PEN)


def _kind_of(folder: Path) -> str | None:
    axes = dict.fromkeys(_bits(folder / "capabilities/abs"), ev.Axis(0, 0))  # sysfs tells no ranges
    device = ev.Device((0, 0, 0), _bits(folder / "capabilities/key"), axes, _bits(folder / "properties"))
    if ev.can_type_a_pin(device.keys):
        return None
    if ev.is_pen(device):
        return PEN
    is_touchpad = ev.BTN_TOOL_FINGER in device.keys and ev.INPUT_PROP_DIRECT not in device.properties
    if not is_touchpad and (ev.is_multitouch(axes) or ev.is_single_touch(device)):
        return TOUCH_PANEL
    return None


def _bits(path: Path) -> set[int]:
    """From a bitmap in hexadecimal words, the highest first."""
    words = [int(word, 16) for word in reversed(path.read_text().split())]
    return {
        i * WORD_BITS + bit for i, word in enumerate(words) for bit in range(WORD_BITS) if word >> bit & 1
    }
