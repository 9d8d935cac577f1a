"""Shuts a person out, and admits them again."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from edgesig.errors import Code, EdgesigError
from edgesig.names import user_name
from edgesig.protocol.admin import Revocation, Revoke, Status
from edgesig.protocol.client import Caller
from edgesig.site.access import read_access
from edgesig.site.contact import OUTDATED, Contact, contact_with
from edgesig.site.doors import NO_DOORS, Doors, is_first_release
from edgesig.site.grants import Grant
from edgesig.site.holdings import check_is_meant
from edgesig.site.leavers import leavers_files, lists, remove_leaver
from edgesig.site.publishing import Publication
from edgesig.site.register import Readmission, SiteBusy, name_digest, site_lock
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
    if lift and any(answer.enrolled and answer.changed for answer in answers.values()):
        report.note(
            "the signatures in the present bundle count; for a namesake, install theirs before lifting"
        )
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
            contact.report.note(str(problem))
    return contact.report


def admit_again(
    folder: Path, key_path: Path, user: str, reach: Doors = NO_DOORS, same_person: bool | None = None
) -> Report[Revocation]:
    """Frees the name, from the next `publish`. It needs every door.

    The leaver's signatures count again for the `same_person`; with None, if nothing about them has changed.
    """

    def lift(visit: Visit) -> Revocation:
        changed, holds = name in visit.status.revoked or register.was_erased(name), name in visit.record.holds
        # A door that still holds a leaver, or a lost badge, is left to the next publication.
        if not (holds and (is_out or name in visit.record.stopgaps)):
            visit.lift(name)
        return Revocation(name, holds, False, changed)

    with contact_with(folder, key_path, reach) as contact:
        contact.require_doors()
        register, report = contact.register, contact.report
        contact.withdraw()
        name = contact.access.staff.named(user) or user_name(user)
        is_out = name in contact.access.leavers
        if not (is_out or register.was_erased(name)) and contact.access.staff.spellings.likely(user):
            name = _known(contact, user)
        if not report.faults and (is_out or register.was_erased(name)):
            _leave_out_of_bundles(contact, name)
        if name in register.erasures:
            report.fail(
                min(register.erasures[name].doors, default="log"), f"the erasure of {name} is not finished"
            )
        if not report.faults:
            report.answers = contact.each(lift)
        if not report.faults:
            _readmit(contact, name, same_person)
            if is_out:
                _hold_at_outdated_doors(contact, name)
            _strike_off(contact, name)
    return report


def _leave_out_of_bundles(contact: Contact, name: str) -> None:
    """A newer bundle also makes a door refuse any copy of the one that held them."""
    report, visits = contact.report, contact.reached.values()
    if any(name in visit.record.holds for visit in visits) or (
        contact.key and contact.register.was_erased(name)
    ):
        Publication(contact, quiet, may_widen=lambda change: False).run()
    for visit in visits:
        is_left_out = name not in visit.record.published
        if is_left_out and report.faults.get(visit.door) == OUTDATED:
            del report.faults[visit.door]
        elif name in visit.record.holds:
            report.fail(
                visit.door, f"still has the signatures that {name} left with; mend what `publish` reports"
            )


def _hold_at_outdated_doors(contact: Contact, name: str) -> None:
    """They keep the leaver's template, so only a publication of those very signatures may open them."""
    own = contact.signatures.get(name) if name in contact.register.readmitted else None
    for record in (visit.record for visit in contact.reached.values() if name in visit.record.holds):
        record.stopgaps.add(name)
        record.holds[name] = Grant(record.holds[name].badges, enrolment=own.enrolment if own else "left")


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


def _readmit(contact: Contact, name: str, same_person: bool | None) -> None:
    register, known = contact.register, contact.register.people.get(name)
    present = {*contact.signatures[name].digests.values()} if name in contact.signatures else set()
    theirs = {digest for digest in present if register.barred.get(digest) == name}
    is_unchanged = theirs == present - {""} and theirs.issuperset(known.signatures if known else ())
    if same_person:
        register.readmitted[name] = Readmission(present, badges=None)
    elif same_person is False:
        register.readmitted.pop(name, None)
    elif theirs and is_unchanged and name in contact.access.leavers:
        badges = known.badges if known else contact.access.staff.badges[name]
        register.readmitted[name] = Readmission(present, {*badges})
        contact.report.note(
            f"the next `publish` admits the {name} who left; for someone else, first `enroll --replace`"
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
