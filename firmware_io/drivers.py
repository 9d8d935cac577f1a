"""The kinds of pen. Each has a row here, and a module with `open_pen(spec: PenSpec) -> Pen`."""

from typing import NamedTuple

SURFACE_OPTIONS = ("size", "dpi", "rotate", "mirror")
TOPAZ_OPTIONS = ("dpi", "rotate", "mirror")  # it never tells its range, which `size` needs
LINE_OPTIONS = ("baud", "parity", "rate")


class Driver(NamedTuple):
    module: str  # imported on opening, so that a process loads only the library that its pen needs
    options: tuple[str, ...]
    path: str = ":PATH"  # how a PEN string gives one: always, as "[:PATH]" if it likes, or never
    packet_length: int | None = None  # of a serial pad: tells which one was attached by mistake

    def takes(self, path: str) -> bool:
        return bool(self.path) and "\0" not in path if path else self.path != ":PATH"


DRIVERS = {
    "auto": Driver("firmware_io.auto", SURFACE_OPTIONS, path=""),
    "evdev": Driver("firmware_io.evdev.pen", SURFACE_OPTIONS),
    "stu": Driver("firmware_io.hid.pen", SURFACE_OPTIONS, path="[:PATH]"),
    "hsb": Driver("firmware_io.hid.pen", (*TOPAZ_OPTIONS, "rate"), path="[:PATH]"),
    "isdv4": Driver("firmware_io.serial.isdv4", SURFACE_OPTIONS + LINE_OPTIONS, packet_length=9),
    "wacom4": Driver("firmware_io.serial.wacom4", SURFACE_OPTIONS + LINE_OPTIONS, packet_length=7),
    "topaz": Driver("firmware_io.serial.topaz", TOPAZ_OPTIONS + LINE_OPTIONS, packet_length=5),
}
SERIAL_KINDS = {driver.packet_length: kind for kind, driver in DRIVERS.items() if driver.packet_length}
