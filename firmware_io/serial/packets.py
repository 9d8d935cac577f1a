"""The framing that all three serial protocols share: only a packet's first byte has its top bit set."""

import re
from abc import ABC, abstractmethod
from collections import Counter
from typing import ClassVar

from firmware_io.drivers import SERIAL_KINDS
from firmware_io.report import PadReport
from firmware_io.surface import Extent

CONVINCING = 8  # packets in a row; noise does not repeat one length so often
LONGEST = 16
PACKET = re.compile(rb"[\x80-\xff][\x00-\x7f]{0,%d}" % (LONGEST - 1))


class PacketDecoder(ABC):
    """Bytes in pieces of any size become reports. A packet cut short is dropped at the next header."""

    LENGTH: ClassVar[int]

    def __init__(self, x: Extent, y: Extent, channels: frozenset[str]) -> None:
        self.x, self.y, self.channels = x, y, channels
        self.confirmed = False  # a run of proper packets has been seen, so the line settings are right
        self.foreign_length: int | None = None  # set while the pad sends another protocol's packets
        self._latest = b""  # the last packet, whose length is known only at the next header
        self._run_of = (0, False)  # the length of the latest packets, and whether it was proper
        self._run = 0

    def feed(self, data: bytes) -> list[PadReport]:
        reports = []
        decoded = len(self._latest) >= self.LENGTH
        for index, packet in enumerate(PACKET.findall(self._latest + data)):
            if index:
                self._tally(self._latest)
                decoded = False
            self._latest = packet
            is_new = len(packet) >= self.LENGTH and not decoded and not self.foreign_length
            if is_new and (report := self.decode(packet)):
                reports.append(report)
        return reports

    @abstractmethod
    def decode(self, packet: bytes) -> PadReport | None:
        """None for a packet that says nothing about the pen."""

    def is_proper(self, packet: bytes) -> bool:
        """Whether the protocol has a packet of this length with this header."""
        return len(packet) == self.LENGTH

    def _tally(self, packet: bytes) -> None:
        length, proper = kind = len(packet), self.is_proper(packet)
        self._run = self._run + 1 if kind == self._run_of else 1
        self._run_of = kind
        if proper:
            self.foreign_length = None
            self.confirmed |= self._run >= CONVINCING
        elif self._run >= CONVINCING and length in SERIAL_KINDS:
            self.foreign_length = length


def usual_length(heard: bytes) -> int | None:
    """The length of most of the packets in `heard`, if it is some known protocol's."""
    lengths = Counter(map(len, PACKET.findall(heard)))
    return next((n for n in SERIAL_KINDS if lengths[n] > max(1, lengths.total() / 2)), None)


def mismatch(length: int) -> str:
    return f"protocol mismatch: the pad sends {length}-byte packets, as {SERIAL_KINDS[length]} pads do"
