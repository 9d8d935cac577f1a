"""site.toml: an enrolment folder's doors, their hosts, and how their bundles are made."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from edgesig.errors import EdgesigError
from edgesig.formats.folder_names import folder_name
from edgesig.names import door_name

SITE_NAME = "site.toml"
BUNDLES = ".bundles"  # hidden, since any other folder is a person's
SETTINGS = ("method", "recipe", "security")


@dataclass(frozen=True)
class Site:
    folder: Path
    doors: dict[str, str]  # to hosts
    method: str | None = None
    recipe: str | None = None  # a file, from `folder`
    security: str | None = None

    @property
    def path(self) -> Path:
        return self.folder / SITE_NAME

    def bundle_of(self, door: str) -> Path:
        return self.folder / BUNDLES / f"{folder_name(door)}.bundle"


def read_site(folder: Path) -> Site:
    path = folder / SITE_NAME
    if not path.exists():
        raise EdgesigError(
            f'{path}: no such file; write it, with [doors] and then lines such as front = "HOST"'
        )
    try:
        return _site(folder, tomllib.loads(path.read_text("utf-8-sig")))
    except (ValueError, RecursionError) as error:
        raise EdgesigError(f"{path}: not TOML in UTF-8: {error}") from None
    except EdgesigError as error:
        raise EdgesigError(f"{path}: {error}") from None


def _site(folder: Path, settings: dict[str, Any]) -> Site:
    listed = settings.pop("doors", None)
    if unknown := [name for name in settings if name not in SETTINGS]:
        raise EdgesigError(f"unknown setting {unknown[0]}; there are {', '.join(SETTINGS)} and [doors]")
    if not (isinstance(listed, dict) and listed):
        raise EdgesigError('it names no door; under [doors], write lines such as front = "HOST"')
    if misplaced := [name for name in SETTINGS if name in listed]:
        raise EdgesigError(f"{misplaced[0]} must stand above [doors]")
    for name, value in (settings | listed).items():
        if not isinstance(value, str):
            raise EdgesigError(f"{name} must be text in quotes")
    doors = {door_name(name): host for name, host in listed.items()}
    if len({*doors.values()}) < len(listed):
        raise EdgesigError("a door or a host is given twice; each kiosk is a door with a name of its own")
    return Site(folder, doors, **settings)
