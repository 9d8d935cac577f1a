"""Erases a person: first a plan, which changes nothing that the user made, and then its execution."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from edgesig.bundle.keys import SiteKey
from edgesig.errors import Code, EdgesigError
from edgesig.names import first_person_id, user_name
from edgesig.protocol.admin import Forget, Forgotten
from edgesig.protocol.client import Caller
from edgesig.protocol.tombstones import Withdrawn
from edgesig.site.copies import Copies
from edgesig.site.database import Site
from edgesig.site.doors import NO_DOORS, Doors, admin_socket
from edgesig.site.importing.leavers import files_listing, remove_leaver
from edgesig.site.importing.proposals import Reading, import_files
from edgesig.site.importing.roster_writing import remove_lines
from edgesig.site.importing.signatures import MIN_SHARED, claim_signatures
from edgesig.site.likely import did_you_mean
from edgesig.site.log.store import log_keys
from edgesig.site.migration import was_erased
from edgesig.site.model import Person, RosterEntry
from edgesig.site.opening import is_site, open_folder, open_site
from edgesig.site.operations import refresh, sync_doors
from edgesig.site.people import Directory
from edgesig.site.results import Problem, SiteReport
from edgesig.site.revoking import check_is_meant
from edgesig.site.templates import drop_templates
from edgesig.site.withdrawing import withdraw_person


@dataclass
class ErasurePlan:
    user: str
    folder: Path | None
    key_path: Path
    reach: Doors  # kiosks other than the site's
    copies: Copies
    exact: bool
    person: Person | None = None  # None: the folder has nobody of that name
    site_doors: list[str] = field(default_factory=list)
    held: bool = False  # the site keeps their entries in its log
    erased: list[Path] = field(default_factory=list)  # filled by `erase`

    @property
    def places(self) -> list[Path]:
        return list(self.copies.steps)

    @property
    def doors(self) -> list[str]:
        return [*self.site_doors, *self.reach.hosts]


def plan_erasure(
    folder: Path | None,
    key_path: Path,
    user: str,
    bundles: Iterable[Path] = (),
    nearby: Iterable[Path] = (),
    reach: Doors = NO_DOORS,
    exact: bool = False,
    or_here: bool = False,
) -> ErasurePlan:
    """It looks in `bundles`, and for bundles in the folder, beside it, beside KEY and in `nearby`.

    A name that is nobody's but resembles someone's is refused, unless `exact`. With `or_here`, the daemon
    on this machine is asked if there is no other door.
    """
    name, nearby = user_name(user), [*nearby, key_path.parent]
    plan = ErasurePlan(name, folder, key_path, reach, Copies(name), exact)
    if folder:
        with open_site(folder) if is_site(folder) else open_folder(folder) as site, site.transaction():
            _look_at_site(site, import_files(site), plan)
        nearby = [folder, *nearby, folder.resolve().parent]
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


def _look_at_site(site: Site, reading: Reading, plan: ErasurePlan) -> None:
    directory, name = Directory(site), plan.user
    plan.site_doors, plan.held = list(site.doors), (reading.rules.settings or site.state.settings).hold_log
    if directory.named(name):
        plan.person = directory.only(name, directory.named(name))
        plan.user = plan.person.latest_entry.name
    elif not (plan.exact or was_erased(site, name)) and (likely := directory.spellings.likely(name)):
        raise EdgesigError(
            f"{name}: nobody in {site.folder} has that name or badge{did_you_mean(likely)} Nothing was erased"
        )
    person = plan.person
    plan.exact |= person is not None or was_erased(site, name)
    is_shared = len(directory.by_name.get(plan.user, [])) > 1
    plan.copies = copies = Copies(plan.user, person.id if person else None, is_shared)
    own = reading.identities.folders.get(person.id, person.folder) if person else name
    copies.look_in_folder(site.folder, own, is_site(site.folder))
    if (roster := reading.roster) is None:
        copies.missed += [problem.text for problem in reading.problems if problem.stops_all_gains]
    else:
        named = [line for line in roster.lines if line.user == name]
        if lines := reading.identities.lines.get(person.id) if person else named:
            copies.steps[roster.path] = partial(remove_lines, roster, lines)
    who = person.id if person else name
    for path in files_listing(site.folder, who, directory):
        copies.steps[path] = partial(remove_leaver, path, who, directory)
    theirs = {*reading.scan.users.get(own or "", {}).values(), *(person.files if person else ())} - {""}
    copies.missed += [  # it may as well be someone's own, so a person must decide
        f"{other}: holds their signatures too; forget '{other}', or take those out"
        for other, files in reading.scan.users.items()
        if other != own and len(theirs.intersection(files.values())) >= MIN_SHARED
    ]


def erase(plan: ErasurePlan) -> SiteReport[Forgotten | None]:
    """In a site, the tombstone is committed first, so that the next sync finishes what cannot be done now."""
    report = SiteReport[Forgotten | None]()
    if plan.folder and is_site(plan.folder):
        with open_site(plan.folder) as site:
            report = _erase_from_site(site, plan)
    else:
        plan.erased = list(plan.copies.carry_out())
    others = plan.reach.ask(lambda admin, _: _forget_at(admin, plan))
    report.answers |= others.answers
    report.faults |= others.faults
    report.problems += map(Problem, plan.copies.missed)
    return report


def _erase_from_site(site: Site, plan: ErasurePlan) -> SiteReport[Forgotten | None]:
    with site.transaction():
        _erase_from_database(site, plan)
    plan.erased = list(plan.copies.carry_out())
    sync = sync_doors(site, plan.key_path, refresh(site), Doors({}, plan.reach.socket, plan.reach.may_ask))
    report = sync.conclude(must_be_current=False)
    for door, status in sync.statuses.items():
        for warning in status.warnings:
            if warning.code == Code.ERASURE_UNFINISHED:
                report.fail(door, warning.text)
    report.answers = dict.fromkeys(sync.done_doors)
    if not plan.held:
        report.problems += _logs_not_reached(site, plan.key_path, sync.key)
    return report


def _logs_not_reached(site: Site, key_path: Path, key: SiteKey | None) -> list[Problem]:
    others = sorted(log_keys(site) - {key.fingerprint if key else None})
    if not others:
        return []
    if key is None:
        return [Problem(f"{key_path}: not the site's key, which erasing the collected log needs")]
    text = f"the log that was collected under an earlier key ({', '.join(others)}) may still name them"
    return [Problem(text, hint="`publish --old-key KEY` carries it over, and erases them from it")]


def _erase_from_database(site: Site, plan: ErasurePlan) -> None:
    """What stays is their id and digests, so that no old file or backup can bring them back."""
    person = site.people.get(plan.person.id) if plan.person else None
    if person is None and (plan.person or was_erased(site, plan.user)):
        return
    person = person or Person(
        first_person_id(plan.user), RosterEntry(plan.user)
    )  # a door may still hold them
    site.audit(site.doors, "forget", person if plan.held else None)
    withdraw_person(site, person, Withdrawn.ERASED, plan.held)
    claim_signatures(site, person.id, person.proposal.files if person.proposal else ())
    accesses = [person.granted, *([person.proposal.access] if person.proposal else [])]
    drop_templates(site, {access.enrolment for access in accesses if access.enrolment})
    site.people.remove(person.id)
    for table in ("records", "roster_entries"):
        site.db.execute(f"DELETE FROM {table} WHERE person = ?", (person.id,))
    if not plan.held:
        site.db.execute("UPDATE journal SET user = NULL, reason = NULL WHERE person = ?", (person.id,))
    for door in site.doors.each():
        if door.status:
            locks = [lock for lock in door.status.locks if lock.person != person.id]
            site.update_door(door.name, status=replace(door.status, locks=locks))


def _forget_at(admin: Caller, plan: ErasurePlan) -> Forgotten:
    person = plan.person
    aliases = sorted({*person.badges, *person.former_badges, *person.former_names}) if person else []
    forgotten = admin.ask(Forget(plan.user, aliases, plan.held, plan.exact))
    if forgotten.remaining:
        raise EdgesigError("; ".join(forgotten.remaining))
    if not (forgotten.enrolled or plan.exact or plan.places):
        check_is_meant(admin, plan.user)
    return forgotten
