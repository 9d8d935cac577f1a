"""Shuts out a person or a lost badge, and admits them again."""

from contextlib import suppress
from dataclasses import replace as replace_fields
from pathlib import Path

from msgspec.structs import replace

from edgesig.errors import Code, EdgesigError
from edgesig.names import badge_name, claim_digest, user_name
from edgesig.protocol.admin import People, Revocation, Revoke
from edgesig.protocol.client import Caller
from edgesig.protocol.tombstones import Withdrawn
from edgesig.site.database import Site, StorageError
from edgesig.site.doors import NO_DOORS, Doors
from edgesig.site.importing.granting import with_entry
from edgesig.site.importing.leavers import files_listing, remove_leaver
from edgesig.site.importing.proposals import Reading, hand_to_namesake
from edgesig.site.likely import Spellings, did_you_mean
from edgesig.site.migration import was_erased
from edgesig.site.model import Person, Readmission, RosterEntry
from edgesig.site.opening import open_site
from edgesig.site.operations import changing, refresh, require_doors, sync_doors
from edgesig.site.people import Directory, erasures, new_person
from edgesig.site.results import Problem, SiteReport
from edgesig.site.settings import read_settings
from edgesig.site.sync import Sync
from edgesig.site.withdrawing import lift, withdraw, withdraw_person


def revoke_at(doors: Doors, user: str, lift: bool = False, exact: bool = False) -> SiteReport[Revocation]:
    """At kiosks alone, with no folder to say who is meant."""

    def ask(admin: Caller, door: str) -> Revocation:
        answers[door] = answer = admin.ask(Revoke(user_name(user), lift, exact))
        if not (answer.enrolled or exact or (lift and answer.changed)):
            check_is_meant(admin, user)
        return answer

    answers: dict[str, Revocation] = {}
    report = doors.ask(ask)
    if lift and any(answer.enrolled and answer.changed for answer in answers.values()):
        report.note(
            "the signatures in the present bundle count; for a namesake, install theirs before lifting"
        )
    if any(answer.enrolled for answer in answers.values()):  # so it was no typing error
        report.answers = {door: answers[door] for door in doors.hosts if door in answers}
        report.faults = {door: fault for door, fault in report.faults.items() if door not in answers}
    return report


def check_is_meant(admin: Caller, claim: str) -> None:
    """For a name or badge that the door lacks: raises if it may be a typing error for one that it has."""
    held = {person.user: person.badges for page in admin.follow(People()) for person in page.people}
    if likely := Spellings(held).likely(claim):
        raise EdgesigError(
            f"nobody here has the name or badge '{claim}'{did_you_mean(likely)} If it is right, add --exact",
            Code.UNKNOWN_PERSON,
        )


def revoke(folder: Path, key_path: Path, user: str, reach: Doors = NO_DOORS) -> SiteReport[Revocation]:
    try:
        with open_site(folder) as site:
            return _revoke(site, key_path, user, reach)
    except StorageError as error:
        # The doors keep the tombstone, and the site gets it from them once it can write again.
        hosts = read_settings(folder).doors | reach.hosts
        report = revoke_at(replace_fields(reach, hosts=hosts), user)
        report.problems.append(Problem(f"{error}, so only the doors were told"))
        return report


def _revoke(site: Site, key_path: Path, user: str, reach: Doors) -> SiteReport[Revocation]:
    with changing(site) as reading:
        if not site.doors and not reach.hosts:
            require_doors(site, reading)
        directory = Directory(site)
        is_erased = not directory.named(user) and was_erased(site, user_name(user))
        person = None if is_erased else directory.one(user)
        if person:  # also a leaver, since a later copy of the site may have lifted their tombstones
            site.audit(site.doors, "revoke", person)
            withdraw_person(site, person)
    sync = sync_doors(site, key_path, reading, reach)
    name = person.name if person else user_name(user)
    for door, link in sync.links.items():
        if link.first_status and door not in sync.report.faults:
            holds = bool(person and door in person.granted.doors)
            sync.report.answers[door] = Revocation(name, holds, True, name not in link.first_status.revoked)
    for problem in reading.problems:
        sync.report.note(str(problem))
    return sync.conclude(must_be_current=False)


def report_lost(
    folder: Path, key_path: Path, badge: str, reach: Doors = NO_DOORS, is_found: bool = False
) -> SiteReport[str]:
    """A lost badge opens nothing, for anyone. Its owner keeps all else. The answers are the owner's name."""
    with open_site(folder) as site:
        with changing(site) as reading:
            require_doors(site, reading)
            owners = _found(site, badge) if is_found else _lost(site, reading, badge)
        sync = sync_doors(site, key_path, reading, reach)
        names = ", ".join(person.name for person in owners)
        sync.report.answers = dict.fromkeys(sync.done_doors, names)
        return sync.conclude(must_be_current=is_found)


