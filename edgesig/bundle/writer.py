"""Writes a bundle, one record at a time."""

import secrets
import zlib
from collections.abc import Iterable
from pathlib import Path

from edgesig.bundle import layout
from edgesig.bundle.errors import BundleError
from edgesig.bundle.keys import SiteKey
from edgesig.matching.recipe import Recipe
from edgesig.private import private_file


def write_bundle(
    path: Path,
    key: SiteKey,
    recipe: Recipe,
    records: Iterable[layout.Record],
    sequence: int,
    door: str | None = None,
) -> None:
    """Replaces `path` whole or, if anything fails (`records` included), not at all."""
    kiosk_key = key.kiosk_key(door)
    salt = secrets.token_bytes(layout.SALT_BYTES)
    cipher = layout.Cipher(kiosk_key.secret, salt)
    header = layout.HEADER.pack(layout.MAGIC, layout.VERSION, key.public, kiosk_key.door_id, salt)
    fields = {"sequence": sequence, "door": door, "recipe": recipe.to_json()}
    manifest = cipher.seal(zlib.compress(layout.join(fields, recipe.encoder or b"")), b"manifest")
    _check_size(path, "the recipe with its encoder", manifest)

    lengths: list[int] = []
    aliases: list[tuple[str, int]] = []
    digests = bytearray()
    with private_file(path) as stream:
        stream.write(header)
        for slot, record in enumerate(records):
            if slot == layout.MAX_USERS:
                raise BundleError(f"{path}: a bundle holds at most {layout.MAX_USERS:,} users")
            sealed = cipher.seal(record.to_bytes(), b"record")
            _check_size(path, f"the template of '{record.name}'", sealed)
            stream.write(sealed)
            lengths.append(len(sealed))
            aliases += [(alias, slot) for alias in record.aliases]
            digests += layout.digest(sealed)
        signature = key.sign(layout.signed_message(header, manifest, bytes(digests)))
        directory = layout.Directory.of(lengths, aliases)
        stream.write(layout.tail(manifest, bytes(digests), directory, signature, cipher))


def _check_size(path: Path, what: str, part: bytes) -> None:
    if len(part) > layout.MAX_PART_BYTES:
        raise BundleError(f"{path}: {what} is larger than the limit of {layout.MAX_PART_BYTES // 2**20} MiB")
