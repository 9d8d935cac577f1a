"""The collected log's rows in site.db, and the sealed head that chains them.

Each row holds one sealed entry, its time, and keyed hashes ("tags") by which it is found. The head holds
a digest of each run of rows, so nothing can be changed, removed or reordered without KEY and go unseen.
"""

import hashlib
import json
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from itertools import islice
from math import inf
from typing import Any

import msgspec
from cryptography.exceptions import InvalidTag

from edgesig.bundle.cipher import Cipher
from edgesig.bundle.keys import SiteKey, derive
from edgesig.durations import DAY
from edgesig.errors import EdgesigError
from edgesig.names import claim_digest, name_digest
from edgesig.site.database import Site
from edgesig.site.log.entries import Gap, LogEntry

PAGE = 1000  # rows in one link of the chain, and in memory at a time

_ENTRY = msgspec.msgpack.Decoder(LogEntry)


class Link(msgspec.Struct, array_like=True):
    """The rows from `first` to `last`. They were collected on one day, since they expire together."""

    first: int
    last: int
    collected: float
    digest: bytes = b""
    earliest: float = -inf  # of its entries' times
    latest: float = inf


class Cursor(msgspec.Struct):
    """The last entry that was collected from a door."""

    log: str = ""
    number: int = 0
    hash: str = ""
    may_repeat: bool = False  # the entries that follow may have been collected already


class Head(msgspec.Struct):
    chain: list[Link] = []
    last: int = 0  # the number of the latest row
    cursors: dict[str, Cursor] = {}
    gaps: list[Gap] = []
    reported: list[Gap] = []  # those for which an alarm was raised
    is_migrated: bool = False  # it has the entries that release 0.2.0 kept in files

    @property
    def unreported_damage(self) -> list[Gap]:
        return [gap for gap in self.gaps if gap.is_damage and gap not in self.reported]

    def add_damage(self, text: str, moment: float) -> None:
        if (gap := Gap(None, moment, text, is_damage=True)) not in self.gaps:
            self.gaps.append(gap)


