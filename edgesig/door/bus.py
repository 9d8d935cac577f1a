"""An OSDP bus, in either role.

libosdp is served from the event loop and not by its own threads, so the watchdog covers it too.
"""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TypeVar

import osdp

from edgesig.door.faults import device_faults
from edgesig.door.osdp_frames import FrameFilter
from edgesig.door.settings import Bus
from firmware_io.serial.line import SerialLine

Role = TypeVar("Role", osdp.ControlPanel, osdp.PeripheralDevice)

REFRESH_SECONDS = 0.01
CONNECT_SECONDS = 10
QUIET = osdp.LogLevel.Emergency  # a wrong key or a loose wire would fill the journal; we report both once


class Buffers(osdp.Channel):  # type: ignore[misc]
    """All that libosdp sees of the port, since it cannot pass an exception on."""

    def __init__(self) -> None:
        self.received, self.unsent = bytearray(), bytearray()

    def read(self, max_bytes: int) -> bytes:
        data = bytes(self.received[:max_bytes])
        del self.received[:max_bytes]
        return data

    def write(self, buf: bytes) -> int:
        self.unsent += buf
        return len(buf)

    def flush(self) -> None:
        self.received.clear()


# libosdp never frees a channel, so each port keeps its own through any number of reconnections.
_BUFFERS: defaultdict[Path, Buffers] = defaultdict(Buffers)


@contextmanager
def open_bus(
    bus: Bus, role: Callable[[osdp.PDInfo], Role], pairing: bool = False
) -> Iterator[tuple[Role, Callable[[], Awaitable[None]]]]:
    """Gives our end of the bus, and what to await over and over to serve it."""
    flags = [osdp.LibFlag.EnforceSecure] if bus.secure else []
    if pairing:
        flags = [osdp.LibFlag.InstallMode, osdp.LibFlag.EnableNotification]
    flags.append(osdp.LibFlag.AllowEmptyEncryptedDataBlock)  # some panels poll with one

    with device_faults(bus.port), closing(SerialLine(str(bus.port), bus.baud, "none")) as line:
        buffers = _BUFFERS[bus.port]
        buffers.flush()
        device = role(osdp.PDInfo(bus.address, buffers, bus.base_key, flags=flags, baud_rate=bus.baud))
        frames = FrameFilter(bus.address, as_panel=isinstance(device, osdp.ControlPanel))

        async def refresh() -> None:
            await asyncio.sleep(REFRESH_SECONDS)
            # The two ends take turns, so a frame is stale once another follows it.
            for frame in frames.feed(line.read()):
                buffers.received[:] = frame
            device.ctx.refresh()
            if data := bytes(buffers.unsent):
                buffers.unsent.clear()
                line.write(data)

        try:
            yield device, refresh
        finally:
            device._ctx = None  # what `teardown` does, were there a thread to stop; nothing else frees it


def silence(bus: Bus) -> str:
    return f"{bus.port}: no answer; check the wires, address and baud{' and key' * bus.secure}"


def bits_of(card: osdp.events.CardRead) -> str:
    return "".join(f"{byte:08b}" for byte in card.data)[: card.bits]


def card_of(frame: str) -> osdp.events.CardRead:
    """The first bit is the highest of the first byte."""
    padding = -len(frame) % 8
    data = (int(frame, 2) << padding).to_bytes((len(frame) + padding) // 8)
    return osdp.events.CardRead(format=osdp.CardFormat.Wiegand, data=data, bits=len(frame))
