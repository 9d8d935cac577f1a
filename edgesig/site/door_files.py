"""A door's settings and wiring, kept alike on its kiosk and in the site's folder."""

import hashlib
import re
from contextlib import suppress
from pathlib import Path

import msgspec

from edgesig.door.settings import NoDoorError, load_settings
from edgesig.errors import EdgesigError
from edgesig.formats.folder_names import folder_name
from edgesig.private import private_folder, write_private
from edgesig.protocol.admin import Configure, Identify, Settings
from edgesig.protocol.client import Caller
from edgesig.protocol.errors import MethodNotFound
from edgesig.site.register import OWN_FOLDER

KINDS = ("settings", "wiring")
MAX_BYTES = 64 << 10
# Where files and sockets lie is one machine's business, and does not pass to the next.
_OWN_LINE = re.compile(
    r"""^[ \t]*["']?(?:socket|admin_socket|state|key|bundle)["']?[ \t]*=.*\n""", re.MULTILINE
)


class _Agreed(msgspec.Struct):
    """What both sides last held. The side that differs from it has the edit."""

    kiosk: str
    digests: dict[str, str] = {}


def door_file(folder: Path, door: str, kind: str) -> Path:
    return folder / f"{folder_name(door)}.{kind}.toml"


def exchange_door_files(admin: Caller, folder: Path, door: str) -> list[str]:
    """Gives the faults. A kiosk that the site has not met before takes whatever the folder has."""
    try:
        kiosk, files = admin.ask(Identify()).receipt_key["x"], admin.ask(Settings())
    except MethodNotFound:
        return []
    record = folder / OWN_FOLDER / f"{folder_name(door)}.agreed.json"
    agreed = _read_agreed(record, kiosk)
    before, faults = dict(agreed.digests), []
    for kind in KINDS:
        path = door_file(folder, door, kind)
        try:
            if (text := _exchange(admin, path, kind, getattr(files, kind), before.get(kind))) is not None:
                agreed.digests[kind] = _digest(text)
        except EdgesigError as error:
            faults.append(f"{path}: " + str(error).removeprefix(f"{path}: "))
    if agreed.digests != before:
        private_folder(record.parent)
        write_private(record, msgspec.json.encode(agreed))
    return faults


def _exchange(admin: Caller, path: Path, kind: str, on_kiosk: str | None, agreed: str | None) -> str | None:
    """The text that both sides then hold."""
    ours = _portable(kind, _read(path)) if path.exists() else None
    theirs = None if on_kiosk is None else _portable(kind, on_kiosk)
    if ours == theirs:
        return ours
    if agreed and ours is not None and "" in (ours, theirs) and agreed != _digest(""):
        raise EdgesigError(
            f"it is empty {'on the kiosk' if ours else 'here'}, as after a failed save; "
            "if that is meant, write a comment in it"
        )
    if theirs is not None and (not ours or _digest(ours) == agreed):
        write_private(path, theirs.encode())
        return theirs
    if theirs is not None and agreed not in (None, _digest(theirs)):
        raise EdgesigError(
            "changed both here and on the kiosk; make them alike, or delete this to keep the kiosk's"
        )
    if kind == "wiring":
        with suppress(NoDoorError):
            load_settings(path)  # a slip would stop the controller, with nobody there to see why
    own = _OWN_LINE.findall(_tidy(on_kiosk or "")) if kind == "settings" else []
    admin.ask(Configure(**{kind: "".join([*own, ours or ""])}))
    return ours


def _portable(kind: str, text: str) -> str:
    return _OWN_LINE.sub("", _tidy(text)) if kind == "settings" else _tidy(text)


def _tidy(text: str) -> str:
    return "".join(f"{line}\n" for line in text.removeprefix("\ufeff").splitlines())


def _read(path: Path) -> str:
    if path.stat().st_size > MAX_BYTES:
        raise EdgesigError(f"larger than the limit of {MAX_BYTES >> 10} KiB")
    try:
        return path.read_text("utf-8")
    except UnicodeDecodeError:
        raise EdgesigError("not text in UTF-8; save it again as that") from None


def _read_agreed(record: Path, kiosk: str) -> _Agreed:
    try:
        agreed = msgspec.json.decode(record.read_bytes(), type=_Agreed)
    except (FileNotFoundError, msgspec.DecodeError):
        return _Agreed(kiosk)
    return agreed if agreed.kiosk == kiosk else _Agreed(kiosk)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
