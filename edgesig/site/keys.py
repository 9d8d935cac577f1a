"""Finds or creates a site's KEY, and what is derived from it."""

import glob
from functools import cache
from pathlib import Path

from edgesig.bundle.cipher import Cipher
from edgesig.bundle.keys import SiteKey, derive, is_key_file, load_site_key
from edgesig.bundle.reader import is_bundle
from edgesig.errors import EdgesigError
from edgesig.formats.folder_names import folder_name
from edgesig.names import door_name
from edgesig.private import private_folder, remove_partials, write_private
from edgesig.site.database import Site
from edgesig.site.results import Refusal, Tell

GIVE_THE_KEY = "give the site's key with --key, or move to a new one with `edgesig adopt --new-key`"


def kiosk_key_path(key_path: Path, door: str | None = None) -> Path:
    infix = "" if door is None else f".{folder_name(door_name(door))}"
    return key_path.with_name(f"{key_path.name}{infix}.kiosk")


def check_output(output: Path, key_path: Path, door: str | None) -> None:
    key_paths = [key_path, kiosk_key_path(key_path), kiosk_key_path(key_path, door)]
    if is_key_file(output) or output.resolve() in [path.resolve() for path in key_paths]:
        raise EdgesigError(f"{output}: the bundle would overwrite a key; choose another output")
    if not (key_path.exists() or key_path.is_symlink()) and is_bundle(output):
        raise _lost(key_path, output)


def key_for(key_path: Path, tell: Tell) -> SiteKey:
    """KEY, created on first use. Where one has been in use, a new one would lock every kiosk out."""
    if key_path.exists() or key_path.is_symlink():
        return load_site_key(key_path)
    for trace in sorted(key_path.parent.glob(f"{glob.escape(key_path.name)}.*kiosk")):
        raise _lost(key_path, trace)
    private_folder(key_path.parent)
    remove_partials(key_path)
    key = SiteKey.generate()
    write_private(key_path, key.to_text().encode())
    write_kiosk_key(key, key_path, None)
    tell(f"created {key_path}: back it up, and keep it off the kiosks")
    return key


def _lost(key_path: Path, trace: Path) -> EdgesigError:
    return EdgesigError(
        f"{key_path}: no such key, but {trace} was made with one; give the site's key with --key, "
        "or remove that file to start again with a new key, which every kiosk will need"
    )


def write_kiosk_key(key: SiteKey, key_path: Path, door: str | None) -> Path:
    """A key that is already right is not touched, so KEY may lie on a read-only disk."""
    path = kiosk_key_path(key_path, door)
    content = key.kiosk_key(door).to_text().encode()
    if not path.is_file() or path.read_bytes().split() != content.split():
        write_private(path, content)
    return path


def site_key(site: Site, key_path: Path) -> SiteKey | None:
    """None unless KEY is there and is this site's."""
    try:
        key = load_site_key(key_path)
    except EdgesigError:
        return None
    with site.reading():
        return key if site.state.key in (None, key.fingerprint) else None


def require_key(site: Site, key_path: Path, tell: Tell) -> SiteKey:
    """The site's KEY. A site that has never had one takes this one, made if need be."""
    with site.reading():
        owner, statuses = site.state.key, [door.status for door in site.doors.each()]
    if not key_path.exists() and (owner or any(status and status.owner for status in statuses)):
        raise Refusal(f"{key_path}: no such key, but the doors are in service", GIVE_THE_KEY)
    key = key_for(key_path, tell)
    if owner not in (None, key.fingerprint):
        raise Refusal(f"{key_path}: the key of another site", GIVE_THE_KEY)
    return key


def change_key(site: Site, key: SiteKey) -> None:
    """Drops what an earlier key sealed: templates are built again, and the doors give their records back."""
    if site.state.key not in (None, key.fingerprint):
        site.audit(site.doors, "publish", reason=f"the site's key is now {key.fingerprint}")
        for table in ("parts", "records"):
            site.db.execute(f"DELETE FROM {table}")
        for name in list(site.templates):
            site.templates.remove(name)
        for door in list(site.doors):
            site.update_door(door, records_fetched=0, records_sent=0)
        site.update_state(scoring=None)
    site.update_state(key=key.fingerprint)


@cache
def parts_cipher(key: SiteKey) -> Cipher:
    return Cipher(derive(key.master, b"site parts"), b"")


@cache
def records_cipher(key: SiteKey) -> Cipher:
    return Cipher(derive(key.master, b"site records"), b"")
