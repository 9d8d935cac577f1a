"""`edgesig door setup`: finds the reader, asks for the relay or panel, tests both, and writes door.toml."""

import asyncio
import os
import secrets
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Protocol, TypeVar

import msgspec
import tomlkit
from msgspec.structs import replace

from edgesig.door import discovery, gpio
from edgesig.door.badges import Badge
from edgesig.door.checkup import probe
from edgesig.door.pairing import pair_panel, pair_reader
from edgesig.door.settings import (
    BadgeReader,
    Badges,
    Bus,
    DoorSettings,
    GpioLine,
    KeyboardReader,
    OsdpReader,
    Relay,
    check_settings,
)
from edgesig.door.wiring import find_active_level, try_relay
from edgesig.errors import EdgesigError
from edgesig.private import write_private
from edgesig.settings_file import read_settings

B = TypeVar("B", bound=Bus)

RELAY_LINE = 17  # as in the manual's diagram
ADDRESSES = range(127)
TYPED_BITS = 26
SMALLEST_SERIAL_NUMBER = 1 << 24  # those below are 26-bit badges, which every reader sends alike


class Installer(Protocol):
    """The person at the door."""

    def say(self, text: str) -> None: ...
    def confirm(self, question: str) -> bool: ...
    def ask(self, question: str) -> str: ...
    def choose(self, question: str, choices: Sequence[str]) -> str: ...
    def number(self, question: str, allowed: range, default: int) -> int: ...


def set_up_door(path: Path, installer: Installer) -> None:
    """Replaces the badge readers and the lock, and keeps the rest. It writes nothing unless both work."""
    before = read_settings(path, DoorSettings) if path.exists() else DoorSettings()
    if before.reader and not installer.confirm(f"{path} describes a door. Replace its readers and its lock?"):
        raise EdgesigError("nothing was changed")
    # The lock comes first, so that the search for a reader keeps off its line or its bus.
    lock: Relay | Bus
    if installer.choose("What opens the door?", ["relay", "panel"]) == "relay":
        line = installer.number("The relay's GPIO number, which is not its pin's", range(512), RELAY_LINE)
        lock = replace(before.relay or Relay(line, "high"), line=line)
    else:
        lock = _ask_for_panel(installer)
    reader = _find_reader(installer, before, lock)
    keypads = [each for each in before.reader if not isinstance(each, BadgeReader)]
    settings = replace(before, reader=(reader, *keypads), relay=None, panel=None)
    if isinstance(lock, Relay):
        _write(path, before, _add_relay(installer, settings, lock))
    else:
        _write(path, before, _add_panel(installer, settings, lock))


def _find_reader(installer: Installer, settings: DoorSettings, lock: Relay | Bus) -> BadgeReader:
    lines = {each.line for each in [*settings.outputs.values(), lock] if isinstance(each, GpioLine)}
    ports = [port for port in discovery.serial_ports() if isinstance(lock, Relay) or port != lock.port]
    installer.say(
        f"Show a badge to the reader. Keyboards do not type until then, or for {discovery.SWIPE_SECONDS} s."
    )
    reader, badge = _await_reader(discovery.swiped_readers(settings, lines), ports, settings)
    if isinstance(reader, OsdpReader):
        reader = _give_key(installer, reader)
        installer.say("Show the badge again.")
        reader, badge = _await_reader([reader], [], settings)
    assert badge
    installer.say(f"Found {reader}. It read the badge {badge.name}.")
    if badge.reversed_name not in (None, badge.name) and int(badge.name) >= SMALLEST_SERIAL_NUMBER:
        question = "Readers differ in the order of bytes. Which number does your roster or desk reader have?"
        if installer.choose(question, [badge.name, str(badge.reversed_name)]) != badge.name:
            return replace(reader, reverse_bytes=True)
    return reader


