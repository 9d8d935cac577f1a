"""The SQLite file: durable transactions, and what its faults mean."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from edgesig.bundle.cipher import Cipher
from edgesig.daemon.state.errors import DamagedState, StateError
from edgesig.daemon.state.ledger import Ledger
from edgesig.daemon.state.schema import VERSION, migrate
from edgesig.errors import Code
from edgesig.private import sync_folder

OLDEST_SQLITE = (3, 37)  # for STRICT tables
SETTINGS = """
PRAGMA journal_mode = WAL;  -- one flush a commit
PRAGMA synchronous = FULL;
PRAGMA secure_delete = ON;
PRAGMA temp_store = MEMORY;
PRAGMA cache_size = -256;
PRAGMA wal_autocheckpoint = 100;
PRAGMA journal_size_limit = 0;
"""
FILE_NAME = "state.db"
JOURNALS = ("-wal", "-shm")
DISK_FAULTS = {
    sqlite3.SQLITE_FULL: "the disk is full; make room",
    sqlite3.SQLITE_READONLY: "it is read-only; check the mount and the file's owner",
    sqlite3.SQLITE_CANTOPEN: "it cannot be opened for writing; check the mount and the file's owner",
    sqlite3.SQLITE_IOERR: "the disk refuses to read or write; check that it is neither full nor read-only",
    sqlite3.SQLITE_BUSY: "another program has locked it; close that program",
}


class Database:
    """Opens afresh after any fault, so that a disk which is mended needs no restart. For one thread."""

    def __init__(self, path: Path, ledger: Ledger, ink_cipher: Callable[[], Cipher]) -> None:
        self.path = path
        self.ledger = ledger
        self.ink_cipher = ink_cipher  # for a migration
        self.connection: sqlite3.Connection | None = None
        self.as_we_left_it: object = None

    @contextmanager
    def transaction(self, flush: bool = True) -> Iterator[sqlite3.Connection]:
        """Without `flush` it outlasts a crash at once, but a power cut only after the next flush."""
        with self._session() as connection, connection:
            connection.execute(f"PRAGMA synchronous = {'FULL' if flush else 'NORMAL'}")
            yield connection

    def damaged_copies(self) -> list[Path]:
        return sorted(self.path.parent.glob(f"{self.path.name}.damaged*"))

    def scrub(self, rebuild: bool) -> None:
        """Leaves deleted rows in no journal. `rebuild` also clears whatever else the pages still hold."""
        with self._session() as connection:
            connection.execute("PRAGMA synchronous = FULL")
            if rebuild:
                # The copy that this makes is as large as the log.
                connection.executescript("PRAGMA temp_store = FILE; VACUUM; PRAGMA temp_store = MEMORY")
            busy, *_ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
            if busy:
                raise StateError(f"{self.path}: {DISK_FAULTS[sqlite3.SQLITE_BUSY]}")

    def replace(self) -> None:
        """Starts an empty database, and keeps the old one beside it for whoever wants to read its log."""
        self.close()
        endings = (".damaged" if number == 1 else f".damaged{number}" for number in count(1))
        free = next(e for e in endings if not any(self._file(e + s).exists() for s in ("", *JOURNALS)))
        for suffix in (*JOURNALS, ""):
            with suppress(FileNotFoundError):
                self._file(suffix).replace(self._file(free + suffix))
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
        if sqlite3.sqlite_version_info < OLDEST_SQLITE:
            needed = ".".join(map(str, OLDEST_SQLITE))
            raise StateError(
                f"this Python has SQLite {sqlite3.sqlite_version}, and edgesig needs {needed} or newer;"
                " upgrade the system",
                Code.SQLITE_TOO_OLD,
            )
        if may_create:
            self.path.touch(0o600)
        elif not self.path.exists():
            raise DamagedState(self.path, "the file is gone")
        self.connection = connection = sqlite3.connect(self.path, timeout=1)
        (version,) = connection.execute("PRAGMA user_version").fetchone()
        if version > VERSION:
            raise StateError(
                f"{self.path}: state version {version} is newer than this edgesig; upgrade it",
                Code.STATE_TOO_NEW,
            )
        if version < 1 and not may_create:
            raise DamagedState(self.path, "it is empty")
        connection.executescript(SETTINGS)
        if connection.execute("PRAGMA integrity_check(1)").fetchone() != ("ok",):
            raise DamagedState(self.path, "it fails SQLite's integrity check")
        migrate(connection, version, self.ink_cipher)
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
