"""Takes a door's new entries into the collected log, and checks the door's chain on the way."""

import threading
from collections import Counter
from collections.abc import Iterable
from datetime import datetime

from edgesig.protocol.admin import Entries, Entry, KioskStatus, Log
from edgesig.protocol.chain import is_intact
from edgesig.protocol.client import Caller
from edgesig.site.doors import is_first_release
from edgesig.site.log.segments import LogEntry
from edgesig.site.log.store import CollectedLog, Cursor


def log_entry(door: str, entry: Entry) -> LogEntry:
    shared = {name: getattr(entry, name) for name in LogEntry.__struct_fields__[2:]}
    return LogEntry(datetime.fromisoformat(entry.time).timestamp(), door, **shared)


class Collector:
    """Doors may be collected from at the same time."""

    def __init__(self, log: CollectedLog) -> None:
        self.log = log
        self._lock = threading.Lock()

    def collect(self, admin: Caller, door: str, status: KioskStatus) -> None:
        cursors = self.log.head.cursors
        if is_first_release(status):  # it numbers nothing, so all of its log is read each time
            self._take(door, self._collected(door), admin.follow(Log()))
            return
        if status.log is None:  # its state is damaged, which is among its problems
            return
        known = Counter[object]()
        if door not in cursors:
            known = self._collected(door)  # from before it was upgraded
        elif cursors[door].log != status.log.id:
            self.log.add_gap(door, "the door began a new log; what it held since the last contact is lost")
        elif cursors[door].number > status.log.number:
            self.log.add_gap(door, "the door's log has gone back, or lost its last entries", is_damage=True)
            known = self._collected(door)
        if door not in cursors or cursors[door].log != status.log.id or known:
            cursors[door] = Cursor(status.log.id)
        self._take(door, known, admin.follow(Log(after=cursors[door].number)))

    def _take(self, door: str, known: Counter[object], pages: Iterable[Entries]) -> None:
        for page in pages:
            with self._lock:
                for entry in page.entries:
                    taken = log_entry(door, entry)
                    if entry.number:
                        self._follow(door, entry, taken.time)
                    if known and known[_likeness(taken)] > 0:
                        known[_likeness(taken)] -= 1
                    else:
                        self.log.append([taken])

    def _follow(self, door: str, entry: Entry, moment: float) -> None:
        cursor = self.log.head.cursors[door]
        if (missing := entry.number - cursor.number - 1) > 0:
            self.log.add_gap(door, f"{missing} entries had left the door before they were collected", moment)
        if not is_intact(entry) or (not missing and cursor.hash and entry.previous != cursor.hash):
            self.log.add_gap(
                door, f"entry {entry.number} or the one before was changed at the door", moment, True
            )
        self.log.head.cursors[door] = Cursor(cursor.log, entry.number, entry.hash)

    def _collected(self, door: str) -> Counter[object]:
        with self._lock:
            return Counter(_likeness(entry) for entry in self.log.entries(door) if entry.door == door)


def _likeness(entry: LogEntry) -> object:
    """Of what neither an erasure nor an upgrade changes."""
    return int(entry.time), entry.action
