"""The text that evemu-record and evemu-describe write."""

import re
from collections import defaultdict

from firmware_io.evdev import events as ev

EVENT = re.compile(r"(\d{1,12})\.(\d{1,6})\s+([0-9a-f]{1,4})\s+([0-9a-f]{1,4})\s+(-?\d{1,10})", re.IGNORECASE)
UNUSED_TAGS = ("N", "P", "L", "S")  # name, properties, lights, switches
AXIS_NUMBERS = re.compile(r"([0-9a-f]{1,4})((?:\s+-?\d{1,10}){4,5})", re.IGNORECASE)


def parse_evemu(text: str) -> tuple[ev.Device | None, list[ev.Event]]:
    """The device is None if the text has no header. A ValueError names the line at fault."""
    identity = (0, 0, 0)
    bitmaps: defaultdict[int, bytearray] = defaultdict(bytearray)
    axes, events = {}, []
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
            elif tag == "I":
                bus, vendor, product, _version = (int(word, 16) for word in rest.split())
                identity = bus, vendor, product
            elif content and tag not in UNUSED_TAGS:
                raise ValueError(tag)
        except ValueError:
            raise ValueError(f"line {number} is cut short or is not evemu's: {content[:40]!r}") from None
    key_bits = int.from_bytes(bitmaps[ev.EV_KEY], "little")
    keys = {code for code in (*ev.TOOLS, ev.BTN_TOUCH, ev.BTN_STYLUS) if key_bits >> code & 1}
    return ev.Device(identity, keys, axes) if axes else None, events
