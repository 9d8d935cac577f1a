"""Shuts a person out, and admits them again."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from edgesig.errors import Code, EdgesigError
from edgesig.names import user_name
from edgesig.protocol.admin import Revocation, Revoke, Status
from edgesig.protocol.client import Caller
from edgesig.site.access import read_access
from edgesig.site.contact import Contact, contact_with
from edgesig.site.doors import NO_DOORS, Doors, is_first_release
from edgesig.site.holdings import check_is_meant
from edgesig.site.leavers import leavers_files, lists, remove_leaver
from edgesig.site.publishing import Publication
from edgesig.site.register import SiteBusy, name_digest, site_lock
from edgesig.site.results import Report, quiet
from edgesig.site.settings import is_site
from edgesig.site.visits import Visit


def revoke_at(doors: Doors, user: str, lift: bool = False, exact: bool = False) -> Report[Revocation]:
    """At kiosks alone, with no folder to say who is meant."""

    def ask(admin: Caller, door: str) -> Revocation:
        status = admin.ask(Status())
        answer = admin.ask(Revoke(user_name(user), lift, exact and not is_first_release(status)))
        answers[door] = answer
        if not (answer.enrolled or exact or (lift and answer.changed)):
            check_is_meant(admin, status, user)
        return answer

    answers: dict[str, Revocation] = {}
    report = doors.ask(ask)
    if any(answer.enrolled for answer in answers.values()):  # so it was no slip
        report.answers = {door: answers[door] for door in doors.hosts if door in answers}
        report.faults = {door: fault for door, fault in report.faults.items() if door not in answers}
    return report


def revoke(folder: Path, key_path: Path, user: str, reach: Doors = NO_DOORS) -> Report[Revocation]:
    if is_site(folder):
        _jump_the_queue(folder, user, reach)
    with contact_with(folder, key_path, reach) as contact:
        contact.require_doors()
        name = _known(contact, user)
        if not contact.register.was_erased(name):
            contact.note_leavers([name])
        contact.withdraw()
        contact.keeper.record_owed(contact.reached, "revoke", name)
        contact.catch_up()
        contact.report.answers = {
            door: Revocation(name, name in visit.record.holds, True, name in contact.mended[door])
            for door, visit in contact.reached.items()
        }
        for problem in contact.access.problems:
            contact.report.note(problem.text)
    return contact.report


def admit_again(folder: Path, key_path: Path, user: str, reach: Doors = NO_DOORS) -> Report[Revocation]:
    """Needs every door. None admits them before the next `publish`, so a namesake can be enrolled first."""

    def lift(visit: Visit) -> Revocation:
        changed = name in visit.status.revoked or register.was_erased(name)
        visit.lift(name)
        return Revocation(name, name in visit.record.holds, False, changed)

    with contact_with(folder, key_path, reach) as contact:
        contact.require_doors()
        register, report = contact.register, contact.report
        contact.withdraw()
        name = contact.access.staff.named(user) or user_name(user)
        is_out = name in contact.access.leavers
        if not (is_out or register.was_erased(name)) and contact.access.staff.spellings.likely(user):
            name = _known(contact, user)
        holders = [door for door, visit in contact.reached.items() if is_out and name in visit.record.holds]
        if holders and not report.faults:
            Publication(contact, quiet, may_widen=lambda change: False).run()
        for door in holders:
            if name in contact.visits[door].record.holds:
                report.fail(
                    door, f"still has the signatures that {name} left with; mend what `publish` reports"
                )
        if name in register.erasures:
            report.fail(
                min(register.erasures[name].doors, default="log"), f"the erasure of {name} is not finished"
            )
        if not report.faults:
            report.answers = contact.each(lift)
        if not report.faults:
            _strike_off(contact, name)
    return report


def _known(contact: Contact, claim: str) -> str:
    name = user_name(claim)
    is_known = name in contact.access.leavers or contact.register.was_erased(name)
    return contact.access.staff.named(name) or (name if is_known else contact.access.person_named(name))


def _strike_off(contact: Contact, name: str) -> None:
    register, staff = contact.register, contact.access.staff
    for path in leavers_files(contact.folder):
        if lists(path, name, staff):
            remove_leaver(path, name, staff)
    register.leavers.discard(name)
    register.erased.discard(name_digest(name))
    contact.access.leavers.discard(name)
    if own := contact.signatures.get(name):
        register.readmitted[name] = [d for d in own.digests.values() if register.barred.get(d) in (name, "")]
        contact.report.note(
            f"the next `publish` admits the signatures that are in {name}'s folder; "
            "for another person of that name, first use `enroll --replace`"
        )


def _jump_the_queue(folder: Path, user: str, reach: Doors) -> None:
    """While a long publication holds the lock, the doors are told at once. No bundle undoes that."""
    try:
        with suppress(OSError), site_lock(folder, seconds=0):
            return
    except SiteBusy:
        try:
            access = read_access(folder)
            revoke_at(replace(reach, hosts=access.site.doors), access.person_named(user), exact=True)
        except EdgesigError as error:
            if error.code != Code.UNKNOWN_PERSON:
                raise
