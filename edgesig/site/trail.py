"""The audit trail of a site or of kiosks alone, brought up to date and read without holding it in memory."""

import heapq
import pickle
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import IO, Any

from edgesig.errors import EdgesigError
from edgesig.protocol.admin import Log, Summary, Tallies
from edgesig.protocol.client import Caller
from edgesig.site.contact import check_doors
from edgesig.site.doors import NO_DOORS, Doors
from edgesig.site.likely import closest, did_you_mean
from edgesig.site.log.collecting import log_entry
from edgesig.site.log.query import Filter, Timeline, read_log
from edgesig.site.log.segments import LogEntry
from edgesig.site.log.store import Gap, log_folders
from edgesig.site.results import Problem, Report
from edgesig.site.settings import SITE_NAME, is_site, read_site


@dataclass
class Trail:
    report: Report[Any]
    doors: list[str]
    entries: Callable[[str | None], Iterator[LogEntry]]  # of one door or of all, oldest first
    gaps: list[Gap] = field(default_factory=list)


def site_trail(
    folder: Path, key_path: Path, wanted: Filter, last: int | None, reach: Doors = NO_DOORS
) -> Trail:
    _check_is_site(folder)
    if not (key_path.exists() or log_folders(folder)):  # nothing was ever collected, or can be now
        return kiosks_trail(
            Doors.of(reach.hosts, reach.socket, read_site(folder), reach.may_ask), wanted, last
        )
    report = check_doors(folder, key_path, reach)
    timeline = read_log(folder, key_path, wanted, check_all=True)
    report.problems += [
        Problem(f"{gap.door or folder}: {gap.text}") for gap in timeline.gaps if gap.is_damage
    ]
    if not timeline:
        report.notes += _doubts(timeline, wanted)
    skipped = 0 if last is None else max(len(timeline) - last, 0)
    doors = [
        door for door in dict.fromkeys([*report.answers, *timeline.doors]) if wanted.door in (None, door)
    ]
    return Trail(report, doors, lambda door: timeline.entries(offset=skipped, door=door), timeline.gaps)


def kiosks_trail(doors: Doors, wanted: Filter, last: int | None) -> Trail:
    """`last` counts at each kiosk."""
    at_kiosk = Filter(since=wanted.since, before=wanted.before, outcome=wanted.outcome)

    def fetch(admin: Caller, door: str) -> _Spool:
        spool = _Spool()
        for page in admin.follow(Log(wanted.user, last if at_kiosk == Filter() else None)):
            spool.add(list(filter(at_kiosk.admits, (log_entry(door, entry) for entry in page.entries))))
        return spool

    def entries(door: str | None) -> Iterator[LogEntry]:
        spools = [report.answers[name] for name in names if door in (None, name)]
        return heapq.merge(*(spool.read(last) for spool in spools), key=lambda entry: entry.time)

    report = doors.ask(fetch)
    names = [door for door in report.answers if wanted.door in (None, door.lower()) or doors.is_here]
    return Trail(report, names, entries)


def tallies(folder: Path | None, key_path: Path, doors: Doors) -> Report[Tallies]:
    if folder:
        _check_is_site(folder)
    if folder is None or not key_path.exists():
        doors = Doors.of(doors.hosts, doors.socket, read_site(folder), doors.may_ask) if folder else doors
        return doors.ask(lambda admin, _: admin.ask(Summary()))
    report: Report[Any] = check_doors(folder, key_path, doors)
    timeline = read_log(folder, key_path)
    names = dict.fromkeys([*report.answers, *timeline.doors])
    report.answers = {door: Tallies(timeline.where(Filter(door=door)).tallies()) for door in names}
    return report


def _check_is_site(folder: Path) -> None:
    if not is_site(folder):
        raise EdgesigError(f"{folder / SITE_NAME}: no such file; is this the site's folder?")


def _doubts(timeline: Timeline, wanted: Filter) -> Iterator[str]:
    """An auditor must not take a slip for an empty record."""
    for text in filter(None, [wanted.user, wanted.door, *wanted.outcomes]):
        if text not in timeline.texts:
            near = closest(text.lower(), [known for known in timeline.texts if known])
            yield f"'{text}' is nowhere in the log{did_you_mean([near] if near else [])}"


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
