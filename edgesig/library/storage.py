"""The stored form of a library template: a marker, a version, a SHA-256 digest and MessagePack."""

import hashlib
import struct
import zlib

import msgspec

from edgesig.errors import EdgesigError

VERSION = 1
MAGIC = b"edgesig template"
MAX_BYTES = 32 * 2**20  # of a template, and of any part of it once that is decompressed
_HEADER = struct.Struct(f"<{len(MAGIC)}sH32s")


class TemplateError(EdgesigError):
    """These bytes are not a template that can be used: they are damaged, foreign or of a later release."""


class StoredTemplate(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A template holds either its references or its whole recipe, so it outlives the recipe as shipped."""

    method: str
    security: str
    recipe_digest: bytes
    arrays: bytes  # the scorer's template, as compressed safetensors
    references: tuple[bytes, ...] = ()  # packed as learnt ink is
    recipe: bytes = b""  # compressed JSON
    network: bytes | None = None
    dropped: tuple[tuple[int, str], ...] = ()
    advice: tuple[str, ...] = ()
    learnt: tuple[bytes, ...] = ()
    history: tuple[bytes, ...] = ()


def encode(stored: StoredTemplate) -> bytes:
    body = msgspec.msgpack.encode(stored)
    return _HEADER.pack(MAGIC, VERSION, hashlib.sha256(body).digest()) + body


def decode(data: bytes | bytearray | memoryview) -> StoredTemplate:
    if not isinstance(data, bytes | bytearray | memoryview):
        raise TemplateError(f"a stored template is bytes, not {type(data).__name__}")
    if not _HEADER.size < len(data) <= MAX_BYTES or bytes(data[: len(MAGIC)]) != MAGIC:
        raise TemplateError("these bytes are not an edgesig template")
    _, version, digest = _HEADER.unpack_from(data)
    if version != VERSION:
        raise TemplateError(f"the template has version {version}, so it needs a newer edgesig or is damaged")
    body = data[_HEADER.size :]
    if hashlib.sha256(body).digest() != digest:
        raise TemplateError("the template is damaged or cut short; restore it, or enrol the person again")
    return msgspec.msgpack.decode(body, type=StoredTemplate)


def decompress(part: bytes) -> bytes:
    return zlib.decompressobj().decompress(part, MAX_BYTES)
