"""What staff do about learning: see it, undo it, confirm a near miss, and watch someone sign."""

import secrets
import time
from pathlib import Path

from edgesig.errors import EdgesigError
from edgesig.formats.folders import user_folder, user_folders
from edgesig.ink.samples import Ink
from edgesig.matching.learning import learn, pack_learnt, unpack_learnt
from edgesig.protocol import admin
from edgesig.protocol.admin import InkState, KeptInk, Undone, Unlearn, Vouch, Vouched
from edgesig.protocol.client import Caller
from edgesig.protocol.errors import MethodNotFound
from edgesig.site.contact import Contact, contact_with
from edgesig.site.doors import NO_DOORS, Doors, is_first_release
from edgesig.site.learnt import LearntInk, learnt_folders, load_learnt, save_learnt
from edgesig.site.results import Report
from edgesig.site.sharing import published_templates
from edgesig.site.visits import Visit


def kept_at(door: Caller, user: str | None) -> list[KeptInk]:
    try:
        return [ink for page in door.follow(admin.Learnt(user)) for ink in page.inks]
    except MethodNotFound:  # it is too old to learn
        return []


def changes(folder: Path, key_path: Path, user: str | None, reach: Doors = NO_DOORS) -> Report[list[KeptInk]]:
    """What each door has learnt or holds. It is collected into the folder on the way."""
    with contact_with(folder, key_path, reach) as contact:
        name = user and contact.access.person_named(user)
        _bring_together(contact)
        contact.report.answers = contact.each(lambda visit: kept_at(visit.admin, name))
    return contact.report


def near_misses(folder: Path, key_path: Path, user: str | None = None) -> Report[list[KeptInk]]:
    report = changes(folder, key_path, user)
    report.answers = {
        door: [i for i in inks if i.state is InkState.HELD] for door, inks in report.answers.items()
    }
    return report


def undo(
    folder: Path,
    key_path: Path,
    user: str | None,
    since: float | None = None,
    before: float | None = None,
    attempts: list[str] | None = None,
    reach: Doors = NO_DOORS,
) -> Report[Undone]:
    """Undoes all that meets every condition given. A door that is down is owed it."""

    def unlearn(visit: Visit) -> Undone:
        undone = Undone([]) if is_first_release(visit.status) else visit.admin.ask(span)
        visit.record.unlearn = [owed for owed in visit.record.unlearn if owed != span]
        return undone

    with contact_with(folder, key_path, reach) as contact:
        span = Unlearn(user and contact.access.person_named(user), since, before, attempts)
        for record in contact.register.doors.values():
            record.unlearn.append(span)
        for home in user_folders(folder, span.user) if span.user else learnt_folders(folder):
            (learnt := load_learnt(home)).undo(span)
            save_learnt(home, learnt)
        contact.withdraw()
        contact.report.answers = contact.each(unlearn)
        contact.catch_up()
    return contact.report


def confirm(
    folder: Path, key_path: Path, door: str | None, attempt: str, reach: Doors = NO_DOORS
) -> Report[Vouched]:
    """Staff vouch that a refused attempt was its owner's. Without `door`, it is looked for at all."""
    with contact_with(folder, key_path, reach) as contact:
        contact.withdraw()
        kept = contact.each(lambda visit: kept_at(visit.admin, None), None if door is None else [door])
        holders = [name for name, inks in kept.items() if any(ink.attempt == attempt for ink in inks)]
        contact.report.answers = contact.each(lambda visit: visit.admin.ask(Vouch(attempt)), holders[:1])
        contact.catch_up()
        contact.share()
    if not holders:
        unasked = "".join(f"; {name}: {fault}" for name, fault in contact.report.faults.items())
        raise EdgesigError(
            f"{attempt}: no door holds that attempt; only recent near misses are held{unasked}"
        )
    return contact.report


def witness(folder: Path, key_path: Path, user: str, ink: Ink, reach: Doors = NO_DOORS) -> Report[None]:
    """Learns a signature that was given under the eyes of staff."""
    with contact_with(folder, key_path, reach) as contact:
        name = contact.access.person_named(user)
        if not contact.site.learning:
            raise EdgesigError(f"{contact.site.path}: learning is off")
        _bring_together(contact)
        _learn_vouched(contact, name, ink)
        for record in contact.register.doors.values():
            record.lacks_learnt = True
        contact.share()
        contact.report.answers = dict.fromkeys(contact.reached)
    return contact.report


def _bring_together(contact: Contact) -> None:
    contact.require_doors()
    contact.withdraw()
    contact.catch_up()
    contact.share()


def _learn_vouched(contact: Contact, user: str, ink: Ink) -> None:
    known, found = contact.register.people.get(user), None
    if contact.key and known and known.enrolment and user not in contact.access.leavers:
        with published_templates(contact.site, contact.key) as find_template:
            found = find_template(user, known.enrolment)
    if not (found and known):
        raise EdgesigError(
            f"{user}: has no published signatures under {contact.key_path}; enrol them, and publish"
        )
    home = user_folder(contact.folder, user)
    learnt = load_learnt(home, known.enrolment)
    if (
        learn(*found, [unpack_learnt(each.ink) for each in learnt.inks if each.ink], ink, 0, vouched=True)
        is None
    ):
        raise EdgesigError(
            f"{user}: that is too unlike their enrolled signatures to be learnt; use `enroll --replace`"
        )
    learnt.inks.append(LearntInk(secrets.token_hex(8), time.time(), None, vouched=True, ink=pack_learnt(ink)))
    save_learnt(home, learnt)
    for door in contact.register.doors:
        if user in contact.register.doors[door].published:
            contact.keeper.record(door, "vouch", user, "signed before staff")
