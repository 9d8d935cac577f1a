"""Reads the folder's files, and stores as proposals whatever they say that was not granted."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from edgesig.errors import EdgesigError
from edgesig.formats.folders import top_files
from edgesig.site.database import Site
from edgesig.site.importing import revisions
from edgesig.site.importing.cells import RowReader, door_names
from edgesig.site.importing.columns import marked_as_leavers, missing_columns, unexplained_columns
from edgesig.site.importing.drafts import (
    IF_RIGHT,
    Draft,
    check_badges,
    check_is_the_same_person,
    check_limits_are_kept,
    check_names,
    check_signatures,
)
from edgesig.site.importing.granting import grant, grant_only_losses, proposed_changes, with_entry
from edgesig.site.importing.identities import Identities, identify
from edgesig.site.importing.leavers import LEAVERS_NAME, Leavers, read_leavers
from edgesig.site.importing.roster import ROSTER_NAME, RosterFile, read_roster, rival_rosters, roster_path
from edgesig.site.importing.rules import ProposedRules, read_rules
from edgesig.site.importing.signatures import Scan, scan_signatures
from edgesig.site.model import Doubt, Person, Proposal, Readmission, RosterEntry
from edgesig.site.people import Directory, claim_signatures, new_person
from edgesig.site.results import Change, Problem
from edgesig.site.settings import EVERY_DOOR, SITE_NAME
from edgesig.site.withdrawing import withdraw_person

ANY_DOOR = "*"  # the only door of a folder that names none


@dataclass
class Reading:
    """One reading of the files. The proposals themselves are in the database."""

    rules: ProposedRules
    scan: Scan
    builder: str  # whose faults count
    roster: RosterFile | None = None  # None: it is unclear as a whole, so everyone keeps what they had
    identities: Identities = field(default_factory=Identities)
    leavers: Leavers = field(default_factory=Leavers)
    problems: list[Problem] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    earlier_leavers: set[str] = field(default_factory=set)
    faulty_templates: set[str] = field(default_factory=set)  # the keys of those that were known
    outdated: dict[str, tuple[int, RosterEntry]] = field(
        default_factory=dict
    )  # what an older file has, by person

    def grant(self, site: Site, *people: Person) -> list[Change]:
        for person in people:
            self.take_edits(site, person.id)
        return grant(site, people)

    def grant_losses(self, site: Site) -> list[Change]:
        """Once the doors hear of a plain loss, only `publish` may undo it, and not an old file."""
        proposing = (each for each in site.people.each() if each.proposal and not each.proposal.doubt)
        people = [each for each in proposing if each.granted.doors and not site.tombstones.has_left(each.id)]
        changes = self.grant(site, *(each for each in people if _only_narrows_rows(site, each)))
        return changes + grant_only_losses(site, (site.people[each.id] for each in people))

    def take_edits(self, site: Site, person: str) -> None:
        """Notes that their lines in the file have been dealt with, should the file be saved again."""
        if person in self.outdated:
            revisions.note_seen(site, person, *self.outdated[person])


def _only_narrows_rows(site: Site, person: Person) -> bool:
    """Signatures and PINs are not given up without `publish`, since a folder may be missing by accident."""
    assert person.proposal
    has_same_files = (person.proposal.folder, person.proposal.files) == (person.folder, person.files)
    keeps_pin = person.proposal.entry.rows or person.folder
    widens = any(change.widens for change in proposed_changes(site, person))
    return bool(has_same_files and keeps_pin and not widens)


def import_files(
    site: Site,
    extra_door: str | None = None,
    edits: Mapping[str, RosterEntry] | None = None,
    builder: str | None = None,
    earlier: Reading | None = None,
) -> Reading:
    """Part of the caller's transaction. No fault in a file stops it, since a withdrawal may be waiting.

    `extra_door` is one that a folder without doors is exported for. `edits` stand in for people's lines.
    `builder` is the one that is about to be published. `earlier` is a reading in this same transaction,
    whose roster and signature files need not be read again.
    """
    files = top_files(site.folder)
    rules = read_rules(site)
    scan = earlier.scan if earlier else scan_signatures(site, (site.folder / SITE_NAME).exists())
    reading = Reading(rules, scan, builder or (site.state.scoring.builder if site.state.scoring else ""))
    reading.problems += [*rules.problems, *map(Problem, scan.faults)]
    reading.earlier_leavers = {each.key for each in site.tombstones.by_id.values()}
    reading.faulty_templates = faulty_templates(site, reading.builder)
    drafts = {}
    try:
        roster = _read_roster(site, reading, files, earlier) if rules.settings else None
    except EdgesigError as error:
        roster = None
        reading.problems.append(Problem(str(error), stops_all_gains=True))
    if roster:
        reading.roster = roster
        drafts = _drafts(site, reading, roster, edits or {})
    _take_leavers(site, reading, files, drafts)
    staying = {
        person: draft
        for person, draft in drafts.items()
        if not site.tombstones.has_left(person) or draft.person.readmission
    }
    if roster:
        _check(site, reading, roster, staying, extra_door)
    _store(site, reading, drafts, staying.keys())
    site.update_state(
        problems=tuple(reading.problems), warnings=tuple(reading.warnings), proposed=tuple(rules.changes)
    )
    return reading


def faulty_templates(site: Site, builder: str) -> set[str]:
    """The keys of those that change what the files propose."""
    faulty = (key for key, built in site.templates.all.items() if built.fault or built.is_too_variable)
    return {key for key in faulty if key.startswith(f"{builder} ")}


def hand_to_namesake(site: Site, leaver: Person, entry: RosterEntry, folder: str | None) -> Person:
    """Someone new takes over a leaver's rows and folder, but neither their id nor their signatures."""
    site.people.put(
        leaver.id,
        replace(
            with_entry(site, leaver, RosterEntry(leaver.name)), folder=None, proposal=None, readmission=None
        ),
    )
    namesake = replace(with_entry(site, new_person(site, entry.name), entry), folder=folder)
    site.people.put(namesake.id, namesake)
    return namesake


