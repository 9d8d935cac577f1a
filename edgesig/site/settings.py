"""site.toml: an enrolment folder's doors, their hosts, and how their bundles are made."""

import json
import re
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from edgesig.errors import EdgesigError
from edgesig.formats.folder_names import folder_name
from edgesig.names import door_name
from edgesig.private import private_folder, write_private
from edgesig.site.dates import ORDERS
from edgesig.site.hosts import checked_door_host
from edgesig.site.likely import closest, did_you_mean
from edgesig.site.register import REGISTER, site_lock

SITE_NAME = "site.toml"
BUNDLES = ".bundles"  # hidden, since any other folder is a person's
EVERY_DOOR = {"*", "all"}
SETTINGS = {
    **dict.fromkeys(["method", "recipe", "security", "dates"], (str, "text in quotes")),
    **dict.fromkeys(["learning", "hold_log"], (bool, "true or false")),
    "log_days": (int, "a whole number of days"),
}


@dataclass(frozen=True)
class Site:
    folder: Path
    doors: dict[str, str] = field(default_factory=dict)  # to hosts
    method: str | None = None
    recipe: str | None = None  # a file, from `folder`
    security: str | None = None
    dates: str | None = None  # one of `ORDERS`
    learning: bool = True
    log_days: int | None = None  # None: the collected log keeps everything, and each door what it is set to
    hold_log: bool = False  # a person's entries outlast their erasure

    @property
    def path(self) -> Path:
        return self.folder / SITE_NAME

    def bundle_of(self, door: str) -> Path:
        return self.folder / BUNDLES / f"{folder_name(door)}.bundle"


def is_site(folder: Path) -> bool:
    """Rather than a folder that is only exported, or the wrong one altogether."""
    return any((folder / name).exists() for name in (SITE_NAME, REGISTER, BUNDLES))


def read_site(folder: Path) -> Site:
    """A folder without site.toml has no doors."""
    return _parsed(folder, _text(folder))


def check_door(folder: Path, name: str, host: str | None) -> str:
    """The file's text as `set_door` would leave it. Raises if that would be refused."""
    door = door_name(name)
    key = door if re.fullmatch(r"[a-z0-9_-]+", door) else json.dumps(door, ensure_ascii=False)
    line = None if host is None else f"{key} = {json.dumps(host, ensure_ascii=False)}\n"
    return _edited(folder, door, line, is_door=True)


def set_door(folder: Path, name: str, host: str | None) -> None:
    """Adds a door or changes its host, and keeps the file's comments. Only `retire_door` gives None."""
    with site_lock(private_folder(folder)):
        write_private(folder / SITE_NAME, check_door(folder, name, host).encode())


def set_setting(folder: Path, name: str, value: str | int | bool | None) -> None:
    """None puts it back to its default."""
    line = None if value is None else f"{name} = {json.dumps(value)}\n"
    with site_lock(private_folder(folder)):
        write_private(folder / SITE_NAME, _edited(folder, name, line, is_door=False).encode())


def _edited(folder: Path, name: str, line: str | None, is_door: bool) -> str:
    read_site(folder)
    lines = [f"{each}\n" for each in _text(folder).splitlines()]
    heading = next((at for at, each in enumerate(lines) if re.match(r"\s*\[\s*doors", each)), len(lines))
    above, doors = lines[:heading], lines[heading:] or ["[doors]\n"]
    section = doors if is_door else above
    at = next((at for at, each in enumerate(section) if _key_of(each) == name), len(section))
    section[at : at + 1] = [line] if line else []
    _parsed(folder, text := "".join(above + doors))
    return text


def _key_of(line: str) -> str | None:
    try:
        return next(map(door_name, tomllib.loads(line)), None) if "=" in line else None
    except ValueError:
        return None


def _text(folder: Path) -> str:
    path = folder / SITE_NAME
    try:
        return path.read_text("utf-8-sig") if path.exists() or path.is_symlink() else ""
    except ValueError as error:
        raise EdgesigError(f"{path}: not TOML in UTF-8: {error}") from None


def _parsed(folder: Path, text: str) -> Site:
    try:
        return _site(folder, tomllib.loads(text))
    except (ValueError, RecursionError) as error:
        raise EdgesigError(f"{folder / SITE_NAME}: not TOML in UTF-8: {error}") from None
    except EdgesigError as error:
        raise EdgesigError(f"{folder / SITE_NAME}: {error}") from None


def _site(folder: Path, settings: dict[str, Any]) -> Site:
    listed = settings.pop("doors", {})
    for name, value in settings.items():
        if name not in SETTINGS:
            near = closest(name, [*SETTINGS, "doors"])
            hint = did_you_mean([near]) if near else f"; there are {', '.join(SETTINGS)} and [doors]"
            raise EdgesigError(f"unknown setting {name}{hint}")
        if type(value) is not SETTINGS[name][0] or (type(value) is int and value < 1):
            raise EdgesigError(f"{name} must be {SETTINGS[name][1]}")
    if settings.get("dates") not in (None, *ORDERS):
        raise EdgesigError(f"dates must be one of {', '.join(ORDERS)}")
    if not isinstance(listed, dict):
        raise EdgesigError('under [doors], write lines such as front = "HOST"')
    for name, host in listed.items():
        if name in SETTINGS:
            raise EdgesigError(f"{name} must stand above [doors]")
        if not isinstance(host, str):
            raise EdgesigError(f"{name} must be text in quotes")
        if door_name(name) in EVERY_DOOR or re.search(r"[,;|]", name):
            raise EdgesigError(f"users.csv could not name a door that is called '{name}'")
    doors = {door_name(name): checked_door_host(host) for name, host in listed.items()}
    if len({*doors.values()}) < len(listed):
        raise EdgesigError("a door or a host is given twice; each kiosk is a door with a name of its own")
    return Site(folder, doors, **settings)
