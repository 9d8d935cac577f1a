"""site.db, the one source of truth about a site."""

import os
import sqlite3
import threading
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Generic, Self, TypeVar

import msgspec
from msgspec.structs import replace

from edgesig.bundle.policy import Policy
from edgesig.errors import EdgesigError
from edgesig.private import private_folder
from edgesig.protocol.client import present_login
from edgesig.protocol.tombstones import Tombstones
from edgesig.site import schema
from edgesig.site.model import BuiltTemplate, Door, Person, SiteState, Withdrawal

T = TypeVar("T")

OWN_FOLDER = ".site"  # hidden, since any other folder is a person's
DATABASE = f"{OWN_FOLDER}/site.db"
WAIT_SECONDS = 60  # for another command's transaction


class StorageError(EdgesigError):
    """The database cannot be read or written. A transaction that meets this has changed nothing."""


class Documents(Mapping[str, T], Generic[T]):
    """A table of documents. It is read whole on first use, and each change is written through."""

    def __init__(self, db: sqlite3.Connection, table: str, kind: type[T]) -> None:
        self._db, self._table = db, table
        self._decoder = msgspec.json.Decoder(kind)
        self._loaded: dict[str, T] | None = None
        self.version = 0  # rises whenever the documents may have changed

    @property
    def all(self) -> dict[str, T]:
        if self._loaded is None:
            rows = self._db.execute(f"SELECT key, body FROM {self._table} ORDER BY rowid")
            self._loaded = {key: self._decoder.decode(body) for key, body in rows}
        return self._loaded

    def __getitem__(self, key: str) -> T:
        return self.all[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self.all)

    def __len__(self) -> int:
        return len(self.all)

    def each(self) -> list[T]:
        return list(self.all.values())

    def put(self, key: str, document: T) -> None:
        assert self._db.in_transaction
        if self.all.get(key) != document:
            self._db.execute(
                f"INSERT INTO {self._table} VALUES (?1, ?2) ON CONFLICT DO UPDATE SET body = ?2",
                (key, msgspec.json.encode(document)),
            )
            self.all[key] = document
            self.version += 1

    def remove(self, key: str) -> None:
        assert self._db.in_transaction
        self._db.execute(f"DELETE FROM {self._table} WHERE key = ?", (key,))
        self.all.pop(key, None)
        self.version += 1

    def read_again(self) -> None:
        self._loaded = None
        self.version += 1


class Site:
    """One open database. Threads may share it, if each works inside `transaction` or `reading`."""

    def __init__(self, folder: Path, is_temporary: bool = False) -> None:
        """A temporary database serves a folder that is only exported, and leaves nothing in it."""
        self.folder, self.path, self.is_temporary = folder, folder / DATABASE, is_temporary
        self._lock = threading.RLock()
        self._data_version = None
        self._tables: dict[str, Documents[Any]] = {}
        self._tombstones = -1, Tombstones()
        if not is_temporary and not self.path.exists():
            private_folder(self.path.parent)
            os.close(os.open(self.path, os.O_CREAT | os.O_WRONLY, 0o600))
        with self._reporting():
            self.db = sqlite3.connect(
                "" if is_temporary else self.path, WAIT_SECONDS, isolation_level=None, check_same_thread=False
            )
            self.db.execute("PRAGMA secure_delete = ON")  # what is erased must not linger in free pages
        self._state = self.documents("state", SiteState)
        self.people = self.documents("people", Person)
        self.withdrawals = self.documents("withdrawals", Withdrawal)
        self.doors = self.documents("doors", Door)
        self.acknowledged = self.documents("acknowledged", Policy)  # what each door last confirmed
        self.templates = self.documents("templates", BuiltTemplate)
        self._migrate()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.db.close()

    def documents(self, table: str, kind: type[T]) -> Documents[T]:
        return self._tables.setdefault(table, Documents(self.db, table, kind))

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Commits all that the block changes, or nothing. Inside another, it is part of that one."""
        with self._begun("IMMEDIATE"):
            yield

    @contextmanager
    def reading(self) -> Iterator[None]:
        """The block sees one state of the database. Writers wait for it, so keep it short."""
        with self._begun("DEFERRED"):
            yield

    @property
    def state(self) -> SiteState:
        return self._state.get("site") or SiteState()

    @property
    def tombstones(self) -> Tombstones:
        if self._tombstones[0] != self.withdrawals.version:
            in_force = (each.tombstone for each in self.withdrawals.each() if not each.is_lifted)
            self._tombstones = self.withdrawals.version, Tombstones(in_force)
        return self._tombstones[1]

    @property
    def version(self) -> tuple[object, ...]:
        """Changes whenever a door's policy may."""
        state = self.state
        published = [door.name for door in self.doors.each() if door.is_published]
        tables = self.people, self.withdrawals, self.templates
        return *(table.version for table in tables), state.settings, state.timezone, state.scoring, published

    def update_state(self, **fields: Any) -> None:
        self._state.put("site", replace(self.state, **fields))

    def update_door(self, name: str, **fields: Any) -> None:
        if name in self.doors:  # another command may have retired it
            self.doors.put(name, replace(self.doors[name], **fields))

    def audit(
        self,
        doors: Iterable[str],
        action: str,
        person: Person | None = None,
        reason: str | None = None,
        outcome: str = "done",
    ) -> None:
        """Writes an entry for each of `doors`, in the transaction of the change that it describes."""
        assert self.db.in_transaction
        who = (person.id, person.name) if person else (None, None)
        now = int(time.time())  # as doors give it, so that one second's entries keep their order
        self.db.executemany(
            "INSERT INTO journal VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
            ((now, door, present_login(), action, *who, outcome, reason) for door in doors),
        )

    @contextmanager
    def _begun(self, mode: str) -> Iterator[None]:
        with self._lock:
            if self.db.in_transaction:
                yield
                return
            with self._reporting():
                self.db.execute(f"BEGIN {mode}")
                try:
                    (data_version,) = self.db.execute("PRAGMA data_version").fetchone()
                    if data_version != self._data_version:  # another command has changed it
                        self._data_version = data_version
                        self._read_again()
                    yield
                    self.db.execute("COMMIT")
                except BaseException:
                    self._read_again()
                    self.db.rollback()
                    raise

    def _read_again(self) -> None:
        for table in self._tables.values():
            table.read_again()

    def _migrate(self) -> None:
        with self.reading():
            version = self._schema_version()
        if version > schema.VERSION:
            raise EdgesigError(f"{self.path}: written by a newer edgesig; upgrade this one")
        if version < schema.VERSION:
            with self.transaction():
                for step in schema.STEPS[self._schema_version() :]:
                    for statement in step:
                        self.db.execute(statement)
                self.db.execute(f"PRAGMA user_version = {schema.VERSION}")

    def _schema_version(self) -> int:
        return int(self.db.execute("PRAGMA user_version").fetchone()[0])

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.OperationalError as error:
            raise StorageError(f"{self.path}: {error}") from error
        except (sqlite3.DatabaseError, msgspec.DecodeError) as error:
            raise StorageError(f"{self.path}: it is damaged ({error}); restore a backup") from error
