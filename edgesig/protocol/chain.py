"""The log's hash chain. Each entry's hash covers the one before, so an edit or a removal shows.

What names a person enters only through a salted hash, so that erasing them leaves the chain whole.
"""

import json
import os
from hashlib import sha256

from msgspec.structs import replace

from edgesig.protocol.admin import Entry

NAMES = ("user", "badge", "partner", "reference", "receipt", "salt")
PERSONAL = (*NAMES, "person", "partner_person")
PUBLIC = ("previous", "number", "time", "peer", "action", "outcome", "reason", "attempt", "personal")


def chained(entry: Entry, number: int, previous: str) -> Entry:
    """`entry` as the one after the entry whose hash is `previous`."""
    entry = replace(entry, number=number, previous=previous, salt=os.urandom(12).hex())
    entry = replace(entry, personal=_personal_hash(entry))
    return replace(entry, hash=_hash(entry, PUBLIC))


def anonymous(entry: Entry) -> Entry:
    return replace(entry, **dict.fromkeys(PERSONAL))


def erased(entry: Entry) -> Entry:
    return replace(anonymous(entry), erased=True)


def is_intact(entry: Entry) -> bool:
    """Whether it is as it was written. It follows another if its `previous` is that one's `hash`."""
    personal = entry == erased(entry) or (not entry.erased and entry.personal == _personal_hash(entry))
    return personal and entry.hash == _hash(entry, PUBLIC)


def _personal_hash(entry: Entry) -> str:
    """An entry without ids is hashed as it was before there were any, so that old logs still verify."""
    has_ids = entry.person is not None or entry.partner_person is not None
    return _hash(entry, PERSONAL if has_ids else NAMES)


def _hash(entry: Entry, fields: tuple[str, ...]) -> str:
    return sha256(json.dumps([getattr(entry, name) for name in fields]).encode()).hexdigest()[:32]
