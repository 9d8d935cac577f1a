"""Topaz serial pads, which stream positions without being asked and report no pressure."""

from firmware_io.report import AWAY, PadReport
from firmware_io.serial.handshake import Handshake
from firmware_io.serial.packets import PacketDecoder
from firmware_io.serial.pen import SerialPen, open_serial
from firmware_io.spec import PenSpec
from firmware_io.surface import MM_PER_INCH, Extent

BAUDS = (19200, 38400, 57600, 115200, 9600)
NEAR, TIP = 0x40, 0x01
POSITION_KINDS = (0, 1, 4)
INVALID = 4095
AXIS = Extent(INVALID, 410 / MM_PER_INCH)


def open_pen(spec: PenSpec) -> SerialPen:
    return open_serial(spec, Handshake(BAUDS, lambda *_: TopazDecoder(), answers=False))


class TopazDecoder(PacketDecoder):
    LENGTH = 5

    def __init__(self) -> None:
        super().__init__(AXIS, AXIS, frozenset())

    def decode(self, packet: bytes) -> PadReport | None:
        header, x, y = packet[0], packet[2] << 7 | packet[1], packet[4] << 7 | packet[3]
        if header >> 2 & 7 not in POSITION_KINDS or max(x, y) > INVALID:
            return None
        if not header & NEAR:
            return AWAY
        if x == y == INVALID:
            return None if header & TIP else AWAY  # the point is no use, but the lift is
        return PadReport(x, y, bool(header & TIP))
