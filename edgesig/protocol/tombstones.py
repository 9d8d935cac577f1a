"""Withdrawals. Doors, backups and copies of a site merge their tombstones by union, so none is ever lost."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Collection, Iterable
from enum import StrEnum, auto

from msgspec.structs import replace

from edgesig.bundle.policy import Grant
from edgesig.names import claim_digest, name_digest
from edgesig.protocol.messages import Message


class Withdrawn(StrEnum):
    """What a tombstone withdraws, and so what its `key` is."""

    PERSON = auto()  # their id
    ERASED = auto()  # their id; whoever gets it also erases all that they hold of the person
    CLAIM = auto()  # the `claim_digest` of a name or badge that a door did not know; it bars whoever has it
    ENROLMENT = auto()  # its id
    BADGE = auto()  # its `claim_digest`
    PIN = auto()  # its id
    LOCKDOWN = auto()  # the name of a door, which then admits nobody


LEAVING = (Withdrawn.PERSON, Withdrawn.ERASED)


class Tombstone(Message, frozen=True, omit_defaults=True, gc=False):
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

    @property
    def owner(self) -> str | None:
        return self.key if self.kind in LEAVING else self.person

    @property
    def is_migrated(self) -> bool:
        return self.kind in LEAVING and self.id == migrated_tombstone_id(self.kind, self.key)


def new_tombstone_id() -> str:
    return os.urandom(8).hex()


def migrated_tombstone_id(kind: Withdrawn, key: str) -> str:
    """A door and its site give the same id to a withdrawal that both stored before there were tombstones."""
    return hashlib.sha256(f"{kind}:{key}".encode()).hexdigest()[:16]


class Tombstones:
    """Those that are in force."""

    def __init__(self, tombstones: Iterable[Tombstone] = ()) -> None:
        self.by_id = {tombstone.id: tombstone for tombstone in tombstones}
        # A door holds them all in memory, and tuples take less of it than lists.
        self._by_key: dict[Withdrawn, dict[str, tuple[Tombstone, ...]]] = {kind: {} for kind in Withdrawn}
        for tombstone in self.by_id.values():
            of_kind = self._by_key[tombstone.kind]
            of_kind[tombstone.key] = (*of_kind.get(tombstone.key, ()), tombstone)
        # Before there were tombstones, a door stored a badge that it did not know as if it were a name.
        self._maybe_badges: dict[str, list[Tombstone]] = defaultdict(list)
        for tombstone in self.by_id.values():
            if tombstone.is_migrated:
                key = claim_digest(tombstone.name) if tombstone.name else tombstone.key
                self._maybe_badges[key].append(tombstone)

    @property
    def digest(self) -> str:
        """Equal at two places only if they have the same tombstones."""
        return hashlib.sha256(" ".join(sorted(self.by_id)).encode()).hexdigest()[:32]

    def naming(self, kind: Withdrawn, key: str) -> list[Tombstone]:
        return list(self._by_key[kind].get(key, ()))

    def of_kind(self, *kinds: Withdrawn) -> list[Tombstone]:
        return [tombstone for tombstone in self.by_id.values() if tombstone.kind in kinds]

    def without(self, ids: Collection[str]) -> "Tombstones":
        if not (lifted := self.by_id.keys() & ids):
            return self
        return Tombstones(tombstone for id, tombstone in self.by_id.items() if id not in lifted)

    def name_of(self, person: str) -> str | None:
        """A leaver's name, if it is still known."""
        return next((each.name for each in self.naming(Withdrawn.PERSON, person) if each.name), None)

    def leaver_behind(self, claim: str) -> str | None:
        """The id of the leaver who had this name, id or badge, if there is one."""
        alias, leavers = claim_digest(claim), self.of_kind(*LEAVING)
        found = [each for each in leavers if claim in (each.key, each.name)]
        found = found or [each for each in leavers if alias in each.aliases]
        found = found or [each for kind in LEAVING for each in self.naming(kind, name_digest(claim))]
        return found[-1].key if found else None

    def has_left(self, person: str) -> bool:
        return bool(self.naming(Withdrawn.PERSON, person)) or self.is_erased(person)

    def is_erased(self, person: str) -> bool:
        return bool(self.naming(Withdrawn.ERASED, person))

    def lockdowns(self, door: str | None) -> list[Tombstone]:
        """A door that has no name obeys them all."""
        return self.of_kind(Withdrawn.LOCKDOWN) if door is None else self.naming(Withdrawn.LOCKDOWN, door)

    def against_badge(self, badge: str, person: str) -> list[Tombstone]:
        if not (self._by_key[Withdrawn.BADGE] or self._maybe_badges):
            return []
        digest = claim_digest(badge)
        migrated = [t for key in {digest, name_digest(badge)} for t in self._maybe_badges.get(key, ())]
        return [t for t in self.naming(Withdrawn.BADGE, digest) if t.person in (None, person)] + migrated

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
        return bool(self._by_key[Withdrawn.CLAIM]) and any(
            self.naming(Withdrawn.CLAIM, claim_digest(claim))
            for claim in (grant.person, grant.name, *grant.badges)
        )
