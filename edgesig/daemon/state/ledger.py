"""What must outlast a damaged database: the tombstones, and how new a bundle has to be.

Each fact is the name of a file, so it holds whatever happens to the files' contents, and fits on a full disk:

    tombstone-FIELDS       its id, kind, key, person and hold, as JSON in base64
    revoked-HASH           a PERSON tombstone, as state 1 and 2 wrote it
    erased-HASH            an ERASED one, likewise
    erasing-HEX            the id of an ERASED tombstone whose erasure is unfinished
    sequence-KEY-NUMBER    the newest bundle that was in service under that signing key
    database               there has been a database, so a missing one is a loss and not a fresh start

A tombstone's file holds its name, and then a line for each alias. The database keeps a copy of all this, so
that either brings back the other.
"""

import base64
import os
import threading
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path
from sqlite3 import Connection

import msgspec

from edgesig.errors import EdgesigError
from edgesig.names import MAX_NAME_LENGTH, claim_digest, name_digest
from edgesig.private import private_folder, sync_folder
from edgesig.protocol.tombstones import Tombstone, Tombstones, Withdrawn, migrated_tombstone_id

MAX_FILE_NAME = 255
EARLIER_KINDS = {"revoked": Withdrawn.PERSON, "erased": Withdrawn.ERASED}
Fields = tuple[str, Withdrawn, str, str | None, bool]


class Ledger:
    """Questions are answered from memory. Changes hold there at once, and then block on the disk."""

    def __init__(self, folder: Path) -> None:
        self.was_missing = not folder.is_dir()
        self.folder = private_folder(folder)
        # These two are replaced and never changed, so that other threads may read them.
        self.facts: dict[str, str] = {}  # with each file's content
        self.tombstones = Tombstones()  # those in force
        self._by_fact: dict[str, Tombstone] = {}
        self._unsaved: set[str] = set()
        self.is_saved = True  # until the disk refuses something
        self._readmitted: Collection[str] = ()
        self._changing = threading.RLock()
        self._merged = False
        self._hold({entry.name: entry.read_text("utf-8", "replace") for entry in folder.glob("[!.]*")})

    def save(self) -> None:
        """Writes what the disk lacks, also if it was refused before."""
        with self._changing:
            try:
                if self._unsaved:
                    self._write(self._unsaved & self.facts.keys())
                    self._unsaved.clear()
            finally:
                self.is_saved = not self._unsaved

    def withdraw(self, tombstones: Iterable[Tombstone]) -> None:
        """Adds those that are new. An erasure among them counts as unfinished until `finish_erasures`."""
        facts = {}
        for tombstone in filter(self.is_new, tombstones):
            if tombstone.kind is Withdrawn.ERASED:
                facts[_erasing(tombstone)] = ""
            facts[fact_of(tombstone)] = _content(tombstone.name, tombstone.aliases)
        self._add(facts)

    def is_new(self, tombstone: Tombstone) -> bool:
        return tombstone.id not in self.tombstones.by_id and tombstone.id not in self._readmitted

    def lift(self, ids: Collection[str]) -> None:
        with self._changing:
            self._remove(*(fact for fact, tombstone in self._by_fact.items() if tombstone.id in ids))

    def readmit(self, ids: Collection[str]) -> None:
        """These tombstones no longer count, even if they come again or their files cannot be deleted."""
        with self._changing:
            self._readmitted = ids
            self._index_tombstones()

    def unfinished_erasures(self) -> list[Tombstone]:
        return [t for t in self.tombstones.of_kind(Withdrawn.ERASED) if _erasing(t) in self.facts]

    def finish_erasures(self, tombstones: Iterable[Tombstone]) -> None:
        self._remove(*map(_erasing, tombstones))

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
        """Takes back what only the database's copy has, once a run, and counts the tombstones among it."""
        if self._merged:
            return 0
        known, before = self.facts, len(self.tombstones.by_id)
        copy = db.execute("SELECT fact, name FROM ledger")
        if lost := {fact: text for fact, text in copy if fact not in known or len(text) > len(known[fact])}:
            self._add(lost)
        self._merged = True
        return len(self.tombstones.by_id) - before

    def mirror(self, db: Connection) -> None:
        """Brings the copy, and any files that were deleted meanwhile, into line."""
        with self._changing:
            uncopied, outdated = dict(self.facts), []
            for fact, text in db.execute("SELECT fact, name FROM ledger"):
                if uncopied.get(fact) == text:
                    del uncopied[fact]
                else:
                    outdated.append((fact,))
            db.executemany("DELETE FROM ledger WHERE fact = ?", outdated)
            db.executemany("INSERT INTO ledger VALUES (?, ?)", uncopied.items())
            with os.scandir(private_folder(self.folder)) as files:  # a `Path` for each takes far more memory
                self._unsaved |= self.facts.keys() - (file.name for file in files)
            self.save()

    def _hold(self, facts: dict[str, str]) -> None:
        """Takes them into memory. An erased person's name goes, whichever tombstone came first."""
        self._by_fact |= {fact: each for fact, text in facts.items() if (each := _tombstone(fact, text))}
        self.facts = self.facts | facts
        self._index_tombstones()
        if blanked := self._without_erased_names():
            self._unsaved.update(blanked)
            self._hold(blanked)

    def _index_tombstones(self) -> None:
        self.tombstones = Tombstones(t for t in self._by_fact.values() if t.id not in self._readmitted)

    def _without_erased_names(self) -> dict[str, str]:
        """The new content of each file that still names an erased person."""
        aliases = {alias for each in self.tombstones.of_kind(Withdrawn.ERASED) for alias in each.aliases}
        return {
            fact: _content(None, each.aliases)
            for fact, each in self._by_fact.items()
            if each.name
            and (
                self.tombstones.is_erased(each.owner or "")
                or ((each.owner is None or each.is_migrated) and claim_digest(each.name) in aliases)
            )
        }

    def _starting(self, prefix: str) -> list[str]:
        return [fact for fact in self.facts if fact.startswith(prefix)]

    def _add(self, facts: dict[str, str]) -> None:
        with self._changing:
            if facts:
                self._unsaved.update(facts)
                self._hold(facts)  # first, so that they count even if the disk refuses them
            self.save()

    def _write(self, facts: Iterable[str]) -> None:
        private_folder(self.folder)
        for fact in sorted(facts):  # "erasing" comes first, so that no crash leaves an erasure looking done
            (self.folder / fact).touch(0o600)  # an empty file fits on a full disk
            with suppress(OSError):  # the content bars nobody
                (self.folder / fact).write_bytes(self.facts[fact].encode())
        sync_folder(self.folder)

    def _remove(self, *facts: str) -> None:
        if not facts:
            return
        with self._changing:
            for fact in facts:
                (self.folder / fact).unlink(missing_ok=True)
            sync_folder(private_folder(self.folder))
            self.facts = {fact: self.facts[fact] for fact in self.facts.keys() - facts}
            self._by_fact = {fact: each for fact, each in self._by_fact.items() if fact in self.facts}
            self._index_tombstones()


