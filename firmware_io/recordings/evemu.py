"""The text that evemu-record and evemu-describe write."""

import re
from collections import defaultdict

from firmware_io.evdev import events as ev

EVENT = re.compile(r"(\d{1,12})\.(\d{1,6})\s+([0-9a-f]{1,4})\s+([0-9a-f]{1,4})\s+(-?\d{1,10})", re.IGNORECASE)
UNUSED_TAGS = ("N", "L", "S")  # name, lights, switches
BITMAP_BYTES = 96  # enough for every key
AXIS_NUMBERS = re.compile(r"([0-9a-f]{1,4})((?:\s+-?\d{1,10}){4,5})", re.IGNORECASE)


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
