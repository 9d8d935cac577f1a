"""Wacom protocol IV: the serial Digitizer II, ArtPad, PenPartner, Graphire and early Cintiq tablets."""

import re

from firmware_io.report import AWAY, ERASER, PadReport, channels_of
from firmware_io.serial.handshake import PATIENT, Handshake, Timeouts
from firmware_io.serial.line import SerialLine
from firmware_io.serial.packets import PacketDecoder
from firmware_io.serial.pen import SerialPen, open_serial
from firmware_io.serial.wacom4_models import Wacom4Model, wacom4_model
from firmware_io.spec import PenSpec
from firmware_io.surface import MM_PER_INCH, Extent

BAUDS = (9600, 19200, 38400)
REST_OF_REPLY = 0.1  # seconds; some models send no carriage return
RESET, START, STOP = b"\r#", b"ST\r", b"SP\r"
ASK_MODEL, MODEL_REPLY = b"~#", re.compile(rb"~#([A-Z]{2}[ -~]*?V\d+\.\d+)[ -~]*")
ASK_RESOLUTION, RESOLUTION_REPLY = b"~R\r", re.compile(rb"~R(?:[^,\r]*,){3} *(\d{1,6}), *(\d{1,6})")
ASK_SIZE, SIZE_REPLY = b"~C\r", re.compile(rb"~C *(\d{1,6}), *(\d{1,6})")
NEAR, STYLUS, TIP = 0x40, 0x20, 0x08


def open_pen(spec: PenSpec) -> SerialPen:
    return open_serial(spec, Handshake(BAUDS, _greet))


def _greet(line: SerialLine, patience: Timeouts) -> PacketDecoder | None:
    line.ask(RESET, patience.settle)
    line.ask(STOP, patience.settle)
    identity = _ask(line, ASK_MODEL, MODEL_REPLY, patience.reply)
    if not identity:
        return None
    model = wacom4_model(identity[0].decode())
    dpi = [model.dpi] * 2 if model.dpi else [*map(int, _ask(line, ASK_RESOLUTION, RESOLUTION_REPLY))]
    counts = model.counts or [*map(int, _ask(line, ASK_SIZE, SIZE_REPLY))]
    if not counts or 0 in counts:
        return None
    line.write("".join(f"{command}\r" for command in model.setup).encode() + START)
    x, y = (Extent(n, per_inch / MM_PER_INCH) for n, per_inch in zip(counts, dpi or [0, 0], strict=True))
    return Wacom4Decoder(model, x, y)


def _ask(
    line: SerialLine, query: bytes, reply: re.Pattern[bytes], seconds: float = PATIENT.reply
) -> list[bytes]:
    received = line.ask(query, seconds, reply.search)
    if (found := reply.search(received)) and found.end() == len(received):
        found = reply.search(received + line.ask(b"", REST_OF_REPLY, lambda rest: b"\r" in rest))
    return list(found.groups()) if found else []


class Wacom4Decoder(PacketDecoder):
    LENGTH = 7

    def __init__(self, model: Wacom4Model, x: Extent, y: Extent) -> None:
        super().__init__(x, y, channels_of(pressure=True, tilt=False))
        self._unused_bits = 2 - model.extra_pressure_bits
        self._eraser_mask = 1 << model.eraser_bit

    def is_proper(self, packet: bytes) -> bool:
        return len(packet) in (7, 9)  # a tablet left in tilt mode adds two bytes

    def decode(self, packet: bytes) -> PadReport | None:
        header, buttons = packet[0], packet[3]
        if not (header & NEAR and header & STYLUS):
            return AWAY
        if buttons & self._eraser_mask:
            return ERASER
        x = (header & 3) << 14 | packet[1] << 7 | packet[2]
        y = (buttons & 3) << 14 | packet[4] << 7 | packet[5]
        nine_bits = (packet[6] << 2 | buttons >> 1 & 2 | header >> 2 & 1) ^ 0x100
        pressure = (nine_bits >> self._unused_bits) / (0x1FF >> self._unused_bits)
        return PadReport(x, y, bool(buttons & TIP), pressure)
