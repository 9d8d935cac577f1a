"""`auto`: a tablet may show several nodes of which only one ever speaks, so all are heard."""

import math
import select
from dataclasses import replace

from firmware_io.errors import PenError
from firmware_io.evdev.discovery import Found, candidates
from firmware_io.evdev.pen import READ_EVERY, EvdevPen, open_node
from firmware_io.pen import Notice, Pen
from firmware_io.sample import Sample
from firmware_io.spec import PenSpec

HANDOVER_SECONDS = 3.0  # another node may write once the last has left no ink for this long

OTHER_PEN = Notice("another pen took over; sign again", voids=True)


class WhicheverWrites:
    """Follows the first node that leaves ink. `panels` stand in for `pens` until one of those is seen."""

    lead, read_every = 0.0, READ_EVERY

    def __init__(self, pens: list[EvdevPen], panels: list[EvdevPen]) -> None:
        self._pens, self._panels = pens, panels
        self.name = " or ".join(node.name for node in pens + panels)
        self.channels = _shared_channels(pens + panels)
        self._writer: EvdevPen | None = None
        self._last: Sample | None = None
        self._inked_at = -math.inf
        self._poll = select.epoll()
        for node in pens + panels:
            self._poll.register(node.fileno(), select.EPOLLIN)

    @property
    def deadline(self) -> float | None:
        deadlines = (node.deadline for node in self._pens + self._panels)
        return min((deadline for deadline in deadlines if deadline is not None), default=None)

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

    def _admit(self, node: EvdevPen, items: list[Sample | Notice]) -> list[Sample | Notice]:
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
    preferred, stand_ins = candidates()
    pens, errors = _open_all(spec, preferred, grab=True)
    if not pens:
        raise errors[0]
    panels, _ = _open_all(spec, stand_ins, grab=False)  # the screen must go on working
    return WhicheverWrites(pens, panels) if len(pens + panels) > 1 else pens[0]


def _shared_channels(nodes: list[EvdevPen]) -> frozenset[str]:
    return frozenset.intersection(*(node.channels for node in nodes))


def _open_all(spec: PenSpec, nodes: list[Found], grab: bool) -> tuple[list[EvdevPen], list[PenError]]:
    opened, errors = [], []
    for node in nodes:
        try:
            if node.problem:
                raise PenError(f"{node.pen} ({node.name}): {node.problem}")
            opened.append(open_node(replace(spec, kind="evdev", path=node.path), grab))
        except PenError as error:
            errors.append(error)
    return opened, errors
