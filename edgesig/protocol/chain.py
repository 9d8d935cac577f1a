"""The log's hash chain. Each entry's hash covers the one before, so an edit or a removal shows.

What names a person enters only through a salted hash, so that erasing them leaves the chain whole.
"""

import json
import os
from hashlib import sha256

from msgspec.structs import replace

from edgesig.protocol.admin import Entry

PERSONAL = ("user", "badge", "partner", "reference", "receipt", "salt")
PUBLIC = ("previous", "number", "time", "peer", "action", "outcome", "reason", "attempt", "personal")


def chained(entry: Entry, number: int, previous: str) -> Entry:
    """`entry` as the one after the entry whose hash is `previous`."""
    entry = replace(entry, number=number, previous=previous, salt=os.urandom(12).hex())
    entry = replace(entry, personal=_hash(entry, PERSONAL))
    return replace(entry, hash=_hash(entry, PUBLIC))


def anonymous(entry: Entry) -> Entry:
    return replace(entry, **dict.fromkeys(PERSONAL))


def erased(entry: Entry) -> Entry:
    return replace(anonymous(entry), erased=True)


def is_intact(entry: Entry) -> bool:
    """Whether it is as it was written. It follows another if its `previous` is that one's `hash`."""
    personal = entry == erased(entry) or (not entry.erased and entry.personal == _hash(entry, PERSONAL))
    return personal and entry.hash == _hash(entry, PUBLIC)


def _hash(entry: Entry, fields: tuple[str, ...]) -> str:
    return sha256(json.dumps([getattr(entry, name) for name in fields]).encode()).hexdigest()[:32]
