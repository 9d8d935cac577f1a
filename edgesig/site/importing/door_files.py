"""A door's settings and wiring, as files in the site's folder."""

from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from edgesig.daemon.config import load_config
from edgesig.door.settings import NoDoorError, load_settings
from edgesig.errors import EdgesigError
from edgesig.formats.folder_names import folder_name
from edgesig.private import write_private
from edgesig.settings_file import settings_text
from edgesig.site.database import Site
from edgesig.site.model import Door

KINDS = ("settings", "wiring")
MAX_BYTES = 64 << 10


def door_file(folder: Path, door: str, kind: str) -> Path:
    return folder / f"{folder_name(door)}.{kind}.toml"


def edited_text(site: Site, door: Door, kind: str) -> str | None:
    """The file's text, if a user has changed it. It is checked here, since an error would stop a door."""
    path = door_file(site.folder, door.name, kind)
    if (text := _text(path)) in (None, getattr(door.folder_files, kind), getattr(door.files, kind)):
        return None
    if not text:
        raise EdgesigError(
            f"{path}: it is empty, as after a failed save; if that is meant, write a comment in it"
        )
    with suppress(NoDoorError):
        load_settings(path) if kind == "wiring" else load_config(path)
    return text


def write_door_files(site: Site) -> None:
    """Brings each file that nobody has edited into line with the database, as after a change on the kiosk."""
    for door in site.doors.each():
        for kind in KINDS:
            path, wanted = door_file(site.folder, door.name, kind), getattr(door.files, kind)
            if wanted is None:
                continue
            if (text := _text(path)) in (None, wanted, getattr(door.folder_files, kind)):
                if text != wanted:
                    write_private(path, wanted.encode())
                agreed = replace(site.doors[door.name].folder_files, **{kind: wanted})
                site.update_door(door.name, folder_files=agreed)


def _text(path: Path) -> str | None:
    if not path.exists():
        return None
    if path.stat().st_size > MAX_BYTES:
        raise EdgesigError(f"{path}: larger than the limit of {MAX_BYTES >> 10} KiB")
    return "".join(f"{line}\n" for line in settings_text(path).splitlines())
