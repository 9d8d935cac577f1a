"""The steps of a sync at one door. Each leaves the database true, and may be repeated."""

import json
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace as replace_fields
from functools import partial
from itertools import chain
from typing import NoReturn

from msgspec.structs import replace

from edgesig.bundle.keys import SiteKey
from edgesig.bundle.policy import ID_BYTES, DoorFiles, Grant, Part, Policy, grant_names, person_of
from edgesig.bundle.writer import bundle_chunks
from edgesig.errors import Code, EdgesigError
from edgesig.formats.folder_names import folder_name
from edgesig.private import private_folder, write_private
from edgesig.protocol import admin
from edgesig.protocol.admin import KioskStatus, Person, files_digest
from edgesig.protocol.alarms import AlarmKind
from edgesig.protocol.client import Caller
from edgesig.protocol.errors import NoAnswer
from edgesig.protocol.records import Record, RecordKind, RecordTable
from edgesig.protocol.tombstones import Tombstone, Withdrawn
from edgesig.site import access_history, alarms, news
from edgesig.site.database import LOCKS, OWN_FOLDER, Site
from edgesig.site.doors import is_on_this_machine, is_outdated
from edgesig.site.keys import records_cipher
from edgesig.site.log.store import CollectedLog
from edgesig.site.policies import Policies
from edgesig.site.results import Problem, Tell
from edgesig.site.templates import Parts

RECEIPT_KEYS = f"{OWN_FOLDER}/receipt-keys"
LOCK_SECONDS = 120  # for another command that is busy with the same door
ROUNDS = 4  # of an install: the grants that seem new, then those that are, then their templates
OUTDATED = "runs an older edgesig, and must be upgraded before it takes any change; it goes on serving"
SHARED = (RecordKind.LEARNT, RecordKind.ACCEPTED, RecordKind.FAILURE, RecordKind.FINAL_LOCK)


