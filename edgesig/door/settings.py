"""door.toml: what is wired where. A setting that could open the door by a slip has no default."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

from msgspec import Meta, Struct

from edgesig.door.formats import format_of
from edgesig.errors import EdgesigError
from edgesig.protocol.varlink import DEFAULT_SOCKET
from edgesig.settings_file import read_settings

DEFAULT_DOOR_CONFIG = Path("/etc/edgesig/door.toml")
MAX_BITS = 400  # of a badge, whose number must fit in a name
PUBLISHED_KEYS = (bytes(16), bytes(range(0x30, 0x40)))  # the second is OSDP's default

Offset = Annotated[int, Meta(ge=0, le=511)]
Level = Literal["high", "low"]
Baud = Literal[9600, 19200, 38400, 57600, 115200, 230400]


class SettingsTable(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class GpioLine(SettingsTable, frozen=True):
    line: Offset
    active: Level

    def __str__(self) -> str:
        return f"line {self.line}, active {self.active}"


class Relay(GpioLine, frozen=True):
    seconds: Annotated[float, Meta(ge=0.1, le=60)] = 5


class ExitButton(GpioLine, frozen=True):
    unlocks: bool = False


class Sensor(SettingsTable, frozen=True):
    line: Offset
    open: Level
    held_seconds: Annotated[float, Meta(ge=1, le=3600)] = 30


class Bus(SettingsTable, frozen=True):
    port: Path
    baud: Baud = 9600
    address: Annotated[int, Meta(ge=0, le=126)] = 0
    key: str | None = None
    secure: bool = True

    def __str__(self) -> str:
        channel = "secure channel" if self.secure else "PLAIN TEXT"
        return f"OSDP address {self.address} on {self.port}, {channel}"

    @property
    def base_key(self) -> bytes | None:
        return None if self.key is None else bytes.fromhex(self.key)

    @property
    def key_problem(self) -> str | None:
        if not self.secure:
            return (
                None
                if self.key is None
                else "key would not be used with secure = false; take one of them out"
            )
        if not re.fullmatch(r"[0-9a-fA-F]{32}", self.key or ""):
            return "key must be the secure channel's 32 hex digits; `openssl rand -hex 16` draws one"
        if self.base_key in PUBLISHED_KEYS:
            return "key is one that everyone knows; draw another, then run: edgesig door pair"
        return None


class KeyboardReader(SettingsTable, tag_field="kind", tag="keyboard", frozen=True):
    device: Path
    hex: bool = False
    reverse_bytes: bool = False
    pin_as_card: bool = False

    def __str__(self) -> str:
        return f"keyboard reader {self.device}"


class Keypad(SettingsTable, tag_field="kind", tag="keypad", frozen=True):
    device: Path

    def __str__(self) -> str:
        return f"keypad {self.device}"


class WiegandReader(SettingsTable, tag_field="kind", tag="wiegand", frozen=True):
    d0: Offset
    d1: Offset
    active: Level = "low"
    reverse_bytes: bool = False
    pin_as_card: bool = False

    def __str__(self) -> str:
        return f"Wiegand on lines {self.d0} and {self.d1}"


class OsdpReader(Bus, tag_field="kind", tag="osdp", frozen=True):
    reverse_bytes: bool = False
    pin_as_card: bool = False


BadgeReader = KeyboardReader | WiegandReader | OsdpReader
Reader = KeyboardReader | Keypad | WiegandReader | OsdpReader


class Badges(SettingsTable, frozen=True):
    bits: Annotated[int, Meta(ge=16, le=MAX_BITS)] | None = None
    facilities: Annotated[list[Annotated[int, Meta(ge=0)]], Meta(min_length=1)] | None = None


class BadgeRules(NamedTuple):
    """How one reader's badges are read, and which of them are the site's."""

    bits: int | None = None
    facilities: list[int] | None = None
    reverse_bytes: bool = False
    pin_as_card: bool = False


class TwoPeople(SettingsTable, frozen=True):
    window_seconds: Annotated[float, Meta(ge=1, le=300)] = 60


class DoorSettings(SettingsTable, frozen=True):
    socket: Path = DEFAULT_SOCKET
    chip: Path | None = None  # None is the header of a Raspberry Pi, or else the first chip
    sign_seconds: Annotated[float, Meta(ge=1, le=300)] = 15
    reader: tuple[Reader, ...] = ()
    badges: Badges = Badges()
    relay: Relay | None = None
    panel: Bus | None = None
    two_people: TwoPeople | None = None
    exit_button: ExitButton | None = None
    sensor: Sensor | None = None
    green: GpioLine | None = None
    red: GpioLine | None = None
    buzzer: GpioLine | None = None

    @property
    def readers(self) -> dict[str, Reader]:
        return {f"reader {number}": reader for number, reader in enumerate(self.reader, start=1)}

    def rules_for(self, reader: BadgeReader) -> BadgeRules:
        return BadgeRules(self.badges.bits, self.badges.facilities, reader.reverse_bytes, reader.pin_as_card)

    @property
    def outputs(self) -> dict[str, GpioLine]:
        lines = {"relay": self.relay, "green": self.green, "red": self.red, "buzzer": self.buzzer}
        return {name: line for name, line in lines.items() if line}

    @property
    def contacts(self) -> dict[str, GpioLine]:
        sensor = self.sensor and GpioLine(line=self.sensor.line, active=self.sensor.open)
        lines = {"exit_button": self.exit_button, "sensor": sensor}
        return {name: line for name, line in lines.items() if line}

    @property
    def parts(self) -> dict[str, SettingsTable]:
        return {
            **self.readers,
            **({"panel": self.panel} if self.panel else {}),
            **self.outputs,
            **self.contacts,
        }

    @property
    def buses(self) -> dict[str, Bus]:
        return {name: part for name, part in self.parts.items() if isinstance(part, Bus)}


class NoDoorError(EdgesigError):
    """Nothing is set, as on a kiosk that serves a terminal or another controller."""


def load_settings(path: Path) -> DoorSettings:
    settings = read_settings(path, DoorSettings)
    if settings == DoorSettings():
        raise NoDoorError(f"{path}: no door is set up; run: sudo edgesig door setup")
    try:
        check_settings(settings)
    except EdgesigError as error:
        raise EdgesigError(f"{path}: {error}") from None
    return settings


def check_settings(settings: DoorSettings) -> None:
    """Raises for the first thing that is missing, or that does not go with the rest."""
    for problems in (_missing_parts, _badge_problems, _key_problems, _shared_wires):
        for problem in problems(settings):
            raise EdgesigError(problem)


def _missing_parts(settings: DoorSettings) -> Iterator[str]:
    if all(isinstance(reader, Keypad) for reader in settings.reader):
        yield "there is no [[reader]] that reads badges"
    if (settings.relay is None) == (settings.panel is None):
        yield "give either [relay] or [panel]"
    if settings.panel:
        for name in settings.contacts:
            yield f"[{name}] cannot go with [panel], which also opens the door itself; wire it to the panel"


def _badge_problems(settings: DoorSettings) -> Iterator[str]:
    bits, facilities = settings.badges.bits, settings.badges.facilities
    if bits is None and facilities:
        yield "badges.facilities needs badges.bits, which says where the facility is"
    if bits is None and settings.panel and any(isinstance(r, KeyboardReader) for r in settings.reader):
        yield "badges.bits must give the format that the panel expects, since a keyboard reader has none"
    if bits and facilities:
        layout = format_of(bits)
        if layout.card_bits is None:
            yield f"badges.facilities: a {bits}-bit badge has no facility that edgesig knows of"
        elif max(facilities) >> (layout.data_bits - layout.card_bits):
            yield f"badges.facilities: {max(facilities)} does not fit a {bits}-bit badge"


def _key_problems(settings: DoorSettings) -> Iterator[str]:
    for name, bus in settings.buses.items():
        if bus.key_problem:
            yield f"{name}: {bus.key_problem}"


def _shared_wires(settings: DoorSettings) -> Iterator[str]:
    wires: dict[str, object] = {f"{name}.port": bus.port for name, bus in settings.buses.items()}
    wires |= {f"{name}.line": line.line for name, line in (settings.outputs | settings.contacts).items()}
    for name, reader in settings.readers.items():
        if isinstance(reader, WiegandReader):
            wires |= {f"{name}.d0": reader.d0, f"{name}.d1": reader.d1}
        elif isinstance(reader, KeyboardReader | Keypad):
            wires[f"{name}.device"] = reader.device
    for wire, count in Counter(wires.values()).items():
        if count > 1:
            yield f"{' and '.join(name for name in wires if wires[name] == wire)} cannot share {wire}"
