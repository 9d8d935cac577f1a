"""Finds pens without opening anything: sysfs describes even the devices that this user may not read."""

import os
import struct
from pathlib import Path
from typing import NamedTuple

from firmware_io.errors import PenError
from firmware_io.evdev import events as ev

SYSFS, NODES = Path("/sys/class/input"), Path("/dev/input")
PEN, TOUCH_PANEL, SERIAL_PORT = "pen", "touch panel", "serial port"
WORD_BITS = 8 * struct.calcsize("l")


class Found(NamedTuple):
    kind: str  # PEN, TOUCH_PANEL or SERIAL_PORT
    name: str
    path: str
    problem: str | None  # why this user cannot open it

    @property
    def pen(self) -> str | None:
        """Its PEN string. A serial port has none, since only its owner knows what is on the other end."""
        return None if self.kind == SERIAL_PORT else f"evdev:{self.path}"


def list_pens() -> list[Found]:
    """Pens, then touch panels. No keyboard, whatever axes it declares."""
    return [found for found, _ in _nodes()]


def candidates() -> tuple[list[Found], list[Found]]:
    """What `auto` hears: the pens or else the panels, and the panels that may stand in for those pens.

    Many touch screens show a pen node although they have no pen, so the same product's panel stands in.
    """
    nodes = _nodes()
    if not nodes:
        raise PenError(
            "auto: no pen or touch panel found; a serial pad must be named, as in isdv4:/dev/ttyS0"
        )
    kind = nodes[0][0].kind
    products = {product for found, product in nodes if found.kind == kind}
    stand_ins = [found for found, product in nodes if found.kind != kind and product in products]
    return [found for found, _ in nodes if found.kind == kind], stand_ins


def list_serial_ports() -> list[Found]:
    from serial.tools.list_ports import comports  # a daemon with an evdev pen never needs pyserial

    lasting = {str(link.resolve()): str(link) for link in Path("/dev/serial/by-id").glob("*")}
    return [
        Found(
            SERIAL_PORT,
            port.product or port.name,
            lasting.get(port.device, port.device),
            _problem(Path(port.device), os.R_OK | os.W_OK) if os.name == "posix" else None,
        )
        for port in sorted(comports())
    ]


def _nodes() -> list[tuple[Found, tuple[str, ...]]]:
    """Each with its vendor and product."""
    lasting = {link.resolve(): link for link in NODES.glob("by-id/*")}
    nodes = []
    for entry in sorted(SYSFS.glob("event*"), key=lambda entry: (len(entry.name), entry.name)):
        try:
            kind, name = _kind_of(entry / "device"), (entry / "device/name").read_text("utf-8", "replace")
            product = tuple((entry / "device/id" / part).read_text() for part in ("vendor", "product"))
        except OSError:
            continue  # unplugged just now
        if kind:
            node = NODES / entry.name
            found = Found(kind, name.strip(), str(lasting.get(node, node)), _problem(node, os.R_OK))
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


def _problem(node: Path, access: int) -> str | None:
    if os.access(node, access):
        return None
    try:
        group = node.group()
    except FileNotFoundError:
        return f"{node} is missing, or hidden by a container or sandbox"
    except KeyError:
        group = str(node.stat().st_gid)
    if group == "root":
        return f"permission denied; only root may use {node}"
    return f"permission denied; run `sudo usermod -aG {group} $USER` and log in again"
