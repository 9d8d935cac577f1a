"""What a site has taken out of the signed policy without its key. The next signed policy ends it."""

from collections.abc import Callable, Iterable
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
        limit_of = _unpacked(packed)
        changes: Limits = {}
        for grant in filter(None, map(self.remainder, grants)):
            limit = limit_of(grant.person)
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


def _unpacked(packed: bytes) -> Callable[[str], Grant | None]:
    """Looks a grant up by its person's id. They stay packed, in a tenth of the memory."""
    try:
        every = msgspec.msgpack.decode(packed, type=list[msgspec.Raw])
        by_person = {msgspec.msgpack.decode(each, type=Grant).person: each for each in every}
    except msgspec.DecodeError as error:
        raise EdgesigError(f"the upload is not a list of grants: {error}") from None
    return lambda id: msgspec.msgpack.decode(by_person[id], type=Grant) if id in by_person else None
