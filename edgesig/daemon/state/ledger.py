"""What must outlast a damaged database: who is revoked, and how new a bundle has to be.

Each fact is the name of a file, so it holds whatever happens to the files' contents:

    revoked-HASH           holds the person's name, until they are erased
    erased-HASH
    sequence-KEY-NUMBER    the newest bundle that was in service under that signing key
    database               there has been a database, so a missing one is a loss and not a fresh start
"""

import hashlib
import threading
from contextlib import suppress
from pathlib import Path

from edgesig.private import private_folder, remove_partials, sync_folder, write_private


def digest(user: str) -> str:
    return hashlib.sha256(b"edgesig user\0" + user.encode()).hexdigest()


class Ledger:
    """Questions are answered from memory. Changes block on the disk."""

    def __init__(self, folder: Path) -> None:
        self.folder = private_folder(folder)
        self.facts = frozenset(entry.name for entry in folder.iterdir())
        self.changing = threading.Lock()

    def is_revoked(self, user: str) -> bool:
        return f"revoked-{digest(user)}" in self.facts or self.is_erased(user)

    def is_erased(self, user: str) -> bool:
        return f"erased-{digest(user)}" in self.facts

    def revoked(self) -> list[str]:
        """The names that are still known."""
        names = []
        for fact in self._starting("revoked-"):
            path = self.folder / fact
            name = path.read_text("utf-8", "replace") if path.exists() else ""
            names.append(name if fact == f"revoked-{digest(name)}" else "(name unreadable)")
        return sorted(names)

    def erased_count(self) -> int:
        return len(self._starting("erased-"))

    def revoke(self, user: str) -> None:
        if not self.is_erased(user):
            self._add(fact := f"revoked-{digest(user)}")
            with suppress(OSError):  # the name is only for show
                write_private(self.folder / fact, user.encode())

    def erase(self, user: str) -> None:
        self._add(f"erased-{digest(user)}")
        remove_partials(self.folder / f"revoked-{digest(user)}")
        self._remove(f"revoked-{digest(user)}")

    def lift(self, user: str) -> None:
        self._remove(f"revoked-{digest(user)}", f"erased-{digest(user)}")

    def sequence(self, key: str) -> int:
        return max((int(fact.rpartition("-")[2]) for fact in self._starting(f"sequence-{key}-")), default=0)

    def raise_sequence(self, key: str, sequence: int) -> None:
        if sequence > self.sequence(key):
            older = self._starting(f"sequence-{key}-")
            self._add(f"sequence-{key}-{sequence}")
            self._remove(*older)

    @property
    def had_database(self) -> bool:
        return "database" in self.facts

    def note_database(self) -> None:
        if not self.had_database:
            self._add("database")

    def _starting(self, prefix: str) -> list[str]:
        return [fact for fact in self.facts if fact.startswith(prefix)]

    def _add(self, fact: str) -> None:
        with self.changing:
            self.facts |= {fact}  # first, so that it holds until a restart even if the disk refuses it
        (self.folder / fact).touch(0o600)  # an empty file fits on a full disk
        sync_folder(self.folder)

    def _remove(self, *facts: str) -> None:
        for fact in facts:
            (self.folder / fact).unlink(missing_ok=True)
        sync_folder(self.folder)
        with self.changing:
            self.facts -= set(facts)