def _read_roster(site: Site, reading: Reading, files: list[Path], earlier: Reading | None) -> RosterFile:
    assert reading.rules.settings
    if earlier and earlier.roster and earlier.rules.settings == reading.rules.settings:
        roster = earlier.roster
    else:
        roster = read_roster(roster_path(site.folder, files), reading.rules.settings)
    rivals = rival_rosters(roster.path, files)
    if roster.table is None and rivals:
        raise EdgesigError(
            f"{roster.path}: no such file, but there is {rivals[0].name}; "
            f"if that is the roster, save it as {ROSTER_NAME}"
        )
    if roster.table is None and site.state.had_roster:
        raise EdgesigError(f"{roster.path}: it has gone, so no door changes; put it back")
    for rival in rivals:
        text = f"{rival}: only {roster.path.name} counts; merge the two and move this one out of the folder"
        reading.problems.append(Problem(text, stops_all_gains=True))
    if roster.table:
        has_doors = not roster.positions.keys().isdisjoint(["doors", "group"])
        site.update_state(had_roster=True, had_doors_column=site.state.had_doors_column or has_doors)
    return roster


def _drafts(
    site: Site, reading: Reading, roster: RosterFile, edits: Mapping[str, RosterEntry]
) -> dict[str, Draft]:
    reading.identities = found = identify(site, roster.lines, reading.scan)
    known = [line.revision for line in roster.lines if line.revision and line.revision <= site.state.revision]
    newest = max(known, default=None)  # None: as in an export from another program, the file is up to date
    changed = {revision: revisions.changed_since(site, revision) for revision in {*known}}
    drafts = {}
    for person in site.people.each():
        lines, folder = found.lines.get(person.id, []), found.folders.get(person.id)
        if roster.table is None:  # then a folder of signatures is all that a person needs
            has_rows = any(person.entry.rows)
            typed = person.entry if has_rows else RosterEntry(folder or person.name, ({},) if folder else ())
        else:
            typed = RosterEntry((lines and lines[0].user) or person.name, tuple(line.row for line in lines))
        files = tuple(sorted(reading.scan.users[folder].values())) if folder else ()
        draft = Draft(person, typed, lines, str(roster.path), folder, files)
        revision = next((line.revision for line in lines if line.revision in changed), newest)
        if revision and (typed != person.entry or person.id in changed[revision]):
            reading.outdated[person.id] = revision, typed
        if person.id in edits:
            draft.entry = edits[person.id]
        elif any(line.fault for line in lines):
            draft.entry = person.entry
        elif revision and person.id in changed[revision]:
            merge = revisions.merge(site, person, revision, typed)
            draft.entry, draft.doubt = merge.entry, Doubt.NEEDS_ACCEPT if merge.is_doubtful else None
        is_other = files and person.files and {*files}.isdisjoint(person.files)
        if person.readmission is Readmission.IF_UNCHANGED and is_other:
            draft.person = hand_to_namesake(site, person, draft.entry, folder)
            reading.take_edits(site, person.id)
            found.lines[draft.person.id] = found.lines.pop(person.id, [])
        drafts[draft.person.id] = draft
    return drafts


