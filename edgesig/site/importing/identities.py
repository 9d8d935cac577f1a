"""Decides whose each line of the roster is, and whose each folder of signatures."""

from collections import defaultdict
from dataclasses import dataclass, field

from edgesig.names import badge_name
from edgesig.site.database import Site
from edgesig.site.importing.roster import NAMESAKE, RosterLine
from edgesig.site.importing.signatures import Scan, owners_of
from edgesig.site.migration import was_erased
from edgesig.site.model import Person, Readmission
from edgesig.site.people import Directory, new_person


@dataclass
class Identities:
    lines: dict[str, list[RosterLine]] = field(default_factory=lambda: defaultdict(list))  # by person
    folders: dict[str, str] = field(default_factory=dict)  # by person
    doubtful_renamings: set[str] = field(default_factory=set)  # or their badge has gone to someone new
    ambiguous: list[tuple[RosterLine, list[Person]]] = field(default_factory=list)
    erased_lines: list[RosterLine] = field(default_factory=list)  # they bear an erased person's id
    erased_names: set[str] = field(default_factory=set)  # of other lines, and of folders


def identify(site: Site, lines: list[RosterLine], scan: Scan) -> Identities:
    """Adds to the database, without any access, each person who is new."""
    finder = _Finder(site, scan)
    finder.take_lines(lines)
    finder.take_folders()
    return finder.found


class _Finder:
    def __init__(self, site: Site, scan: Scan) -> None:
        self.site, self.scan, self.directory = site, scan, Directory(site)
        self.found = Identities()

    def take_lines(self, lines: list[RosterLine]) -> None:
        """The surest matches come first, so that a copy of someone's row cannot take their place."""
        rest = [line for line in lines if not self._take_by_id(line)]
        strangers: dict[str, list[RosterLine]] = defaultdict(list)
        for line in rest:
            if line.user and not self._take_by_name(line):
                strangers[line.user].append(line)
        for name, own in strangers.items():
            person = self._renamed(name, own) or self._added(name, own[0].id)
            if person:
                self.found.lines[person.id] += own

    def take_folders(self) -> None:
        free, folders = dict.fromkeys(self.scan.users), self.found.folders
        people = self.site.people.each()

        def take(person: Person, folder: str | None) -> None:
            if folder is not None and folder in free and person.id not in folders:
                folders[person.id] = folder
                del free[folder]

        for person in people:
            take(person, person.folder)
        for person in sorted(people, key=lambda person: person.id not in self.found.lines) if free else ():
            lines = self.found.lines.get(person.id)
            take(person, lines[0].user if lines else person.name)
        for folder in list(free):  # only the folder was renamed, or it has no row yet
            owner = self._owner_of(folder)
            if taker := owner if owner and owner.id not in folders else self._added(folder):
                take(taker, folder)

    def _take_by_id(self, line: RosterLine) -> bool:
        person = self.directory.people.get(line.id or "")
        if person is None and line.id and self.site.tombstones.is_erased(line.id):
            self.found.erased_lines.append(line)
            return True
        if person and (line.user in (*self._names_of(person), *person.former_names) or not line.user):
            self.found.lines[person.id].append(line)
            return True
        return False

    def _names_of(self, person: Person) -> tuple[str, ...]:
        """Someone who left while a plain renaming was unpublished has both names."""
        is_plain = person.proposal and not person.proposal.is_suspended
        has_both = is_plain and self.site.tombstones.has_left(person.id)
        return (person.name, person.latest_entry.name) if has_both else (person.name,)

    def _take_by_name(self, line: RosterLine) -> bool:
        namesakes = [
            person
            for person in self.directory.by_name.get(line.user, [])
            if line.user in self._names_of(person)
        ]
        if len(namesakes) > 1 or line.id == NAMESAKE:
            holders = (
                self.directory.by_badge.get(badge_name(line.row["badge"]), []) if "badge" in line.row else []
            )
            with_badge = [person for person in namesakes if person in holders]
            if line.id == NAMESAKE and not with_badge and "badge" in line.row:
                return False
            namesakes = with_badge or [person for person in namesakes if person.entry.rows] or namesakes
        if len(namesakes) > 1 or (namesakes and line.id == NAMESAKE and "badge" not in line.row):
            self.found.ambiguous.append((line, namesakes))
        elif namesakes:
            self.found.lines[namesakes[0].id].append(line)
        return bool(namesakes)

    def _renamed(self, name: str, lines: list[RosterLine]) -> Person | None:
        """The person who has no other line, and whose folder, id or badge these lines have."""
        if lines[0].id == NAMESAKE:
            return None
        if self.scan.users.get(name):
            owner = self._owner_of(name)
            if owner and owner.folder not in self.scan.users and owner.id not in self.found.lines:
                return owner
        badges = {badge_name(line.row["badge"]) for line in lines if "badge" in line.row}
        by_id = self.directory.people.get(lines[0].id or "")
        holders = [holder for badge in badges for holder in self.directory.by_badge.get(badge, [])]
        for person in [by_id] if by_id else holders:
            if self.site.tombstones.has_left(person.id) and person.readmission is not Readmission.SAME_PERSON:
                continue
            has_other_signatures = person.files and self.scan.users.get(name)
            if person.id in self.found.lines or not person.entry.rows or has_other_signatures:
                continue
            own = {*map(badge_name, person.granted.badges)}
            if (person.files or person.granted.pin) and not (by_id and (own & badges or not own)):
                self.found.doubtful_renamings.add(person.id)
            return person
        return None

    def _owner_of(self, folder: str) -> Person | None:
        """Not a leaver, whose signatures must never pass to another name."""
        owners = [
            self.site.people.get(each) for each in owners_of(self.site, self.scan.users[folder].values())
        ]
        return next(iter(self.directory.without_leavers([owner for owner in owners if owner])), None)

    def _added(self, name: str, typed_id: str | None = None) -> Person | None:
        if was_erased(self.site, name):
            self.found.erased_names.add(name)
            return None
        return new_person(self.site, name, None if typed_id == NAMESAKE else typed_id)
