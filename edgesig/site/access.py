"""Reads what a folder plainly grants. It opens no signature, and asks no door."""

from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

from edgesig.errors import EdgesigError
from edgesig.formats.folders import folder_users
from edgesig.names import badge_name, natural_order
from edgesig.site.cells import (
    Unclear,
    check_badge,
    check_headings,
    check_standing,
    has_lost_zeros,
    read_doors,
    standing_columns,
)
from edgesig.site.dates import Period, read_period
from edgesig.site.leavers import Staff, read_leavers
from edgesig.site.likely import Spellings, did_you_mean
from edgesig.site.model import ANY_DOOR, Access, Person
from edgesig.site.register import DAMAGED, PersonRecord, Register, read_register
from edgesig.site.results import cause_of
from edgesig.site.roster import ROSTER_NAME, Roster, Row, read_roster, rival_rosters
from edgesig.site.settings import EVERY_DOOR, Site, read_site

__all__ = ["ANY_DOOR", "Access", "Person", "read_access"]


def read_access(
    folder: Path,
    register: Register | None = None,
    *,
    roster: Roster | None = None,
    others: Collection[str] = (),
    accept: bool = False,
    door: str | None = None,
) -> Access:
    """`roster` stands in for the saved one, and `others` have signatures but no folder, as in a corpus.

    With `accept`, a badge is taken as typed though it looks like a slip or an old one. `door` is one
    that site.toml need not name.
    """
    register = register or read_register(folder)
    access = Access(Site(folder))
    try:
        access.site = read_site(folder)
    except (EdgesigError, OSError) as error:
        access.refuse(cause_of(error))
        access.is_readable = False
    try:
        roster = roster or read_roster(folder)
        _check_roster(access, roster, register, door)
    except EdgesigError as error:
        access.refuse(f"{roster.path}: {error}" if roster else str(error))
        access.is_readable = False
    if (folder / DAMAGED).exists():
        access.refuse(
            f"{folder / DAMAGED}: the site's register was damaged; restore a backup, or else give PINs and "
            "finish erasures again, and delete this file"
        )
    roster = roster or Roster(folder / ROSTER_NAME)
    enrolled = {*(folder_users(folder) if folder.is_dir() else ()), *others}
    for name in sorted({*enrolled, *(row.user for row in roster.rows if row.user)}, key=natural_order):
        known = register.people.get(name)
        enrolment = known.enrolment if known and (known.enrolment or known.fault) else ""
        enrolment = enrolment if name in enrolled else None
        access.people[name] = Person(name, name in enrolled, pin=register.pins.get(name), enrolment=enrolment)
    access.has_doors = roster.has_doors
    _take_leavers(access, roster, register)
    if access.is_readable:
        _take_badges(access, roster, register, accept)
        _take_doors(access, roster, register)
        _check_names(access, roster)
    return access


def _check_roster(access: Access, roster: Roster, register: Register, door: str | None) -> None:
    """Without a list of doors everyone opens everything, so its absence must be meant."""
    rivals = rival_rosters(access.site.folder)
    if rivals and roster.table is None:
        raise Unclear(
            f"no such file, but there is {rivals[0].name}; if that is the roster, save it as {ROSTER_NAME}"
        )
    check_headings(roster, {*access.site.doors, *([door] if door else [])})
    if register.roster_has_doors and not roster.has_doors:
        raise Unclear("it no longer lists doors; put the 'doors' column back, with * for every door")
    for rival in rivals:
        access.refuse(
            f"{rival}: only {roster.path.name} counts; merge the two and move this one out of the folder"
        )
        access.may_widen = False


def _take_leavers(access: Access, roster: Roster, register: Register) -> None:
    claims: dict[str, list[str]] = {
        name: [] for name in (*register.people, *register.leavers, *access.people)
    }
    for name, known in register.people.items():
        claims[name] += known.former_names
    for row in roster.rows:
        if row.badge:
            claims[row.user].append(row.badge)
    access.staff = Staff(claims)
    leavers = read_leavers(access.site.folder, access.staff)
    access.leavers = leavers.names | register.leavers
    access.problems += leavers.problems
    access.warnings += leavers.warnings
    for name, person in access.people.items():
        person.left = name in access.leavers or register.was_erased(name)
        person.withheld = name in leavers.suspects and not person.left
        if person.left and name not in access.leavers:
            access.refuse(
                f"{name}: was erased, so the name is shut out", name, hint="`revoke --lift --site` frees it"
            )


