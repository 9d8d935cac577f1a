"""A contact with a site's doors. Each one finishes what they are owed, and collects their logs.

It never gives a door more than was published. Withdrawals go first, and no fault elsewhere stops them.
"""

import threading
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from edgesig.bundle.keys import SiteKey, load_site_key
from edgesig.errors import Code, EdgesigError
from edgesig.protocol.admin import KioskStatus, Recover, Recovered, Unlock, Unlocked
from edgesig.protocol.errors import NoAnswer
from edgesig.site.doors import NO_DOORS, Doors, at_once, is_outdated
from edgesig.site.grants import Grants
from edgesig.site.holdings import take_out, take_stock
from edgesig.site.leavers import LEAVERS_NAME, add_leavers, read_leavers
from edgesig.site.log.collecting import Collector
from edgesig.site.log.keeping import LogKeeper
from edgesig.site.owing import finish_erasures_at, finish_erasures_here
from edgesig.site.register import RESTORED, DoorRecord, read_register, site_lock, write_register
from edgesig.site.results import Problem, Report, cause_of, hint_of
from edgesig.site.settings import SITE_NAME, is_site
from edgesig.site.sharing import share_learnt, share_profiles
from edgesig.site.signatures import bar_signatures, read_folder, withhold_copies
from edgesig.site.visits import Visit

T = TypeVar("T")

OUTDATED = "runs an older edgesig, and must be upgraded before it takes a new bundle; it goes on serving"


