"""The framing that all three serial protocols share: only a packet's first byte has its top bit set."""

import re
from abc import ABC, abstractmethod
from collections import Counter
from typing import ClassVar

from firmware_io.reading import Reading
from firmware_io.surface import Extent

KIND_OF_LENGTH = {5: "topaz", 7: "wacom4", 9: "isdv4"}
CONVINCING = 8  # packets in a row; noise does not repeat one length so often
LONGEST = 16


class PacketDecoder(ABC):
    """Bytes in pieces of any size become readings. A packet cut short is dropped at the next header."""

    LENGTH: ClassVar[int]

    def __init__(self, x: Extent, y: Extent, channels: frozenset[str]) -> None:
        self.x, self.y, self.channels = x, y, channels
        self.confirmed = False  # a run of proper packets has been seen, so the line settings are right
        self.foreign_length: int | None = None  # set while the pad sends another protocol's packets
        self._packet = bytearray()
        self._run_of = (0, False)  # the length of the latest packets, and whether it was proper
        self._run = 0

    def feed(self, data: bytes) -> list[Reading]:
        readings = []
        packet = self._packet
        for byte in data:
            if byte & 0x80:
                if packet:
                    self._tally(packet)
                packet.clear()
            elif not 0 < len(packet) < LONGEST:
                continue
            packet.append(byte)
            if len(packet) == self.LENGTH and not self.foreign_length and (reading := self.decode(packet)):
                readings.append(reading)
        return readings

    @abstractmethod
    def decode(self, packet: bytearray) -> Reading | None:
        """None for a packet that says nothing about the pen."""

    def is_proper(self, packet: bytearray) -> bool:
        """Whether the protocol has a packet of this length with this header."""
        return len(packet) == self.LENGTH

    def _tally(self, packet: bytearray) -> None:
        length, proper = kind = len(packet), self.is_proper(packet)
        self._run = self._run + 1 if kind == self._run_of else 1
        self._run_of = kind
        if proper:
            self.foreign_length = None
            self.confirmed |= self._run >= CONVINCING
        elif self._run >= CONVINCING and length in KIND_OF_LENGTH:
            self.foreign_length = length


def usual_length(heard: bytes) -> int | None:
    """The length of most of the packets in `heard`, if it is some known protocol's."""
    lengths = Counter(map(len, re.findall(rb"[\x80-\xff][\x00-\x7f]*", heard)))
    return next((n for n in KIND_OF_LENGTH if lengths[n] > max(1, lengths.total() / 2)), None)


def mismatch(length: int) -> str:
    return f"protocol mismatch: the pad sends {length}-byte packets, as {KIND_OF_LENGTH[length]} pads do"
