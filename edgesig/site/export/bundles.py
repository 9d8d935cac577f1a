"""From an enrolment folder to one bundle."""

import time
from collections.abc import Iterator
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from edgesig.bundle.contents import SiteSettings
from edgesig.bundle.keys import SiteKey
from edgesig.bundle.layout import MAX_USERS
from edgesig.bundle.reader import Bundle, BundleError, is_bundle
from edgesig.bundle.writer import write_bundle
from edgesig.errors import EdgesigError
from edgesig.matching.recipe import Recipe
from edgesig.names import door_name
from edgesig.private import private_folder, remove_partials
from edgesig.site.access import ANY_DOOR, Access
from edgesig.site.cells import has_lost_zeros
from edgesig.site.export.keys import site_key_for, write_kiosk_key
from edgesig.site.export.templates import Templates
from edgesig.site.grants import Grants
from edgesig.site.leavers import LEAVERS_NAME
from edgesig.site.likely import closest, did_you_mean
from edgesig.site.register import REGISTER, Register, read_register, site_lock, write_register
from edgesig.site.results import Tell, quiet
from edgesig.site.roster import ROSTER_NAME
from edgesig.site.settings import Site
from edgesig.site.signatures import read_folder


@dataclass(frozen=True)
class Export:
    users: list[str]
    enrolled: list[str]  # the others' templates came from the previous bundle
    sequence: int
    kiosk_key_path: Path


def export_folder(
    folder: Path, output: Path, key_path: Path, recipe: Recipe, door: str | None = None, tell: Tell = quiet
) -> Export:
    """All or nothing. `tell` gets progress, dropped references, advice and warnings.

    A folder that has no register is only read.
    """
    door, is_site = None if door is None else door_name(door), (folder / REGISTER).exists()
    with site_lock(folder) if is_site else nullcontext():
        register = read_register(folder)
        access, signatures = read_folder(folder, register, door=door)
        _check(access)
        for warning in [*access.warnings, *_left_out(access, door)]:
            tell(warning)
        is_new_key = not key_path.exists()
        key = site_key_for(output, key_path, door)
        if is_new_key:
            tell(f"created {key_path}: back it up, and keep it off the kiosks")
        private_folder(output.parent)
        remove_partials(output)
        sequence, previous_door = _previous(output, key, tell)
        _check_is_newest(folder, register, output, sequence)
        grants = access.grants(door, time.time())
        if not register.people:
            _compare_with_previous(access, grants, output, key, tell)
        if door and not grants and previous_door != door:
            _check_door_is_known(access, door)
        kiosk_key_path = write_kiosk_key(key, key_path, door)

        with Templates(recipe, key, [output]) as templates:
            wanted = [signatures[name] for name, grant in grants.items() if grant.enrolment]
            faults = templates.prepare(wanted, tell)
            for remark in templates.remarks(grants):
                tell(remark)
            if faults:
                named = ", ".join(f"'{user}' ({fault})" for user, fault in faults.items())
                raise EdgesigError(f"{folder}: nothing exported; cannot enrol {named}")
            sequence = register.next_sequence(time.time(), sequence)
            if is_site:
                write_register(folder, register)
            people = templates.people(grants, register.pins)
            write_bundle(
                output, key, recipe, people, sequence, door, settings_of(access.site, published=False)
            )
    return Export(list(grants), templates.enrolled, sequence, kiosk_key_path)


def settings_of(site: Site, published: bool) -> SiteSettings:
    return SiteSettings(site.learning, site.log_days, site.hold_log, published)


def doorless(access: Access) -> Iterator[str]:
    unclear = {problem.user for problem in access.problems}
    for name, person in access.people.items():
        if (person.enrolled or person.pin) and not (person.doors or person.left or name in unclear):
            yield f"{name}: has no door in {ROSTER_NAME}; left out"


def _check(access: Access) -> None:
    folder = access.site.folder
    if access.problems:
        raise EdgesigError(f"nothing exported: {' | '.join(map(str, access.problems))}")
    if not any(person.enrolled or person.pin for person in access.people.values()):
        raise EdgesigError(f"{folder}: no signatures; give each person a folder in it, as in alice/1.csv")
    if len(access.people) > MAX_USERS:
        raise EdgesigError(f"{folder}: more than the limit of {MAX_USERS:,} users")


def _left_out(access: Access, door: str | None) -> Iterator[str]:
    for name, person in access.people.items():
        if person.left and person.enrolled:
            yield f"{name}: listed in {LEAVERS_NAME}; left out"
    if door is None:
        return
    if not access.has_doors:
        yield f"{ROSTER_NAME} lists no doors, so '{door}' admits everyone"
    yield from doorless(access)
    for other in sorted(_named_doors(access) - {door}):
        if door in other.split() or closest(other, [door]):
            yield f"'{other}' is taken for another door than '{door}'; separate several with semicolons"


def _named_doors(access: Access) -> set[str]:
    return {door for person in access.people.values() for door in person.doors} - {ANY_DOOR}


def _check_door_is_known(access: Access, door: str) -> None:
    """A door's last person may leave; but a new door that nobody is given is a slip of the keyboard."""
    known = _named_doors(access) | {*access.site.doors}
    if access.has_doors and door not in known:
        hint = did_you_mean([near]) if (near := closest(door, known)) else ""
        listed = ", ".join(sorted(known)) or "none"
        raise EdgesigError(f"{ROSTER_NAME}: nobody may open '{door}'; its doors are: {listed}{hint}")


def _check_is_newest(folder: Path, register: Register, output: Path, previous: int) -> None:
    """An export asks no door, so it goes by what they last said, and by the bundle that it replaces."""
    if any(record.is_ahead for record in register.doors.values()):
        raise EdgesigError(
            f"nothing exported: a door has a later bundle than {folder} made; run `edgesig publish`"
        )
    if register.sequences and previous > register.sequences[-1]:
        raise EdgesigError(
            f"nothing exported: {output} is later than any made from {folder}, which may be an older copy; "
            "use the newest or, if this one is right, delete that bundle"
        )


def _compare_with_previous(access: Access, grants: Grants, output: Path, key: SiteKey, tell: Tell) -> None:
    """Without a register, only the bundle that is about to be replaced remembers anything."""
    owners = {grant.enrolment: name for name, grant in grants.items()}
    with suppress(BundleError), Bundle(output, key) as bundle:
        for person in bundle.people():
            if person.name in access.leavers and (name := owners.get(person.enrolment)):
                raise EdgesigError(
                    f"nothing exported: {name}: has the signatures of {person.name}, who left; "
                    "delete the folder, or use `enroll --replace`"
                )
            badges = grants[person.name].badges if person.name in grants else ()
            for old, new in product({*person.badges} - {*badges}, badges):
                if has_lost_zeros(old, new):
                    tell(f"{person.name}: the badge '{old}' has become '{new}', as in a spreadsheet")


def _previous(output: Path, key: SiteKey, tell: Tell) -> tuple[int, str | None]:
    """The sequence and door of the bundle that is about to be replaced."""
    try:
        if is_bundle(output):
            with Bundle(output, key) as bundle:
                return bundle.sequence, bundle.door
    except BundleError as error:
        tell(f"replacing a bundle that does not open ({error})")
    return 0, None
