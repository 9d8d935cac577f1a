"""All that `auto` may use."""

from firmware_io.evdev.discovery import list_pens
from firmware_io.found import Found
from firmware_io.hid.discovery import list_pads


def list_devices() -> list[Found]:
    """Signature pads, then pens, then touch panels."""
    return list_pads() + list_pens()


def usable_paths() -> set[str]:
    return {device.path for device in list_devices() if not device.problem}
