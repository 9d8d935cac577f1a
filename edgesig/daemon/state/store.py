"""The stored state, kept by one thread so that no flush holds up the pen. Work is done in the order given."""

import asyncio
import logging
import os
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from sqlite3 import Connection
from typing import TypeVar

from edgesig.bundle.contents import DEFAULT_SETTINGS
from edgesig.daemon.config import Policy
from edgesig.daemon.state import audit, database, identity, inks, leavers, lockout
from edgesig.daemon.state.audit import Entry, Kind, Note
from edgesig.daemon.state.clock import Clock, confirmed_date
from edgesig.daemon.state.errors import DamagedState, StateError
from edgesig.daemon.state.ledger import Ledger
from edgesig.protocol import chain

T = TypeVar("T")
Work = Callable[[Connection, float], T]  # takes the open transaction and the running time

SAVE_CLOCK_SECONDS = 10  # while someone is locked: the most that a power cut adds to their wait
TIDY_SECONDS = 3600
MAX_UNWRITTEN = 5000

log = logging.getLogger(__name__)


async def outcome(work: Future[T]) -> T:
    """Waits for work, which is done even if the waiting is cancelled."""
    return await asyncio.shield(asyncio.wrap_future(work))


class Store:
    def __init__(self, folder: Path, policy: Policy) -> None:
        self.policy = policy
        self.site_settings = DEFAULT_SETTINGS
        self.clock = Clock()
        self.ledger = Ledger(folder / "ledger")
        self.database = database.Database(folder / database.FILE_NAME, self.ledger)
        self.problem: StateError | None = None  # the latest fault, until something is written
        self.charged = asyncio.Event()
        self.run_id = os.urandom(8).hex()
        self._keys_path = folder / identity.FILE_NAME
        self._keys: identity.OwnKeys | None = None
        self._thread = ThreadPoolExecutor(1, "state")
        self._unwritten: deque[Note] = deque(maxlen=MAX_UNWRITTEN)
        if self.ledger.was_missing and self._keys_path.exists():  # not a new kiosk
            self.ledger.note_database()
        self.start(lambda db, now: None).exception()  # takes back what the ledger has lost

    @property
    def keys(self) -> identity.OwnKeys:
        if self._keys is None:
            raise self.problem or StateError("the kiosk has no key of its own yet")
        return self._keys

    def start(self, work: Work[T], write: bool = False, flush: bool = True) -> Future[T]:
        """`write` saves the clock even if `work` changes nothing."""
        return self._thread.submit(self._transact, work, write, flush)

    async def run(self, work: Work[T], write: bool = False, flush: bool = True) -> T:
        return await outcome(self.start(work, write, flush))

    def note_unscored(self, note: Note) -> None:
        """A flood of these shares its flushes, so it cannot delay a charge."""
        self._unwritten.append(note)
        if len(self._unwritten) == 1:
            self._thread.submit(self._write_unscored)

    async def note_admin(self, *entries: Entry) -> None:
        """Administration goes on while the state is out of order, since it may be the cure."""

        def work(db: Connection, now: float) -> None:
            for entry in entries:
                self.append(db, Note(Kind.ADMIN, entry))
            self.ledger.mirror(db)

        with suppress(StateError):
            await self.run(work)

    def append(self, db: Connection, note: Note) -> None:
        """Puts a leaver's name to their badge, and keeps an erased person's out."""
        erased = any(name and self.ledger.is_erased(name) for name in (note.entry.user, note.entry.partner))
        if note.kind is Kind.UNKNOWN and note.entry.user:
            for holder in leavers.holders(db, note.entry.user):
                note.amend(user=holder, badge=note.entry.user, reason="revoked")
                note.kind, erased = Kind.SHUT_OUT, holder is None
        if erased and not self.site_settings.hold_log:
            note = Note(note.kind, chain.anonymous(note.entry))
        audit.append(db, note, self.clock.running, self.clock.latest_date)

    async def scrub(self, rebuild: bool = False) -> None:
        await outcome(self._thread.submit(self.database.scrub, rebuild))

    async def recover(self) -> bool:
        """Replaces what is damaged."""
        return await outcome(self._thread.submit(self._recover))

    async def tidy(self) -> float:
        """Expires what is old, and tells when to do so again."""
        with suppress(StateError):
            return min(TIDY_SECONDS, await self.run(self._tidy, write=True))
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
        self._thread.submit(self.database.close)
        self._thread.shutdown()

    def _tidy(self, db: Connection, now: float) -> float:
        for note in audit.abandoned(db, self.run_id):
            self.append(db, note)
        days = min(self.policy.log_days, self.site_settings.log_days or self.policy.log_days)
        audit.expire(db, days, now, confirmed_date(db))
        for kind in Kind:
            audit.trim(db, kind, self.policy.log_entries)
        lockout.expire(db, self.policy, now)
        inks.expire(db, now)
        self.ledger.mirror(db)
        if locks := lockout.locks(db, now):
            return min(SAVE_CLOCK_SECONDS, *(lock.seconds + 0.1 for lock in locks))
        return self.policy.slowdown_window_seconds if lockout.any_recent(db) else TIDY_SECONDS

    def _recover(self) -> bool:
        replaced = False
        try:
            self._keys = identity.load_own_keys(self._keys_path)
        except DamagedState:
            self._keys_path.unlink()
            self._keys, replaced = None, True
        self.database.close()  # opening checks all of it
        try:
            self._transact(lambda db, now: None, write=True)
        except DamagedState:
            self.database.replace()
            self.problem, replaced = None, True
        return replaced

    def _write_unscored(self) -> None:
        notes = []
        while self._unwritten:
            notes.append(self._unwritten.popleft())

        def work(db: Connection, now: float) -> None:
            for note in notes:
                self.append(db, note)
            for kind in {note.kind for note in notes}:
                audit.trim(db, kind, self.policy.log_entries)

        self._transact(work)

    def _transact(self, work: Work[T], write: bool = False, flush: bool = True) -> T:
        try:
            self._keys = self._keys or identity.load_own_keys(self._keys_path)
            with self.database.transaction(flush) as db:
                changes = db.total_changes
                self.clock.load(db)
                if lost := self.ledger.merge(db):
                    self._note_restored(db, lost)
                result = work(db, self.clock.running)
                if write or self.problem or db.total_changes != changes:
                    self.clock.save(db)
        except StateError as error:
            if str(error) != str(self.problem):
                log.error("no door opens: %s", error)
            self.problem = StateError(error, error.code)  # without the traceback, and all that it holds
            raise
        self.problem = None
        return result

    def _note_restored(self, db: Connection, count: int) -> None:
        reason = f"revocations that were gone from ledger/: {count}"
        log.warning("restored %s", reason)
        self.append(db, Note(Kind.ADMIN, Entry(audit.iso_time(), "edgesig", "restore", None, "done", reason)))