def _owners(site: Site, badge: str) -> list[Person]:
    spelling = badge_name(badge)
    holders = Directory(site).by_badge.get(spelling)
    return holders or [p for p in site.people.each() if spelling in map(badge_name, p.former_badges)]


def _lost(site: Site, reading: Reading, badge: str) -> list[Person]:
    if not (owners := _owners(site, badge)):
        raise EdgesigError(
            f"{badge}: nobody in {site.folder} has that badge; nothing was changed", Code.UNKNOWN_PERSON
        )
    withdraw(site, Withdrawn.BADGE, claim_digest(badge), None)
    for person in owners:
        site.audit(person.granted.doors or site.doors, "lost", person, f"badge {badge}")
        kept = tuple(each for each in person.granted.badges if badge_name(each) != badge_name(badge))
        former = tuple(sorted({*person.former_badges, *person.granted.badges} - {*kept}))
        if person.latest_entry == person.entry:  # or the user's own edit of the row would be lost
            rows = (_without(row, badge) for row in person.entry.rows)
            person = with_entry(site, person, RosterEntry(person.name, tuple(rows)))
            person = replace(
                person, proposal=person.proposal and replace(person.proposal, entry=person.entry)
            )
        site.people.put(
            person.id, replace(person, granted=replace(person.granted, badges=kept), former_badges=former)
        )
    return owners


def _without(row: dict[str, str], badge: str) -> dict[str, str]:
    return {
        column: cell
        for column, cell in row.items()
        if column != "badge" or badge_name(cell) != badge_name(badge)
    }


def _found(site: Site, badge: str) -> list[Person]:
    """It opens doors again once the roster gives it to someone."""
    if not (against := site.tombstones.naming(Withdrawn.BADGE, claim_digest(badge))):
        raise EdgesigError(f"{badge}: that badge was not reported lost; nothing was changed")
    lift(site, against)
    site.audit(site.doors, "found", next(iter(owners := _owners(site, badge)), None), f"badge {badge}")
    return owners


def admit_again(
    folder: Path, key_path: Path, user: str, reach: Doors = NO_DOORS, same_person: bool | None = None
) -> SiteReport[Revocation]:
    """Frees the name, from the next `publish`. It needs every door, since one may know of a later revocation.

    The leaver's signatures count again for the `same_person`; with None, if nothing about them has changed.
    """
    with open_site(folder) as site:
        require_doors(site, reading := refresh(site))
        sync = sync_doors(site, key_path, reading, reach)
        report = sync.conclude(must_be_current=False)
        if not report.faults:
            with changing(site, report.note) as reading:
                name, had_left = _free_name(site, reading, user, same_person, sync)
            report.answers = dict.fromkeys(sync.statuses, Revocation(name, False, False, had_left))
        return report


def _free_name(
    site: Site, reading: Reading, user: str, same_person: bool | None, sync: Sync
) -> tuple[str, bool]:
    directory, name = Directory(site), user_name(user)
    if not directory.named(user) and was_erased(site, name):
        ids = [
            each.key
            for each in erasures(site)
            if claim_digest(name) in each.aliases and each.key not in site.people
        ]
        is_back = same_person and len({*ids}) == 1
        person = Person(ids[0], RosterEntry(name)) if is_back else new_person(site, name)
        site.people.put(person.id, replace(person, readmission=Readmission.SAME_PERSON))
        site.audit(site.doors, "lift", person)
        return name, True
    person = directory.one(user, leaver_first=True)
    if not site.tombstones.has_left(person.id):
        return person.name, False
    # First, or the next reading would revoke them again. A crash in between only has the line written back.
    for path in files_listing(site.folder, person.id, directory):
        with suppress(FileNotFoundError):
            remove_leaver(path, person.id, directory)
    site.audit(site.doors, "lift", person, "for a namesake" if same_person is False else None)
    if same_person is False:
        namesake = hand_to_namesake(site, person, person.entry, person.folder)
        reading.identities.lines[namesake.id] = reading.identities.lines.pop(person.id, [])
    else:
        readmission = Readmission.SAME_PERSON if same_person else Readmission.IF_UNCHANGED
        site.people.put(person.id, replace(person, readmission=readmission))
    if same_person is None:
        sync.report.note(
            f"the next `publish` admits the {person.name} who left; for a namesake, first `enroll --replace`"
        )
    return person.name, True