class Contact:
    def __init__(self, folder: Path, key_path: Path, reach: Doors, accept: bool) -> None:
        self.folder, self.key_path = folder, key_path
        self.report = Report[Any]()
        self.register = read_register(folder)
        self.key: SiteKey | None = None
        self.keeper = LogKeeper(folder, self.register)
        self.mended: dict[str, list[str]] = {}  # leavers who were not revoked at a door until now
        self.setbacks: dict[str, str] = {}  # why a door that answered is still owed its bundle
        self._new_leavers: set[str] = set()
        self._saving = threading.RLock()
        with suppress(EdgesigError):  # reported where it is missed
            self.key = load_site_key(key_path)
            self.keeper.open(self.key)
        take_stock(folder, self.register, self.key)
        self.access, self.signatures = read_folder(folder, self.register, accept)
        self.site = self.access.site
        for door, host in self.site.doors.items():
            record = self.register.doors.setdefault(door, DoorRecord())
            if record.host not in (None, *self.site.doors.values()) and record.holds:
                self.report.note(f"{door}: was at {record.host}; if that is another kiosk, wipe its card")
            record.host = host
        hosts = {door: record.host for door, record in self.register.doors.items() if record.host}
        hosts = {d: h for d, h in hosts.items() if d in self.site.doors or h not in self.site.doors.values()}
        hosts |= {
            door: host
            for door, host in reach.hosts.items()
            if host not in hosts.values() and door not in hosts
        }
        connect = replace(reach, hosts=hosts).connect
        self.visits = {
            door: Visit(door, self.register.doors.get(door) or DoorRecord(), partial(connect, door))
            for door in hosts
        }

    @property
    def reached(self) -> dict[str, Visit]:
        return {door: visit for door, visit in self.visits.items() if visit.is_reached}

    @property
    def is_behind(self) -> bool:
        """The folder may be an older copy, so it gives no door anything until someone accepts it."""
        is_blank = any(visit.status.bundle is None for visit in self.reached.values())
        is_ahead = any(record.is_ahead for record in self.register.doors.values())
        return is_ahead or (is_blank and (self.folder / RESTORED).exists())

    def require_doors(self) -> None:
        if not (self.visits or self.register.doors):
            fault = self.access.problems[0].text if not self.access.is_readable else None
            raise EdgesigError(fault or f"{self.site.path}: it names no door; add one with `edgesig adopt`")

    def each(self, step: Callable[[Visit], T], doors: Collection[str] | None = None) -> dict[str, T]:
        """At those of `doors` that have answered, or at all that have. Faults go into the report."""
        return self._run(step, [door for door in self.reached if doors is None or door in doors])

    def withdraw(self) -> None:
        """Someone who is revoked at any door, or in the folder, ends up revoked at all and in the folder."""
        everyone = {*self.access.people, *self.register.people}

        def first(visit: Visit) -> None:
            visit.greet()
            self.mended[visit.door] = sorted(self.access.leavers - {*visit.status.revoked})
            visit.shut_out(self.access.leavers)
            visit.compare(self.register, everyone)
            self.plug(visit, visit.record.holds, release=False)

        self.note_leavers(self.access.leavers)
        self._run(first, list(self.visits))
        for door, visit in self.reached.items():
            self.learn_leavers({*visit.status.revoked} - visit.record.stopgaps, f"revoked at {door}")
            self.learn_leavers(visit.vanished, f"erased at {door}")
        self.each(lambda visit: visit.shut_out(self.access.leavers))
        self.each(lambda visit: visit.keep_receipt_key(self.folder))
        if self.register.erasures:
            self.collect()  # first, since a site may hold what the door is about to erase
            self.each(partial(finish_erasures_at, self.register))

    def catch_up(self) -> None:
        """Gives each door the bundle and the learnt ink that it missed."""
        self.each(self._catch_up)
        if any(visit.record.lacks_learnt or visit.record.unlearn for visit in self.reached.values()):
            self.share()

    def deliver(self, visit: Visit) -> None:
        if is_outdated(visit.status):
            raise EdgesigError(OUTDATED)
        try:
            erased = visit.install(self.site.bundle_of(visit.door))
        except EdgesigError as error:
            if error.code not in (Code.NO_KEY, Code.WRONG_KEY):
                raise
            adopt = f"edgesig adopt {visit.door} {visit.record.host} {self.folder}"
            raise EdgesigError(f"{error}; if that kiosk is this door, run `{adopt}`", error.code) from None
        with self._saving:  # a door knows the erased only by a hash, and so names them only now
            self.learn_leavers(erased, f"erased at {visit.door}")

    def plug(self, visit: Visit, target: Grants, release: bool = True) -> None:
        """Until a door takes a bundle with `target`, anyone to whom it gives more is revoked there."""
        record, out = visit.record, self.access.withheld | self.access.leavers
        target = {} if visit.is_another_door else {name: target[name] for name in target if name not in out}
        excess = record.holds.keys() & out if visit.is_another_door else visit.overreach(target)
        if new := excess - {*visit.status.revoked} - self.access.leavers:
            record.stopgaps |= new
            self.save()  # first, or they would pass for leavers
            visit.shut_out(new)
            self.report.note(f"{visit.door}: shut out until it has a new bundle: {', '.join(sorted(new))}")
        for user in record.stopgaps - excess - out if release else ():
            visit.lift(user)

    def note_leavers(self, users: Collection[str]) -> None:
        """Their PIN ends, and their signatures open nothing under any name."""
        register, access = self.register, self.access
        access.leavers |= {*users}
        new = {*filter(access.staff.badges.__contains__, users)} - register.leavers
        register.leavers |= new
        self._new_leavers |= new
        for user in new:
            register.pins.pop(user, None)
            register.readmitted.pop(user, None)
            if person := access.people.get(user):
                person.left, person.pin = True, None
        bar_signatures(register, new, self.signatures)
        withhold_copies(access, register, self.signatures)
        with self.reporting():
            self.save()
            if unlisted := register.leavers - read_leavers(self.folder, access.staff).names:
                add_leavers(self.folder, unlisted)
                for user in unlisted - new:
                    self.report.note(
                        f"{user}: is back in {LEAVERS_NAME}; `revoke --lift --site` admits them again"
                    )

    def learn_leavers(self, users: Collection[str], how: str) -> None:
        """Only people: a door may also list a badge, which can pass to someone else."""
        known, gone = self.access.staff.badges, self.access.leavers
        if new := sorted(
            u for u in users if u in known and u not in gone and not self.register.was_erased(u)
        ):
            self.note_leavers(new)
        for user in new:
            self.report.note(
                f"{user}: was {how}, so is now in {LEAVERS_NAME} and shut out everywhere; "
                "`revoke --lift --site` admits them again, and `forget` erases them"
            )

    def share(self) -> None:
        """Passes replay profiles and learnt ink between the doors."""
        share_profiles(self.each)
        if self.key and not self.is_behind:
            with self.reporting():
                share_learnt(self.site, self.key, self.register, self.each, self.report.note)

    def collect(self) -> None:
        if (log := self.keeper.log) is None:
            if self.reached:
                self.report.note(
                    f"the doors' logs were not collected, since {self.key_path} is not the site's key"
                )
            return
        collector = Collector(log)
        log.now = max([time.time(), *self._door_clocks()])
        self.each(lambda visit: collector.collect(visit.admin, visit.door, visit.status), self.register.doors)

    def save(self) -> None:
        with suppress(OSError), self._saving:  # the last save reports it
            write_register(self.folder, self.register)

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """For work in the folder, whose failure must not keep the doors from being told."""
        try:
            yield
        except (EdgesigError, OSError) as error:
            self.report.problems.append(Problem(cause_of(error), hint=hint_of(error)))

    def finish(self) -> None:
        self.each(lambda visit: visit.shut_out(self.access.leavers))
        self.collect()
        register, report = self.register, self.report
        with self.reporting():
            out = self._new_leavers | self.access.withheld
            if any(record.published.keys() & out for record in register.doors.values()):
                take_out(self.folder, register, self.key, out)
        with self.reporting():
            finish_erasures_here(self.folder, register, self.keeper.log)
        with self.reporting():
            self.keeper.close(self.site.log_days, self._door_clocks())
        self._name_unlisted_doors()
        for door, record in register.doors.items():
            record.answered, record.fault = door in self.reached, (self.setbacks | report.faults).get(door)
        with self.reporting():
            write_register(self.folder, register)

    def _catch_up(self, visit: Visit) -> None:
        record = visit.record
        try:
            if record.due is not None and visit.door in self.site.doors and not self.is_behind:
                self.deliver(visit)
                self.report.note(f"{visit.door}: now has the bundle that it was owed")
        except NoAnswer:
            raise
        except EdgesigError as error:  # no fault of whatever this contact is for
            self.setbacks[visit.door] = str(error)
            self.report.note(f"{visit.door}: {error}")
        finally:
            if not record.is_ahead:
                self.plug(visit, record.published, release=visit.door in self.site.doors)

    def _name_unlisted_doors(self) -> None:
        for door, record in list(self.register.doors.items()):
            if door in self.site.doors or (door in self.visits and not self.access.is_readable):
                continue
            heir = next(
                (v for v in self.reached.values() if v.record.host == record.host and v.door != door), None
            )
            if heir and heir.status.bundle and not heir.is_another_door:  # the kiosk was renamed
                self.forget_door(door)
                continue
            self.report.fail(
                door,
                f"is not in {SITE_NAME}, but may still admit people; put it back, "
                f"or run `edgesig retire {door} {self.folder}`",
            )

    def forget_door(self, door: str) -> None:
        del self.register.doors[door]
        self.register.retired.add(door)
        self.site.bundle_of(door).unlink(missing_ok=True)
        for erasure in self.register.erasures.values():
            erasure.doors.discard(door)
        if visit := self.visits.pop(door, None):
            visit.hang_up()

    def _door_clocks(self) -> list[float]:
        return [visit.status.time for visit in self.reached.values() if visit.status.time]

    def _run(self, step: Callable[[Visit], T], doors: list[str]) -> dict[str, T]:
        def at(door: str) -> T:
            try:
                return step(self.visits[door])
            except BaseException as error:
                self.visits[door].hang_up(for_good=isinstance(error, NoAnswer))  # it may be in mid-reply
                raise

        outcome = at_once(at, doors)
        for door, fault in outcome.faults.items():
            self.report.fail(door, fault)
        return outcome.answers


