"""The collected log during one contact with the doors."""

import time
from collections.abc import Collection
from pathlib import Path

from edgesig.bundle.keys import SiteKey
from edgesig.protocol.client import present_login
from edgesig.site.log.segments import LogEntry
from edgesig.site.log.store import DAY, CollectedLog, log_folders
from edgesig.site.register import Register


class LogKeeper:
    """Without the site's key it keeps nothing, and the doors' entries wait for a later contact."""

    def __init__(self, folder: Path, register: Register) -> None:
        self.folder, self.register = folder, register
        self.log: CollectedLog | None = None

    def open(self, key: SiteKey, is_in_service: bool = False) -> None:
        """A mistyped --key must not begin a second log."""
        keys = [folder.name for folder in log_folders(self.folder)]
        if self.log is None and (is_in_service or not keys or key.fingerprint in keys):
            self.log = CollectedLog(self.folder, key, self.register.log_revisions.get(key.fingerprint, 0))

    def record(self, door: str, action: str, user: str | None, reason: str, outcome: str = "done") -> None:
        """What the site itself did."""
        if self.log:
            now = int(time.time())  # as doors give it, so that one second's entries keep their order
            self.log.append([LogEntry(now, door, present_login(), action, user, outcome, reason)])

    def record_owed(self, reached: Collection[str], action: str, user: str | None) -> None:
        """A door that is down will log it later, under the login of whoever reaches it."""
        for door in self.register.doors.keys() - {*reached}:
            self.record(door, action, user, "owed to the door", "waiting")

    def close(self, days: int | None, door_clocks: Collection[float]) -> None:
        if self.log:
            if days and door_clocks:  # no one clock deletes anything
                self.log.expire(min(time.time(), max(door_clocks)) - days * DAY)
            self.log.save()
            self.register.log_revisions[self.log.folder.name] = self.log.head.revision
