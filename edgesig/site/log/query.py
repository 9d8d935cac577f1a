"""Questions to the collected log. They ask no door, and read in short pages so that writers need not wait."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta, tzinfo
from functools import cached_property, partial
from math import inf
from operator import attrgetter
from typing import Any

from edgesig.bundle.keys import SiteKey
from edgesig.bundle.schedule import Hours, Schedule
from edgesig.protocol.admin import Tally
from edgesig.site.database import Site
from edgesig.site.log.entries import Gap, LogEntry
from edgesig.site.log.tables import PAGE, Head, LogTables, alias_of
from edgesig.spreadsheets import table_lines

CSV_COLUMNS = "time door action user badge partner outcome reason peer attempt reference".split()  # noqa: SIM905
_CSV_CELLS = attrgetter(
    *(f"shown_{name}" if name in ("user", "partner") else name for name in CSV_COLUMNS[1:])
)


@dataclass(frozen=True)
class Filter:
    """An entry must meet each condition that is given, with any one of its values."""

    users: tuple[str, ...] = ()  # ids, present or former names, or badges
    doors: tuple[str, ...] = ()
    since: float | None = None
    before: float | None = None
    outcomes: tuple[str, ...] = ()
    outside: Hours | None = None  # by the site's time zone, or else by local time

    def admits(self, entry: LogEntry) -> bool:
        """For the entries of a kiosk without a site."""
        return (
            (not self.users or any(map(self._names, [entry.user, entry.badge, entry.partner])))
            and (not self.outcomes or entry.outcome in self.outcomes)
            and self.covers(entry.time)
            and not (self.outside and _is_within(entry.time, self.outside))
        )

    def covers(self, moment: float) -> bool:
        return (self.since is None or moment >= self.since) and (self.before is None or moment < self.before)

    def _names(self, claim: str | None) -> bool:
        return claim is not None and alias_of(claim) in map(alias_of, self.users)


class Timeline:
    """The entries of all doors that meet a filter, in order of time. Making one reads nothing."""

    def __init__(self, site: Site, key: SiteKey, wanted: Filter = Filter()) -> None:
        self._site, self._key, self.wanted = site, key, wanted
        self._tables = LogTables(site, key)
        self._is_checked = False

    def where(self, **conditions: Any) -> "Timeline":
        """With these fields of its filter replaced."""
        return Timeline(self._site, self._key, replace(self.wanted, **conditions))

    def __len__(self) -> int:
        return self._count

    @property
    def doors(self) -> list[str]:
        return sorted(entry.door for entry in self._samples("door").values())

    @property
    def outcomes(self) -> list[str]:
        return sorted(entry.outcome for entry in self._samples("outcome").values())

    @property
    def gaps(self) -> list[Gap]:
        """Those that collection found, and any damage that `check` or `entries` has met."""
        doors, covers = self.wanted.doors, self.wanted.covers
        return [
            gap
            for gap in self._head.gaps
            if gap.door is None or ((not doors or gap.door in doors) and covers(gap.time))
        ]

    def check(self) -> None:
        """Compares all rows of the filter's period with the chain, since a changed one may not meet it."""
        self._is_checked, changed = True, []
        since, before = self.wanted.since or -inf, self.wanted.before or inf
        for link in self._head.chain:
            if link.latest >= since and link.earliest < before and not self._tables.is_intact(link):
                changed.append(link.first)
        if changed:
            with self._site.reading():  # a writer may have changed them since the head was read
                self._head = self._tables.head()
                for link in self._head.chain:
                    if link.first in changed:
                        self._tables.check(self._head, link)

    def entries(
        self, newest_first: bool = False, offset: int = 0, limit: int | None = None, door: str | None = None
    ) -> Iterator[LogEntry]:
        """`door` picks among those that `offset` and `limit` leave."""
        order = "time DESC, number DESC" if newest_first else "time, number"
        query = f"SELECT number, door {self._rows} ORDER BY {self._unindexed}{order} LIMIT ? OFFSET ?"
        picked = f"door = {self._tables.tag('door', door)}" if door else "true"
        query, bounds = (
            f"SELECT number FROM ({query}) WHERE {picked}",
            (-1 if limit is None else limit, offset),
        )
        with self._site.reading():
            numbers = array("q", (number for (number,) in self._site.db.execute(query, bounds)))
        for start in range(0, len(numbers), PAGE):
            found = self._tables.read(page := numbers[start : start + PAGE])
            if not (self._is_checked or all(found.values())):
                self.check()
            yield from filter(None, map(found.get, page))

    def per_day(self) -> dict[date, Counter[str]]:
        """How often each outcome came on each local day."""
        outcomes = {tag: entry.outcome for tag, entry in self._samples("outcome").items()}
        days, start = {}, -inf
        while (
            first := self._tables.select(f"SELECT min(time) {self._rows} AND time >= ?", [start])[0][0]
        ) is not None:
            day = date.fromtimestamp(first)
            start = max(datetime.combine(day + timedelta(1), time.min).timestamp(), first + 1)
            query = f"SELECT outcome, count(*) {self._rows} AND time >= ? AND time < ? GROUP BY +outcome"
            counts = self._tables.select(query, [first, start])
            days[day] = Counter({outcomes[tag]: count for tag, count in counts if tag in outcomes})
        return days

    def tallies(self) -> list[Tally]:
        """People by how often their signatures are refused, worst first.

        A tally's `user` is the person's id, or the name in entries that carry no id.
        """
        refused = f"sum(outcome = {self._tables.tag('outcome', 'no_match')})"
        rows = self._tables.select(
            f"SELECT max(number), count(*), {refused} {self._rows} AND is_scored GROUP BY +person"
        )
        latest = self._tables.read([row[0] for row in rows])
        return ranked(
            Tally(user, attempts, refusals)
            for number, attempts, refusals in rows
            if (entry := latest.get(number)) and (user := entry.person or entry.user)
        )

    def csv_lines(self, newest_first: bool = False) -> Iterator[str]:
        return csv_lines(self.entries(newest_first))

    @cached_property
    def _head(self) -> Head:
        return self._tables.head()

    @cached_property
    def _count(self) -> int:
        return int(self._tables.select(f"SELECT count(*) {self._rows}")[0][0])

    @property
    def _unindexed(self) -> str:
        """A plus keeps SQLite from a column's index. A person's own index is the best by far."""
        return "+" if self.wanted.users else ""

    @cached_property
    def _rows(self) -> str:
        """The query's FROM and WHERE. Only numbers enter it."""
        wanted, plus = self.wanted, self._unindexed

        def tags(kind: str, texts: Iterable[str]) -> str:
            return ", ".join(str(self._tables.tag(kind, text)) for text in texts)

        conditions = []
        if wanted.users:
            claims = tags("claim", wanted.users)
            anyone = f"{tags('person', [*self._ids_of_users(), *wanted.users])}, {claims}"
            conditions.append(f"(person IN ({anyone}) OR partner IN ({anyone}) OR badge IN ({claims}))")
        if wanted.doors:
            conditions.append(f"{plus}door IN ({tags('door', wanted.doors)})")
        if wanted.outcomes:
            conditions.append(f"{plus}outcome IN ({tags('outcome', wanted.outcomes)})")
        conditions = conditions or [f"log = {self._tables.id}"]  # a tag finds only its own log's rows
        if wanted.since is not None:
            conditions.append(f"time >= {wanted.since}")
        if wanted.before is not None:
            conditions.append(f"time < {wanted.before}")
        if wanted.outside:
            with self._site.reading():
                zone = self._site.state.settings.zone
                self._site.db.create_function("is_outside", -1, partial(_is_outside, zone))
            conditions.append(
                f"is_outside(time, {', '.join(str(each) for span in wanted.outside for each in span)})"
            )
        return f"FROM log_entries WHERE {' AND '.join(conditions)}"

    def _ids_of_users(self) -> list[str]:
        """Also of those who were erased while the site held its log. Only digests of their names are left."""
        users, aliases = {*self.wanted.users}, {*map(alias_of, self.wanted.users)}
        with self._site.reading():
            people = self._site.people.each()
            held = [each.tombstone for each in self._site.withdrawals.each() if each.tombstone.hold]
        ids = [person.id for person in people if users & {f"p{person.id}", person.name, *person.former_names}]
        return ids + [erasure.key for erasure in held if not aliases.isdisjoint(erasure.aliases)]

    def _samples(self, column: str) -> dict[int, LogEntry]:
        """One entry for each of the column's tags in the whole log, which tells what that tag stands for."""
        samples, tag = {}, -(2**62)
        query = f"SELECT {column}, number FROM log_entries WHERE {column} > ? ORDER BY {column} LIMIT 1"
        while rows := self._tables.select(query, [tag]):
            tag, number = rows[0]
            if entry := self._tables.read([number]).get(number):
                samples[tag] = entry
        return samples


