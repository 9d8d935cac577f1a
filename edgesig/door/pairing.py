"""Agrees an OSDP key with a new reader or panel. Until then they share only the key that everyone knows."""

from time import monotonic

from osdp import ControlPanel, NotificationType, PeripheralDevice, commands

from edgesig.door.bus import CONNECT_SECONDS, QUIET, open_bus, silence
from edgesig.door.panel import CAPABILITIES
from edgesig.door.readers.osdp import read_osdp
from edgesig.door.settings import BadgeRules, Bus, OsdpReader
from edgesig.door.signals import Signal
from edgesig.errors import EdgesigError

PANEL_SECONDS = 120  # for a person to start it at the panel


async def pair_reader(reader: OsdpReader) -> None:
    """Gives the settings' key to a reader in install mode, and then proves it as the service will."""
    with open_bus(reader, lambda info: ControlPanel([info], QUIET), pairing=True) as (panel, refresh):
        give_up = monotonic() + CONNECT_SECONDS
        while not panel.is_online(reader.address):
            if monotonic() > give_up:
                raise EdgesigError(silence(reader))
            await refresh()
        if not panel.is_sc_active(reader.address):
            raise EdgesigError(f"{reader.port}: the reader has another key; put it in install mode")
    await anext(read_osdp(reader, BadgeRules(), lambda: Signal.IDLE))


async def pair_panel(bus: Bus) -> str | None:
    """Gives the key that the panel chose, or None if it has the one in the settings."""
    key, on_default_key = bus.base_key, True
    with open_bus(bus, lambda info: PeripheralDevice(info, CAPABILITIES, QUIET), True) as (reader, refresh):
        give_up = monotonic() + PANEL_SECONDS
        while on_default_key or not reader.is_sc_active():
            if monotonic() > give_up:
                raise EdgesigError(silence(bus))
            await refresh()
            match reader.get_command(timeout=-1):
                case commands.Keyset(data=data):
                    key = data
                case commands.Notification(type=NotificationType.SecureChannelStatus, active=True) as session:
                    on_default_key = session.scbk_d
    return key.hex() if key and key != bus.base_key else None