def _await_reader(
    readers: list[BadgeReader], ports: list[Path], settings: DoorSettings
) -> tuple[BadgeReader, Badge | None]:
    misread: list[str] = []
    if found := asyncio.run(discovery.find_reader(readers, ports, settings, misread)):
        return found
    advice = f"check the reader's power and wires; a Wiegand reader is sought as {discovery.WIEGAND}"
    raise EdgesigError(f"no badge was read: {misread[-1] if misread else advice}")


def _give_key(installer: Installer, reader: OsdpReader) -> OsdpReader:
    installer.say(f"An OSDP reader answers at address {reader.address} on {reader.port}.")
    if key := installer.ask("Its key, or nothing to give a reader in install mode a new one"):
        return _with_key(reader, key)
    reader = replace(reader, key=secrets.token_hex(16))
    # Said first, since the reader keeps it even if a later step fails.
    installer.say(f"Its key will be {reader.key}")
    asyncio.run(pair_reader(reader))
    return reader


def _with_key(bus: B, key: str) -> B:
    bus = replace(bus, key=key.strip())
    if problem := bus.key_problem:
        raise EdgesigError(problem)
    return bus


def _ask_for_panel(installer: Installer) -> Bus:
    if not (ports := [str(port) for port in discovery.serial_ports()]):
        raise EdgesigError("there is no USB serial port; plug in the panel's RS-485 adapter")
    port = installer.choose("Which adapter leads to the panel?", ports)
    address = installer.number("The reader's address, as set in the panel", ADDRESSES, 0)
    baud = installer.choose("The panel's baud rate", [str(baud) for baud in discovery.BAUDS])
    return msgspec.convert({"port": Path(port), "address": address, "baud": int(baud)}, Bus)


def _add_panel(installer: Installer, settings: DoorSettings, panel: Bus) -> DoorSettings:
    if isinstance(settings.reader[0], KeyboardReader) and not settings.badges.bits:
        bits = installer.number("How many bits does the panel expect of a badge?", range(16, 129), TYPED_BITS)
        settings = replace(settings, badges=Badges(bits))
    if key := installer.ask("The secure channel's key, or nothing if the panel is to set one"):
        panel = _with_key(panel, key)
    else:
        installer.say(f"Now have the panel start its secure channel with address {panel.address}.")
        panel = replace(panel, key=secrets.token_hex(16))
        panel = replace(panel, key=asyncio.run(pair_panel(panel)) or panel.key)
        installer.say(f"The panel chose the key {panel.key}")
    settings = replace(settings, panel=panel)
    check_settings(settings)
    if problem := probe(settings)["panel"]:
        raise EdgesigError(problem)
    installer.say("The panel answers.")
    return settings


def _add_relay(installer: Installer, settings: DoorSettings, relay: Relay) -> DoorSettings:
    check_settings(replace(settings, relay=relay))
    installer.say("Stay at the door: it may unlock while the relay's level is found.")
    active = find_active_level(gpio.find_chip(settings.chip), relay.line, installer.confirm, relay.active)
    settings = replace(settings, relay=replace(relay, active=active))
    try_relay(settings, installer.confirm)
    return settings


def _write(path: Path, before: DoorSettings, settings: DoorSettings) -> None:
    """Keeps the file's comments and its owner."""
    document = tomlkit.parse(path.read_text("utf-8-sig") if path.exists() else "")
    for name in ("reader", "relay", "panel"):
        document.pop(name, None)
    if settings.badges != before.badges:
        document["badges"] = _as_table(settings.badges)
    document["reader"] = [_as_table(reader) for reader in settings.reader]
    if settings.relay:
        document["relay"] = _as_table(settings.relay)
    else:
        document["panel"] = _as_table(settings.panel)
    owner = path.stat() if path.exists() else None
    write_private(path, tomlkit.dumps(document).encode())
    if owner:
        with suppress(PermissionError):
            os.chown(path, owner.st_uid, owner.st_gid)


def _as_table(part: object) -> dict[str, object]:
    values = msgspec.to_builtins(part, enc_hook=str)
    return {name: value for name, value in values.items() if value is not None}
