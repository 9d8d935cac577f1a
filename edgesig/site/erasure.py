"""Erases a person: first a plan, which changes nothing, and then its execution."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from edgesig.errors import EdgesigError
from edgesig.names import user_name
from edgesig.protocol.admin import Forgotten, Status
from edgesig.protocol.client import Caller
from edgesig.site.access import Access, read_access
from edgesig.site.contact import Contact, contact_with
from edgesig.site.copies import Copies
from edgesig.site.doors import NO_DOORS, Doors, admin_socket
from edgesig.site.holdings import check_is_meant, take_out
from edgesig.site.likely import did_you_mean
from edgesig.site.register import OwedErasure, Register, name_digest, read_register, write_register
from edgesig.site.results import Problem, Report
from edgesig.site.settings import BUNDLES, is_site
from edgesig.site.signatures import MIN_SHARED, Signatures, bar_signatures, read_folder
from edgesig.site.visits import forget


@dataclass
class Plan:
    user: str
    folder: Path | None
    key_path: Path
    reach: Doors  # kiosks other than the site's
    copies: Copies
    exact: bool
    aliases: list[str] = field(default_factory=list)  # their badges and former names
    site_doors: list[str] = field(default_factory=list)
    other_folders: list[str] = field(default_factory=list)  # what to say of each that has their files
    held: bool = False  # the site keeps their entries in its log
    erased: list[Path] = field(default_factory=list)  # filled by `erase`

    @property
    def places(self) -> list[Path]:
        return list(self.copies.steps)

    @property
    def doors(self) -> list[str]:
        return [*self.site_doors, *self.reach.hosts]

    @property
    def missed(self) -> list[str]:
        """Copies that cannot be read or erased."""
        return self.copies.missed + self.other_folders


def plan_erasure(
    folder: Path | None,
    key_path: Path,
    user: str,
    bundles: Iterable[Path] = (),
    nearby: Iterable[Path] = (),
    reach: Doors = NO_DOORS,
    exact: bool = False,
    or_here: bool = False,
) -> Plan:
    """It looks in `bundles`, and for bundles in the folder, beside it, beside KEY and in `nearby`.

    A name that is nobody's but resembles someone's is refused, unless `exact`. With `or_here`, the daemon
    on this machine is asked if there is no other door.
    """
    name, nearby = user_name(user), [*nearby, key_path.parent]
    plan = Plan(name, folder, key_path, reach, Copies(name), exact)
    if folder:
        if not folder.is_dir():
            raise EdgesigError(f"{folder}: no such folder")
        register = read_register(folder)
        access, files = _look_at(folder, register, name)
        if known := access.staff.named(name) or (name if register.was_erased(name) else None):
            plan.user, plan.copies, plan.exact = known, Copies(known), True
        elif not exact and (likely := access.staff.spellings.likely(name)):
            raise EdgesigError(
                f"{name}: nobody in {folder} has that name or badge{did_you_mean(likely)} Nothing was erased"
            )
        plan.aliases = _aliases(access, register, plan.user)
        plan.site_doors, plan.held = (
            list(dict.fromkeys([*access.site.doors, *register.doors])),
            access.site.hold_log,
        )
        plan.copies.look_in_folder(folder, access.staff)
        plan.other_folders = _other_folders(register, files, plan.user)
        nearby = [folder / BUNDLES, folder, *nearby, folder.resolve().parent]
    if or_here and not plan.doors and (reach.socket or admin_socket(None).exists()):
        plan.reach = Doors.of([], reach.socket)
    plan.copies.look_for_bundles(bundles, nearby, key_path)
    if plan.places:
        plan.copies.look_in_cache()
    elif not plan.exact and (likely := plan.copies.likely_in_bundles(key_path)):
        raise EdgesigError(
            f"{name}: no bundle has that name or badge{did_you_mean(likely)} If it is right, add --exact"
        )
    return plan


def erase(plan: Plan) -> Report[Forgotten | None]:
    """In a site, what cannot be done now is written down, and the next contact finishes it."""
    report = Report[Forgotten | None]()
    if plan.folder and is_site(plan.folder):
        with contact_with(
            plan.folder, plan.key_path, Doors({}, plan.reach.socket, plan.reach.may_ask)
        ) as contact:
            plan.other_folders = _other_folders(contact.register, _digests(contact.signatures), plan.user)
            _write_down(contact, plan)
            plan.erased = list(plan.copies.carry_out())
            with contact.reporting():
                take_out(plan.folder, contact.register, contact.key, [plan.user])
            contact.withdraw()
            contact.keeper.record_owed(contact.reached, "forget", None)
            contact.catch_up()
            report, owed = contact.report, contact.register.erasures[plan.user].doors
            report.answers = dict.fromkeys(door for door in contact.reached if door not in owed)
        report.faults = {door: fault for door, fault in report.faults.items() if door in owed}
    else:
        plan.erased = list(plan.copies.carry_out())
    others = plan.reach.ask(lambda admin, _: _forget_at(admin, plan))
    report.answers |= others.answers
    report.faults |= others.faults
    report.problems += map(Problem, plan.missed)
    return report


def _write_down(contact: Contact, plan: Plan) -> None:
    register, name = contact.register, plan.user
    bar_signatures(register, [name], contact.signatures)
    register.barred = {digest: "" if owner == name else owner for digest, owner in register.barred.items()}
    register.erasures[name] = OwedErasure(plan.aliases, {*register.doors}, plan.held)
    register.erased.add(name_digest(name))
    register.leavers.discard(name)
    contact.access.leavers.discard(name)
    contact.access.people.pop(name, None)
    contact.signatures.pop(name, None)
    for kept in register.people, register.pins, register.readmitted:
        kept.pop(name, None)
    for record in register.doors.values():
        record.content = None
        record.unlearn = [span for span in record.unlearn if span.user != name]
    with contact.reporting():
        write_register(contact.folder, register)


def _forget_at(admin: Caller, plan: Plan) -> Forgotten:
    status = admin.ask(Status())
    forgotten = forget(admin, status, plan.user, plan.aliases, plan.held, plan.exact)
    if forgotten.remaining:
        raise EdgesigError("; ".join(forgotten.remaining))
    if not (forgotten.enrolled or plan.exact or plan.places):
        check_is_meant(admin, status, plan.user)
    return forgotten


def _aliases(access: Access, register: Register, name: str) -> list[str]:
    """Not those that are someone else's now."""
    own = {*access.staff.badges.get(name, ())}
    if known := register.people.get(name):
        own |= {*known.badges, *known.former_badges}
    if owed := register.erasures.get(name):
        own |= {*owed.aliases}
    return sorted(alias for alias in own - {name} if access.staff.named(alias) in (None, name))


def _other_folders(register: Register, files: Mapping[str, Collection[str]], name: str) -> list[str]:
    """A copy or a renaming of theirs. It may as well be someone's own, so a person must decide."""
    own = {digest for digest, owner in register.barred.items() if owner == name}
    own |= {*files.get(name, ()), *(register.people[name].signatures if name in register.people else ())}
    own.discard("")
    return [
        f"{other}: holds their signatures too; forget '{other}', or take those out"
        for other, digests in files.items()
        if other != name and len(own.intersection(digests)) >= MIN_SHARED
    ]


def _look_at(folder: Path, register: Register, name: str) -> tuple[Access, Mapping[str, Collection[str]]]:
    """With everyone's files, as digests. If `name` was published, the register's will do until `erase`."""
    if name not in register.people:
        access, signatures = read_folder(folder, register)
        return access, _digests(signatures)
    access = read_access(folder, register)
    enrolled = register.people.keys() & {user for user, person in access.people.items() if person.enrolled}
    return access, {user: register.people[user].signatures for user in sorted(enrolled)}


def _digests(signatures: dict[str, Signatures]) -> Mapping[str, Collection[str]]:
    return {user: own.digests.values() for user, own in signatures.items()}
