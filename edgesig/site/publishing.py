"""Brings every door of a site into line with its enrolment folder."""

import hashlib
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import msgspec

from edgesig.bundle.keys import SiteKey, load_site_key
from edgesig.bundle.reader import Bundle, BundleError
from edgesig.bundle.writer import write_bundle
from edgesig.errors import Code, EdgesigError
from edgesig.formats.recipes import choose_recipe
from edgesig.matching.calibration import SECURITY_LEVELS
from edgesig.matching.recipe import METHODS, Recipe
from edgesig.private import private_folder, remove_partials
from edgesig.protocol import admin
from edgesig.site.contact import Contact, contact_with
from edgesig.site.door_files import exchange_door_files
from edgesig.site.doors import NO_DOORS, Doors, is_outdated
from edgesig.site.export.bundles import doorless, settings_of
from edgesig.site.export.keys import site_key_for, write_kiosk_key
from edgesig.site.export.templates import Templates
from edgesig.site.grants import Change, Grant, changes, without_gains
from edgesig.site.holdings import published_bundles
from edgesig.site.log.store import CollectedLog
from edgesig.site.register import RESTORED
from edgesig.site.results import Problem, Refusal, Report, Tell, quiet
from edgesig.site.settings import Site
from edgesig.site.staff import enrol_staff, remember_staff
from edgesig.site.visits import Visit

MayWiden = Callable[[Change], bool]

BEHIND = (
    "this folder is older than what the doors have, or is a second copy, so only revocations were passed on. "
    "Use the newest copy, or accept the changes listed if they are right"
)
UNCHECKED = (
    "it comes from a backup, and a new kiosk cannot tell what was withdrawn since. Revoke whoever has left, "
    "and accept the changes listed if they are right"
)


def publish(
    folder: Path,
    key_path: Path,
    tell: Tell = quiet,
    accept: bool = False,
    may_widen: MayWiden | None = None,
    old_key_path: Path | None = None,
    reach: Doors = NO_DOORS,
) -> Report[admin.Bundle]:
    """With `accept`, the folder counts though it looks out of date.

    A person gains nothing at a door unless `may_widen` allows all their gains there.
    """
    with contact_with(folder, key_path, reach, accept) as contact:
        contact.require_doors()
        contact.withdraw()
        Publication(contact, tell, accept, may_widen).run()
        if old_key_path and contact.keeper.log:
            with contact.reporting():
                older = CollectedLog(folder, load_site_key(old_key_path))
                if older.folder == contact.keeper.log.folder or not older.folder.exists():
                    raise EdgesigError(f"{old_key_path}: no earlier log was collected under this key")
                contact.keeper.log.take_over(older)
        report = contact.report
        report.problems[:0] = contact.access.problems
        for warning in [
            *contact.access.warnings,
            *(doorless(contact.access) if contact.access.is_readable else ()),
        ]:
            report.note(warning)
    return report


