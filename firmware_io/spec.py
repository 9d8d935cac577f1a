"""PEN strings, such as `auto` or `isdv4:/dev/ttyS0?rate=100&baud=19200`."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from firmware_io.errors import PenError
from firmware_io.pen import Pen

GEOMETRY_OPTIONS = ("size", "dpi", "rotate", "mirror")
LINE_OPTIONS = ("baud", "parity", "rate")
OPTIONS_OF_KIND = {
    "auto": GEOMETRY_OPTIONS,
    "evdev": GEOMETRY_OPTIONS,
    "isdv4": GEOMETRY_OPTIONS + LINE_OPTIONS,
    "wacom4": GEOMETRY_OPTIONS + LINE_OPTIONS,
    "topaz": ("dpi", "rotate", "mirror", *LINE_OPTIONS),  # it never tells its range, which `size` needs
}
SIDE_MM = (10, 2000)


@dataclass(frozen=True)
class PenSpec:
    kind: str
    path: str = ""
    size: tuple[float, float] | None = None  # millimetres along the pad's own x and y
    dpi: float | None = None
    rotate: int = 0  # how far the pad is turned clockwise
    mirror: str | None = None  # the axis to reverse, after turning
    baud: int | None = None
    parity: str = "none"
    rate: float | None = None  # samples a second

    def __str__(self) -> str:
        return f"{self.kind}:{self.path}" if self.path else self.kind


def parse_pen(text: str) -> PenSpec:
    address, _, query = text.strip().partition("?")
    kind, _, path = address.partition(":")
    if kind not in OPTIONS_OF_KIND or (kind == "auto") == bool(path) or "\0" in path:
        raise PenError(f"pen {text!r}: expected auto, evdev:PATH, isdv4:PATH, wacom4:PATH or topaz:PATH")
    return PenSpec(kind, path, **parse_options(query, OPTIONS_OF_KIND[kind], f"pen {text!r}"))


def parse_options(query: str, known: tuple[str, ...], subject: str) -> dict[str, Any]:
    """Fields of a PenSpec from `name=value&...`. Messages begin with `subject`."""
    options: dict[str, Any] = {}
    for pair in filter(None, query.split("&")):
        name, _, value = (part.strip() for part in pair.lower().partition("="))
        if name not in known:
            raise PenError(f"{subject}: unknown option {name!r}; the options are {', '.join(known)}")
        if name in options:
            raise PenError(f"{subject}: {name} is given twice")
        parse, expected = _VALUES[name]
        try:
            options[name] = parse(value)
        except ValueError:
            raise PenError(f"{subject}: {name} must be {expected}, not {value!r}") from None
    if "size" in options and "dpi" in options:
        raise PenError(f"{subject}: give size or dpi, not both")
    return options


def open_pen(spec: PenSpec) -> Pen:
    """May block for seconds while it probes a serial port."""
    if sys.platform == "win32" or (spec.kind in ("auto", "evdev") and sys.platform != "linux"):
        raise PenError(f"{spec}: this pen can be read only on Linux; enrol through a kiosk instead")
    # Imported here, so that a process loads only the library that its pen needs.
    if spec.kind in ("auto", "evdev"):
        from firmware_io.evdev.pen import open_evdev

        return open_evdev(spec)
    from firmware_io.serial.pen import open_serial

    return open_serial(spec)


def _within(number: float, low: float, high: float) -> float:
    if not low <= number <= high:
        raise ValueError(number)
    return number


def _one_of(text: str, *choices: str) -> str:
    return choices[choices.index(text)]


def _size(text: str) -> tuple[float, float]:
    width, height = (_within(float(side), *SIDE_MM) for side in text.split("x"))
    return width, height


_VALUES: dict[str, tuple[Callable[[str], object], str]] = {
    "size": (_size, "WIDTHxHEIGHT in millimetres, each from {} to {}, as in 150x100".format(*SIDE_MM)),
    "dpi": (lambda text: _within(float(text), 20, 20_000), "counts per inch, from 20 to 20000"),
    "rotate": (lambda text: int(_one_of(text, "0", "90", "180", "270")), "0, 90, 180 or 270"),
    "mirror": (lambda text: _one_of(text, "x", "y"), "x (left to right) or y (top to bottom)"),
    "baud": (lambda text: _within(int(text), 1200, 921_600), "a whole number from 1200 to 921600"),
    "parity": (lambda text: _one_of(text, "none", "odd", "even"), "none, odd or even"),
    "rate": (lambda text: _within(float(text), 20, 1000), "samples a second, from 20 to 1000"),
}
