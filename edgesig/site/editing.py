"""Changes one person's rows, as the console and the counter do. It is a proposal like any in the files."""

from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from edgesig.errors import EdgesigError
from edgesig.names import badge_name, user_name
from edgesig.private import private_folder
from edgesig.site.database import Site
from edgesig.site.importing.granting import give_back_badges, proposed_changes, with_entry
from edgesig.site.importing.proposals import Reading, import_files
from edgesig.site.importing.roster import ROSTER_NAME, tidy_row
from edgesig.site.importing.writing import write_files
from edgesig.site.migration import was_erased
from edgesig.site.model import Person, RosterEntry
from edgesig.site.opening import open_site
from edgesig.site.people import Directory, new_person
from edgesig.site.results import Change, Refusal, quiet


class Conflict(EdgesigError):
    """Someone else has changed the same person meanwhile."""


class NameTaken(Refusal):
    """Someone has or had that name. The caller may go on with `is_namesake`."""

    def __init__(self, message: str, other: Person | None) -> None:
        super().__init__(message)
        self.other = other  # None: they were erased


@dataclass(frozen=True)
class Edit:
    """A row's keys are `badge`, `doors`, `from`, `until` and `hours`. Keep any others as they are."""

    entry: RosterEntry
    person: str | None = None  # None: someone new
    expected: RosterEntry | None = None  # their `latest_entry` when the editing began
    is_namesake: bool = False  # the name may be someone else's too


class _OnlyLooking(Exception):
    pass


def preview(folder: Path, edit: Edit) -> list[Change]:
    """What saving and publishing would change for them. It refuses what saving would."""
    with open_site(private_folder(folder), may_create=True) as site:
        try:
            with site.transaction():
                changes = _apply(site, edit)[2]
                raise _OnlyLooking
        except _OnlyLooking:
            return changes


def save(folder: Path, edit: Edit) -> tuple[str, list[Change]]:
    """Gives their id, and the changes for `publish` to confirm. What it takes away counts at once."""
    with open_site(private_folder(folder), may_create=True) as site:
        with site.transaction():
            reading, person, changes = _apply(site, edit)
        write_files(site, reading, quiet)
    return person, changes


def check_name_is_free(site: Site, name: str, is_namesake: bool = False, person: str | None = None) -> None:
    """A new name must lead to one person, however it is later typed or read."""
    directory = Directory(site)
    for holder in directory.by_badge.get(badge_name(name), []):
        if holder.id != person:
            raise EdgesigError(f"'{name}' is a badge of '{holder.name}'; give the person's name")
    alike = [
        p for other, own in directory.by_name.items() if other.casefold() == name.casefold() for p in own
    ]
    for other in (other for other in alike if other.id != person and not is_namesake):
        how = (
            "is already someone's name" if other.name == name else f"differs only in case from '{other.name}'"
        )
        raise NameTaken(f"'{name}' {how}; use that person, or another name", other)
    if not (is_namesake or alike) and was_erased(site, name):
        raise NameTaken(f"{name}: someone of that name was erased", None)


def check_badge_is_free(site: Site, badge: str, person: str | None) -> None:
    directory = Directory(site)
    for other in directory.without_leavers(directory.named(badge)):
        if other.id != person:
            raise EdgesigError(f"the badge '{badge}' already stands for '{other.name}'")


def _apply(site: Site, edit: Edit) -> tuple[Reading, str, list[Change]]:
    entry = RosterEntry(user_name(edit.entry.name), tuple(map(tidy_row, edit.entry.rows)))
    before = import_files(site)
    if before.roster is None:
        raise Refusal(before.problems[0].text, before.problems[0].hint)
    person = _edited_person(site, edit, entry)
    if person.folder is None:  # signatures that are not yet published must follow a new name too
        site.people.put(person.id, person := replace(person, folder=before.identities.folders.get(person.id)))
    badges = {row["badge"] for row in entry.rows if "badge" in row} - {*person.granted.badges}
    for badge in badges:
        check_badge_is_free(site, badge, person.id)
    give_back_badges(site, person, badges)  # typed here, a replaced badge is meant, unlike in an old file
    if edit.person is None:  # so that the next reading does not take them for a name that was taken out again
        site.people.put(person.id, with_entry(site, person, entry))
    reading = import_files(site, edits={person.id: entry})
    person = site.people[person.id]
    changes = proposed_changes(site, person)
    widens = any(change.widens for change in changes)
    for problem in reading.problems:
        is_own = problem.person == person.id and (
            problem not in before.problems or (widens and person.proposal and person.proposal.doubt)
        )
        if is_own or (problem.stops_all_gains and widens):
            raise Refusal(problem.text, problem.hint)
    reading.take_edits(site, person.id)
    site.people.put(person.id, with_entry(site, person, entry))
    if entry.name != (edit.expected or entry).name:  # the name is the entry's, so it changes here
        site.audit(person.granted.doors, "publish", site.people[person.id], f"renamed from {person.name}")
    return reading, person.id, changes


def _edited_person(site: Site, edit: Edit, entry: RosterEntry) -> Person:
    person = site.people.get(edit.person) if edit.person else None
    if edit.person and (person is None or person.latest_entry != edit.expected):
        raise Conflict(f"{entry.name}: someone else has changed their row in {ROSTER_NAME}; look again")
    if person is None or entry.name != person.latest_entry.name:
        check_name_is_free(site, entry.name, edit.is_namesake, edit.person)
        others = Directory(site).without_leavers(Directory(site).by_name.get(entry.name, []))
        if others and not any("badge" in row for row in entry.rows):
            raise EdgesigError(f"two people can share the name '{entry.name}' only if this one has a badge")
    return person or new_person(site, entry.name)
