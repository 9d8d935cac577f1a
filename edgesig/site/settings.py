"""site.toml: a site's doors and their hosts, its groups, and how its people are verified."""

import re
from collections.abc import Callable, Iterator
from datetime import date
from pathlib import Path
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from msgspec import Meta, Struct
from msgspec.structs import replace

from edgesig.errors import EdgesigError
from edgesig.formats.tables import plain_heading
from edgesig.names import door_name
from edgesig.private import private_folder, write_private
from edgesig.settings_file import parse_settings, parse_toml, settings_text
from edgesig.site.hosts import checked_door_host
from edgesig.site.hours import read_hours
from edgesig.site.likely import nearest_hint

SITE_NAME = "site.toml"
EVERY_DOOR = {"*", "all"}

# What a column of the roster means. A list gives the only cells that let a person in.
Meaning = Literal["ignore", "user", "badge", "doors", "from", "until", "hours", "active", "left"] | list[str]
Edit = Callable[[dict[str, Any]], None]  # changes a TOML document in place


class Group(Struct, frozen=True, forbid_unknown_fields=True):
    doors: tuple[str, ...]
    hours: str = ""


class SiteToml(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    method: str | None = None
    recipe: str | None = None  # a file, from the site's folder
    security: Literal["convenient", "balanced", "strict"] | None = None
    learning: bool = True
    language: Literal["en", "de", "fr"] = "en"
    log_days: Annotated[int, Meta(ge=1)] | None = None  # None: the collected log keeps everything
    hold_log: bool = False  # a person's entries outlast their erasure
    dates: Literal["day-first", "month-first"] | None = None
    timezone: str | None = None  # None: the workstation's
    holidays: tuple[date, ...] = ()
    refuse_pins: tuple[str, ...] = ()  # doors
    notify: tuple[str, ...] = ()  # Apprise URLs
    doors: dict[str, str] = {}  # to their hosts
    groups: dict[str, Group] = {}
    columns: dict[str, Meaning] = {}  # by heading

    @property
    def zone(self) -> ZoneInfo | None:
        return ZoneInfo(self.timezone) if self.timezone else None

    def refuses_pins(self, door: str) -> bool:
        return door in self.refuse_pins or not EVERY_DOOR.isdisjoint(self.refuse_pins)


def read_settings(folder: Path) -> SiteToml:
    """A folder without site.toml has the defaults, and no doors."""
    return _parsed(folder, _text(folder))


def check_door(folder: Path, name: str, host: str) -> None:
    """Raises if `set_door` would."""
    _edited(folder, _door_edit(name, host))


def set_door(folder: Path, name: str, host: str | None) -> None:
    """Adds a door, changes its host or, with None, takes it out. The file keeps its comments."""
    write_private(private_folder(folder) / SITE_NAME, _edited(folder, _door_edit(name, host)).encode())


def set_column(folder: Path, heading: str, meaning: Meaning) -> None:
    def edit(document: dict[str, Any]) -> None:
        document.setdefault("columns", {})[heading] = meaning

    write_private(private_folder(folder) / SITE_NAME, _edited(folder, edit).encode())


def _door_edit(name: str, host: str | None) -> Edit:
    door = door_name(name)

    def edit(document: dict[str, Any]) -> None:
        doors = document.setdefault("doors", {})
        spelt = next((key for key in doors if door_name(key) == door), door)
        if host is not None:
            doors[spelt] = host
            return
        doors.pop(spelt, None)
        groups = document.get("groups", {}).values()
        for names in [document.get("refuse_pins", []), *(group["doors"] for group in groups)]:
            for listed in [each for each in names if door_name(each) == door]:
                names.remove(listed)

    return edit


def _edited(folder: Path, edit: Edit) -> str:
    import tomlkit  # slow to import, and most commands only read

    _parsed(folder, text := _text(folder))
    edit(document := tomlkit.parse(text))
    _parsed(folder, text := tomlkit.dumps(document))
    return text


def _text(folder: Path) -> str:
    path = folder / SITE_NAME
    return settings_text(path) if path.exists() or path.is_symlink() else ""


def _parsed(folder: Path, text: str) -> SiteToml:
    for name in _misplaced(parse_toml(folder / SITE_NAME, text)):
        raise EdgesigError(f"{folder / SITE_NAME}: {name} must stand above the first [table]")
    settings = parse_settings(folder / SITE_NAME, text, SiteToml)
    try:
        return _checked(settings)
    except EdgesigError as error:
        raise EdgesigError(f"{folder / SITE_NAME}: {error}") from None


def _misplaced(document: dict[str, Any]) -> Iterator[str]:
    """Settings that were added at the end of the file, and would pass for a door, a group or a column."""
    for table in "doors", "groups", "columns":
        for name, value in found.items() if isinstance(found := document.get(table), dict) else ():
            if name in SiteToml.__struct_fields__ and (table != "columns" or isinstance(value, list)):
                yield name


def _checked(settings: SiteToml) -> SiteToml:
    """With the names of doors and groups in their one form."""
    for name in (*settings.doors, *settings.groups):
        if door_name(name) in EVERY_DOOR or re.search(r"[,;|]", name):
            raise EdgesigError(f"users.csv could not name a door or group that is called '{name}'")
    doors = {door_name(name): checked_door_host(host) for name, host in settings.doors.items()}
    if len({*doors.values()}) < len(settings.doors):
        raise EdgesigError("a door or a host is given twice; each kiosk is a door with a name of its own")

    def known_doors(setting: str, names: tuple[str, ...]) -> tuple[str, ...]:
        for door in map(door_name, names):
            if doors and door not in doors and door not in EVERY_DOOR:
                raise EdgesigError(f"{setting}: there is no door '{door}'{nearest_hint(door, doors)}")
        return tuple(map(door_name, names))

    groups: dict[str, Group] = {}
    for name, group in settings.groups.items():
        if door_name(name) in {*doors, *groups}:
            raise EdgesigError(f"groups.{name}: a door or another group has that name")
        read_hours(group.hours)
        groups[door_name(name)] = replace(group, doors=known_doors(f"groups.{name}", group.doors))
    meanings: dict[str, Meaning] = {}
    for heading, meaning in settings.columns.items():
        if meanings.setdefault(plain_heading(heading), meaning) != meaning:
            raise EdgesigError(f"columns: '{heading}' is given twice, with different meanings")
    try:
        settings.zone  # noqa: B018
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise EdgesigError(
            f"timezone '{settings.timezone}' is unknown; write it as in Europe/Berlin"
        ) from None
    refuse_pins = known_doors("refuse_pins", settings.refuse_pins)
    return replace(settings, doors=doors, groups=groups, refuse_pins=refuse_pins)
