"""Finds or creates the keys that an export needs."""

from pathlib import Path

from edgesig.bundle.keys import SiteKey, is_key_file, load_site_key
from edgesig.bundle.reader import is_bundle
from edgesig.errors import EdgesigError
from edgesig.formats.folder_names import folder_name
from edgesig.names import door_name
from edgesig.private import private_folder, remove_partials, write_private


def kiosk_key_path(key_path: Path, door: str | None = None) -> Path:
    infix = "" if door is None else f".{folder_name(door_name(door))}"
    return key_path.with_name(f"{key_path.name}{infix}.kiosk")


def site_key_for(output: Path, key_path: Path, door: str | None) -> SiteKey:
    """KEY, created on first use. Where one has been in use, a new one would lock every kiosk out."""
    key_paths = [key_path, kiosk_key_path(key_path), kiosk_key_path(key_path, door)]
    if is_key_file(output) or output.resolve() in [path.resolve() for path in key_paths]:
        raise EdgesigError(f"{output}: the bundle would overwrite a key; choose another output")
    if key_path.exists() or key_path.is_symlink():
        return load_site_key(key_path)
    traces = [path for path in key_paths if path.exists()] + ([output] if is_bundle(output) else [])
    if traces:
        raise EdgesigError(
            f"{key_path}: no such key, but {traces[0]} was made with one; give the site's key with --key, "
            "or remove that file to start again with a new key, which every kiosk will need"
        )
    private_folder(key_path.parent)
    remove_partials(key_path)
    key = SiteKey.generate()
    write_private(key_path, key.to_text().encode())
    write_kiosk_key(key, key_path, None)
    return key


def write_kiosk_key(key: SiteKey, key_path: Path, door: str | None) -> Path:
    """A key that is already right is not touched, so KEY may lie on a read-only disk."""
    path = kiosk_key_path(key_path, door)
    content = key.kiosk_key(door).to_text().encode()
    if not path.is_file() or path.read_bytes().split() != content.split():
        write_private(path, content)
    return path
