"""People from one publication to the next: templates in spite of a fault, past names and badges."""

from collections.abc import Collection, Iterable

from edgesig.errors import EdgesigError
from edgesig.formats.signatures import read_signature
from edgesig.site.access import Access
from edgesig.site.export.templates import Templates
from edgesig.site.grants import Grants
from edgesig.site.register import PersonRecord, Register
from edgesig.site.results import Tell
from edgesig.site.signatures import MIN_SHARED, Signatures


def enrol_staff(
    access: Access,
    register: Register,
    signatures: dict[str, Signatures],
    wanted: Collection[str],
    templates: Templates,
    tell: Tell,
) -> dict[str, Signatures]:
    """Gives the files used. A fault in someone's folder touches nobody else, and gains them nothing."""
    used = {name: own for name, own in signatures.items() if name in wanted and access.people[name].enrolment}
    known_faults = {known.fault for known in register.people.values()}
    access.problems = [problem for problem in access.problems if problem.text not in known_faults]
    used |= {
        name: signatures[name] for name, known in register.people.items() if _is_faulty(known, name, access)
    }
    faults = templates.prepare(used.values(), tell)
    sound = {name: _sound_part(used[name], register.people.get(name)) for name in faults}
    sound = {name: own for name, own in sound.items() if own.digests and own != used[name]}
    hopeless = (faults.keys() - sound.keys()) | templates.prepare(sound.values(), tell).keys()
    for known in register.people.values():
        known.fault = known.faulty = None
    for name, fault in faults.items():
        known = register.people.setdefault(name, PersonRecord())
        outcome = "no door has their signatures" if name in hopeless else "their other signatures still count"
        known.fault, known.faulty = f"{name}: {fault}; {outcome} until that is mended", used[name].enrolment
        access.refuse(known.fault, name)
        if name in hopeless:
            known.enrolment = access.people[name].enrolment = None
    used = {name: own for name, own in (used | sound).items() if name not in hopeless}
    for name, own in used.items():
        access.people[name].enrolment = own.enrolment
    return used


def remember_staff(
    access: Access, register: Register, used: dict[str, Signatures], given: Iterable[Grants]
) -> None:
    published = {name: grant for grants in given for name, grant in grants.items()}
    gone = {
        d: name
        for name, known in register.people.items()
        if name not in access.people or not access.people[name].enrolled
        for d in known.signatures
    }
    for name, grant in published.items():
        known = register.people.setdefault(name, PersonRecord())
        if name in used:
            known.enrolment, known.signatures = used[name].enrolment, list(used[name].digests.values())
            _follow_renaming(register, name, [gone[digest] for digest in known.signatures if digest in gone])
        dropped = {*known.badges} - {*grant.badges}
        known.former_badges |= dropped
        known.replaced_badges |= dropped if {*grant.badges} - {*known.badges} else set()
        known.replaced_badges -= {*grant.badges}
        known.badges = grant.badges
        if name in used and (readmission := register.readmitted.pop(name, None)):
            for digest in readmission.signatures & {*known.signatures}:
                register.barred.pop(digest, None)
    register.pins = {name: pin for name, pin in register.pins.items() if name in access.people}
    register.roster_has_doors |= access.has_doors


def _is_faulty(known: PersonRecord, name: str, access: Access) -> bool:
    """They may have no grant just now, only because their signatures failed the last time."""
    person = access.people.get(name)
    return bool(
        known.fault and person and person.enrolled and person.doors and not (person.left or person.withheld)
    )


def _sound_part(own: Signatures, known: PersonRecord | None) -> Signatures:
    """What was published before, if all of that is still there; or else whatever can be read."""
    if known and known.signatures and {*known.signatures} <= {*own.digests.values()}:
        return own.only([path for path, digest in own.digests.items() if digest in known.signatures])
    readable = []
    for path in own.digests:
        try:
            read_signature(path)
            readable.append(path)
        except EdgesigError:
            continue
    return own.only(readable)


def _follow_renaming(register: Register, name: str, earlier: list[str]) -> None:
    if (
        len(earlier) >= MIN_SHARED
        and earlier[0] not in register.leavers
        and (old := register.people.pop(earlier[0], None))
    ):
        known = register.people[name]
        known.former_names = (known.former_names | old.former_names | {earlier[0]}) - {name}
        known.former_badges |= old.former_badges | {*old.badges}
        known.replaced_badges |= old.replaced_badges
