"""Lines of a GPIO chip. Active means on, pressed or open, whichever level that is."""

from collections.abc import Mapping
from datetime import timedelta
from pathlib import Path

import gpiod
from gpiod.line import Bias, Direction, Edge, Value

from edgesig.door.faults import IN_USE, device_faults
from edgesig.errors import EdgesigError

CONSUMER = "edgesig-door"
DEVICES = Path("/dev")
# A Pi 5's header has been chip 4, 0 and 15, as kernels came and went. The labels have stayed.
HEADER_LABELS = ("pinctrl-rp1", "pinctrl-bcm2711", "pinctrl-bcm2835")
EDGE_BUFFER = 1024  # the kernel's most
DEBOUNCE = timedelta(milliseconds=50)


def find_chip(named: Path | None) -> Path:
    """The chip that the settings name, or else a Raspberry Pi's header, or else the first."""
    if named:
        return named
    return next(filter(is_a_pis_header, sorted(DEVICES.glob("gpiochip*"))), DEVICES / "gpiochip0")


def is_a_pis_header(chip: Path) -> bool:
    with device_faults(chip), gpiod.Chip(str(chip)) as opened:
        return opened.get_info().label in HEADER_LABELS


def undriven() -> gpiod.LineSettings:
    """As before any program had it, so that the board's own resistor decides."""
    return gpiod.LineSettings(Direction.INPUT, bias=Bias.DISABLED)


def output(active: str) -> gpiod.LineSettings:
    """Off from the first instant, and pulled towards off for when nothing drives it."""
    low = active == "low"
    bias = Bias.PULL_UP if low else Bias.PULL_DOWN
    return gpiod.LineSettings(Direction.OUTPUT, bias=bias, active_low=low, output_value=Value.INACTIVE)


def contact(active: str) -> gpiod.LineSettings:
    """A switch to ground."""
    return gpiod.LineSettings(
        Direction.INPUT, Edge.BOTH, Bias.PULL_UP, active_low=active == "low", debounce_period=DEBOUNCE
    )


def pulses(active: str) -> gpiod.LineSettings:
    """Pulled towards idle, so that a reader that is unplugged is silent."""
    low = active == "low"
    return gpiod.LineSettings(
        Direction.INPUT, Edge.RISING, Bias.PULL_UP if low else Bias.PULL_DOWN, active_low=low
    )


def request(chip: Path, lines: Mapping[int, gpiod.LineSettings]) -> gpiod.LineRequest:
    for line in lines:
        check_free(chip, line)
    with device_faults(chip), gpiod.Chip(str(chip)) as opened:
        return opened.request_lines(dict(lines.items()), CONSUMER, EDGE_BUFFER)


def check_free(chip: Path, line: int) -> None:
    """Only looks: to take a line and let it go would change its level on some chips."""
    with device_faults(chip), gpiod.Chip(str(chip)) as opened:
        if line >= (count := opened.get_info().num_lines):
            raise EdgesigError(f"{chip} has no line {line}; its last is {count - 1}")
        if opened.get_line_info(line).used:
            raise EdgesigError(f"{chip}, line {line}: {IN_USE}")


def waiting_edges(lines: gpiod.LineRequest) -> list[gpiod.EdgeEvent]:
    edges: list[gpiod.EdgeEvent] = []
    while len(edges) < EDGE_BUFFER and lines.wait_edge_events(0):
        edges += lines.read_edge_events()
    return edges
