"""The report for an auditor, as one page or as CSV. Both are streamed, so that any period fits in memory."""

import heapq
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from importlib.resources import files
from typing import NamedTuple

from jinja2 import Environment, PackageLoader

from edgesig import __version__
from edgesig.bundle.keys import SiteKey
from edgesig.bundle.schedule import Schedule
from edgesig.site import access_history
from edgesig.site.access_history import HeldAccess
from edgesig.site.database import Site
from edgesig.site.dates import local_time
from edgesig.site.doors import chosen_doors
from edgesig.site.log.entries import ERASED, LogEntry
from edgesig.site.log.query import Filter, Timeline, csv_time
from edgesig.spreadsheets import table_lines
from edgesig.web.console import words

CSV_COLUMNS = ("section", "door", "time", "until", "who", "what", "by", "granted")
RELEASES = {"unlocked": "lock released", "passed_on": "passed to the panel"}
RELEASE_SECONDS = 600  # longer than a door waits for a second person
ALARMS = ("alarm", "all_clear", "acknowledged", "forced", "held", "closed", "tamper", "tamper_ended", "final")
LOCKDOWNS = ("lockdown", "lift_lockdown")
CHANGED = ("done", "waiting")


class Row(NamedTuple):
    door: str
    time: float
    who: str = ""
    what: str = ""
    by: str = ""  # a login
    until: float | None = None
    granted: float | None = None


class Section(NamedTuple):
    key: str
    title: str
    rows: Callable[[], Iterator[Row]]


