"""The part of the migration that needs KEY: the collected log, and what the doors have learnt."""

import hashlib
import shutil
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec
from cryptography.exceptions import InvalidTag
from msgspec import Struct
from msgspec.structs import replace

from edgesig.bundle.cipher import Cipher
from edgesig.bundle.keys import SiteKey, derive
from edgesig.protocol.records import Record, RecordKind, RecordTable
from edgesig.site.database import OWN_FOLDER, Site
from edgesig.site.keys import records_cipher
from edgesig.site.log.entries import Gap, LogEntry
from edgesig.site.log.store import OLD_LOGS, Batch, CollectedLog
from edgesig.site.log.tables import Cursor, Head

HAS_LEARNT_FILES = f"{OWN_FOLDER}/has-learnt-files"  # spares each later sync a look into every folder
REVISION = "revision"  # in an old log's folder: how often the register knew it to have changed


class _Segment(Struct):
    name: str  # the digest of its sealed columns
    count: int
    collected: float


class _OldHead(Struct):
    revision: int = 0
    chain: list[_Segment] = []
    cursors: dict[str, Cursor] = {}
    gaps: list[Gap] = []


class _Columns(Struct):
    entries_digest: bytes


class _Ink(Struct):
    id: str
    time: float
    vouched: bool = False
    undone: bool = False
    ink: bytes | None = None


class _Learnt(Struct):
    enrolment: str
    inks: list[_Ink] = []


def migrate_sealed_data(site: Site, key: SiteKey) -> None:
    """Under an earlier KEY, it takes only that key's log."""
    if (home := site.folder / OLD_LOGS / key.fingerprint).exists():
        log = CollectedLog(site, key)
        with site.transaction():
            if not log.tables.head().is_migrated:
                _take_log(log, home)
        with suppress(FileNotFoundError):
            shutil.rmtree(home)
        with suppress(OSError):  # another key's log is still there
            home.parent.rmdir()
    if (marker := site.folder / HAS_LEARNT_FILES).exists():
        paths = list(site.folder.glob("[!.]*/learnt/learnt.json"))
        with site.transaction():
            if site.state.key not in (None, key.fingerprint):
                return
            _take_learnt(site, key, paths)
        for path in paths:
            shutil.rmtree(path.parent, ignore_errors=True)
        marker.unlink(missing_ok=True)


def _take_log(log: CollectedLog, home: Path) -> None:
    cipher, head = Cipher(derive(log.key.master, b"collected log"), b""), Head()
    try:
        old = msgspec.msgpack.decode(cipher.unseal((home / "head").read_bytes(), b"head"), type=_OldHead)
    except (FileNotFoundError, InvalidTag, ValueError):
        old = _OldHead(chain=[_Segment(path.stem, 0, time.time()) for path in home.glob("*.sealed")])
        if old.chain:
            head.add_damage("the log's head was changed or lost, so entries may be too", time.time())
    with suppress(FileNotFoundError, ValueError):
        if old.revision < int((home / REVISION).read_bytes()):
            head.add_damage("the collected log was removed, or replaced by an older copy", time.time())
    head.gaps += old.gaps
    # A door of release 0.1.0 numbered nothing, so it has no cursor and will give its entries again.
    head.cursors = {door: Cursor(may_repeat=True) for door in log.site.doors} | old.cursors

    def batches() -> Iterator[Batch]:
        for segment in old.chain:
            try:
                yield segment.collected, _entries(home, cipher, segment.name)
            except (FileNotFoundError, InvalidTag, ValueError):
                text = f"{segment.count} collected entries were changed or removed ({segment.name[:12]}…)"
                head.add_damage(text, segment.collected)

    log.merge(batches(), head)
    with log.tables.changing() as merged:
        merged.is_migrated = True


def _entries(home: Path, cipher: Cipher, name: str) -> list[LogEntry]:
    content = (home / f"{name}.sealed").read_bytes()
    end = 4 + int.from_bytes(content[:4], "little")
    front, body = content[4:end], content[end:]
    columns = msgspec.msgpack.decode(cipher.unseal(front, b"columns"), type=_Columns)
    if (hashlib.sha256(front).hexdigest(), hashlib.sha256(body).digest()) != (name, columns.entries_digest):
        raise InvalidTag
    entries = msgspec.msgpack.decode(cipher.unseal(body, b"entries"), type=list[LogEntry])
    return [replace(each, partner_erased=True) if each.erased and each.user else each for each in entries]


def _take_learnt(site: Site, key: SiteKey, paths: list[Path]) -> None:
    """A file goes by its enrolment, since a folder may have been renamed. Doors refill a damaged one."""
    records = RecordTable(site.db, records_cipher(key))
    owners: dict[str | None, str] = {}
    for person in site.people.each():
        owners.setdefault(person.granted.enrolment, person.id)
    for path in paths:
        with suppress(FileNotFoundError, ValueError):
            learnt = msgspec.json.decode(path.read_bytes(), type=_Learnt)
            for ink in learnt.inks if learnt.enrolment in owners else ():
                fields = ink.time, learnt.enrolment, ink.vouched, ink.undone, ink.ink
                records.merge(Record(ink.id, owners[learnt.enrolment], RecordKind.LEARNT, *fields), origin="")
