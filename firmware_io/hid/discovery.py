"""Finds signature pads in sysfs, including those that have no hidraw node to read."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from firmware_io.errors import PenError
from firmware_io.found import SIGNATURE_PAD, Found, access_problem
from firmware_io.hid.models import MODELS, Model

HID_DEVICES, USB_DEVICES, NODES = Path("/sys/bus/hid/devices"), Path("/sys/bus/usb/devices"), Path("/dev")
NO_NODE = "the kernel's driver gave it no hidraw node; use Linux 5.12 or later, or blacklist the module wacom"


def list_pads(kind: str | None = None) -> list[Found]:
    """A pad that is alone of its kind needs no path in its PEN string, which then survives replugging."""
    pads = _hid_pads()
    pads += [(model, None) for model in _usb_models() if model.refusal and (model, None) not in pads]
    pads = [(model, node) for model, node in pads if kind in (None, model.kind)]
    readable = [model.kind for model, node in pads if node]
    found = []
    for model, node in sorted(pads, key=lambda pad: pad[1] is None):
        if node is None:
            found.append(Found(None, SIGNATURE_PAD, model.name, "", model.refusal or NO_NODE))
        else:
            pen = model.kind if readable.count(model.kind) == 1 else f"{model.kind}:{node}"
            problem = access_problem(node, os.R_OK | os.W_OK)
            found.append(Found(pen, SIGNATURE_PAD, model.name, str(node), problem))
    return found


def find_pad(kind: str) -> str:
    """The path of the first pad of this kind."""
    for pad in list_pads(kind):
        if pad.problem:
            raise PenError(f"{kind} ({pad.name}): {pad.problem}")
        return pad.path
    raise PenError(f"{kind}: no such pad; is it plugged in? `edgesig devices` lists pens")


def _hid_pads() -> list[tuple[Model, Path | None]]:
    pads = []
    for folder in sorted(HID_DEVICES.glob("*:*:*.*")):  # as in 0003:056A:00A8.0001
        _bus, vendor, product = folder.stem.split(":")
        if model := MODELS.get((int(vendor, 16), int(product, 16))):
            nodes = [NODES / entry.name for entry in folder.glob("hidraw/hidraw*")]
            pads.append((model, nodes[0] if nodes and not model.refusal else None))
    return pads


def _usb_models() -> Iterator[Model]:
    """A pad that is refused need not be a HID device at all."""
    for folder in sorted(USB_DEVICES.glob("*")):
        with suppress(OSError, KeyError):  # an interface, another device, or unplugged just now
            vendor, product = (int((folder / part).read_text(), 16) for part in ("idVendor", "idProduct"))
            yield MODELS[vendor, product]