class AuditReport:
    def __init__(self, site: Site, key: SiteKey, period: Schedule, doors: Sequence[str] = ()) -> None:
        """Without `doors` it covers all, also those that have been removed."""
        self._site, self.period = site, period
        with site.reading():
            self._people, self._known_doors = dict(site.people.all), dict(site.doors.all)
            self._zone, retired = site.state.settings.zone, site.state.retired
            self._expired_before = site.state.log_expired_before
        self.doors = sorted(chosen_doors(site.folder, doors, {*self._known_doors, *retired}))
        wanted = Filter(doors=tuple(self.doors) if doors else (), since=period.start, before=period.end)
        self._log = Timeline(site, key, wanted)
        self._log.check()
        self.sections = [
            Section("access", "Who could open what", self._access),
            Section("entry", "Entries", self._entries),
            Section("refusal", "Refusals", self._refusals),
            Section("alarm", "Alarms and lockdowns", self._alarms),
            Section("gap", "Gaps in this record", self._gaps),
        ]

    def totals(self, door: str) -> Counter[str]:
        kinds = {
            "matched": ("match",),
            "released": tuple(RELEASES),
            "refused": words.REFUSALS,
            "alarms": ("alarm",),
        }
        return Counter(
            {name: len(self._log.where(doors=(door,), outcomes=codes)) for name, codes in kinds.items()}
        )

    def html(self, stylesheet: str | None = None) -> Iterator[str]:
        """Without the address of a `stylesheet`, the page holds its own styles."""
        pages = Environment(
            loader=PackageLoader(__package__), autoescape=True, trim_blocks=True, lstrip_blocks=True
        )
        pages.filters["time"] = lambda moment: local_time(moment) if moment else ""
        stream = pages.get_template("report.html").stream(
            report=self,
            site_name=self._site.folder.resolve().name,
            period=words.times(self.period, None) or "all time",
            made=f"{csv_time(time.time())} by edgesig {__version__}",
            stylesheet=stylesheet,
            styles=files(__package__).joinpath("static/report.css").read_text(encoding="utf-8"),
        )
        stream.enable_buffering(2000)
        return iter(stream)

    def csv_lines(self) -> Iterator[str]:
        def cells(section: Section, row: Row) -> list[str | None]:
            first, until, granted = (
                csv_time(each) if each else None for each in (row.time, row.until, row.granted)
            )
            return [section.key, row.door, first, until, row.who, row.what, row.by, granted]

        return table_lines(CSV_COLUMNS, (cells(each, row) for each in self.sections for row in each.rows()))

    def _access(self) -> Iterator[Row]:
        for door in self.doors:
            rows = map(self._access_row, access_history.held_during(self._site, door, self.period))
            yield from sorted(rows, key=lambda row: (row.who.casefold(), row.time))

    def _access_row(self, held: HeldAccess) -> Row:
        terms, person = held.terms, self._people.get(held.person)
        pin = f"PIN until {words.last_day(terms.pin_until, self._zone)}" if terms.pin_until else "PIN"
        means = " or ".join(["signature"] * terms.by_signature + [pin] * terms.by_pin)
        what = f"By {means}, {words.times(terms.schedule, self._zone) or 'at any time'}"
        name, grantor = person.name if person else ERASED, held.granted_by or "(not recorded)"
        return Row(held.door, held.since, name, what, grantor, held.until, held.granted_at)

    def _entries(self) -> Iterator[Row]:
        for door in self.doors:
            entries = self._log.where(doors=(door,), outcomes=("match", "requested", *RELEASES)).entries()
            for entry, release in _with_releases(entries):
                result = RELEASES[release.outcome] if release else "no release is logged"
                row = _row(entry, f"{words.explain(entry)}, {result}")
                yield (
                    row._replace(what=f"{row.what} for {release.who}")
                    if release and release.shown_partner
                    else row
                )

    def _refusals(self) -> Iterator[Row]:
        for entry in self._by_door((*words.REFUSALS, "refused")):
            if entry.outcome != "refused" or entry.action == "open":
                yield _row(entry, words.explain(entry) or words.outcome_of(entry.outcome).label)

    def _alarms(self) -> Iterator[Row]:
        lockdowns = (each for each in self._log.where(outcomes=CHANGED).entries() if each.action in LOCKDOWNS)
        for entry in heapq.merge(self._log.where(outcomes=ALARMS).entries(), lockdowns, key=lambda e: e.time):
            label = words.outcome_of(entry.outcome).label
            if entry.outcome == "done":
                label = "At the door" if entry.number else ""
            yield _row(entry, ": ".join(filter(None, [label, words.explain(entry)])))

    def _gaps(self) -> Iterator[Row]:
        for gap in self._log.gaps:
            yield Row(gap.door or "", gap.time, what=words.sentence(gap.text))
        for name in self.doors:
            door = self._known_doors.get(name)
            if (
                door
                and not door.answered
                and door.last_contact
                and not self.period.has_ended(door.last_contact)
            ):
                yield Row(
                    name, door.last_contact, what="Its last contact; later entries are not collected yet"
                )
        for entry in self._log.where(outcomes=CHANGED).entries():
            if entry.action == "accept_copy":
                text = f"{words.explain(entry)}; changes of access since that copy are dated here or missing"
                yield Row(entry.door, entry.time, what=text, by=entry.peer)
        if self._expired_before and (self.period.start or 0) < self._expired_before:
            yield Row("", self._expired_before, what="What is older than this has been deleted, by log_days")
        first = access_history.recorded_since(self._site) or time.time()
        if self._log.where(before=min(int(first), self.period.end or first), outcomes=("match",)):
            yield Row(
                "", first, what="Who could open what is recorded from here on; the log has earlier changes"
            )

    def _by_door(self, outcomes: tuple[str, ...]) -> Iterator[LogEntry]:
        for door in self.doors:
            yield from self._log.where(doors=(door,), outcomes=outcomes).entries()


def _with_releases(entries: Iterator[LogEntry]) -> Iterator[tuple[LogEntry, LogEntry | None]]:
    """Pairs each match or opening from afar with the release that it led to, if there was one."""
    recent: deque[tuple[LogEntry, LogEntry | None]] = deque()
    for entry in entries:
        while recent and recent[0][0].time < entry.time - RELEASE_SECONDS:
            yield recent.popleft()
        if entry.outcome not in RELEASES:
            recent.append((entry, None))
            continue
        people = [(entry.person, entry.shown_user)]
        people += [(entry.partner_person, entry.shown_partner)] * bool(entry.shown_partner)
        for at in reversed(range(len(recent))):
            earlier, release = recent[at]
            if release is None and (who := (earlier.person, earlier.shown_user)) in people:
                recent[at] = earlier, entry
                people.remove(who)
    yield from recent


def _row(entry: LogEntry, what: str) -> Row:
    who = f"{entry.who} ({entry.badge})" if entry.badge and entry.badge != entry.user else entry.who
    return Row(entry.door, entry.time, who, what, entry.peer if words.is_change(entry) else "")
