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

from edgesig.bundle.policy import SiteSettings
from edgesig.daemon.config import DaemonSettings
from edgesig.daemon.state import audit, database, identity, lockout
from edgesig.daemon.state.audit import Entry, Kind, PendingEntry
from edgesig.daemon.state.clock import Clock
from edgesig.daemon.state.errors import DamagedState, StateError
from edgesig.daemon.state.ledger import Ledger
from edgesig.daemon.state.records import DoorRecords
from edgesig.protocol import chain
from edgesig.protocol.records import Record, RecordKind
from edgesig.protocol.tombstones import Withdrawn

T = TypeVar("T")
Work = Callable[[Connection, float], T]  # takes the open transaction and the running time

SAVE_CLOCK_SECONDS = 10  # while someone is locked: the most that a power cut adds to their wait
TIDY_SECONDS = 3600
MAX_UNWRITTEN = 5000
PIN_ACTION = "verify_pin"

log = logging.getLogger(__name__)


async def outcome(work: Future[T]) -> T:
    """Waits for work, which is done even if the waiting is cancelled."""
    return await asyncio.shield(asyncio.wrap_future(work))


class Store:
    def __init__(self, folder: Path, settings: DaemonSettings) -> None:
        self.settings = settings
        self.site_settings = SiteSettings()
        self.clock = Clock()
        self.ledger = Ledger(folder / "ledger")
        self.database = database.Database(
            folder / database.FILE_NAME, self.ledger, lambda: self.keys.ink_cipher
        )
        self.problem: StateError | None = None  # the latest fault, until something is written
        self.charged = asyncio.Event()
        self.run_id = os.urandom(8).hex()
        self._keys_path = folder / identity.FILE_NAME
        self._keys: identity.OwnKeys | None = None
        self._thread = ThreadPoolExecutor(1, "state")
        self._unwritten: deque[PendingEntry] = deque(maxlen=MAX_UNWRITTEN)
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

    def note_unscored(self, note: PendingEntry) -> None:
        """A flood of these shares its flushes, so it cannot delay a charge."""
        self._unwritten.append(note)
        if len(self._unwritten) == 1:
            self._thread.submit(self._write_unscored)

    async def note_admin(self, *entries: Entry) -> None:
        """Administration goes on while the state is out of order, since it may be the cure."""

        def work(db: Connection, now: float) -> None:
            for entry in entries:
                self.append(db, PendingEntry(Kind.ADMIN, entry))
            self.ledger.mirror(db)

        with suppress(StateError):
            await self.run(work)

    def records(self, db: Connection) -> DoorRecords:
        return DoorRecords(db, self.keys.ink_cipher)

    def append(self, db: Connection, note: PendingEntry) -> None:
        """Keeps an erased person's name out of the log, unless the site holds its records."""
        erasures = [
            erasure
            for person in filter(None, (note.entry.person, note.entry.partner_person))
            for erasure in self.ledger.tombstones.naming(Withdrawn.ERASED, person)
        ]
        if not (self.site_settings.hold_log or all(erasure.hold for erasure in erasures)):
            note = PendingEntry(note.kind, chain.anonymous(note.entry))
        # The later date, so that no entry expires early when either is corrected.
        audit.append(db, note, self.clock.running, max(self.clock.latest_date, self.clock.steady_date or 0))

    def record_failure(self, db: Connection, entry: Entry) -> None:
        """Counts a charged attempt that did not match towards the final lock, if it was a signature."""
        person, attempt = entry.person, entry.attempt
        if not (person and attempt) or entry.action == PIN_ACTION or self.ledger.tombstones.is_erased(person):
            return
        self.records(db).add(Record(attempt, person, RecordKind.FAILURE, self.clock.latest_date))
        self.lock_if_due(db, person, entry.user)

    def lock_if_due(self, db: Connection, person: str, name: str | None) -> None:
        """The lock takes the last failure's id, so that doors which know the same make the same lock."""
        records = self.records(db)
        failures = records.in_force(RecordKind.FAILURE, person)
        if len(failures) >= self.settings.final_lock_failures and not records.is_locked(person):
            lock = Record(failures[-1].id, person, RecordKind.FINAL_LOCK, self.clock.latest_date)
            if records.would_change(lock):
                records.add(lock)
                self.note_final_lock(db, person, name, f"refused signatures: {len(failures)}")

    def note_final_lock(self, db: Connection, person: str, name: str | None, reason: str) -> None:
        entry = Entry(audit.iso_time(), "edgesig", "lock", name, "final", reason, person=person)
        self.append(db, PendingEntry(Kind.ADMIN, entry))

    def settle_abandoned(self, db: Connection) -> None:
        """Logs and counts the attempts that were charged when an earlier run of the daemon ended."""
        for note in audit.abandoned(db, self.run_id):
            self.append(db, note)
            self.record_failure(db, note.entry)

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
        self.settle_abandoned(db)
        days = min(self.settings.log_days, self.site_settings.log_days or self.settings.log_days)
        audit.expire(db, days, now, self.clock.steady_date or 0)
        for kind in Kind:
            audit.trim(db, kind, self.settings.log_entries)
        lockout.expire(db, self.settings, now)
        self.records(db).expire(self.clock.latest_date)
        self.ledger.mirror(db)
        if locks := lockout.locks(db, now):
            return min(SAVE_CLOCK_SECONDS, *(seconds + 0.1 for *_, seconds in locks))
        return self.settings.slowdown_window_seconds if lockout.any_recent(db) else TIDY_SECONDS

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
                audit.trim(db, kind, self.settings.log_entries)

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
        self.append(
            db, PendingEntry(Kind.ADMIN, Entry(audit.iso_time(), "edgesig", "restore", None, "done", reason))
        )
