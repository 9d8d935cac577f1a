"""The audit trail of a site or of kiosks alone, brought up to date and read without holding it in memory."""

import heapq
import pickle
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import IO, Any

from edgesig.bundle.keys import load_site_key
from edgesig.errors import EdgesigError
from edgesig.protocol.admin import Log, Tally
from edgesig.protocol.client import Caller
from edgesig.site.database import Site
from edgesig.site.doors import NO_DOORS, Doors
from edgesig.site.likely import nearest_hint
from edgesig.site.log.entries import Gap, LogEntry, log_entry
from edgesig.site.log.query import Filter, Timeline, ranked
from edgesig.site.log.store import log_keys
from edgesig.site.migration import migrate_sealed_data
from edgesig.site.opening import open_site
from edgesig.site.operations import check_doors
from edgesig.site.results import Problem, SiteReport


@dataclass
class Trail:
    report: SiteReport[Any]
    doors: list[str]
    entries: Callable[[str | None], Iterator[LogEntry]]  # of one door or of all, oldest first
    tallies: Callable[[str | None], list[Tally]]  # of one door or of all, by name
    gaps: list[Gap] = field(default_factory=list)


@contextmanager
def site_trail(
    folder: Path, key_path: Path, wanted: Filter, last: int | None, reach: Doors = NO_DOORS
) -> Iterator[Trail]:
    report = check_doors(folder, key_path, reach)
    with open_site(folder) as site:
        if not (key_path.exists() or log_keys(site)):  # nothing was ever collected, or can be now
            with site.reading():
                hosts = {door.name: door.host for door in site.doors.each()}
            yield kiosks_trail(Doors.of(reach.hosts, reach.socket, hosts, reach.may_ask), wanted, last)
            return
        key, keys = load_site_key(key_path), log_keys(site)
        if keys and key.fingerprint not in keys:
            raise EdgesigError(f"{key_path}: the log in {folder} was collected under another key")
        migrate_sealed_data(site, key)  # the sync has done this, unless it is an earlier KEY
        (timeline := Timeline(site, key, wanted)).check()
        report.problems += [Problem(f"{g.door or folder}: {g.text}") for g in timeline.gaps if g.is_damage]
        if not timeline:
            report.notes += _doubts(site, Timeline(site, key), wanted)
        skipped = 0 if last is None else max(len(timeline) - last, 0)
        doors = dict.fromkeys([*report.answers, *timeline.doors])
        yield Trail(
            report,
            [door for door in doors if not wanted.doors or door in wanted.doors],
            lambda door: timeline.entries(offset=skipped, door=door),
            lambda door: _by_name(site, (timeline.where(doors=(door,)) if door else timeline).tallies()),
            timeline.gaps,
        )


def kiosks_trail(doors: Doors, wanted: Filter, last: int | None) -> Trail:
    """`last` counts at each kiosk."""
    is_unfiltered = wanted == Filter(doors=wanted.doors)

    def fetch(admin: Caller, door: str) -> _Spool:
        spool = _Spool()
        for page in admin.follow(Log(limit=last if is_unfiltered else None)):
            spool.add(list(filter(wanted.admits, (log_entry(door, entry) for entry in page.entries))))
        return spool

    def entries(door: str | None) -> Iterator[LogEntry]:
        spools = [report.answers[name] for name in names if door in (None, name)]
        return heapq.merge(*(spool.read(last) for spool in spools), key=lambda entry: entry.time)

    def tallies(door: str | None) -> list[Tally]:
        counts = Counter((e.user, e.outcome == "no_match") for e in entries(door) if e.is_scored)
        return ranked(Tally(user, n, n * is_refused) for (user, is_refused), n in counts.items() if user)

    report = doors.ask(fetch)
    names = [
        door for door in report.answers if doors.is_here or door.lower() in (wanted.doors or [door.lower()])
    ]
    return Trail(report, names, entries, tallies)


def _by_name(site: Site, tallies: list[Tally]) -> list[Tally]:
    """People who share a name are told apart by their ids."""
    with site.reading():
        names = {person.id: person.name for person in site.people.each()}
    counts = Counter(names.values())
    shown = {id: name if counts[name] == 1 else f"{name} (p{id})" for id, name in names.items()}
    return ranked(Tally(shown.get(each.user, each.user), each.attempts, each.refused) for each in tallies)


def _doubts(site: Site, everything: Timeline, wanted: Filter) -> Iterator[str]:
    """An auditor must not take a typing error for an empty record."""
    with site.reading():
        names = [person.name for person in site.people.each()]
    for condition, known in ("users", names), ("doors", everything.doors), ("outcomes", everything.outcomes):
        for text in getattr(wanted, condition):
            if not everything.where(**{condition: (text,)}):
                yield f"'{text}' is nowhere in the log{nearest_hint(text.lower(), {*known} - {text})}"


class _Spool:
    """One kiosk's entries in a nameless file."""

    def __init__(self) -> None:
        self._file: IO[bytes] = tempfile.SpooledTemporaryFile(4 << 20)  # noqa: SIM115
        self._pages = self._count = 0

    def add(self, entries: list[LogEntry]) -> None:
        pickle.dump(entries, self._file)
        self._pages, self._count = self._pages + 1, self._count + len(entries)

    def read(self, last: int | None) -> Iterator[LogEntry]:
        with self._file:
            self._file.seek(0)
            entries = (entry for _ in range(self._pages) for entry in pickle.load(self._file))
            yield from islice(entries, 0 if last is None else max(self._count - last, 0), None)
