"""Makes and lifts tombstones. Each function is part of its caller's transaction."""

from collections.abc import Iterable
from typing import Any

from msgspec.structs import replace

from edgesig.names import claim_digest
from edgesig.protocol.tombstones import Tombstone, Withdrawn, new_tombstone_id
from edgesig.site.database import Site
from edgesig.site.model import Person, Withdrawal


def withdraw(
    site: Site, kind: Withdrawn, key: str, person: str | None, is_replacement: bool = False, **fields: Any
) -> None:
    tombstone = Tombstone(new_tombstone_id(), kind, key, person, **fields)
    site.withdrawals.put(tombstone.id, Withdrawal(tombstone, is_replacement=is_replacement))


def withdraw_person(
    site: Site, person: Person, kind: Withdrawn = Withdrawn.PERSON, hold: bool = False
) -> None:
    """Shuts them out. Their PIN ends, and their signatures open nothing under any name or id."""
    claims = {person.name, person.latest_entry.name, *person.badges}
    if kind is Withdrawn.ERASED:
        others = (other for other in site.people.each() if other.id != person.id)
        claims |= {*person.former_names, *person.former_badges}
        claims -= {claim for other in others for claim in (other.name, *other.badges)}
    withdraw(site, kind, person.id, person.id, aliases=tuple(sorted({*map(claim_digest, claims)})), hold=hold)
    if enrolment := person.granted.enrolment:
        withdraw(site, Withdrawn.ENROLMENT, enrolment, person.id)
    if pin := person.granted.pin:
        withdraw(site, Withdrawn.PIN, pin.id, person.id)
    site.people.put(person.id, replace(person, granted=replace(person.granted, pin=None), readmission=None))


def lift(site: Site, tombstones: Iterable[Tombstone]) -> None:
    """The doors learn of it only from a signed policy."""
    for tombstone in list(tombstones):
        site.withdrawals.put(tombstone.id, replace(site.withdrawals[tombstone.id], is_lifted=True))


def are_replacements(site: Site, tombstones: Iterable[Tombstone]) -> bool:
    return all(site.withdrawals[tombstone.id].is_replacement for tombstone in tombstones)
