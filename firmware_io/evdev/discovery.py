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
    """Pens, then touch panels: the order in which `auto` prefers them."""
    lasting = {link.resolve(): link for link in NODES.glob("by-id/*")}
    found = []
    for entry in sorted(SYSFS.glob("event*"), key=lambda entry: (len(entry.name), entry.name)):
        try:
            kind, name = _kind_of(entry / "device"), (entry / "device/name").read_text("utf-8", "replace")
        except OSError:
            continue  # unplugged just now
        if kind:
            node = NODES / entry.name
            found.append(Found(kind, name.strip(), str(lasting.get(node, node)), _problem(node, os.R_OK)))
    return sorted(found, key=lambda device: device.kind != PEN)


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


def choose_pen() -> Found:
    """What `auto` means. A pen that is out of reach is reported, not passed over for a touch panel."""
    found = list_pens()
    if not found:
        raise PenError(
            "auto: no pen or touch panel found; a serial pad must be named, as in isdv4:/dev/ttyS0"
        )
    best = min(found, key=lambda device: (device.kind != PEN, device.problem is not None))
    if best.problem:
        raise PenError(f"{best.pen} ({best.name}): {best.problem}")
    return best


def _kind_of(device: Path) -> str | None:
    keys, axes = _bits(device / "capabilities/key"), _bits(device / "capabilities/abs")
    if ev.is_pen(keys, axes):
        return PEN
    is_touchpad = ev.BTN_TOOL_FINGER in keys and ev.INPUT_PROP_DIRECT not in _bits(device / "properties")
    if not is_touchpad and (ev.is_multitouch(axes) or ev.is_single_touch(keys, axes)):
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
