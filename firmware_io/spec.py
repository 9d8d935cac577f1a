"""PEN strings, such as `auto` or `isdv4:/dev/ttyS0?rate=100&baud=19200`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from firmware_io.drivers import DRIVERS
from firmware_io.errors import PenError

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
    if kind not in DRIVERS or not DRIVERS[kind].takes(path):
        *forms, last = (kind + driver.path for kind, driver in DRIVERS.items())
        raise PenError(f"pen {text!r}: expected {', '.join(forms)} or {last}")
    return PenSpec(kind, path, **parse_options(query, DRIVERS[kind].options, f"pen {text!r}"))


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