class Publication:
    def __init__(
        self, contact: Contact, tell: Tell, accept: bool = False, may_widen: MayWiden | None = None
    ) -> None:
        self.contact, self.site, self.report = contact, contact.site, contact.report
        self.tell, self.accept, self.may_widen = tell, accept, may_widen
        self.records = {door: contact.register.doors[door] for door in self.site.doors}
        self.now = time.time()

    def run(self) -> None:
        contact = self.contact
        if not contact.access.is_readable or self._is_refused():
            contact.catch_up()
            return
        is_made = False
        with contact.reporting():
            self._make_bundles()
            is_made = True
        contact.each(self._deliver if is_made else self._plug, self.records)
        contact.each(self._plug, contact.register.doors.keys() - self.records.keys())
        self.report.answers = {
            door: visit.status.bundle
            for door, visit in contact.reached.items()
            if is_made and visit.status.bundle and door in self.records and door not in self.report.faults
        }
        contact.each(self._exchange_files, self.report.answers)
        contact.share()
        if self.report.answers.keys() == self.records.keys():
            (self.site.folder / RESTORED).unlink(missing_ok=True)

    def _is_refused(self) -> bool:
        """An older folder is harmless only if every door is known to give just what it grants."""
        contact = self.contact
        if contact.is_behind and not self.accept:
            found = [
                change
                for door, record in self.records.items()
                for change in changes(door, record.holds, contact.access.grants(door, self.now))
                if change.user not in contact.access.leavers
            ]
            if found or self.records.keys() - contact.reached.keys():
                self.report.changes, self.report.needs_accept = found, True
                for user in dict.fromkeys(c.user for c in found if c.text == "new signatures"):
                    self.report.note(
                        f"{user}: these may be signatures that were replaced, such as a leaver's"
                    )
                is_ahead = any(record.is_ahead for record in contact.register.doors.values())
                self.report.problems.append(
                    Problem(
                        f"{self.site.folder}: {BEHIND if is_ahead else UNCHECKED}",
                        hint="use `publish --accept`",
                    )
                )
                return True
        if contact.is_behind:
            (self.site.folder / RESTORED).unlink(missing_ok=True)
        for record in contact.register.doors.values():
            if record.is_ahead and record.status:
                record.is_ahead, record.sequence, record.due = False, record.status.highest_sequence, None
                record.content = None
        return False

    def _make_bundles(self) -> None:
        contact, recipe, key = self.contact, recipe_of(self.site), self._key()
        contact.key = key
        contact.keeper.open(
            key, any(visit.status.owner == key.fingerprint for visit in contact.reached.values())
        )
        wanted = {name for door in self.records for name in contact.access.grants(door, self.now)}
        with Templates(recipe, key, published_bundles(self.site.folder).values()) as templates:
            used = enrol_staff(
                contact.access, contact.register, contact.signatures, wanted, templates, self.tell
            )
            for remark in templates.remarks(templates.enrolled):
                self.report.note(remark)
            grants = {door: self._grants(door) for door in self.records}
            for door in self.records:
                self._make_bundle(door, grants[door], templates, key)
        for door, record in self.records.items():
            self.report.changes += changes(door, record.holds, record.published)
            if record.status is None or record.status.owner != key.fingerprint:
                write_kiosk_key(key, contact.key_path, door)  # for a kiosk that is set up by hand
        remember_staff(contact.access, contact.register, used, grants.values())
        contact.save()

    def _make_bundle(self, door: str, grants: dict[str, Grant], templates: Templates, key: SiteKey) -> None:
        """Unless the last one says the same, and will still do."""
        contact, record, path = self.contact, self.records[door], self.site.bundle_of(door)
        sources = [templates.notes[name]["source"] for name, grant in grants.items() if grant.enrolment]
        settings = settings_of(self.site, published=True)
        described = (grants, sources, templates.method, settings, key.fingerprint)
        content = hashlib.sha256(msgspec.json.encode(described)).hexdigest()
        if content == record.content and grants == record.published and self._is_current(door, key):
            return
        remove_partials(private_folder(path.parent) / path.name)
        highest = [visit.status.highest_sequence for visit in contact.reached.values()]
        sequence = contact.register.next_sequence(time.time(), record.sequence, *highest)
        people = templates.people(grants, contact.register.pins)
        write_bundle(path, key, templates.recipe, people, sequence, door, settings)
        for change in changes(door, record.published, grants):
            contact.keeper.record(door, "publish", change.user, change.text)
        record.made, record.content, record.due = sequence, content, grants

    def _grants(self, door: str) -> dict[str, Grant]:
        access, before = self.contact.access, self.records[door].published
        grants = access.grants(door, self.now)
        waiting = {
            change.user
            for change in changes(door, before, grants)
            if change.widens and not (access.may_widen and (self.may_widen is None or self.may_widen(change)))
        }
        return without_gains(before, grants, waiting)

    def _is_current(self, door: str, key: SiteKey) -> bool:
        """A newer bundle is also what cures a kiosk that once saw a date in the future."""
        record = self.records[door]
        if (status := record.status) and (
            status.highest_sequence > record.made
            or any(warning.code == Code.CLOCK_BEHIND for warning in status.warnings)
        ):
            return False
        with suppress(BundleError), Bundle(self.site.bundle_of(door), key) as bundle:
            if record.due is not None:
                bundle.authenticate()
            return bundle.sequence == record.made
        return False

    def _key(self) -> SiteKey:
        path = self.contact.key_path
        if not path.exists() and any(visit.status.bundle for visit in self.contact.reached.values()):
            raise Refusal(
                f"{path}: no such key, but the doors are in service",
                "give the site's key with --key, or move to a new one with `edgesig adopt --new-key`",
            )
        is_new = not path.exists()
        door = min(self.records, key=lambda door: not self.site.bundle_of(door).exists(), default=None)
        key = site_key_for(self.site.bundle_of(door or "any"), path, door)
        if is_new:
            self.report.note(f"created {path}: back it up, and keep it off the kiosks")
        return key

    def _deliver(self, visit: Visit) -> None:
        try:
            if visit.record.due is not None or is_outdated(visit.status):
                self.tell(f"installing at {visit.door}")
                self.contact.deliver(visit)
        finally:
            self.contact.plug(visit, visit.record.published)

    def _exchange_files(self, visit: Visit) -> None:
        for fault in exchange_door_files(visit.admin, self.site.folder, visit.door):
            self.report.fail(visit.door, fault)

    def _plug(self, visit: Visit) -> None:
        self.contact.plug(visit, self.contact.access.grants(visit.door, self.now), release=False)


def recipe_of(site: Site) -> Recipe:
    for name, given, known in ("method", site.method, METHODS), ("security", site.security, SECURITY_LEVELS):
        if given is not None and given not in known:
            raise EdgesigError(f"{site.path}: {name} must be one of {', '.join(known)}")
    recipe = choose_recipe(site.method, site.folder / site.recipe if site.recipe else None)
    return recipe.with_security(site.security) if site.security else recipe