@contextmanager
def contact_with(
    folder: Path, key_path: Path, reach: Doors = NO_DOORS, accept: bool = False
) -> Iterator[Contact]:
    """Holds the site's lock. `reach` gives further kiosks, and how to connect."""
    if not folder.is_dir():
        raise EdgesigError(f"{folder}: no such folder")
    is_kept = is_site(folder)  # nothing is written into any other folder
    with ExitStack() as stack:
        with suppress(OSError):  # a folder that cannot be written has no other writer either
            stack.enter_context(site_lock(folder) if is_kept else nullcontext())
        contact = Contact(folder, key_path, reach, accept)
        try:
            yield contact
            if is_kept:
                contact.finish()
        finally:
            at_once(lambda door: contact.visits[door].hang_up(), contact.visits)


def check_doors(folder: Path, key_path: Path, reach: Doors = NO_DOORS) -> Report[KioskStatus]:
    with contact_with(folder, key_path, reach) as contact:
        contact.withdraw()
        contact.catch_up()
        contact.report.answers = {door: visit.status for door, visit in contact.reached.items()}
    return contact.report


def recover(folder: Path, key_path: Path, reach: Doors = NO_DOORS) -> Report[Recovered]:
    with contact_with(folder, key_path, reach) as contact:
        contact.require_doors()
        contact.withdraw()
        contact.report.answers = contact.each(lambda visit: visit.admin.ask(Recover()))
        contact.each(Visit.greet)
        for door, answer in contact.report.answers.items():
            contact.visits[door].record.lacks_learnt |= answer.replaced
        contact.catch_up()
    return contact.report


def unlock(folder: Path, key_path: Path, user: str | None, reach: Doors = NO_DOORS) -> Report[Unlocked]:
    """A door that does not hold the person has nothing to clear."""
    with contact_with(folder, key_path, reach) as contact:
        contact.require_doors()
        name = user and contact.access.person_named(user)
        contact.withdraw()
        contact.catch_up()
        contact.report.answers = contact.each(
            lambda visit: (
                visit.admin.ask(Unlock(name)) if not name or name in visit.record.holds else Unlocked([])
            )
        )
    return contact.report
