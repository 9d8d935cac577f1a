"""The only conversation with a site's doors: fetch their news, and send them what they lack.

It is safe to run at any time, and needs no memory of what went wrong before. Tombstones go first, and no
fault elsewhere stops them.
"""

import time
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

import msgspec

from edgesig.bundle.keys import SiteKey
from edgesig.errors import Code, EdgesigError
from edgesig.protocol.admin import KioskStatus
from edgesig.protocol.client import Caller
from edgesig.protocol.tombstones import Withdrawn
from edgesig.site.database import Site
from edgesig.site.doors import MAX_AT_ONCE, NO_DOORS, Doors, at_once
from edgesig.site.link import DoorLink
from edgesig.site.log.store import CollectedLog
from edgesig.site.migration import migrate_sealed_data
from edgesig.site.policies import Policies
from edgesig.site.results import Problem, SiteReport, cause_of
from edgesig.site.settings import SITE_NAME
from edgesig.site.staleness import why_stale

T = TypeVar("T")

DAY = 86_400
SLOW_DOOR_SECONDS = 2.0  # after this, the other doors go on without it
UNKNOWN_DOOR = (
    f"is a door of this site that this folder does not know; add it to {SITE_NAME}, or use `retire --gone`"
)


class Sync:
    """One command's dealings with the doors. Without `key` it can only take access away."""

    def __init__(
        self, site: Site, key: SiteKey | None, reach: Doors = NO_DOORS, accept: bool = False
    ) -> None:
        """`reach` gives further kiosks, which get only tombstones, and how to connect."""
        self.site, self.key, self.accept = site, key, accept
        self.report = SiteReport[Any]()  # its faults are the doors that may lack a tombstone
        self.setbacks: dict[str, str] = {}  # why a door that has them all is still pending
        self._policies: tuple[object, Policies] | None = None
        with site.reading():
            hosts = {door.name: door.host for door in site.doors.each() if door.host}
        others = {
            name: host for name, host in reach.hosts.items() if not {name, host} & {*hosts, *hosts.values()}
        }
        connect = replace(reach, hosts=hosts | others).connect
        self.log = CollectedLog(site, key) if key else None
        self.links = {
            name: DoorLink(site, name, key, partial(connect, name), self.report.note, is_door=name in hosts)
            for name in hosts | others
        }

    def __enter__(self) -> "Sync":
        return self

    def __exit__(self, *_: object) -> None:
        at_once(lambda name: self.links[name].hang_up(), self.links)

    @property
    def statuses(self) -> dict[str, KioskStatus]:
        """Of the doors that have answered."""
        return {name: link.status for name, link in self.links.items() if link.status}

    @property
    def done_doors(self) -> list[str]:
        """Those that have answered, and have every tombstone."""
        return [name for name in self.statuses if name not in self.report.faults]

    @property
    def policies(self) -> Policies:
        with self.site.reading():
            if self._policies is None or self._policies[0] != self.site.version:
                self._policies = self.site.version, Policies(self.site, time.time())
            return self._policies[1]

    def run(self, errand: Callable[[Caller, str], T] | None = None) -> dict[str, T]:
        """`errand` is done at each door as soon as its news has been fetched, and its answers are given."""
        answers: dict[str, T] = {}

        def fetch(link: DoorLink) -> None:
            link.exchange_tombstones(self.accept)
            if errand:
                answers[link.name] = errand(link.admin, link.name)
            with self._as_setback(link):
                link.fetch(self.log)

        if self.key:
            with self._reporting():
                migrate_sealed_data(self.site, self.key)
        self.report.faults.clear()
        self.setbacks.clear()
        self._fetch_from_all(fetch)
        self._deliver(self.links)
        with self._reporting():
            self._finish()
        return {name: answers[name] for name in self.links if name in answers}

    def each(self, step: Callable[[DoorLink], T], names: Collection[str]) -> dict[str, T]:
        """Does it at these doors at the same time. A fault ends the conversation with that door."""
        outcome = at_once(lambda name: step(self.links[name]), names)
        for name, fault in outcome.faults.items():
            self.report.fail(name, fault)
            self.links[name].hang_up()
        return outcome.answers

    def conclude(self, must_be_current: bool) -> SiteReport[Any]:
        """With `must_be_current`, a door that is pending is a fault, and otherwise only worth a note."""
        for name, setback in self.setbacks.items():
            if must_be_current:
                self.report.fail(name, setback)
            else:
                self.report.note(f"{name}: {setback}")
        self.report.faults = dict(sorted(self.report.faults.items()))
        return self.report

    def _fetch_from_all(self, fetch: Callable[[DoorLink], None]) -> None:
        """If some doors are slow, the others get their policies meanwhile."""
        if len(self.links) == 1:  # on this thread, where Ctrl-C and a password prompt reach it
            self.each(fetch, self.links)
            return
        with ThreadPoolExecutor(MAX_AT_ONCE) as threads:
            fetches = {threads.submit(self.each, fetch, [name]): name for name in self.links}
            done, slow = wait(fetches, SLOW_DOOR_SECONDS)
            if slow:
                self._deliver([fetches[each] for each in done])
        for each in fetches:
            each.result()

    def _deliver(self, names: Collection[str]) -> None:
        reached = [name for name in names if name not in self.report.faults]
        with self._reporting():
            held_back = self._held_back(reached)

            def deliver(link: DoorLink) -> None:
                link.pass_on_tombstones()
                if link.is_door:
                    with self._as_setback(link):
                        link.deliver(lambda: self.policies, held_back.get(link.name))

            self.each(deliver, reached)

    def _held_back(self, reached: list[str]) -> dict[str, Problem]:
        """The doors that get no policy, since this database may be an outdated copy."""
        links = {name: self.links[name] for name in reached if self.links[name].is_door}
        held_back, changes = why_stale(self.site, links, lambda: self.policies, self.accept)
        self.report.needs_accept, self.report.changes = bool(held_back), changes
        return held_back

    @contextmanager
    def _as_setback(self, link: DoorLink) -> Iterator[None]:
        try:
            yield
        except (EdgesigError, OSError) as error:
            self.setbacks[link.name] = cause_of(error)
            link.hang_up()  # it may be in the middle of a reply

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except (EdgesigError, OSError) as error:
            self.report.problems.append(Problem(cause_of(error)))

    def _finish(self) -> None:
        site = self.site
        for name, status in self.statuses.items():
            for warning in status.warnings:
                if warning.code == Code.ERASURE_UNFINISHED:
                    self.setbacks[name] = warning.text
                elif warning.code == Code.STATE_UNWRITABLE:  # a restart would undo what it was just told
                    self.report.fail(name, warning.text)
        with site.transaction():
            for door in site.doors.each():
                if not door.host:
                    self.report.fail(door.name, UNKNOWN_DOOR)
                elif not door.is_listed:
                    self.setbacks[door.name] = f"is not in {SITE_NAME}, and gets only withdrawals"
                fault = self.report.faults.get(door.name)
                if not fault and door.name in self.links and self.policies.is_pending(door):
                    self.setbacks.setdefault(
                        door.name, "does not yet hold all that it should; run `edgesig publish`"
                    )
                answered = door.name in self.links and self.links[door.name].has_answered
                site.update_door(door.name, answered=answered, fault=fault or self.setbacks.get(door.name))
        if self.log:
            self._tidy_log(self.log)

    def _tidy_log(self, log: CollectedLog) -> None:
        site = self.site
        log.take_journal()
        with site.transaction():
            for key, each in list(site.withdrawals.items()):
                tombstone = each.tombstone
                is_due = tombstone.kind is Withdrawn.ERASED and not (each.is_log_erased or each.is_lifted)
                if is_due and tombstone.key not in site.people:
                    if not tombstone.hold:
                        log.erase(tombstone.key, tombstone.aliases)
                    site.withdrawals.put(key, msgspec.structs.replace(each, is_log_erased=True))
            days = site.state.settings.log_days
        dates = [status.steady_date for status in self.statuses.values() if status.steady_date]
        if days and dates:  # no one clock deletes anything
            log.expire(min(time.time(), max(dates)) - days * DAY)