def _take_badges(access: Access, roster: Roster, register: Register, accept: bool) -> None:
    """A call gives a name or a badge, so each must lead to one person."""
    rows_of: dict[str, list[Row]] = defaultdict(list)
    for row in roster.rows:
        if row.badge and not access.people[row.user].left:
            rows_of[row.badge].append(row)
    padded = {len(badge) for badge in rows_of if badge.isdigit() and badge.startswith("0")}
    spelt: dict[str, str] = {}
    for badge, (row, *again) in rows_of.items():
        person, known = access.people[row.user], register.people.get(row.user) or _NOBODY
        before = next(
            (old for old in known.badges if has_lost_zeros(old, badge) and old not in rows_of), None
        )
        try:
            if other := next((other for other in again if other.user != row.user), None):
                raise Unclear(
                    f"the badge '{badge}' is given twice; line {other.lines[-1]} gives it to '{other.user}'"
                )
            if badge in access.people and badge != row.user:
                raise Unclear(f"the badge '{badge}' is also another user's name")
            if before and not accept:
                person.badges += (before,)
                raise Unclear(
                    f"{row.user}'s badge '{before}' has become '{badge}', as in a spreadsheet; it stays "
                    f"'{before}'. Format the column as text",
                    "if it is right, use `publish --accept`",
                )
            check_badge(badge)
            if badge in known.replaced_badges and not accept:
                raise Unclear(
                    f"{row.user}'s badge '{badge}' was replaced, and opens nothing; the roster may be old",
                    "`publish --accept` gives it back",
                )
        except Unclear as error:
            access.refuse(f"{roster.where(row)}: {error}", row.user, hint=error.hint)
            continue
        person.badges += (badge,)
        if badge.isdigit() and padded and len(badge) < min(padded) and badge not in known.badges:
            access.warnings.append(
                f"{row.user}: the badge '{badge}' is shorter than the others; has it lost its zeros?"
            )
        if (first := spelt.setdefault(badge_name(badge), row.user)) != row.user:
            access.warnings.append(f"{row.user}: a reader cannot tell the badge '{badge}' from {first}'s")


def _take_doors(access: Access, roster: Roster, register: Register) -> None:
    """Where a person's rows disagree on dates, the narrowest hold. A row without doors sets them for all."""
    site = access.site
    known = {*site.doors, *register.doors, *register.retired} if site.doors else None
    overall: dict[str, Period] = {}
    standings = standing_columns(roster)
    for row in roster.rows:
        person = access.people.get(row.user)
        if person and person.left:
            continue
        try:
            if row.fault or not person:
                raise Unclear(row.fault)
            check_standing(standings, row)
            period = read_period(row.start, row.until, site.dates)
        except EdgesigError as error:
            access.refuse(
                f"{roster.where(row)}: {_about(row.user, str(error))}", row.user or None, withhold=True
            )
            continue
        doors, unclear = read_doors(row.doors, known)
        if unclear:
            access.refuse(f"{roster.where(row)}: {_about(row.user, unclear)}", row.user)
        for door in doors:
            name = ANY_DOOR if door in EVERY_DOOR else door
            person.doors[name] = person.doors[name] & period if name in person.doors else period
        if period.start or period.end:
            person.period &= period
            if not row.doors:
                overall[row.user] = overall.get(row.user, period) & period
    for name, period in overall.items():
        access.people[name].doors = {door: own & period for door, own in access.people[name].doors.items()}
    if not roster.has_doors:
        for person in access.people.values():
            person.doors = {ANY_DOOR: person.period}


def _check_names(access: Access, roster: Roster) -> None:
    """A row under a wrong name would leave its person without its dates."""
    listed = {row.user for row in roster.rows}
    strays = [p for p in access.people.values() if p.name in listed and not (p.enrolled or p.pin or p.left)]
    if strays:
        enrolled = Spellings({name: () for name, person in access.people.items() if person.enrolled})
        unlisted = Spellings({name: () for name in access.people if name not in listed})
    for person in strays:
        text = f"{person.name}: listed in {roster.path.name}, but has no folder of signatures"
        for meant in (same := enrolled.same(person.name)):
            access.refuse(
                f"{text}{did_you_mean([meant])} They are kept out until that is mended", meant, True
            )
        if not same:
            access.warnings.append(text + (did_you_mean(unlisted.likely(person.name)) or "; left out"))


def _about(user: str, text: str) -> str:
    return f"{user}: {text}" if user else text


_NOBODY = PersonRecord()
