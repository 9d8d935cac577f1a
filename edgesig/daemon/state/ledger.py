"""What must outlast a damaged database: who is revoked, and how new a bundle has to be.

Each fact is the name of a file, so it holds whatever happens to the files' contents:

    revoked-HASH           holds the person's name, until they are erased
    erased-HASH
    sequence-KEY-NUMBER    the newest bundle that was in service under that signing key
    database               there has been a database, so a missing one is a loss and not a fresh start

The database keeps a copy, so that either brings back the other.
"""

import hashlib
import threading
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from sqlite3 import Connection

from edgesig.private import private_folder, remove_partials, sync_folder


def digest(user: str) -> str:
    return hashlib.sha256(b"edgesig user\0" + user.encode()).hexdigest()


class Ledger:
    """Questions are answered from memory. Changes block on the disk."""

    def __init__(self, folder: Path) -> None:
        self.was_missing = not folder.is_dir()
        self.folder = private_folder(folder)
        # With each file's content. Replaced and never changed, so that other threads may read it.
        self.facts = {entry.name: _name_in(entry) for entry in folder.glob("[!.]*")}
        self._changing = threading.RLock()
        self._merged = False

    def is_revoked(self, user: str) -> bool:
        return f"revoked-{digest(user)}" in self.facts or self.is_erased(user)

    def is_erased(self, user: str) -> bool:
        return f"erased-{digest(user)}" in self.facts

    def revoked(self) -> list[str]:
        """The names that are still known."""
        named = self.facts.items()
        return sorted(name or "(name unreadable)" for fact, name in named if fact.startswith("revoked-"))

    def erased_count(self) -> int:
        return len(self._starting("erased-"))

    def revoke(self, users: Iterable[str]) -> None:
        self._add({f"revoked-{digest(user)}": user for user in users if not self.is_erased(user)})

    def erase(self, user: str) -> None:
        self._add({f"erased-{digest(user)}": ""})
        remove_partials(self.folder / f"revoked-{digest(user)}")
        self._remove(f"revoked-{digest(user)}")

    def lift(self, user: str) -> None:
        self._remove(f"revoked-{digest(user)}", f"erased-{digest(user)}")

    def sequence(self, key: str) -> int:
        return max((int(fact.rpartition("-")[2]) for fact in self._starting(f"sequence-{key}-")), default=0)

    def raise_sequence(self, key: str, sequence: int) -> None:
        if sequence > self.sequence(key):
            older = self._starting(f"sequence-{key}-")
            self._add({f"sequence-{key}-{sequence}": ""})
            self._remove(*older)

    @property
    def had_database(self) -> bool:
        return "database" in self.facts

    def note_database(self) -> None:
        if not self.had_database:
            self._add({"database": ""})

    def merge(self, db: Connection) -> int:
        """Takes back what only the database's copy has, once a run, and counts the revocations among it."""
        if self._merged:
            return 0
        copy = dict(db.execute("SELECT fact, name FROM ledger"))
        known = self.facts
        lost = {
            fact: name
            for fact, name in copy.items()
            if not (name and self.is_erased(name)) and (fact not in known or name > known[fact])
        }
        self._add(lost)
        self._merged = True
        return sum(fact.startswith(("revoked-", "erased-")) for fact in lost.keys() - known.keys())

    def mirror(self, db: Connection) -> None:
        """Brings the copy, and any files that were deleted meanwhile, into line."""
        with self._changing:
            copy = set(db.execute("SELECT fact, name FROM ledger"))
            db.executemany("DELETE FROM ledger WHERE fact = ? AND name = ?", copy - self.facts.items())
            db.executemany("INSERT INTO ledger VALUES (?, ?)", self.facts.items() - copy)
            self._add({fact: name for fact, name in self.facts.items() if not (self.folder / fact).exists()})

    def _starting(self, prefix: str) -> list[str]:
        return [fact for fact in self.facts if fact.startswith(prefix)]

    def _add(self, facts: dict[str, str]) -> None:
        if not facts:
            return
        with self._changing:
            self.facts = self.facts | facts  # first, so that it holds until a restart if the disk refuses it
            private_folder(self.folder)
            for fact, name in facts.items():
                (self.folder / fact).touch(0o600)  # an empty file fits on a full disk
                with suppress(OSError):  # the name is only for show
                    (self.folder / fact).write_bytes(name.encode())
            sync_folder(self.folder)

    def _remove(self, *facts: str) -> None:
        with self._changing:
            for fact in facts:
                (self.folder / fact).unlink(missing_ok=True)
            sync_folder(private_folder(self.folder))
            self.facts = {fact: name for fact, name in self.facts.items() if fact not in facts}


def _name_in(path: Path) -> str:
    name = path.read_text("utf-8", "replace") if path.name.startswith("revoked-") else ""
    return name if path.name == f"revoked-{digest(name)}" else ""