def fact_of(tombstone: Tombstone) -> str:
    fields: Fields = tombstone.id, tombstone.kind, tombstone.key, tombstone.person, tombstone.hold
    fact = f"tombstone-{base64.urlsafe_b64encode(msgspec.json.encode(fields)).decode()}"
    if max(len(fact), len(_erasing(tombstone))) > MAX_FILE_NAME:
        raise EdgesigError("a tombstone's id or key is too long")
    return fact


def _erasing(tombstone: Tombstone) -> str:
    return f"erasing-{tombstone.id.encode().hex()}"


def _content(name: str | None, aliases: Iterable[str]) -> str:
    return "\n".join([name or "", *aliases])


def _tombstone(fact: str, text: str) -> Tombstone | None:
    prefix, _, rest = fact.partition("-")
    name, *aliases = text.split("\n")
    if prefix in EARLIER_KINDS:
        kind, key = EARLIER_KINDS[prefix], rest[:16]
        name = name if name_digest(name) == key else ""
        return Tombstone(migrated_tombstone_id(kind, key), kind, key, key, name or None, tuple(aliases))
    if prefix != "tombstone":
        return None
    try:
        id, kind, key, person, hold = msgspec.json.decode(base64.urlsafe_b64decode(rest), type=Fields)
    except (ValueError, msgspec.DecodeError):
        raise EdgesigError(f"ledger/{fact}: this edgesig cannot read that withdrawal") from None
    is_name = name.strip() and name.isprintable() and len(name) <= MAX_NAME_LENGTH
    return Tombstone(id, kind, key, person, name if is_name else None, tuple(aliases), hold)