class DoorLink:
    def __init__(
        self,
        site: Site,
        name: str,
        key: SiteKey | None,
        connect: Callable[[], Caller],
        note: Tell,
        is_door: bool,
    ) -> None:
        """A kiosk that is no door of the site only gets its tombstones."""
        self.site, self.name, self.key, self.is_door = site, name, key, is_door
        self.status: KioskStatus | None = None
        self.has_answered = False
        self.first_status: KioskStatus | None = None  # before anything was sent
        self.was_updated = False
        self._connect, self._note = connect, note
        self._admin: Caller | None = None
        self._tombstones: set[str] = set()  # the ids that the door has

    @property
    def admin(self) -> Caller:
        self._admin = self._admin or self._connect()
        return self._admin

    def hang_up(self) -> None:
        connection, self._admin = self._admin, None
        if connection:
            connection.close()

    def exchange_tombstones(self, overrule_date: bool) -> None:
        self.status = self.first_status = status = self.admin.ask(admin.Status())
        self.has_answered = True
        with self.site.transaction():
            alarms.end_alarm(self.site, AlarmKind.OFFLINE, self.name)
            owner, own = self.site.state.key, self.site.tombstones
            door = self.site.doors.get(self.name) if self.is_door else None
        if is_outdated(status):
            with self.site.transaction():
                self.site.update_door(self.name, status=replace(status, revoked=[]), last_contact=time.time())
            raise EdgesigError(OUTDATED)
        if owner and status.owner not in (None, owner, door and door.status and door.status.owner):
            self._refuse_kiosk("that kiosk belongs to another site's key")
        theirs = list(own.by_id.values())
        if status.tombstones != own.digest:
            theirs = [each for page in self.admin.follow(admin.Withdrawals()) for each in page.tombstones]
        self._tombstones = {each.id for each in theirs}
        self.pass_on_tombstones(
            is_retry=any(each.code == Code.ERASURE_UNFINISHED for each in status.warnings)
        )
        if door:
            self.admin.ask(admin.SetDate(time.time(), not is_on_this_machine(door.host), overrule_date))
        if self._tombstones - own.by_id.keys():
            with self.site.transaction():
                notes = list(news.take_tombstones(self.site, self.name, theirs))
            for note in notes:
                self._note(note)

    def pass_on_tombstones(self, is_retry: bool = False) -> None:
        with self.site.reading():
            lacking = [
                self._named(each)
                for key, each in self.site.tombstones.by_id.items()
                if key not in self._tombstones
            ]
        if lacking or is_retry:
            self.admin.withdraw(lacking)
            self._tombstones |= {each.id for each in lacking}

    def fetch(self, log: CollectedLog | None) -> None:
        if not self.is_door:
            return
        with self._alone():
            status = self._look()
            self._check_is_this_door(status)
            self._keep_receipt_key(status)
            self._fetch_files(status)
            if log and self.key:
                self._fetch_records(status, self.key)
                log.collect(self.admin, self.name, status, partial(alarms.take_entries, self.site))
            if status.log and (log is None or log.ends_at(self.name, status.log)):
                with self.site.transaction():
                    alarms.take_contacts(self.site, self.name, status.alarms)

    def fetch_alarms(self, log: CollectedLog | None) -> None:
        """Only as much of a sync as alarms need. It changes nothing at the door."""
        self.fetch(log)
        if log:
            with self.site.transaction():
                alarms.take_damage(self.site, log)
            log.take_journal()

    def deliver(self, policies: Callable[[], Policies], held_back: Problem | None) -> None:
        """If the door cannot be given its policy, it is at least told what it may no longer give."""
        with self._alone():
            status = self._look()
            if held_back:
                self._send_records_alone(status)
                raise EdgesigError(str(held_back))
            try:
                self._check_is_this_door(status)
                self._send_policy(policies, status)
            except NoAnswer:
                raise
            except (EdgesigError, OSError):
                self._narrow(policies(), status)
                self._send_records_alone(status)
                raise

    def held_grants(self) -> list[Person]:
        return [person for page in self.admin.follow(admin.People()) for person in page.people]

    @contextmanager
    def _alone(self) -> Iterator[None]:
        from filelock import FileLock, Timeout

        try:
            with FileLock(private_folder(self.site.folder / LOCKS) / folder_name(self.name), LOCK_SECONDS):
                yield
        except Timeout:
            raise EdgesigError("another edgesig is still busy with this door; try again later") from None

    def _look(self) -> KioskStatus:
        self.status = status = self.admin.ask(admin.Status())
        if self._is_this_door(status) or status.owner is None:
            with self.site.transaction():
                news.take_status(self.site, self.name, status)
        return status

    def _is_this_door(self, status: KioskStatus) -> bool:
        if self.key:
            return status.door_id == self.key.kiosk_key(self.name).door_id.hex()
        return status.bundle is None or status.bundle.door == self.name

    def _check_is_this_door(self, status: KioskStatus) -> None:
        if not self._is_this_door(status):
            with self.site.reading():
                adopt = f"edgesig adopt {self.name} {self.site.doors[self.name].host} {self.site.folder}"
            has = "no key yet" if status.owner is None else "the key of another door or site"
            self._refuse_kiosk(f"that kiosk has {has}; if it is this door, run `{adopt}`")

    def _refuse_kiosk(self, why: str) -> NoReturn:
        """The site can hear none of its alarms, which is an alarm itself at a door that was in service."""
        with self.site.transaction():
            if self.is_door and self.site.doors[self.name].sequence:
                alarms.raise_alarm(self.site, AlarmKind.OUT_OF_ORDER, self.name, detail=why.partition(";")[0])
        raise EdgesigError(why, Code.WRONG_KEY)

    def _named(self, tombstone: Tombstone) -> Tombstone:
        person = self.site.people.get(tombstone.key) if tombstone.kind is Withdrawn.PERSON else None
        return replace(tombstone, name=person.name) if person else tombstone

    def _keep_receipt_key(self, status: KioskStatus) -> None:
        """For good, so that a receipt outlives its kiosk."""
        if (key := status.receipt_key) is not None:
            name = folder_name(f"{self.name}-{key.get('x', '')[:12]}.jwk")
            if not (path := private_folder(self.site.folder / RECEIPT_KEYS) / name).exists():
                write_private(path, json.dumps(key).encode())

    def _fetch_files(self, status: KioskStatus) -> None:
        with self.site.reading():
            known = self.site.doors[self.name].kiosk_files
        if known is None or files_digest(known) != status.files:
            found = self._kiosk_files()
            with self.site.transaction():
                notes = list(news.take_files(self.site, self.name, found))
            for note in notes:
                self._note(note)

    def _kiosk_files(self) -> DoorFiles:
        texts = self.admin.ask(admin.Settings())
        return DoorFiles(texts.settings, texts.wiring)

    def _fetch_records(self, status: KioskStatus, key: SiteKey) -> None:
        with self.site.reading():
            cursor = self.site.doors[self.name].records_fetched
        table = RecordTable(self.site.db, records_cipher(key))
        if status.records <= cursor:
            return
        for page in self.admin.follow(admin.Records(cursor, relayed=not cursor)):
            with self.site.transaction():
                news.take_records(self.site, table, self.name, page.records)
                self.site.update_door(self.name, records_fetched=page.number)

    def _send_policy(self, policies: Callable[[], Policies], status: KioskStatus) -> None:
        site = self.site
        with site.transaction():
            current, door = policies(), site.doors[self.name]
            wanted, held = current.of(self.name), site.acknowledged.get(self.name)
            is_due = held != wanted or status.narrowed
            if is_due and not (self.key and current.scoring and door.is_published and door.is_listed):
                needs = (
                    "the site's key, which --key gives"
                    if current.scoring and not self.key
                    else "`edgesig publish`"
                )
                raise EdgesigError(f"only what takes access away was sent; the rest needs {needs}")
            sequence = issue_sequence(site, [self.name], status.sequence) if is_due else door.sequence
        if self.key is None:
            return
        had = {*grant_names(held.grants)} if held and is_due else set()
        has = grant_names(wanted.grants) if is_due else []
        new, dropped = [name for name in has if name not in had], {*map(person_of, had.difference(has))}
        if is_due:
            self._install(self.key, current, wanted, sequence, new)
        newcomers = {*map(person_of, new)} - dropped
        sent = self._send_records(self.key, wanted, door.records_sent if held else None, newcomers)
        files = (
            self._kiosk_files()
            if is_due and (held is None or held.files != wanted.files)
            else door.kiosk_files
        )
        with site.transaction():
            if is_due:
                grants = (current.grants[name] for name in new)
                access_history.record(site, self.name, grants, dropped if held else None)
            site.acknowledged.put(self.name, wanted)
            issued = tuple(each for each in site.doors[self.name].issued if each > sequence)
            site.update_door(
                self.name, sequence=sequence, issued=issued, records_sent=sent, kiosk_files=files
            )
        if is_due:
            self.was_updated = True
            self._restate_tombstones(self._look())

    def _restate_tombstones(self, status: KioskStatus) -> None:
        """The door ignored those that its former policy had lifted, as it may when this is an older copy."""
        with self.site.reading():
            is_in_step = status.tombstones == self.site.tombstones.digest
        if not is_in_step:
            self._tombstones = set()
            self.pass_on_tombstones()
            self._look()

    def _install(
        self, key: SiteKey, current: Policies, wanted: Policy, sequence: int, new: list[bytes]
    ) -> None:
        stored, digests = Parts(self.site, key), [name[ID_BYTES:] for name in new]
        grants = {name[ID_BYTES:]: current.grants[name] for name in new}
        for _ in range(ROUNDS):
            parts = (
                Part.of(grants[digest]) if digest in grants else stored.get(digest) for digest in digests
            )
            installed = self.admin.install(
                bundle_chunks(key, wanted, sequence, parts), "its policy", whole=True
            )
            if not installed.missing:
                return
            digests += installed.missing
            missing = {*installed.missing}
            grants |= {
                n[ID_BYTES:]: current.grants[n] for n in grant_names(wanted.grants) if n[ID_BYTES:] in missing
            }
        raise EdgesigError("it goes on asking for parts of its policy that it was sent")

    def _send_records(self, key: SiteKey, policy: Policy, cursor: int | None, newcomers: set[str]) -> int:
        """Without a `cursor`, the door may have nothing. Gives the next cursor."""
        table = RecordTable(self.site.db, records_cipher(key))
        with self.site.reading():
            last = table.last_number()
        if not last:
            return 0
        for person in newcomers if cursor is not None else ():
            with self.site.reading():
                own = list(chain.from_iterable(table.find(kind, person) for kind in SHARED))
            self._remember(own)
        after = cursor or 0
        people = {*map(person_of, grant_names(policy.grants))} if after < last else set()
        for page in self._record_pages(table, after) if after < last else ():
            theirs = (r for r in page if r.kind in SHARED and r.person in people)
            self._remember(r for r in theirs if cursor is None or r.origin != self.name)
        return last

    def _send_records_alone(self, status: KioskStatus) -> None:
        """A door that gets no policy must still hear of locks, or a forger could move to it."""
        if not (self.key and status.bundle and self._is_this_door(status)):
            return
        table = RecordTable(self.site.db, records_cipher(self.key))
        with self.site.reading():
            after = self.site.doors[self.name].records_sent  # it moves on only with a policy
        with suppress(EdgesigError):  # the caller reports why there was no policy
            for page in self._record_pages(table, after):
                self._remember(record for record in page if record.kind in SHARED)

    def _record_pages(self, table: RecordTable, after: int) -> Iterator[list[Record]]:
        while True:
            with self.site.reading():
                page = table.after(after)
            if not page:
                return
            yield page
            after = page[-1].number

    def _remember(self, records: Iterable[Record]) -> None:
        if batch := list(records):
            self.admin.remember(batch)

    def _narrow(self, current: Policies, status: KioskStatus) -> None:
        with self.site.reading():
            door = self.site.doors[self.name]
            is_known = self.name in self.site.acknowledged
            has_excess = not is_known or current.pending_people(self.name)[0]
            grants = current.grants_of(current.of(self.name))
        if door.is_published and status.bundle and status.bundle.door == self.name and has_excess:
            self.admin.narrow([_as_limit(grant) for grant in grants])
            self._look()


def issue_sequence(site: Site, doors: Iterable[str], *others: int) -> int:
    """Above all that are known, whatever the clock says. The clock only keeps copies of a site apart."""
    sequence = max(int(time.time() * 1000), max([site.state.sequence, *others]) + 1)
    site.update_state(sequence=sequence)
    for door in doors:
        site.update_door(door, issued=(*site.doors[door].issued, sequence))
    return sequence


def _as_limit(grant: Grant) -> Grant:
    """It travels without the door's key, so it says no more than narrowing needs."""
    return replace(grant, name="", template=None, pin=grant.pin and replace_fields(grant.pin, hash=b""))
