"""The bytes of a bundle file, as docs/bundle.md describes them."""

import hashlib
import struct

import msgspec

from edgesig.bundle.keys import DOOR_ID_BYTES
from edgesig.bundle.policy import Policy

MAGIC = b"EDGESIG\0"
VERSION = 3
SALT_BYTES = 16
SIGNATURE_BYTES = 64
HEADER = struct.Struct(f"<8sH32s{DOOR_ID_BYTES}s{SALT_BYTES}s")  # magic, version, public key, door, salt
LENGTH = struct.Struct("<I")

MAX_USERS = 100_000
MAX_PART_BYTES = 32 * 2**20

# What each frame is sealed as.
MANIFEST, PART, END = b"manifest", b"part", b"end"


class Manifest(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What the site signs. `made` is in seconds since 1970."""

    sequence: int
    made: float
    policy: Policy


def frame(sealed: bytes) -> bytes:
    return LENGTH.pack(len(sealed)) + sealed


def digest(content: bytes) -> bytes:
    return hashlib.sha256(content).digest()
