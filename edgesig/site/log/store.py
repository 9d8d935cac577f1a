"""Everything that changes the collected log."""

import time
from collections import Counter
from collections.abc import Callable, Collection, Iterable

from msgspec.structs import replace

from edgesig.bundle.keys import SiteKey
from edgesig.protocol.admin import Entry, KioskStatus, Log, LogHead, Status
from edgesig.protocol.chain import is_intact
from edgesig.protocol.client import Caller
from edgesig.site.database import OWN_FOLDER, Site
from edgesig.site.log.attribution import Attribution, without
from edgesig.site.log.entries import Gap, LogEntry, log_entry
from edgesig.site.log.query import Filter, Timeline
from edgesig.site.log.tables import PAGE, Cursor, Head, LogTables

OLD_LOGS = f"{OWN_FOLDER}/log"  # release 0.2.0 kept a folder of files here for each KEY

Batch = tuple[float, list[LogEntry]]  # entries, after the time at which they were collected


def log_keys(site: Site) -> set[str]:
    """The fingerprint of each KEY under which the site has a log."""
    with site.reading():
        keys = {key for (key,) in site.db.execute("SELECT key FROM log_heads")}
    return keys | {folder.name for folder in (site.folder / OLD_LOGS).glob("[!.]*")}


class CollectedLog:
    """Each method takes its own transactions, and none holds one while it waits for a door."""

    def __init__(self, site: Site, key: SiteKey) -> None:
        self.site, self.key, self.tables = site, key, LogTables(site, key)
        self._attribution: tuple[object, Attribution] | None = None

    def collect(
        self,
        admin: Caller,
        door: str,
        status: KioskStatus,
        on_entries: Callable[[list[LogEntry]], None] = lambda _: None,
    ) -> None:
        """Takes the door's new entries, and checks its chain. Several doors may be collected from at once.

        `on_entries` gets each entry once, in the transaction that stores it.
        """
        cursor, latest = self.tables.head().cursors.get(door), status.log
        if cursor and latest and cursor.log == latest.id and cursor.number > latest.number:
            latest = admin.ask(Status()).log  # another command may have collected since `status` was given
        if latest is None:  # its state is damaged, which is among its problems
            return
        if cursor is None or cursor.log != latest.id or cursor.number > latest.number:
            cursor = self._begin_again(door, latest)
        if cursor.number == latest.number:
            return
        collected = (
            Timeline(self.site, self.key, Filter(doors=(door,))).entries() if cursor.may_repeat else ()
        )
        known = Counter(map(_likeness, collected))
        for page in admin.follow(Log(after=cursor.number)):
            with self.tables.changing() as head:
                taken = []
                for entry in page.entries:
                    if entry.number > head.cursors[door].number:
                        _follow_chain(head, entry, new := log_entry(door, entry))
                        if known[_likeness(new)]:
                            known[_likeness(new)] -= 1
                        else:
                            taken.append(self._explained(new))
                head.cursors[door].may_repeat &= head.cursors[door].number < latest.number
                self.tables.append(head, taken, self._now())
                on_entries(taken)

    def ends_at(self, door: str, latest: LogHead) -> bool:
        """Whether the door's entries have been collected exactly that far."""
        cursor = self.tables.head().cursors.get(door)
        return cursor is not None and (cursor.log, cursor.number) == (latest.id, latest.number)

    def check(self) -> None:
        """Compares every row with the chain, and keeps what it finds."""
        if changed := [link for link in self.tables.head().chain if not self.tables.is_intact(link)]:
            with self.tables.changing() as head:  # a writer may have changed them since the head was read
                for link in (each for each in head.chain if each in changed):
                    self.tables.check(head, link)

    def take_new_damage(self) -> list[Gap]:
        """Gives each break in a chain once."""
        if not self.tables.head().unreported_damage:
            return []
        with self.tables.changing() as head:
            new, head.reported = head.unreported_damage, [gap for gap in head.gaps if gap.is_damage]
        return new

    def append(self, entries: Iterable[LogEntry], collected: float | None = None) -> None:
        with self.tables.changing() as head:
            self.tables.append(head, map(self._people().attributed, entries), collected or self._now())

    def take_journal(self) -> None:
        """Moves the site's own entries into the log, once they have an outcome."""
        columns = "number, time, door, peer, action, user, outcome, reason, person"
        settled = "FROM journal WHERE outcome NOT NULL"
        while self.tables.select(f"SELECT 1 {settled} LIMIT 1"):
            with self.site.transaction():
                rows = self.tables.select(f"SELECT {columns} {settled} ORDER BY number LIMIT {20 * PAGE}")
                self.append(LogEntry(*row[1:-1], person=row[-1]) for row in rows)  # type: ignore[misc]
                self.site.db.execute(f"DELETE {settled} AND number <= ?", (rows[-1][0] if rows else 0,))

    def erase(self, person_id: str, aliases: Collection[str]) -> None:
        """The entries stay, and show that someone was there. `aliases` find those that carry no id."""
        self.take_journal()
        tags = [self.tables.tag("person", person_id), *(self.tables.tag("alias", alias) for alias in aliases)]
        listed = ", ".join(map(str, tags))
        query = f"SELECT number FROM log_entries WHERE person IN ({listed}) OR partner IN ({listed})"
        if self.tables.select(query):
            with self.tables.changing() as head:
                found = self.tables.read([number for (number,) in self.tables.select(query)])
                erased = {n: entry and without(entry, [person_id], aliases) for n, entry in found.items()}
                self.tables.rewrite(head, erased)

    def expire(self, before: float) -> None:
        """Deletes what was collected before that time."""
        if any(link.collected < before for link in self.tables.head().chain):
            with self.tables.changing() as head:
                for link in [link for link in head.chain if link.collected < before]:
                    self.tables.drop(head, link)
                head.gaps = [gap for gap in head.gaps if gap.time >= before]
                self.site.update_state(log_expired_before=before)

    def take_over(self, old_key: SiteKey) -> None:
        """Moves the log of an earlier KEY into this one."""
        if old_key == self.key:
            return
        older = LogTables(self.site, old_key)
        with self.site.transaction():
            old_head = older.head()
            for link in old_head.chain:
                older.check(old_head, link)
            self.merge(((link.collected, older.entries_of(link)) for link in old_head.chain), old_head)
            with self.tables.changing() as head:
                head.last = max(head.last, old_head.last)
            self.site.db.execute("DELETE FROM log_entries WHERE log = ?", (older.id,))
            self.site.db.execute("DELETE FROM log_heads WHERE key = ?", (old_key.fingerprint,))

    def merge(self, batches: Iterable[Batch], other: Head) -> None:
        """Adds another log's entries, but those of a door that this one has collected too."""

        def identity(entry: LogEntry) -> int:
            return hash((entry.door, entry.number, entry.time))

        with self.tables.changing() as head:
            own = {identity(entry) for entry in Timeline(self.site, self.key).entries() if entry.number}
            attributed = self._people().attributed
            for collected, entries in batches:
                new = (attributed(entry) for entry in entries if identity(entry) not in own)
                self.tables.append(head, new, collected)
            head.gaps[:0] = other.gaps
            head.reported += other.reported
            head.cursors = other.cursors | head.cursors

    def _begin_again(self, door: str, latest: LogHead) -> Cursor:
        with self.tables.changing() as head:
            last = head.cursors.get(door, Cursor())
            has_gone_back = last.log == latest.id
            if has_gone_back and last.number <= latest.number:  # another command was quicker
                return last
            if has_gone_back:
                text = "the door's log has gone back, or lost its last entries"
                head.gaps.append(Gap(door, time.time(), text, is_damage=True))
            elif last.log:
                text = "the door began a new log; what it held since the last contact is lost"
                head.gaps.append(Gap(door, time.time(), text))
            head.cursors[door] = Cursor(latest.id, may_repeat=has_gone_back or last.may_repeat)
            return head.cursors[door]

    def _explained(self, entry: LogEntry) -> LogEntry:
        """With the person and the true reason, where the door knew neither."""
        known = self._people().attributed(entry)
        if known.person and not entry.person and entry.outcome == "not_enrolled" and not entry.reason:
            return replace(known, reason=self._people().why_refused(known, self.site.people[known.person]))
        return known

    def _people(self) -> Attribution:
        if self._attribution is None or self._attribution[0] != self.site.version:
            self._attribution = self.site.version, Attribution(self.site)
        return self._attribution[1]

    def _now(self) -> float:
        """Expiry goes by the doors' steady dates, so a clock that was set back must not hasten it."""
        dates = [door.status.steady_date for door in self.site.doors.each() if door.status]
        return max(time.time(), min(filter(None, dates), default=0))


def _follow_chain(head: Head, entry: Entry, taken: LogEntry) -> None:
    """Moves the door's cursor on, and notes whatever is missing or changed."""
    cursor = head.cursors[taken.door]
    if missing := entry.number - cursor.number - 1:
        text = f"{missing} entries had left the door before they were collected"
        head.gaps.append(Gap(taken.door, taken.time, text))
    if not is_intact(entry) or (not missing and cursor.hash and entry.previous != cursor.hash):
        text = f"entry {entry.number} or the one before was changed at the door"
        head.gaps.append(Gap(taken.door, taken.time, text, is_damage=True))
    cursor.number, cursor.hash = entry.number, entry.hash


def _likeness(entry: LogEntry) -> tuple[int, str]:
    """What neither an erasure nor an upgrade of the door changes."""
    return int(entry.time), entry.action
