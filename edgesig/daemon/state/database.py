"""The SQLite file: its schema, durable transactions, and what its faults mean."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from edgesig.daemon.state.ledger import Ledger
from edgesig.errors import EdgesigError
from edgesig.private import sync_folder

VERSION = 1
SCHEMA = f"""
BEGIN;
CREATE TABLE clock (seconds REAL NOT NULL) STRICT;
INSERT INTO clock VALUES (0);
CREATE TABLE failures (user TEXT PRIMARY KEY, count INTEGER NOT NULL, locked_until REAL NOT NULL) STRICT;
CREATE TABLE recent_failures (user TEXT NOT NULL, at REAL NOT NULL) STRICT;
CREATE TABLE history (id INTEGER PRIMARY KEY, user TEXT NOT NULL, profile BLOB NOT NULL) STRICT;
CREATE INDEX history_by_user ON history (user);
CREATE TABLE log (
    id INTEGER PRIMARY KEY, kind TEXT NOT NULL, time REAL NOT NULL, peer TEXT NOT NULL,
    action TEXT NOT NULL, user TEXT, outcome TEXT NOT NULL, reason TEXT
) STRICT;
CREATE INDEX log_by_kind ON log (kind);
PRAGMA user_version = {VERSION};
COMMIT;
"""
SETTINGS = """
PRAGMA journal_mode = WAL;  -- one flush a commit
PRAGMA synchronous = FULL;
PRAGMA secure_delete = ON;
PRAGMA temp_store = MEMORY;
PRAGMA cache_size = -256;
PRAGMA wal_autocheckpoint = 100;
PRAGMA journal_size_limit = 0;
"""
JOURNALS = ("-wal", "-shm")
DISK_FAULTS = {
    sqlite3.SQLITE_FULL: "the disk is full; make room",
    sqlite3.SQLITE_READONLY: "it is read-only; check the mount and the file's owner",
    sqlite3.SQLITE_CANTOPEN: "it cannot be opened for writing; check the mount and the file's owner",
    sqlite3.SQLITE_IOERR: "the disk refuses to read or write; check that it is neither full nor read-only",
    sqlite3.SQLITE_BUSY: "another program has locked it; close that program",
}


class StateError(EdgesigError):
    """The state cannot be trusted or written, so no door opens."""


class DamagedState(StateError):
    def __init__(self, path: Path, cause: object) -> None:
        super().__init__(f"{path}: the state is damaged ({cause}); run: edgesig recover")


class Database:
    """Opens afresh after any fault, so that a disk which is mended needs no restart. For one thread."""

    def __init__(self, path: Path, ledger: Ledger) -> None:
        self.path = path
        self.ledger = ledger
        self.connection: sqlite3.Connection | None = None
        self.as_we_left_it: object = None

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with self._session() as connection, connection:
            yield connection

    def scrub(self) -> None:
        """Leaves deleted rows in no free page, journal or damaged copy."""
        for suffix in ("", *JOURNALS):
            self._file(f".damaged{suffix}").unlink(missing_ok=True)
        with self._session() as connection:
            connection.execute("VACUUM")
            busy, *_ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
            if busy:
                raise StateError(f"{self.path}: {DISK_FAULTS[sqlite3.SQLITE_BUSY]}")

    def replace(self) -> None:
        """Starts an empty database, and keeps the old one beside it for whoever wants to read its log."""
        self.close()
        for suffix in (*JOURNALS, ""):
            with suppress(FileNotFoundError):
                self._file(suffix).replace(self._file(f".damaged{suffix}"))
        with self._session(fresh=True):
            sync_folder(self.path.parent)

    def close(self) -> None:
        if self.connection:
            self.connection.close()
            self.connection = None

    @contextmanager
    def _session(self, fresh: bool = False) -> Iterator[sqlite3.Connection]:
        try:
            # SQLite would go on from its cache after someone deleted or overwrote the file.
            if not (self.connection and self.path.exists() and self._look() == self.as_we_left_it):
                self._open(fresh or not self.ledger.had_database)
            assert self.connection
            try:
                yield self.connection
            finally:
                self.as_we_left_it = self._look()
        except (sqlite3.Error, OSError, StateError, UnicodeDecodeError) as error:
            self.close()
            raise self._explained(error) from None

    def _open(self, may_create: bool) -> None:
        self.close()
        if may_create:
            self.path.touch(0o600)
        elif not self.path.exists():
            raise DamagedState(self.path, "the file is gone")
        self.connection = connection = sqlite3.connect(self.path, timeout=1)
        (version,) = connection.execute("PRAGMA user_version").fetchone()
        if version > VERSION:
            raise StateError(f"{self.path}: state version {version} is newer than this edgesig; upgrade it")
        if version != VERSION and not may_create:
            raise DamagedState(self.path, "it is empty")
        connection.executescript(SETTINGS + (SCHEMA if version != VERSION else ""))
        if connection.execute("PRAGMA integrity_check(1)").fetchone() != ("ok",):
            raise DamagedState(self.path, "it fails SQLite's integrity check")
        self.ledger.note_database()

    def _look(self) -> object:
        files = [path.stat() for path in (self.path, self._file("-wal")) if path.exists()]
        return [(file.st_ino, file.st_size, file.st_ctime_ns) for file in files]

    def _file(self, suffix: str) -> Path:
        return Path(f"{self.path}{suffix}")

    def _explained(self, error: Exception) -> StateError:
        if isinstance(error, StateError):
            return error
        if isinstance(error, OSError):
            return StateError(f"{self.path}: the state cannot be stored: {error.strerror}")
        if cause := DISK_FAULTS.get(getattr(error, "sqlite_errorcode", 0) & 0xFF):
            return StateError(f"{self.path}: the state cannot be stored: {cause}")
        return DamagedState(self.path, error)
