"""Finds a door's reader, by listening wherever one could be."""

import asyncio
from collections.abc import Coroutine, Iterable
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, TypeVar, get_args

from edgesig.door import gpio
from edgesig.door.badges import Badge, Misread
from edgesig.door.faults import device_faults
from edgesig.door.osdp_frames import FrameFilter, plain_frame
from edgesig.door.readers.watching import readings
from edgesig.door.settings import BadgeReader, Baud, DoorSettings, KeyboardReader, OsdpReader, WiegandReader
from edgesig.door.signals import Signal
from edgesig.errors import EdgesigError
from firmware_io.serial.line import SerialLine

T = TypeVar("T")

WIEGAND = WiegandReader(d0=23, d1=24)  # as in the manual's diagram
SWIPE_SECONDS = 45  # long enough to ask every address at 9600 baud too
KEY_UP_SECONDS = 0.5  # a desktop repeats Enter for ever if its keyboard is grabbed before the key is up
REPLY_SECONDS = 0.25
IDENTIFY = b"\x61\x00"  # osdp_ID, which a reader answers without a key
BAUDS = get_args(Baud)
# As readers leave the factory first, and then the other addresses at the usual speed.
OSDP_GUESSES = [(b, address) for b in BAUDS for address in (0, 1)] + [(BAUDS[0], a) for a in range(2, 127)]


def serial_ports() -> list[Path]:
    return sorted(gpio.DEVICES.glob("serial/by-id/*"))


def swiped_readers(before: DoorSettings, lines_in_use: set[int]) -> list[BadgeReader]:
    """Those that show only when a badge is read. Listening to a relay's line could switch it on."""
    wired = [each for each in before.reader if isinstance(each, WiegandReader)] or [WIEGAND]
    return [
        *map(KeyboardReader, sorted(gpio.DEVICES.glob("input/by-id/*-event-kbd"))),
        *(WiegandReader(r.d0, r.d1, r.active) for r in wired if not {r.d0, r.d1} & lines_in_use),
    ]


async def find_reader(
    readers: Iterable[BadgeReader], ports: Iterable[Path], settings: DoorSettings, misread: list[str]
) -> tuple[BadgeReader, Badge | None] | None:
    """The first of `readers` to give a badge, or else an OSDP reader that answers on one of `ports`.

    `misread` gets the reason for each swipe that gave none.
    """

    async def listen(reader: BadgeReader) -> tuple[BadgeReader, Badge | None] | None:
        async for reading in readings(reader, settings, lambda: Signal.IDLE):
            # A few letters are the installer, trying to stop this.
            if isinstance(reading, Badge) and (reading.name.isdigit() or len(reading.name) > 3):
                return reader, reading
            if isinstance(reading, Misread):
                misread.append(reading.reason)
        return None

    async def scan(port: Path) -> tuple[BadgeReader, Badge | None] | None:
        for baud, address in OSDP_GUESSES:
            if await _answers(port, baud, address):
                return OsdpReader(port, baud, address), None
        return None

    await asyncio.sleep(KEY_UP_SECONDS)
    return await _first_found([*map(listen, readers), *map(scan, ports)])


async def _answers(port: Path, baud: int, address: int) -> bool:
    with device_faults(port), closing(SerialLine(str(port), baud, "none")) as line:
        line.write(plain_frame(address, IDENTIFY))
        await asyncio.sleep(REPLY_SECONDS)
        return bool(FrameFilter(address, as_panel=True).feed(line.read()))


async def _first_found(searches: list[Coroutine[Any, Any, T | None]]) -> T | None:
    """A device that cannot be opened is not the reader."""
    tasks = [asyncio.create_task(search) for search in searches]
    try:
        with suppress(TimeoutError):
            for task in asyncio.as_completed(tasks, timeout=SWIPE_SECONDS):
                with suppress(EdgesigError):
                    if found := await task:
                        return found
        return None
    finally:
        for each in tasks:
            each.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
