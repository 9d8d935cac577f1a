"""What a site has taken out of the signed policy without its key. The next signed policy ends it."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path

import msgspec
from cryptography.exceptions import InvalidTag
from msgspec.structs import replace

from edgesig.bundle.cipher import Cipher
from edgesig.bundle.errors import BundleError
from edgesig.bundle.keys import KioskKey
from edgesig.bundle.policy import Grant
from edgesig.errors import Code, EdgesigError
from edgesig.private import write_private

PREFIX = "narrowed-"
ROLE = b"narrowing"

Limits = dict[str, Grant | None]  # by id, for those who lost something; None for those who lost all


class Narrowing:
    """Of the policy with this key and sequence. Changes hold in memory before they are saved."""

    def __init__(self, folder: Path, key: KioskKey, sequence: int) -> None:
        self.path = folder / f"{PREFIX}{key.door_id.hex()}-{sequence}"
        self.is_saved = True
        self.limits: Limits | None = None  # None until there has been a narrowing
        self._cipher = Cipher(key.secret, ROLE)
        try:
            if self.path.exists():
                plain = self._cipher.unseal(self.path.read_bytes(), ROLE)
                self.limits = msgspec.msgpack.decode(plain, type=Limits)
        except (OSError, InvalidTag, ValueError, msgspec.DecodeError):
            raise BundleError(
                f"{self.path}: the list of suspended people is damaged; publish again", Code.BUNDLE_DAMAGED
            ) from None

    def remainder(self, grant: Grant) -> Grant | None:
        if not (self.limits and grant.person in self.limits):
            return grant
        limit = self.limits[grant.person]
        return limit and grant.within(limit)

    def narrow(self, grants: Iterable[Grant], packed: bytes) -> int:
        """Keeps of `grants` only what the list in `packed` allows, and counts the people who lose by it."""
        changes: Limits = {}
        for grant, limit in _with_limits(filter(None, map(self.remainder, grants)), packed):
            left = limit and grant.within(limit)
            if left != grant:
                changes[grant.person] = left and replace(left, name="", template=None)
        if changes or self.limits is None:
            self.limits, self.is_saved = (self.limits or {}) | changes, False
        return len(changes)

    def forget(self, people: Iterable[str]) -> None:
        if self.limits and (theirs := [person for person in people if self.limits.get(person)]):
            self.limits, self.is_saved = self.limits | dict.fromkeys(theirs), False

    def save(self) -> None:
        if not self.is_saved:
            write_private(self.path, self._cipher.seal(msgspec.msgpack.encode(self.limits), ROLE))
            self.is_saved = True

    def remove_superseded(self) -> None:
        for path in self.path.parent.glob(f"{PREFIX}*"):
            if path != self.path:
                path.unlink()


def _with_limits(grants: Iterable[Grant], packed: bytes) -> Iterator[tuple[Grant, Grant | None]]:
    """Pairs each grant with its person's in `packed`. Both are in the order of their ids."""
    try:
        every = msgspec.msgpack.decode(packed, type=list[msgspec.Raw])  # in a tenth of the memory
        if any(first.person > second.person for first, second in pairwise(map(_unpack, every))):
            raise EdgesigError("the uploaded grants are not in the order of their ids")
        limits = map(_unpack, every)
        limit = next(limits, None)
        for grant in grants:
            while limit and limit.person < grant.person:
                limit = next(limits, None)
            yield grant, limit if limit and limit.person == grant.person else None
    except msgspec.DecodeError as error:
        raise EdgesigError(f"the upload is not a list of grants: {error}") from None


def _unpack(packed: msgspec.Raw) -> Grant:
    return msgspec.msgpack.decode(packed, type=Grant)
