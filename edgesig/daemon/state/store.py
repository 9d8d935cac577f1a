"""The stored state, kept by one thread so that no flush holds up the pen. Work is done in the order given."""

import asyncio
import logging
import math
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from sqlite3 import Connection
from typing import TypeVar

from edgesig.daemon.config import Policy
from edgesig.daemon.state import audit, lockout
from edgesig.daemon.state.audit import Entry, Kind
from edgesig.daemon.state.database import DamagedState, Database, StateError
from edgesig.daemon.state.ledger import Ledger

T = TypeVar("T")
Work = Callable[[Connection, float], T]  # takes the open transaction and the running time

SAVE_CLOCK_SECONDS = 10  # while someone is locked: the most that a power cut adds to their wait
TIDY_SECONDS = 3600
MAX_UNWRITTEN = 1000

log = logging.getLogger(__name__)


async def outcome(work: Future[T]) -> T:
    """Waits for work, which is done even if the waiting is cancelled."""
    return await asyncio.shield(asyncio.wrap_future(work))


class Store:
    """Locks are timed in running time: seconds that a daemon has run on this state, whatever the date."""

    def __init__(self, folder: Path, ledger: Ledger, policy: Policy) -> None:
        self.ledger = ledger
        self.policy = policy
        self.database = Database(folder / "state.db", ledger)
        self.thread = ThreadPoolExecutor(1, "state")
        self.clock_offset = -math.inf
        self.problem: str | None = None  # the latest fault, until something is written
        self.unwritten: deque[Entry] = deque(maxlen=MAX_UNWRITTEN)
        self.charged = asyncio.Event()

    def start(self, work: Work[T], write: bool = False) -> Future[T]:
        """`write` saves the running time even if `work` changes nothing."""
        return self.thread.submit(self._transact, work, write)

    async def run(self, work: Work[T], write: bool = False) -> T:
        return await outcome(self.start(work, write))

    def note_unscored(self, entry: Entry) -> None:
        """A flood of these shares its flushes, so it cannot delay a charge."""
        self.unwritten.append(entry)
        if len(self.unwritten) == 1:
            self.thread.submit(self._write_unscored)

    async def note_admin(self, entry: Entry) -> None:
        """Administration goes on while the state is out of order, since it may be the cure."""
        with suppress(StateError):
            await self.run(lambda db, _: self.append(db, Kind.ADMIN, entry))

    def append(self, db: Connection, kind: Kind, *entries: Entry) -> int:
        """Gives the last one's row."""
        for entry in entries:
            erased = entry.user is not None and self.ledger.is_erased(entry.user)
            row = audit.append(db, kind, replace(entry, user=None) if erased else entry)
        audit.trim(db, self.policy, kind)
        return row

    async def scrub(self) -> None:
        await outcome(self.thread.submit(self.database.scrub))

    async def recover(self) -> bool:
        """Replaces the database if it is damaged."""
        try:
            await outcome(self.thread.submit(self.database.close))  # opening checks all of it
            await self.run(lambda db, now: None, write=True)
        except DamagedState:
            await outcome(self.thread.submit(self.database.replace))
            self.problem = None
            return True
        return False

    async def tidy(self) -> float:
        """Expires what is old, and tells when to do so again."""

        def work(db: Connection, now: float) -> float:
            audit.expire(db, self.policy)
            lockout.expire(db, self.policy, now)
            if locks := lockout.locks(db, now):
                return float(min(SAVE_CLOCK_SECONDS, *(lock["seconds"] + 0.1 for lock in locks)))
            return self.policy.slowdown_window_seconds if lockout.any_recent(db) else TIDY_SECONDS

        with suppress(StateError):
            return min(TIDY_SECONDS, await self.run(work, write=True))
        return TIDY_SECONDS

    async def keep_tidy(self, delay: float) -> None:
        while True:
            with suppress(TimeoutError):
                await asyncio.wait_for(self.charged.wait(), delay)
                await asyncio.sleep(SAVE_CLOCK_SECONDS)
            self.charged.clear()
            delay = await self.tidy()

    def close(self) -> None:
        self.start(lambda db, now: None, write=True)
        self.thread.submit(self.database.close)
        self.thread.shutdown()

    def _write_unscored(self) -> None:
        entries = []
        while self.unwritten:
            entries.append(self.unwritten.popleft())
        if entries:
            self._transact(lambda db, _: self.append(db, Kind.UNSCORED, *entries), write=True)

    def _transact(self, work: Work[T], write: bool) -> T:
        try:
            with self.database.transaction() as db:
                (saved,) = db.execute("SELECT total(seconds) FROM clock").fetchone()
                self.clock_offset = max(self.clock_offset, saved - time.monotonic())
                now = time.monotonic() + self.clock_offset
                changes = db.total_changes
                result = work(db, now)
                if write or self.problem or db.total_changes != changes:
                    db.execute("UPDATE clock SET seconds = ?", (now,))
        except StateError as error:
            if str(error) != self.problem:
                log.error("no door opens: %s", error)
            self.problem = str(error)
            raise
        self.problem = None
        return result