def ranked(tallies: Iterable[Tally]) -> list[Tally]:
    """Adds up each person's. They rank as if with one more success, since one refusal in one says little."""
    sums: dict[str, Counter[str]] = defaultdict(Counter)
    for tally in tallies:
        sums[tally.user].update(attempts=tally.attempts, refused=tally.refused)
    summed = [Tally(user, own["attempts"], own["refused"]) for user, own in sums.items()]
    return sorted(summed, key=lambda tally: (-tally.refused / (tally.attempts + 1), tally.user))


def csv_lines(entries: Iterable[LogEntry]) -> Iterator[str]:
    """With a header."""
    return table_lines(CSV_COLUMNS, ((csv_time(entry.time), *_CSV_CELLS(entry)) for entry in entries))


def csv_time(moment: float) -> str:
    """Local, with its offset."""
    return datetime.fromtimestamp(moment).astimezone().isoformat(" ", "seconds")


def _is_outside(zone: tzinfo | None, moment: float, *bounds: int) -> bool:
    """For SQLite, which can pass the hours only as numbers."""
    return not _is_within(moment, tuple(zip(bounds[::2], bounds[1::2], strict=True)), zone)


def _is_within(moment: float, hours: Hours, zone: tzinfo | None = None) -> bool:
    return Schedule(hours=hours).is_within_hours(datetime.fromtimestamp(moment, zone))
