"""The register's people and withdrawals. Their ids are those that the doors derive from their own state."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from msgspec.structs import replace

from edgesig.bundle.schedule import Schedule
from edgesig.names import claim_digest, first_person_id
from edgesig.protocol.tombstones import Tombstone, Withdrawn, migrated_tombstone_id
from edgesig.site.database import Site
from edgesig.site.migration.register import OldGrant, OldPerson, Register, erased_digest
from edgesig.site.model import Access, Person, Readmission, RosterEntry, Withdrawal

ALIAS_DIGITS = 16
UNKNOWN_LEAVER = "0" * 16  # owns the signatures of those who were erased, or whose name has passed on


def take_people(site: Site, register: Register) -> None:
    grants: dict[str, dict[str, OldGrant]] = defaultdict(dict)
    for door, record in register.doors.items():
        for name, grant in record.published.items():
            grants[name][door] = grant
    leavers = register.leavers | register.readmitted.keys()
    barred: dict[str, list[str]] = defaultdict(list)
    for digest, name in register.barred.items():
        barred[name].append(digest)
        _claim(site, first_person_id(name) if name in leavers else UNKNOWN_LEAVER, [digest])
    # Those with a door come first, so that they own any signatures that they share with another name.
    for name in dict.fromkeys([*grants, *register.people, *register.pins, *sorted(leavers)]):
        if erased_digest(name) in register.erased:
            continue
        old = register.people.get(name) or OldPerson()
        if name in leavers:
            person = _leaver(register, name, old, grants[name], barred[name])
            _withdraw_leaver(site, person)
        else:
            person = _person(register, name, _without_barred(register, old), grants[name])
        site.people.put(person.id, person)
        _claim(site, person.id, person.files)
        for digest in {*map(claim_digest, old.replaced_badges)} - {*map(claim_digest, old.badges)}:
            tombstone_id = migrated_tombstone_id(Withdrawn.BADGE, f"{person.id}:{digest}")
            tombstone = Tombstone(tombstone_id, Withdrawn.BADGE, digest, person.id)
            site.withdrawals.put(tombstone_id, Withdrawal(tombstone, is_replacement=True))
    _take_erasures(site, register)
    _lift_stopgaps(site, register)


def _person(register: Register, name: str, old: OldPerson, grants: dict[str, OldGrant]) -> Person:
    badges = [badge for grant in grants.values() for badge in grant.badges] if grants else old.badges
    doors = {door: grant.period for door, grant in grants.items()}
    return Person(
        first_person_id(name),
        RosterEntry(name),
        Access(tuple(dict.fromkeys(badges)), doors, old.enrolment, register.pins.get(name)),
        folder=name if old.signatures else None,
        files=tuple(sorted(old.signatures)),
        former_names=tuple(sorted(old.former_names)),
        former_badges=tuple(sorted(old.former_badges - {*badges})),
    )


def _leaver(
    register: Register, name: str, old: OldPerson, grants: dict[str, OldGrant], barred: list[str]
) -> Person:
    asked = register.readmitted.get(name)
    old.signatures = old.signatures or barred
    old.badges = old.badges or (asked and asked.badges) or ()
    # The register has forgotten their doors. Ended ones still show that they left with these badges.
    ended = dict.fromkeys(register.doors, OldGrant(old.badges, Schedule(end=0.0)))
    person = _person(register, name, old, grants or (ended if old.badges else {}))
    readmission = asked and (Readmission.SAME_PERSON if asked.badges is None else Readmission.IF_UNCHANGED)
    return replace(person, readmission=readmission)


def _without_barred(register: Register, old: OldPerson) -> OldPerson:
    """A name that was freed for a namesake still has the leaver's signatures in its record."""
    is_barred = len(register.barred.keys() & old.signatures) > 1  # one in common may be a form
    return replace(old, enrolment=None, signatures=[]) if is_barred else old


def _withdraw_leaver(site: Site, person: Person) -> None:
    aliases = sorted({*map(claim_digest, [person.name, *person.granted.badges])})
    _withdraw(site, Withdrawn.PERSON, person.id, person.id, aliases=tuple(aliases))
    if person.granted.enrolment:
        _withdraw(site, Withdrawn.ENROLMENT, person.granted.enrolment, person.id)


def _take_erasures(site: Site, register: Register) -> None:
    """A finished one has left only a digest, which gives no id. It goes on barring the name as an alias."""
    for name, erasure in register.erasures.items():
        person = first_person_id(name)
        aliases = tuple(map(claim_digest, [name, *erasure.aliases]))
        _withdraw(site, Withdrawn.ERASED, person, person, aliases=aliases, hold=erasure.hold)
        # A door that has missed a renaming holds them under the id of a former name.
        for held in {*erasure.aliases} & {name for door in register.doors.values() for name in door.holds}:
            _withdraw(site, Withdrawn.ERASED, first_person_id(held), person, hold=erasure.hold)
    for digest in register.erased - {*map(erased_digest, register.erasures)}:
        _withdraw(site, Withdrawn.ERASED, alias := digest[:ALIAS_DIGITS], alias, aliases=(alias,))


def _lift_stopgaps(site: Site, register: Register) -> None:
    """A door cannot tell them from revocations, so the next signed policy has to name them as readmitted."""
    for person in {first_person_id(name) for door in register.doors.values() for name in door.stopgaps}:
        if not site.tombstones.has_left(person):
            tombstone = Tombstone(
                migrated_tombstone_id(Withdrawn.PERSON, person), Withdrawn.PERSON, person, person
            )
            site.withdrawals.put(tombstone.id, Withdrawal(tombstone, is_lifted=True))


def _withdraw(site: Site, kind: Withdrawn, key: str, person: str, **fields: Any) -> None:
    tombstone = Tombstone(migrated_tombstone_id(kind, key), kind, key, person, **fields)
    site.withdrawals.put(tombstone.id, Withdrawal(tombstone))


def _claim(site: Site, person: str, digests: Iterable[str]) -> None:
    rows = [(digest, person) for digest in digests if digest]
    site.db.executemany("INSERT OR IGNORE INTO signature_owners VALUES (?, ?)", rows)
