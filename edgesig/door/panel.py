"""An existing access panel, to which edgesig is one more OSDP reader."""

import asyncio
from collections.abc import AsyncIterator, Callable
from time import monotonic

from osdp import (
    Capability,
    CompletionStatus,
    NakCode,
    NakError,
    PDCapabilities,
    PDInfo,
    PeripheralDevice,
    StatusReportType,
    commands,
    events,
)

from edgesig.door.badges import Badge
from edgesig.door.bus import CONNECT_SECONDS, QUIET, card_of, open_bus, silence
from edgesig.door.events import Outcome
from edgesig.door.panel_light import PanelLight
from edgesig.door.settings import Bus
from edgesig.errors import EdgesigError

DELIVERY_SECONDS = 3  # after which the person may have left, so the badge must never arrive
VERDICT_SECONDS = 3
ALL_WELL = commands.Status(type=StatusReportType.Local, report=bytes(2))  # no tampering, no power fault
CAPABILITIES = PDCapabilities(
    [
        (Capability.CardDataFormat, 1, 0),
        (Capability.LEDControl, 4, 1),
        (Capability.AudibleControl, 2, 1),
    ]
)


class Panel:
    def __init__(self, bus: Bus) -> None:
        self._bus = bus
        self._reader: PeripheralDevice | None = None  # only while the panel is connected
        self._delivered, self._judged = asyncio.Event(), asyncio.Event()
        self._verdict = Outcome.UNTOLD
        self._light = PanelLight()

    async def serve(self) -> AsyncIterator[None]:
        """Gives None once the panel is connected, and raises when it is lost."""
        with open_bus(self._bus, self._new_reader) as (reader, refresh):
            is_up = reader.is_sc_active if self._bus.secure else reader.is_online
            give_up = monotonic() + CONNECT_SECONDS
            try:
                while monotonic() < give_up:
                    if is_up():
                        give_up = monotonic() + DELIVERY_SECONDS  # time for the panel to renew the session
                        if not self._reader:
                            self._reader = reader
                            yield None
                    await refresh()
                    while reader.get_command(timeout=-1):  # `_obey` has seen it; the queue has no bound
                        pass
            finally:
                self._reader = None
        raise EdgesigError(silence(self._bus))

    async def pass_on(self, badge: Badge, tell: Callable[[Outcome], None]) -> None:
        """Tells DELIVERED and then what the panel's light says, or a FAULT."""
        reader = self._reader
        self._delivered.clear()
        if not (reader and badge.frame and reader.submit_event(card_of(badge.frame))):
            return tell(Outcome.FAULT)
        try:
            if not await _within(DELIVERY_SECONDS, self._delivered):
                return tell(Outcome.FAULT)
        finally:
            if self._reader:  # or else it has gone, with its queue
                self._reader.flush_events()
        tell(Outcome.DELIVERED)
        tell(self._verdict if await _within(VERDICT_SECONDS, self._judged) else Outcome.UNTOLD)

    def _new_reader(self, info: PDInfo) -> PeripheralDevice:
        return PeripheralDevice(info, CAPABILITIES, QUIET, self._obey, self._sent)

    def _sent(self, event: events.Event, status: CompletionStatus) -> None:
        if status is CompletionStatus.Ok:
            self._judged.clear()
            self._delivered.set()

    def _obey(self, command: commands.Command) -> commands.Command | None:
        match command:
            case commands.LED():
                if (verdict := self._light.verdict_of(command)) and not self._judged.is_set():
                    self._verdict = verdict
                    self._judged.set()
            case commands.Status(type=StatusReportType.Local):
                return ALL_WELL
            case commands.Comset(address=self._bus.address, baud_rate=self._bus.baud):
                pass  # it changes nothing
            case commands.Keyset() | commands.Comset():  # the next start would forget it
                raise NakError(NakCode.Record)
        return None


async def _within(seconds: float, event: asyncio.Event) -> bool:
    try:
        return await asyncio.wait_for(event.wait(), seconds)
    except TimeoutError:
        return False
