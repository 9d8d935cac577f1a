"""The kinds of pen. Each has a row here, and a module with `open_pen(spec: PenSpec) -> Pen`."""

from typing import NamedTuple

SURFACE_OPTIONS = ("size", "dpi", "rotate", "mirror")
LINE_OPTIONS = ("baud", "parity", "rate")


class Driver(NamedTuple):
    module: str  # imported on opening, so that a process loads only the library that its pen needs
    options: tuple[str, ...]
    takes_path: bool = True
    packet_length: int | None = None  # of a serial pad: tells which one was attached by mistake


DRIVERS = {
    "auto": Driver("firmware_io.evdev.auto", SURFACE_OPTIONS, takes_path=False),
    "evdev": Driver("firmware_io.evdev.pen", SURFACE_OPTIONS),
    "isdv4": Driver("firmware_io.serial.isdv4", SURFACE_OPTIONS + LINE_OPTIONS, packet_length=9),
    "wacom4": Driver("firmware_io.serial.wacom4", SURFACE_OPTIONS + LINE_OPTIONS, packet_length=7),
    # It never tells its range, which `size` needs.
    "topaz": Driver("firmware_io.serial.topaz", ("dpi", "rotate", "mirror", *LINE_OPTIONS), packet_length=5),
}
SERIAL_KINDS = {driver.packet_length: kind for kind, driver in DRIVERS.items() if driver.packet_length}