class LogTables:
    """The log under one KEY. The rows of a site's other keys lie beside it, and are never touched."""

    def __init__(self, site: Site, key: SiteKey) -> None:
        self.site, self.db, self.fingerprint = site, site.db, key.fingerprint
        self.id = int(key.fingerprint[:7], 16)
        self._cipher = Cipher(derive(key.master, b"collected log"), b"tables")
        self._tag_key = derive(key.master, b"collected log tags")
        self.tag = lru_cache(20_000)(self._tag)

    def _tag(self, kind: str, text: str | None) -> int | None:
        if text is None:
            return None
        if kind == "claim":
            kind, text = "alias", alias_of(text)
        keyed = hashlib.blake2b(f"{kind} {text}".encode(), key=self._tag_key, digest_size=6)
        return int.from_bytes(keyed.digest(), signed=True)

    def head(self) -> Head:
        with self.site.reading():
            heads = dict(self.db.execute("SELECT key, sealed FROM log_heads"))
            try:
                head = msgspec.msgpack.decode(
                    self._cipher.unseal(heads[self.fingerprint], b"head"), type=Head
                )
            except (KeyError, InvalidTag, ValueError):
                head = self._salvaged_head()
            if heads.keys() <= {self.fingerprint} and head.last < self._highest_number():
                head.add_damage("the collected log was removed, or replaced by an older copy", time.time())
                head.last = self._highest_number()
            return head

    @contextmanager
    def changing(self) -> Iterator[Head]:
        """One transaction, at whose end the head is stored."""
        with self.site.transaction():
            yield (head := self.head())
            sealed = self._cipher.seal(msgspec.msgpack.encode(head), b"head")
            self.db.execute("REPLACE INTO log_heads VALUES (?, ?)", (self.fingerprint, sealed))

    def append(self, head: Head, entries: Iterable[LogEntry], collected: float) -> None:
        rest = iter(entries)
        while page := list(islice(rest, PAGE)):
            first = self._highest_number() + 1
            link = head.chain[-1] if head.chain else None
            if link and first + len(page) - link.first <= PAGE and link.collected // DAY == collected // DAY:
                self.check(head, link)
            else:
                head.chain.append(link := Link(first, first, collected))
            self._write(enumerate(page, first))
            link.last = head.last = first + len(page) - 1
            times = [link.earliest, link.latest] if link.digest else []
            times += (entry.time for entry in page)
            link.earliest, link.latest, link.digest = min(times), max(times), self._digest(link)

    def rewrite(self, head: Head, entries: dict[int, LogEntry | None]) -> None:
        """Replaces the rows with these numbers or, for None, deletes them."""
        for link in head.chain:
            if numbers := [number for number in entries if link.first <= number <= link.last]:
                self.check(head, link)
                self.db.executemany("DELETE FROM log_entries WHERE number = ?", zip(numbers))
                self._write((number, entry) for number in numbers if (entry := entries[number]))
                link.digest = self._digest(link)

    def drop(self, head: Head, link: Link) -> None:
        self.db.execute(f"DELETE {self._rows_of(link)}")
        head.chain.remove(link)

    def is_intact(self, link: Link) -> bool:
        return self._digest(link) == link.digest

    def check(self, head: Head, link: Link) -> None:
        """Adds a gap to `head` if the link's rows are not as they were written."""
        if not self.is_intact(link):
            text = f"some of the collected entries {link.first} to {link.last} were changed or removed"
            head.add_damage(text, link.collected)

    def read(self, numbers: Sequence[int]) -> dict[int, LogEntry | None]:
        """A row that was changed gives None, and one that has expired is left out."""
        query = "SELECT number, sealed FROM log_entries WHERE number IN (SELECT value FROM json_each(?))"
        return {row[0]: self._unsealed(*row) for row in self.select(query, [json.dumps(list(numbers))])}

    def entries_of(self, link: Link) -> list[LogEntry]:
        rows = self.select(f"SELECT number, sealed {self._rows_of(link)}")
        return [entry for row in rows if (entry := self._unsealed(*row))]

    def select(self, query: str, values: Sequence[Any] = ()) -> list[Any]:
        with self.site.reading():
            return self.db.execute(query, values).fetchall()

    def _write(self, numbered: Iterable[tuple[int, LogEntry]]) -> None:
        tag, seal = self.tag, self._cipher.seal
        rows = (
            (
                *(number, self.id, int(entry.time), tag("door", entry.door), tag("outcome", entry.outcome)),
                tag("person", entry.person) or tag("claim", entry.user),
                tag("person", entry.partner_person) or tag("claim", entry.partner),
                tag("claim", entry.badge),
                entry.is_scored,
                seal(msgspec.msgpack.encode(entry), b"%d" % number),
            )
            for number, entry in numbered
        )
        self.db.executemany("INSERT INTO log_entries VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)

    def _unsealed(self, number: int, sealed: bytes) -> LogEntry | None:
        try:
            return _ENTRY.decode(self._cipher.unseal(sealed, b"%d" % number))
        except (InvalidTag, ValueError):
            return None

    def _digest(self, link: Link) -> bytes:
        rows = self.select(f"SELECT * {self._rows_of(link)} ORDER BY number")
        return hashlib.sha256(msgspec.msgpack.encode(rows)).digest()

    def _rows_of(self, link: Link) -> str:
        return f"FROM log_entries WHERE number BETWEEN {link.first} AND {link.last} AND +log = {self.id}"

    def _highest_number(self) -> int:
        """Also counts the rows that have been deleted."""
        rows = self.select("SELECT seq FROM sqlite_sequence WHERE name = 'log_entries'")
        return int(rows[0][0]) if rows else 0

    def _salvaged_head(self) -> Head:
        """Chains whatever rows there are. A new log has none."""
        ((first, last),) = self.select(
            "SELECT min(number), max(number) FROM log_entries WHERE log = ?", [self.id]
        )
        if first is None:
            return Head()
        head = Head(last=last, cursors={door: Cursor(may_repeat=True) for door in self.site.doors})
        head.add_damage("the log's head was changed or lost, so entries may be too", time.time())
        for start in range(first, last + 1, PAGE):
            head.chain.append(link := Link(start, min(start + PAGE - 1, last), time.time()))
            link.digest = self._digest(link)
        return head


def alias_of(claim: str) -> str:
    """Its `claim_digest`. A door may also have logged a text that can be nobody's name."""
    with suppress(EdgesigError):
        return claim_digest(claim)
    return name_digest(claim)
