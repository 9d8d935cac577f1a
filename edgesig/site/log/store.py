"""The collected log on disk: segments, and a sealed head that chains them in order.

Nothing can be changed, removed or reordered without KEY and go unseen. Writers hold the site's lock.
"""

import shutil
import time
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import msgspec
from cryptography.exceptions import InvalidTag
from msgspec.structs import replace

from edgesig.bundle.keys import SiteKey, derive
from edgesig.bundle.layout import Cipher
from edgesig.private import private_folder, write_private
from edgesig.site.log.segments import SUFFIX, Altered, LogEntry, read_columns, read_entries, write_segment
from edgesig.site.register import OWN_FOLDER

SEGMENT_ENTRIES = 1000
DAY = 86_400
HEAD = "head"


class Link(msgspec.Struct, frozen=True):
    name: str
    count: int
    collected: float


class Cursor(msgspec.Struct, frozen=True):
    """The last entry collected from a door."""

    log: str
    number: int = 0
    hash: str = ""


class Gap(msgspec.Struct, frozen=True):
    door: str | None  # None: in the collected log itself
    time: float
    text: str
    is_damage: bool = False  # something was changed, rather than lost in the ordinary way


class Head(msgspec.Struct):
    revision: int = 0
    chain: list[Link] = []
    cursors: dict[str, Cursor] = {}
    gaps: list[Gap] = []


def log_folders(folder: Path) -> list[Path]:
    """One for each KEY that the site has had."""
    return sorted((folder / OWN_FOLDER / "log").glob("[!.]*"))


class CollectedLog:
    def __init__(self, folder: Path, key: SiteKey, revision: int = 0) -> None:
        """`revision` is the register's count of this log's changes, which gives an older copy away."""
        self.folder = folder / OWN_FOLDER / "log" / key.fingerprint
        self.cipher = Cipher(derive(key.master, b"collected log"), b"")
        self.now = time.time()  # when what is appended counts as collected
        self._tail: list[LogEntry] = []
        self._saved = b""
        self.head = self._read_head()
        if self.head.revision < revision:
            self.add_gap(None, "the collected log was removed, or replaced by an older copy", is_damage=True)
            self.head.revision = revision

    def append(self, entries: Iterable[LogEntry]) -> None:
        for entry in entries:
            if not self._tail:
                self._reopen_last()
            self._tail.append(entry)
            if len(self._tail) >= SEGMENT_ENTRIES:
                self._flush()

    def add_gap(
        self, door: str | None, text: str, moment: float | None = None, is_damage: bool = False
    ) -> None:
        self.head.gaps.append(Gap(door, self.now if moment is None else moment, text, is_damage))

    def entries(self, mentioning: str | None = None) -> Iterator[LogEntry]:
        """In the order of collection. `mentioning` only spares segments in which that text is nowhere."""
        self._flush()
        for link in list(self.head.chain):
            with suppress(Altered):  # queries report it
                if (
                    mentioning is None
                    or mentioning in read_columns(self.folder, self.cipher, link.name).texts
                ):
                    yield from read_entries(self.folder, self.cipher, link.name)

    def erase(self, names: Collection[str]) -> None:
        """The entries stay, so that no gap appears, but no longer tell of anyone."""

        def without(entry: LogEntry) -> LogEntry:
            if entry.user in names:
                reason = entry.reason if entry.number else None  # the site's own may give a badge
                return LogEntry(
                    entry.time,
                    entry.door,
                    entry.peer,
                    entry.action,
                    None,
                    entry.outcome,
                    reason,
                    partner=entry.partner,
                    erased=True,
                    number=entry.number,
                )
            return replace(entry, partner=None, erased=True) if entry.partner in names else entry

        self._rewrite(names, without)

    def expire(self, before: float) -> None:
        self._flush()
        self.head.chain = [link for link in self.head.chain if link.collected >= before]
        self.head.gaps = [gap for gap in self.head.gaps if gap.time >= before]

    def take_over(self, older: "CollectedLog") -> None:
        """Moves the log of an earlier KEY in front of this one."""
        self._flush()
        numbered = {(entry.door, entry.number, entry.time) for entry in self.entries() if entry.number}
        moved = []
        for link in older.head.chain:
            entries = read_entries(older.folder, older.cipher, link.name)
            if entries := [each for each in entries if (each.door, each.number, each.time) not in numbered]:
                moved.append(Link(self._write(entries), len(entries), link.collected))
        self.head.chain[:0], self.head.gaps[:0] = moved, older.head.gaps
        self.head.cursors = older.head.cursors | self.head.cursors
        self.save()
        shutil.rmtree(older.folder)

    def save(self) -> None:
        self._flush()
        if msgspec.msgpack.encode(self.head) == self._saved:
            return
        self.head.revision += 1
        self._saved = msgspec.msgpack.encode(self.head)
        write_private(private_folder(self.folder) / HEAD, self.cipher.seal(self._saved, b"head"))
        kept = {HEAD, *(f"{link.name}{SUFFIX}" for link in self.head.chain)}
        for path in self.folder.iterdir():
            if path.name not in kept:
                path.unlink()

    def _read_head(self) -> Head:
        try:
            self._saved = self.cipher.unseal((self.folder / HEAD).read_bytes(), b"head")
            return msgspec.msgpack.decode(self._saved, type=Head)
        except (FileNotFoundError, InvalidTag, ValueError):
            return self._salvaged()

    def _salvaged(self) -> Head:
        head = Head()
        for path in sorted(self.folder.glob(f"*{SUFFIX}")):
            with suppress(Altered):
                head.chain.append(
                    Link(path.stem, len(read_entries(self.folder, self.cipher, path.stem)), self.now)
                )
        if head.chain or (self.folder / HEAD).exists():
            head.gaps.append(
                Gap(None, self.now, "the log's head was changed or lost, so entries may be too", True)
            )
        return head

    def _reopen_last(self) -> None:
        """A segment holds one day's collections, since retention removes it whole."""
        last = self.head.chain[-1] if self.head.chain else None
        if last and last.count < SEGMENT_ENTRIES and last.collected // DAY == self.now // DAY:
            with suppress(Altered):
                self._tail = read_entries(self.folder, self.cipher, last.name)
                self.head.chain.pop()

    def _flush(self) -> None:
        if self._tail:
            self.head.chain.append(Link(self._write(self._tail), len(self._tail), self.now))
            self._tail = []

    def _rewrite(self, texts: Collection[str], change: Callable[[LogEntry], LogEntry]) -> None:
        self._flush()
        for link in list(self.head.chain):
            try:
                if not {*texts}.isdisjoint(read_columns(self.folder, self.cipher, link.name).texts):
                    entries = list(map(change, read_entries(self.folder, self.cipher, link.name)))
                    self.head.chain[self.head.chain.index(link)] = replace(link, name=self._write(entries))
            except Altered:  # it may hold them, and cannot be mended
                self.head.chain.remove(link)
                self.add_gap(None, altered_text(link), link.collected, is_damage=True)

    def _write(self, entries: list[LogEntry]) -> str:
        return write_segment(private_folder(self.folder), self.cipher, entries)


def altered_text(link: Link) -> str:
    return f"{link.count} collected entries were changed or removed ({link.name[:12]}…)"
