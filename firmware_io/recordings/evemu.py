"""The text that evemu-record and evemu-describe write."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable

from firmware_io.evdev import events as ev

EVENT = re.compile(r"(\d{1,12})\.(\d{1,6})\s+([0-9a-f]{1,4})\s+([0-9a-f]{1,4})\s+(-?\d{1,10})", re.IGNORECASE)
UNUSED_TAGS = ("N", "L", "S")  # name, lights, switches
ROW_BYTES, BITMAP_BYTES = 8, 96  # of a line, and of a bitmap of every key
AXIS_NUMBERS = re.compile(r"([0-9a-f]{1,4})((?:\s+-?\d{1,10}){4,5})", re.IGNORECASE)


class EvemuTranscript:
    """Collects a recording's lines."""

    def __init__(self) -> None:
        self.lines: list[str] = []

    def describe(self, name: str, device: ev.Device) -> None:
        self.lines += [
            f"N: {' '.join(name.split())}",
            "I: {:04x} {:04x} {:04x} 0000".format(*device.identity),
        ]
        self.lines += [f"P: {row}" for row in _bitmap_rows(device.properties, ROW_BYTES)]
        self.lines += [f"B: {ev.EV_KEY:02x} {row}" for row in _bitmap_rows(device.keys, BITMAP_BYTES)]
        self.lines += [f"B: {ev.EV_ABS:02x} {row}" for row in _bitmap_rows(device.axes, ROW_BYTES)]
        for code, axis in device.axes.items():
            self.lines.append(f"A: {code:02x} {axis.minimum} {axis.maximum} 0 0 {axis.resolution}")

    def received(self, events: Iterable[ev.AnyEvent]) -> None:
        self.lines += [f"E: {e.sec}.{e.usec:06} {e.type:04x} {e.code:04x} {e.value:04}" for e in events]


def _bitmap_rows(codes: Collection[int], size: int) -> list[str]:
    bitmap = sum(1 << code for code in codes).to_bytes(size, "little")
    return [bitmap[start : start + ROW_BYTES].hex(" ") for start in range(0, size, ROW_BYTES)]


def parse_evemu(text: str) -> tuple[ev.Device | None, list[ev.Event]]:
    """The device is None if the text has no header. A ValueError names the line at fault."""
    identity = (0, 0, 0)
    bitmaps: defaultdict[int, bytearray] = defaultdict(bytearray)
    axes, events, properties = {}, [], b""
    for number, line in enumerate(text.split("\n"), start=1):
        content = line.partition("#")[0].strip()
        tag, _, rest = content.partition(":")
        rest = rest.strip()
        try:
            if tag == "E" and (event := EVENT.fullmatch(rest)):
                sec, usec, kind, code, value = event.groups()
                events.append(
                    ev.Event(int(sec), int(usec.ljust(6, "0")), int(kind, 16), int(code, 16), int(value))
                )
            elif tag == "A" and (axis := AXIS_NUMBERS.fullmatch(rest)):
                minimum, maximum, _fuzz, _flat, *resolution = map(int, axis[2].split())
                axes[int(axis[1], 16)] = ev.Axis(minimum, maximum, *resolution)
            elif tag == "B":
                event_type, *bitmap = bytes.fromhex(rest)
                bitmaps[event_type].extend(bitmap)
            elif tag == "P":
                properties += bytes.fromhex(rest)
            elif tag == "I":
                bus, vendor, product, _version = (int(word, 16) for word in rest.split())
                identity = bus, vendor, product
            elif content and tag not in UNUSED_TAGS:
                raise ValueError(tag)
        except ValueError:
            raise ValueError(f"line {number} is cut short or is not evemu's: {content[:40]!r}") from None
    keys = _codes_in(bitmaps[ev.EV_KEY])
    return ev.Device(identity, keys, axes, _codes_in(properties)) if axes else None, events


def _codes_in(bitmap: bytes | bytearray) -> set[int]:
    bits = int.from_bytes(bitmap[:BITMAP_BYTES], "little")
    return {code for code in range(bits.bit_length()) if bits >> code & 1}
