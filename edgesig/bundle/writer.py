"""Writes a bundle, one part at a time."""

import secrets
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec

from edgesig.bundle import layout
from edgesig.bundle.cipher import Cipher
from edgesig.bundle.errors import BundleError
from edgesig.bundle.keys import SiteKey
from edgesig.bundle.policy import GRANT_NAME_BYTES, Part, Policy
from edgesig.private import private_file


def bundle_chunks(key: SiteKey, policy: Policy, sequence: int, parts: Iterable[Part]) -> Iterator[bytes]:
    """The bytes of a bundle that is made now. `parts` may be any of the policy's, in any order."""
    if len(policy.grants) > layout.MAX_USERS * GRANT_NAME_BYTES:
        raise BundleError(f"a bundle holds at most {layout.MAX_USERS:,} users")
    kiosk_key, salt = key.kiosk_key(policy.door), secrets.token_bytes(layout.SALT_BYTES)
    cipher = Cipher(kiosk_key.secret, salt)
    header = layout.HEADER.pack(layout.MAGIC, layout.VERSION, key.public, kiosk_key.door_id, salt)
    manifest = msgspec.msgpack.encode(layout.Manifest(sequence, time.time(), policy))
    sealed = cipher.seal(manifest, layout.MANIFEST)
    yield header + key.sign(header + layout.digest(sealed)) + layout.frame(sealed)
    yield from part_chunks(cipher, parts)


def part_chunks(cipher: Cipher, parts: Iterable[Part]) -> Iterator[bytes]:
    """All that follows the manifest. It ends with a digest of the parts, so that none goes missing unseen."""
    chain = b""
    for part in parts:
        sealed = cipher.seal(part.content, layout.PART)
        if len(sealed) > layout.MAX_PART_BYTES:
            limit = layout.MAX_PART_BYTES // 2**20
            raise BundleError(f"a template or the recipe is larger than the limit of {limit} MiB")
        chain = layout.digest(chain + part.digest)
        yield layout.frame(sealed)
    yield layout.frame(b"") + layout.frame(cipher.seal(chain, layout.END))


def write_bundle(path: Path, key: SiteKey, policy: Policy, sequence: int, parts: Iterable[Part]) -> None:
    """Replaces `path` whole or, if anything fails (`parts` included), not at all."""
    with private_file(path) as stream:
        stream.writelines(bundle_chunks(key, policy, sequence, parts))
