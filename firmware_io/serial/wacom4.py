"""Wacom protocol IV: the serial Digitizer II, ArtPad, PenPartner, Graphire and early Cintiq tablets."""

import re

from firmware_io.quirks import Wacom4Model
from firmware_io.reading import AWAY, ERASER, Reading, channels_of
from firmware_io.serial.packets import PacketDecoder
from firmware_io.surface import Extent

RESET, START, STOP = b"\r#", b"ST\r", b"SP\r"
ASK_MODEL, MODEL_REPLY = b"~#", re.compile(rb"~#([A-Z]{2}[ -~]*?V\d+\.\d+)[ -~]*")
ASK_RESOLUTION, RESOLUTION_REPLY = b"~R\r", re.compile(rb"~R(?:[^,\r]*,){3} *(\d{1,6}), *(\d{1,6})")
ASK_SIZE, SIZE_REPLY = b"~C\r", re.compile(rb"~C *(\d{1,6}), *(\d{1,6})")
NEAR, STYLUS, TIP = 0x40, 0x20, 0x08


class Wacom4Decoder(PacketDecoder):
    LENGTH = 7

    def __init__(self, model: Wacom4Model, x: Extent, y: Extent) -> None:
        super().__init__(x, y, channels_of(pressure=True, tilt=False))
        self._unused_bits = 2 - model.extra_pressure_bits
        self._eraser_mask = 1 << model.eraser_bit

    def is_proper(self, packet: bytearray) -> bool:
        return len(packet) in (7, 9)  # a tablet left in tilt mode adds two bytes

    def decode(self, packet: bytearray) -> Reading | None:
        header, buttons = packet[0], packet[3]
        if not (header & NEAR and header & STYLUS):
            return AWAY
        if buttons & self._eraser_mask:
            return ERASER
        x = (header & 3) << 14 | packet[1] << 7 | packet[2]
        y = (buttons & 3) << 14 | packet[4] << 7 | packet[5]
        nine_bits = (packet[6] << 2 | buttons >> 1 & 2 | header >> 2 & 1) ^ 0x100
        pressure = (nine_bits >> self._unused_bits) / (0x1FF >> self._unused_bits)
        return Reading(x, y, bool(buttons & TIP), pressure)
