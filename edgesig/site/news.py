"""Takes what a door reports into the database. Each function is part of its caller's transaction."""

import time
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from edgesig.bundle.policy import DoorFiles
from edgesig.errors import Code
from edgesig.names import claim_digest
from edgesig.protocol.admin import KioskStatus
from edgesig.protocol.records import INK, Record, RecordKind, RecordTable
from edgesig.protocol.tombstones import Tombstone, Withdrawn
from edgesig.site import alarms
from edgesig.site.changes import describe_edit
from edgesig.site.database import Site
from edgesig.site.importing.door_files import KINDS
from edgesig.site.importing.leavers import LEAVERS_NAME
from edgesig.site.model import Door, Person, Undo, Withdrawal
from edgesig.site.withdrawing import lift, withdraw, withdraw_person


def take_status(site: Site, name: str, status: KioskStatus) -> None:
    """Notes whether the door still holds what it acknowledged, and whether it is ahead of this database."""
    door, before = site.doors[name], site.doors[name].status
    sequence = status.bundle.sequence if status.bundle else 0
    is_new_kiosk = before is not None and before.fingerprint != status.fingerprint
    has_new_state = before is not None and (before.log and before.log.id) != (status.log and status.log.id)
    if is_new_kiosk or has_new_state or status.records < door.records_fetched:
        door = replace(door, records_fetched=0, records_sent=0)
        site.acknowledged.remove(name)
    if is_new_kiosk or (before is None and not door.sequence):
        door = replace(door, kiosk_files=None, is_new_kiosk=True)
    is_damaged = any(each.code == Code.BUNDLE_DAMAGED for each in (*status.faults, *status.warnings))
    if (is_damaged or sequence != door.sequence) and name in site.acknowledged:
        site.acknowledged.remove(name)
    is_foreign = sequence > door.sequence and sequence not in door.issued
    is_ahead = is_foreign and bool(door.sequence or (status.bundle and status.bundle.published))
    for other in status.bundle.site_doors if status.bundle else ():
        if other not in site.doors and other not in site.state.retired:  # it is newer than this copy
            site.doors.put(other, Door(other, host="", is_listed=False))
    kept = replace(status, revoked=[])  # the tombstones tell that
    site.doors.put(name, replace(door, status=kept, last_contact=time.time(), is_ahead=is_ahead))
    alarms.take_status(site, name, status)


def take_tombstones(site: Site, door: str, tombstones: Iterable[Tombstone]) -> Iterator[str]:
    """Gives what to tell the user."""
    new = [each for each in tombstones if each.id not in site.withdrawals]
    staying = (
        {person.id for person in site.people.each() if not site.tombstones.has_left(person.id)}
        if new
        else set()
    )
    for tombstone in new:
        site.withdrawals.put(tombstone.id, Withdrawal(replace(tombstone, name=None)))
    for tombstone in new:
        for person in _whom_it_shuts_out(site, tombstone):
            if person.id in staying or person.readmission:
                staying.discard(person.id)
                how = f"{'erased' if tombstone.kind is Withdrawn.ERASED else 'revoked'} at {door}"
                site.audit(site.doors, "revoke", person, how)
                withdraw_person(site, person)
                yield (
                    f"{person.name}: was {how}, so is now in {LEAVERS_NAME} and shut out everywhere; "
                    "`revoke --lift --site` admits them again, and `forget` erases them"
                )


def _whom_it_shuts_out(site: Site, tombstone: Tombstone) -> list[Person]:
    if tombstone.kind in (Withdrawn.PERSON, Withdrawn.ERASED) and tombstone.key in site.people:
        return [site.people[tombstone.key]]
    if tombstone.kind is Withdrawn.ENROLMENT and tombstone.person not in site.people:
        # The door knew them by another id, as from a bundle that was exported before a renaming.
        return [person for person in site.people.each() if person.granted.enrolment == tombstone.key]
    if tombstone.kind is not Withdrawn.CLAIM:
        return []
    # The door did not know whose it is. Left standing, it would bar whoever gets that badge next.
    lift(site, [tombstone])
    people = [
        p for p in site.people.each() if _has(tombstone.key, p.id, p.name, p.latest_entry.name, *p.badges)
    ]
    people = people or [p for p in site.people.each() if _has(tombstone.key, *p.former_names)]
    if not people:
        withdraw(site, Withdrawn.BADGE, tombstone.key, None)
    return people


def _has(digest: str, *claims: str) -> bool:
    return digest in map(claim_digest, claims)


def take_files(site: Site, name: str, found: DoorFiles) -> Iterator[str]:
    """An edit on the kiosk becomes the site's. A new kiosk gets the site's files instead."""
    for kind in KINDS:
        door = site.doors[name]
        theirs, wanted = getattr(found, kind), getattr(door.files, kind)
        known = getattr(door.kiosk_files or DoorFiles(), kind)
        if theirs in (known, wanted):
            continue
        if wanted and (not theirs or door.is_new_kiosk):  # an empty file is a failed save
            site.acknowledged.remove(name)
        elif theirs:
            site.update_door(name, files=replace(door.files, **{kind: theirs}))
            if wanted not in (None, known):  # the site's own edit had not arrived, and is a proposal again
                site.update_door(name, folder_files=replace(door.folder_files, **{kind: known or ""}))
            if wanted is not None:
                text = f"{kind}, on the kiosk: {describe_edit(wanted, theirs)}"
                site.audit([name], "configure", reason=text)
                yield f"{name}: {text}"
    site.update_door(name, kiosk_files=found, is_new_kiosk=False)


def take_records(site: Site, table: RecordTable, door: str, records: Iterable[Record]) -> None:
    now = time.time()
    for record in records:
        person = site.people.get(record.person)
        if person is None or site.tombstones.is_erased(person.id):
            continue
        if record.kind in INK and not (
            site.state.settings.learning and record.enrolment == person.granted.enrolment
        ):
            continue
        # A door with a date far ahead must not keep its records the newest for ever.
        is_new = table.merge(replace(record, time=min(record.time, now)), door)
        is_undone = record.kind is RecordKind.LEARNT and any(
            covers(undo, record) for undo in site.state.undone
        )
        if is_new and is_undone:
            table.end([record], "")


def covers(undo: Undo, record: Record) -> bool:
    is_named = undo.attempts is None or record.id in undo.attempts
    is_in_span = (undo.since or 0) <= record.time and (undo.before is None or record.time < undo.before)
    return is_named and is_in_span and undo.person in (None, record.person)
