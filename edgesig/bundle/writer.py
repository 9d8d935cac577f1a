"""Writes a bundle, one record at a time."""

import secrets
import time
import zlib
from collections.abc import Iterable
from pathlib import Path

import msgspec

from edgesig.bundle import layout
from edgesig.bundle.contents import DEFAULT_SETTINGS, Manifest, Person, SiteSettings
from edgesig.bundle.errors import BundleError
from edgesig.bundle.keys import SiteKey
from edgesig.matching.recipe import Recipe
from edgesig.private import private_file


def write_bundle(
    path: Path,
    key: SiteKey,
    recipe: Recipe,
    people: Iterable[Person],
    sequence: int,
    door: str | None = None,
    settings: SiteSettings = DEFAULT_SETTINGS,
) -> None:
    """Replaces `path` whole or, if anything fails (`people` included), not at all."""
    kiosk_key = key.kiosk_key(door)
    salt = secrets.token_bytes(layout.SALT_BYTES)
    cipher = layout.Cipher(kiosk_key.secret, salt)
    header = layout.HEADER.pack(layout.MAGIC, layout.VERSION, key.public, kiosk_key.door_id, salt)
    fields = msgspec.to_builtins(
        Manifest(sequence, door, time.time(), recipe.to_json(compact=True), settings)
    )
    manifest = cipher.seal(zlib.compress(layout.join(fields, recipe.network or b"")), b"manifest")
    _check_size(path, "the recipe with its network", manifest)

    lengths: list[int] = []
    aliases: list[tuple[str, int]] = []
    digests = bytearray()
    with private_file(path) as stream:
        stream.write(header)
        for slot, person in enumerate(people):
            if slot == layout.MAX_USERS:
                raise BundleError(f"{path}: a bundle holds at most {layout.MAX_USERS:,} users")
            sealed = cipher.seal(layout.join(*person.to_parts()), b"record")
            _check_size(path, f"the template of '{person.name}'", sealed)
            stream.write(sealed)
            lengths.append(len(sealed))
            aliases += [(alias, slot) for alias in person.aliases]
            digests += layout.digest(sealed)
        signature = key.sign(layout.signed_message(header, manifest, bytes(digests)))
        directory = layout.Directory.of(lengths, aliases)
        stream.write(layout.tail(manifest, bytes(digests), directory, signature, cipher))


def _check_size(path: Path, what: str, part: bytes) -> None:
    if len(part) > layout.MAX_PART_BYTES:
        raise BundleError(f"{path}: {what} is larger than the limit of {layout.MAX_PART_BYTES // 2**20} MiB")
