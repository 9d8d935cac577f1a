"""Withdrawals. Doors, backups and copies of a site merge their tombstones by union, so none is ever lost."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Iterable
from enum import StrEnum, auto

from msgspec.structs import replace

from edgesig.bundle.policy import Grant
from edgesig.names import claim_digest
from edgesig.protocol.messages import Message


class Withdrawn(StrEnum):
    """What a tombstone withdraws, and so what its `key` is."""

    PERSON = auto()  # their id
    ERASED = auto()  # their id; whoever gets it also erases all that they hold of the person
    CLAIM = auto()  # the `claim_digest` of a name or badge that a door did not know; it bars whoever has it
    ENROLMENT = auto()  # its id
    BADGE = auto()  # its `claim_digest`
    PIN = auto()  # its id


class Tombstone(Message, frozen=True, omit_defaults=True):
    """One withdrawal. It holds until a signed policy names its `id` as readmitted.

    `person` is whose it was; a badge without one is withdrawn from everybody. `aliases` are the digests of a
    leaver's names and badges, and `name` is only for show. `hold` keeps an erased person's log entries.
    """

    id: str
    kind: Withdrawn
    key: str
    person: str | None = None
    name: str | None = None
    aliases: tuple[str, ...] = ()
    hold: bool = False


def new_tombstone_id() -> str:
    return os.urandom(8).hex()


def migrated_tombstone_id(kind: Withdrawn, key: str) -> str:
    """A door and its site give the same id to a withdrawal that both stored before there were tombstones."""
    return hashlib.sha256(f"{kind}:{key}".encode()).hexdigest()[:16]


class Tombstones:
    """Those that are in force."""

    def __init__(self, tombstones: Iterable[Tombstone] = ()) -> None:
        self.by_id = {tombstone.id: tombstone for tombstone in tombstones}
        self._by_key: dict[tuple[Withdrawn, str], list[Tombstone]] = defaultdict(list)
        for tombstone in self.by_id.values():
            self._by_key[tombstone.kind, tombstone.key].append(tombstone)
        self._kinds = {kind for kind, _ in self._by_key}

    @property
    def digest(self) -> str:
        """Equal at two places only if they have the same tombstones."""
        return hashlib.sha256(" ".join(sorted(self.by_id)).encode()).hexdigest()[:32]

    def naming(self, kind: Withdrawn, key: str) -> list[Tombstone]:
        return self._by_key.get((kind, key), [])

    def has_left(self, person: str) -> bool:
        return bool(self.naming(Withdrawn.PERSON, person)) or self.is_erased(person)

    def is_erased(self, person: str) -> bool:
        return bool(self.naming(Withdrawn.ERASED, person))

    def against_badge(self, badge: str, person: str) -> list[Tombstone]:
        if Withdrawn.BADGE not in self._kinds:
            return []
        return [t for t in self.naming(Withdrawn.BADGE, claim_digest(badge)) if t.person in (None, person)]

    def remainder(self, grant: Grant) -> Grant | None:
        """The grant without what has been withdrawn, or None if that leaves no way in."""
        if self.has_left(grant.person) or self._bars_a_claim_of(grant):
            return None
        badges = tuple(badge for badge in grant.badges if not self.against_badge(badge, grant.person))
        if badges != grant.badges:
            grant = replace(grant, badges=badges)
        if grant.enrolment and self.naming(Withdrawn.ENROLMENT, grant.enrolment):
            grant = replace(grant, enrolment=None, template=None)
        if grant.pin and self.naming(Withdrawn.PIN, grant.pin.id):
            grant = replace(grant, pin=None)
        return grant if grant.enrolment or grant.pin else None

    def _bars_a_claim_of(self, grant: Grant) -> bool:
        return Withdrawn.CLAIM in self._kinds and any(
            self.naming(Withdrawn.CLAIM, claim_digest(claim)) for claim in (grant.name, *grant.badges)
        )
