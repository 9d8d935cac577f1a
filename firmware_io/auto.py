"""`auto`: every signature pad and pen is heard, since a tablet may show nodes that never speak."""

import math
import select

from firmware_io.errors import PenError
from firmware_io.evdev.discovery import candidates
from firmware_io.evdev.pen import open_node
from firmware_io.found import Found
from firmware_io.hid.discovery import list_pads
from firmware_io.opening import open_pen as open_by_kind
from firmware_io.pen import Notice, Pen
from firmware_io.sample import Sample
from firmware_io.spec import PenSpec

HANDOVER_SECONDS = 3.0  # another node may write once the last has left no ink for this long

NO_PEN = "auto: no pen or touch panel found; a serial pad must be named, as in isdv4:/dev/ttyS0"
OTHER_PEN = Notice("another pen took over; sign again", voids=True)


class WhicheverWrites:
    """Follows the first node that leaves ink. `panels` stand in for `pens` until one of those is seen."""

    def __init__(self, pens: list[Pen], panels: list[Pen]) -> None:
        self._pens, self._panels = pens, panels
        self.name = " or ".join(node.name for node in pens + panels)
        self.channels = _shared_channels(pens + panels)
        self.read_every = min(node.read_every for node in pens + panels)
        self.screen = next((node.screen for node in pens if node.screen), None)
        self._writer: Pen | None = None
        self._last: Sample | None = None
        self._inked_at = -math.inf
        self._poll = select.epoll()
        for node in pens + panels:
            self._poll.register(node.fileno(), select.EPOLLIN)

    @property
    def deadline(self) -> float | None:
        deadlines = (node.deadline for node in self._pens + self._panels)
        return min((deadline for deadline in deadlines if deadline is not None), default=None)

    @property
    def lead(self) -> float:
        return self._writer.lead if self._writer else 0.0

    def fileno(self) -> int:
        return self._poll.fileno()

    def read(self, now: float) -> list[Sample | Notice]:
        passed: list[Sample | Notice] = []
        for node in self._pens:
            items = node.read(now)
            if items and self._panels:
                passed += self._close_panels()
            passed += self._admit(node, items)
        for node in self._panels:
            passed += self._admit(node, node.read(now))
        return passed

    def close(self) -> None:
        self._poll.close()
        for node in self._pens + self._panels:
            node.close()

    def _admit(self, node: Pen, items: list[Sample | Notice]) -> list[Sample | Notice]:
        passed: list[Sample | Notice] = []
        for item in items:
            if isinstance(item, Notice):
                if node is self._writer or not item.voids:
                    passed.append(item)
                continue
            if node is not self._writer and item.down and item.t > self._inked_at + HANDOVER_SECONDS:
                passed += self._lift()
                if not self.channels <= node.channels:
                    passed.append(OTHER_PEN)  # the caller was promised channels that this one lacks
                self._writer, self.channels = node, node.channels
            if node is self._writer:
                passed.append(item)
                self._last = item
                if item.down:
                    self._inked_at = item.t
        return passed

    def _close_panels(self) -> list[Sample | Notice]:
        """From now on a touch is the writing hand's, or meant for the screen."""
        passed: list[Sample | Notice] = []
        if self._writer in self._panels:
            passed = self._lift()
            self._writer, self._inked_at = None, -math.inf
        for panel in self._panels:
            self._poll.unregister(panel.fileno())
            panel.close()
        self._panels = []
        self.channels = _shared_channels(self._pens)
        return passed

    def _lift(self) -> list[Sample | Notice]:
        last, self._last = self._last, None
        return [last._replace(down=False)] if last and last.down else []


def open_pen(spec: PenSpec) -> Pen:
    """No screen is grabbed, so that a page on it still gets its touches."""
    pads, (tablets, stand_ins) = list_pads(), candidates()
    pens, errors = _open_all(spec, pads + tablets)
    if errors and not pens:
        raise errors[0]  # rather than pass over a pen for a touch panel
    panels, errors = _open_all(spec, [] if any(pad.pen for pad in pads) else stand_ins)
    if not pens + panels:
        raise errors[0] if errors else PenError(NO_PEN)
    return pens[0] if len(pens) == 1 and not panels else WhicheverWrites(pens, panels)


def _shared_channels(nodes: list[Pen]) -> frozenset[str]:
    return frozenset.intersection(*(node.channels for node in nodes))


def _open_all(spec: PenSpec, devices: list[Found]) -> tuple[list[Pen], list[PenError]]:
    opened, errors = [], []
    for device in devices:
        try:
            opened.append(_open(spec, device))
        except PenError as error:
            errors.append(error)
    return opened, errors


def _open(spec: PenSpec, device: Found) -> Pen:
    spec = device.spec(spec)
    return open_node(spec, grab_screen=False) if spec.kind == "evdev" else open_by_kind(spec)