def _take_leavers(site: Site, reading: Reading, files: list[Path], drafts: dict[str, Draft]) -> None:
    """The list may give a name or a badge that the roster has only just got."""
    directory = Directory(site)
    for person, draft in drafts.items():
        if draft.entry != draft.person.latest_entry:
            directory.people[person] = replace(draft.person, proposal=draft.proposal)
    reading.leavers = leavers = read_leavers(files, directory)
    reading.problems += leavers.problems
    reading.warnings += leavers.warnings
    # Decided for all of them first, since each withdrawal makes the site index its tombstones again.
    listed = (site.people[person] for person in {*leavers.people.values()})
    leaving = [person for person in listed if person.readmission or not site.tombstones.has_left(person.id)]
    for leaver in leaving:
        site.audit(site.doors, "revoke", leaver, f"listed in {LEAVERS_NAME}")
        withdraw_person(site, leaver)
        if leaver.id in drafts:
            drafts[leaver.id].person = site.people[leaver.id]


def _check(
    site: Site, reading: Reading, roster: RosterFile, drafts: dict[str, Draft], extra_door: str | None
) -> None:
    settings, found, everyone = reading.rules.settings, reading.identities, list(drafts.values())
    assert settings
    doors = list(site.doors)
    if not doors:  # the folder is only exported, so its doors are whatever the roster names
        cells = {row.get("doors", "") for draft in everyone for row in draft.entry.rows}
        named = {name for cell in cells for name in door_names(cell) if name.isprintable()}
        named |= {door for group in settings.groups.values() for door in group.doors}
        doors = sorted({*named, extra_door or ANY_DOOR} - {*settings.groups, "all"})
    reader = RowReader(settings, doors, bool(site.doors), site.state.retired)
    for draft in everyone:
        _take_doors(draft, reader)
        check_limits_are_kept(draft, roster.positions)
    _check_doors_are_listed(site, reading, roster, everyone)
    reading.problems += unexplained_columns(roster, {*doors, *settings.groups} - EVERY_DOOR)
    reading.problems += missing_columns(roster, settings)
    owners = {line.numbers: drafts.get(person) for person, lines in found.lines.items() for line in lines}
    faults = [(line, line.fault) for line in roster.lines if line.fault] + list(marked_as_leavers(roster))
    for line, text in faults:
        if owner := owners.get(line.numbers):
            owner.report(text, Doubt.UNCLEAR, row=owner.lines.index(line))
            owner.keep_out()
        elif line.numbers not in owners:
            reading.problems.append(Problem(f"{roster.where(line)}: {text}"))
    check_badges(site, everyone)
    # Trying a large bundle with copies of a few folders is harmless, while a site's doors are in service.
    check_signatures(site, everyone, reading.builder, allows_copies=site.is_temporary and not site.doors)
    check_names(everyone)
    for draft in everyone:
        check_is_the_same_person(draft)
    _check_identities(reading, roster, drafts)


