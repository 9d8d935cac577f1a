"""Grants what the folder's files propose, and takes it to the doors."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from edgesig.bundle.keys import SiteKey, load_site_key
from edgesig.errors import EdgesigError
from edgesig.protocol import admin
from edgesig.protocol.tombstones import Withdrawn
from edgesig.site.database import Site, StorageError
from edgesig.site.doors import NO_DOORS, Doors
from edgesig.site.importing.granting import proposed_changes
from edgesig.site.importing.proposals import Reading, faulty_templates, import_files
from edgesig.site.importing.rules import ProposedRules, RuleChange, read_rules
from edgesig.site.importing.signatures import Files, enrolment_id
from edgesig.site.importing.writing import write_files, write_news
from edgesig.site.keys import change_key, require_key, write_kiosk_key
from edgesig.site.log.store import CollectedLog, log_keys
from edgesig.site.migration import migrate_sealed_data
from edgesig.site.model import Doubt, Person, Scoring, template_key
from edgesig.site.opening import open_site
from edgesig.site.operations import grant_losses, refresh, require_doors
from edgesig.site.results import Change, Problem, SiteReport, Tell, cause_of, hint_of, quiet
from edgesig.site.settings import SITE_NAME
from edgesig.site.sync import Sync
from edgesig.site.templates import Parts, ScoringMethod, build_templates, drop_templates
from edgesig.site.withdrawing import withdraw


def publish(
    folder: Path,
    key_path: Path,
    tell: Tell = quiet,
    accept: bool = False,
    confirmed: Collection[Change] | None = None,
    old_key_path: Path | None = None,
    reach: Doors = NO_DOORS,
) -> SiteReport[admin.Bundle]:
    """With `accept`, the folder counts though it looks out of date.

    With `confirmed`, nothing widens but those changes, and a person gains all that is proposed or nothing.
    """
    with open_site(folder) as site:
        notes: list[str] = []
        key, problems, changes = None, [], []
        try:
            if old_key_path:
                _carry_over(site, old_key_path, load_site_key(key_path))
            key = require_key(site, key_path, notes.append)
            granting = Granting(site, key, tell, accept, None if confirmed is None else frozenset(confirmed))
            reading, changes, notes = granting.run(), granting.changes, notes + granting.remarks
            write_files(site, reading, notes.append)
        except StorageError:
            raise
        except (EdgesigError, OSError) as error:  # what the files take away still goes out
            problems.append(Problem(cause_of(error), hint=hint_of(error)))
            reading = refresh(site, notes.append)
        require_doors(site, reading)
        changes += grant_losses(site, reading, notes.append)
        with Sync(site, key, reach, accept) as sync:
            sync.run()
        report = sync.conclude(must_be_current=True)
        write_news(site, reading, report.note)
        with site.transaction():  # a kiosk may have turned out to have an edit of its own
            problems += read_rules(site).problems
        for door, status in sync.statuses.items():
            if key and status.owner is None:
                write_kiosk_key(key, key_path, door)  # for a kiosk that is set up by hand
            if status.bundle and door not in report.faults:
                report.answers[door] = status.bundle
        held_back = {change.door for change in report.changes}
        report.changes += [change for change in changes if change.door not in held_back]
        problems += [each for each in reading.problems if not (accept and key and each.needs_accept)]
        report.problems[:0] = dict.fromkeys(problems)
        report.notes[:0] = dict.fromkeys([*notes, *reading.warnings])
        return report


@dataclass
class Granting:
    """Reads the files, builds the templates that they need, and grants the proposals in one transaction."""

    site: Site
    key: SiteKey
    tell: Tell = quiet
    accept: bool = False
    confirmed: frozenset[Change] | None = None
    method: ScoringMethod | None = None  # in place of the site's, for one export
    extra_door: str | None = None
    must_be_clear: bool = False  # any problem stops it all
    changes: list[Change] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    built: set[str] = field(default_factory=set)  # enrolments
    scoring: Scoring | None = None

    def run(self) -> Reading:
        site, parts, builder = self.site, Parts(self.site, self.key), None
        while True:
            with site.transaction():
                reading = import_files(site, self.extra_door, builder=builder)
                method = self._method(reading)
                builder = method.builder(self.key)
                unbuilt = self._unbuilt(reading, builder)
                version = site.people.version + site.withdrawals.version
            if unbuilt:
                self.built |= unbuilt.keys()
                build_templates(parts, method, builder, unbuilt, self.tell)
            with site.transaction():
                # Another command may have been quicker, and a fault changes what the files propose.
                is_current = version == site.people.version + site.withdrawals.version
                if is_current and reading.faulty_templates == faulty_templates(site, builder):
                    self.scoring = parts.scoring(method, builder)
                    self._grant(reading, self.scoring)
                    return reading

    def _is_confirmed(self, changes: list[Change]) -> bool:
        return self.confirmed is None or all(change in self.confirmed for change in changes if change.widens)

    def _takes(self, rule: RuleChange) -> bool:
        return self._is_confirmed(rule.changes) and (self.accept or not rule.needs_accept)

    def _method(self, reading: Reading) -> ScoringMethod:
        rules = reading.rules
        settings = rules.settings if rules.new_settings and self._takes(rules.new_settings) else None
        return self.method or ScoringMethod.of(self.site.folder, settings or self.site.state.settings)

    def _unbuilt(self, reading: Reading, builder: str) -> dict[str, Files]:
        """The files of each enrolment that needs a template."""
        unbuilt = {}
        for person in filter(self._needs_template, self.site.people.each()):
            folder = reading.identities.folders.get(person.id, person.folder)
            present = reading.scan.users.get(folder, {}) if folder else {}
            for enrolment, files in _enrolments_in(present, person).items():
                if files and not self._was_built(builder, enrolment):
                    unbuilt[enrolment] = files
        return unbuilt

    def _needs_template(self, person: Person) -> bool:
        doors = (person.proposal.access if person.proposal else person.granted).doors
        if self.site.is_temporary and self.extra_door and self.extra_door not in doors:
            return False  # a bare export keeps nothing for the other doors
        return bool(doors and (person.readmission or not self.site.tombstones.has_left(person.id)))

    def _was_built(self, builder: str, enrolment: str) -> bool:
        """One that failed earlier is tried once more, since the cause may have lain outside the files."""
        built = self.site.templates.all.get(template_key(builder, enrolment))
        return built is not None and (not built.fault or enrolment in self.built)

    def _grant(self, reading: Reading, scoring: Scoring) -> None:
        site, rules = self.site, reading.rules
        if self.must_be_clear and reading.problems:
            raise EdgesigError(" | ".join(map(str, reading.problems)))
        if reading.roster is None and site.state.scoring is None:
            return
        change_key(site, self.key)
        self._grant_rules(rules)
        if reading.roster:
            self._grant_people(reading)
        proposed = tuple(change for change in rules.changes if change not in self.changes)
        problems = tuple(
            problem for problem in reading.problems if not (self.accept and problem.needs_accept)
        )
        site.update_state(timezone=self._timezone(), proposed=proposed, problems=problems)
        if not site.state.settings.learning:
            site.db.execute("DELETE FROM records WHERE kind IN ('learnt', 'near_miss')")
        self._note_remarks(scoring)
        if not self.must_be_clear:
            self._put_in_service(reading, scoring)

    def _grant_rules(self, rules: ProposedRules) -> None:
        files = [] if self.must_be_clear else rules.new_files  # an export carries none
        for rule in (rules.new_settings, *files):
            if rule and self._takes(rule):
                rule.apply()
                self.changes += rule.changes
                for change in rule.changes:
                    self.site.audit([change.door], "configure", reason=change.text)

    def _grant_people(self, reading: Reading) -> None:
        allowed = (None, Doubt.NEEDS_ACCEPT) if self.accept else (None,)
        people = [p for p in self.site.people.each() if p.proposal and p.proposal.doubt in allowed]
        if self.confirmed is not None:
            people = [p for p in people if self._is_confirmed(proposed_changes(self.site, p))]
        self.changes += reading.grant(self.site, *people)

    def _put_in_service(self, reading: Reading, scoring: Scoring) -> None:
        site = self.site
        site.update_state(scoring=scoring)
        if reading.roster and not any(problem.stops_all_gains for problem in reading.problems):
            self._publish_new_doors()
        people = site.people.each()
        enrolments = {person.granted.enrolment for person in people} | self.built
        enrolments |= {person.proposal.access.enrolment for person in people if person.proposal}
        keep = {template_key(scoring.builder, enrolment) for enrolment in enrolments}
        drop_templates(site, {key.partition(" ")[2] for key in site.templates.keys() - keep}, keep)

    def _publish_new_doors(self) -> None:
        """One that is added while all the others are locked down is locked down too."""
        site = self.site
        old = [door.name for door in site.doors.each() if door.is_published]
        for door in sorted(site.doors.keys() - old):
            site.update_door(door, is_published=True)
            if old and all(map(site.tombstones.lockdowns, old)):
                withdraw(site, Withdrawn.LOCKDOWN, door, None)
                site.audit([door], "lockdown", reason="all the other doors are locked down")
                self.remarks.append(f"{door}: is locked down, as all the other doors are")

    def _timezone(self) -> str | None:
        """A door needs one only for weekly hours, and then by name, so that it can follow daylight saving."""
        site = self.site
        schedules = (schedule for person in site.people.each() for schedule in person.access.doors.values())
        if site.state.settings.timezone or all(schedule.hours is None for schedule in schedules):
            return site.state.settings.timezone
        from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

        import tzlocal

        with suppress(ZoneInfoNotFoundError, ValueError, TypeError):
            return ZoneInfo(site.state.timezone or tzlocal.get_localzone_name() or "UTC").key
        raise EdgesigError(
            f'hours need a time zone; in {SITE_NAME}, write it as in timezone = "Europe/Berlin"'
        )

    def _note_remarks(self, scoring: Scoring) -> None:
        """An export repeats them all, since it keeps no record of what was said."""
        for person in self.site.people.each():
            enrolment = person.granted.enrolment
            if self.must_be_clear or enrolment in self.built:
                built = self.site.templates.get(template_key(scoring.builder, enrolment))
                self.remarks += [f"{person.name}: {remark}" for remark in built.remarks] if built else []


def _enrolments_in(present: Files, person: Person) -> dict[str, Files]:
    """The granted enrolment if all its files are present, and a new one if the files have changed."""
    granted, digests = person.granted.enrolment, tuple(sorted(present.values()))
    if granted and digests == person.files:
        return {granted: present}
    found = {}
    if granted and {*person.files} <= {*digests}:
        found[granted] = {path: digest for path, digest in present.items() if digest in person.files}
    return found | {enrolment_id(digests): present}


def _carry_over(site: Site, old_key_path: Path, new: SiteKey) -> None:
    old = load_site_key(old_key_path)
    migrate_sealed_data(site, old)
    with site.transaction():
        if old == new or old.fingerprint not in {site.state.key, *log_keys(site)}:
            raise EdgesigError(f"{old_key_path}: no earlier log was collected under this key")
        if old.fingerprint == site.state.key:
            change_key(site, new)
    CollectedLog(site, new).take_over(old)
