"""Wacom ISDv4: the serial digitisers of tablet PCs and of some pads."""

import re
from typing import NamedTuple

from firmware_io.report import AWAY, ERASER, PadReport, channels_of, spread_tilt
from firmware_io.serial.handshake import Handshake, Timeouts
from firmware_io.serial.line import SerialLine
from firmware_io.serial.packets import PacketDecoder
from firmware_io.serial.pen import SerialPen, open_serial
from firmware_io.spec import PenSpec
from firmware_io.surface import Extent

BAUDS = (19200, 38400)
STOP, START, QUERY = b"0", b"1", b"*"
COUNTS_PER_MM = 100
HEADER, CONTROL, NEAR, FINGER, SECOND_BUTTON, TIP = 0x80, 0x40, 0x20, 0x10, 0x04, 0x01
PEN_REPLY = re.compile(rb"\xc0[\x00-\x7f]{10}")
FEWEST_COUNTS, LONGEST_ASPECT = 200, 10


class Limits(NamedTuple):
    """The maximum of each axis; 0 where the pad lacks it."""

    x: int
    y: int
    pressure: int
    tilt_x: int = 0
    tilt_y: int = 0


def open_pen(spec: PenSpec) -> SerialPen:
    return open_serial(spec, Handshake(BAUDS, _greet))


def _greet(line: SerialLine, patience: Timeouts) -> PacketDecoder | None:
    line.ask(STOP, patience.settle)
    limits = find_limits(line.ask(QUERY, patience.reply, find_limits))
    if limits is None:
        return None
    line.write(START)
    return Isdv4Decoder(limits)


def find_limits(heard: bytes) -> Limits | None:
    """From the first believable reply to QUERY, wherever it lies among other bytes."""
    for reply in PEN_REPLY.findall(heard):
        limits = Limits(*_unpack(reply))
        short, long = sorted([limits.x, limits.y])
        if short >= FEWEST_COUNTS and long <= LONGEST_ASPECT * short:
            return limits
    return None


def pack(header: int, x: int, y: int, pressure: int, tilt_x: int = 0, tilt_y: int = 0) -> bytes:
    """A pen packet, as a pad would send it."""
    low_bits = (x & 3) << 5 | (y & 3) << 3 | pressure >> 7
    position = [x >> 9, x >> 2 & 0x7F, y >> 9, y >> 2 & 0x7F]
    return bytes([HEADER | header, *position, pressure & 0x7F, low_bits, tilt_x, tilt_y])


def pack_reply(limits: Limits) -> bytes:
    return pack(CONTROL, *limits) + b"\x00\x01"


def _unpack(packet: bytes) -> tuple[int, int, int, int, int]:
    x = packet[1] << 9 | packet[2] << 2 | packet[6] >> 5
    y = packet[3] << 9 | packet[4] << 2 | packet[6] >> 3 & 3
    return x, y, (packet[6] & 7) << 7 | packet[5], packet[7], packet[8]


class Isdv4Decoder(PacketDecoder):
    LENGTH = 9

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._tilts = bool(limits.tilt_x and limits.tilt_y)
        self._eraser: bool | None = None  # decided as the pen comes into range
        channels = channels_of(pressure=limits.pressure > 0, tilt=self._tilts)
        super().__init__(Extent(limits.x, COUNTS_PER_MM), Extent(limits.y, COUNTS_PER_MM), channels)

    def is_proper(self, packet: bytes) -> bool:
        if packet[0] & CONTROL:
            return len(packet) == 11
        return len(packet) in ((5, 7, 13) if packet[0] & FINGER else (9,))

    def decode(self, packet: bytes) -> PadReport | None:
        header, limits = packet[0], self._limits
        if header & (CONTROL | FINGER):
            return None
        if not header & NEAR:
            self._eraser = None
            return AWAY
        # An eraser holds the bit for its whole visit, so without it this is a pen whose button was pressed.
        self._eraser = bool(header & SECOND_BUTTON) and self._eraser is not False
        if self._eraser:
            return ERASER
        x, y, force, tilt_x, tilt_y = _unpack(packet)
        pressure = min(force / limits.pressure, 1.0) if limits.pressure else None
        if not self._tilts:
            return PadReport(x, y, bool(header & TIP), pressure)
        tilt = spread_tilt(tilt_x, 0, limits.tilt_x), spread_tilt(tilt_y, 0, limits.tilt_y)
        return PadReport(x, y, bool(header & TIP), pressure, tilt)