def _take_doors(draft: Draft, reader: RowReader) -> None:
    granted = reader.read(draft.entry.rows)
    draft.doors = granted.doors
    if draft.doubt and not draft.problems:
        draft.doubt = None
        draft.report(
            f"{ROSTER_NAME} undoes a later change to their row, and may be old", Doubt.NEEDS_ACCEPT, IF_RIGHT
        )
    for place, fault in granted.faults:
        draft.report(fault, None if granted.is_clear else Doubt.UNCLEAR, row=place)


def _check_doors_are_listed(site: Site, reading: Reading, roster: RosterFile, drafts: list[Draft]) -> None:
    """A row without a list of doors grants a site's only door, and is unclear anywhere else."""
    if len(site.doors) <= 1 and not site.state.had_doors_column:
        return
    if any(row.keys().isdisjoint(["doors", "group"]) for draft in drafts for row in draft.entry.rows):
        text = "no longer lists doors" if site.state.had_doors_column else "lists nobody's doors"
        cure = "give each person a row with user, badge and doors, and * for every door"
        reading.problems.append(Problem(f"{roster.path}: it {text}; {cure}", stops_all_gains=True))


def _check_identities(reading: Reading, roster: RosterFile, drafts: dict[str, Draft]) -> None:
    found, suspects = reading.identities, {*reading.leavers.suspects}
    for person in found.doubtful_renamings & drafts.keys():
        draft = drafts[person]
        draft.report(
            f"has the row or badge of {draft.person.name}, who is kept out until that is explained",
            Doubt.NEEDS_ACCEPT,
            f"for a new name, use `publish --accept`; for a new person, revoke {draft.person.name}",
        )
        draft.is_suspended = True
    for line, people in found.ambiguous:
        text = (
            f"{roster.where(line)}: several people are called '{line.user}'; give each a badge, or their id"
        )
        reading.problems.append(Problem(text))
        suspects.update(person.id for person in people)
    for person in suspects & drafts.keys():
        drafts[person].keep_out()
    for name in sorted(found.erased_names):
        hint = "`forget` erases these files too, and `revoke --lift --site` frees the name"
        reading.problems.append(Problem(f"{name}: was erased, so the name is shut out", hint=hint))


def _store(site: Site, reading: Reading, drafts: dict[str, Draft], staying: Collection[str]) -> None:
    stops_all_gains = any(problem.stops_all_gains for problem in reading.problems)
    for suspect in reading.leavers.suspects - drafts.keys():  # the roster is unclear, but this is not
        own = site.people[suspect]
        proposal = own.proposal or Proposal(own.entry, own.granted, own.folder, own.files)
        site.people.put(
            suspect, replace(own, proposal=replace(proposal, doubt=Doubt.UNCLEAR, is_suspended=True))
        )
    for draft in drafts.values():
        person = draft.person
        if person.id not in staying:
            _store_leaver(site, reading, draft)
            continue
        reading.warnings += draft.warnings
        draft.hold(Doubt.UNCLEAR if stops_all_gains else None)
        proposal = draft.proposal
        is_granted = (proposal.entry, proposal.folder) == (person.entry, person.folder)
        is_granted &= proposal.access == replace(person.granted, pin=None)
        if is_granted and not (proposal.is_suspended or person.readmission):
            site.people.put(person.id, person := replace(person, proposal=None))
        else:
            site.people.put(person.id, person := replace(person, proposal=proposal))
            if not (proposal.doubt or person.readmission or proposed_changes(site, person)):
                reading.grant(site, person)  # no door would notice, so there is nothing to wait for
        reading.problems += draft.problems
        person = site.people[person.id]
        if person == Person(person.id, RosterEntry(person.name)):
            site.people.remove(person.id)  # a name that was typed, and taken out again


def _store_leaver(site: Site, reading: Reading, draft: Draft) -> None:
    """What they were granted stays as it was when they left. Their files are theirs for good."""
    person = draft.person
    if draft.entry != person.entry:
        reading.take_edits(site, person.id)
    if not person.files:
        claim_signatures(site, person.id, draft.files)
    person = replace(with_entry(site, person, draft.entry), folder=draft.folder, proposal=None)
    site.people.put(person.id, replace(person, files=person.files or draft.files))
