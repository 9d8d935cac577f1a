"""Changes the installed policy, whole or not at all. Everything here blocks on the disk."""

from collections.abc import Callable, Collection, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from msgspec import msgpack
from msgspec.structs import replace

from edgesig.bundle.contents import recipe_in
from edgesig.bundle.errors import BundleError
from edgesig.bundle.keys import KioskKey
from edgesig.bundle.layout import Manifest
from edgesig.bundle.policy import DoorFiles, grant_in, named_grants
from edgesig.bundle.reader import OpenBundle
from edgesig.daemon.policy import tables
from edgesig.daemon.policy.tables import Tables
from edgesig.errors import Code, EdgesigError
from edgesig.matching.recipe import Recipe
from edgesig.protocol.tombstones import Tombstones


class PartsMissing(Exception):
    def __init__(self, digests: Collection[bytes]) -> None:
        self.digests = list(digests)


def create(path: Path, key: KioskKey) -> None:
    """Gives an empty file the tables."""
    with _opened(path, key) as store:
        store.db.executescript(tables.TABLES)


def apply(
    path: Path,
    key: KioskKey,
    bundle: OpenBundle,
    whole: bool,
    tombstones: Tombstones,
    check: Callable[[Recipe], None],
) -> list[str]:
    """Stores the bundle's policy and the parts that are new. Names those who are left out as erased.

    If `whole`, a part that neither the bundle nor the file has raises `PartsMissing`. Otherwise it only
    leaves its person out. `check` may refuse the recipe.
    """
    policy = bundle.policy
    with _changing(path, key) as store:
        for part in bundle.parts():
            sealed = store.cipher.seal(part.content, part.digest)
            store.db.execute("INSERT OR IGNORE INTO parts VALUES (?, ?)", (part.digest, sealed))
        erased, missing = _replace_grants(store, policy.grants, tombstones)
        recipe = store.part(policy.recipe)
        if whole and (missing or recipe is None):
            raise PartsMissing(missing if recipe else {*missing, policy.recipe})
        if recipe is None:
            raise BundleError("the recipe is missing from the bundle; export it again", Code.BUNDLE_DAMAGED)
        check(recipe_in(recipe))
        manifest = Manifest(bundle.sequence, bundle.made, replace(policy, grants=b"", files=DoorFiles()))
        files = store.cipher.seal(msgpack.encode(policy.files), tables.FILES)
        store.db.execute("DELETE FROM head")
        store.db.execute(
            "INSERT INTO head VALUES (?, ?, ?)",
            (key.door_id, store.cipher.seal(msgpack.encode(manifest), tables.MANIFEST), files),
        )
        store.db.execute(
            "DELETE FROM parts WHERE digest != ? AND digest NOT IN"
            " (SELECT digest FROM grants UNION ALL SELECT template FROM grants WHERE template NOT NULL)",
            (policy.recipe,),
        )
    return erased


def erase(path: Path, key: KioskKey, people: Collection[str]) -> None:
    with _changing(path, key) as store:
        for person in people:
            theirs = store.db.execute(
                "DELETE FROM grants WHERE person = ? RETURNING digest, template", (person,)
            )
            for digests in theirs.fetchall():
                store.db.execute("DELETE FROM claims WHERE person = ?", (person,))
                store.db.execute(
                    "DELETE FROM parts WHERE digest IN (?, ?)"
                    " AND digest NOT IN (SELECT template FROM grants WHERE template NOT NULL)",
                    digests,
                )
    empty_journal(path, key)


def note_files_written(path: Path, key: KioskKey) -> None:
    with _changing(path, key) as store:
        store.db.execute("UPDATE head SET unwritten_files = NULL")


def empty_journal(path: Path, key: KioskKey) -> None:
    """Leaves nothing that was deleted on the disk. From now on, no change holds up a reader."""
    with _opened(path, key) as store:
        store.db.execute("PRAGMA journal_mode = WAL").fetchall()
        ((is_busy, *_),) = store.db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    if is_busy:
        raise EdgesigError(f"{path}: another program is reading it; close that program")


def _replace_grants(store: Tables, names: bytes, tombstones: Tombstones) -> tuple[list[str], set[bytes]]:
    """Touches only the grants that differ. Gives the names of the erased, and the missing digests."""
    db, erased, missing = store.db, [], set()
    db.execute("CREATE TEMP TABLE wanted (person TEXT PRIMARY KEY, digest BLOB) WITHOUT ROWID")
    db.executemany("INSERT OR IGNORE INTO wanted VALUES (?, ?)", named_grants(names))
    db.execute(
        "DELETE FROM grants WHERE digest IS NOT (SELECT digest FROM wanted WHERE person = grants.person)"
    )
    db.execute("DELETE FROM claims WHERE person NOT IN (SELECT person FROM grants)")
    db.execute("DELETE FROM wanted WHERE person IN (SELECT person FROM grants)")
    for person, digest in db.execute("SELECT person, digest FROM wanted"):
        content = store.part(digest)
        grant = None if content is None else grant_in(content, person)
        if tombstones.is_erased(person):
            erased += [grant.name] if grant else []
        elif grant is None:
            missing.add(digest)
        elif grant.template and not _holds(store, grant.template):
            missing.add(grant.template)
        else:
            flags = grant.schedule.hours is not None, grant.pin is not None
            db.execute("INSERT INTO grants VALUES (?, ?, ?, ?, ?)", (person, digest, grant.template, *flags))
            db.executemany(
                "INSERT INTO claims VALUES (?, ?)", [(tag, person) for tag in store.tags_of(grant)]
            )
    return erased, missing


def _holds(store: Tables, digest: bytes) -> bool:
    return bool(store.db.execute("SELECT 1 FROM parts WHERE digest = ?", (digest,)).fetchall())


@contextmanager
def _changing(path: Path, key: KioskKey) -> Iterator[Tables]:
    with _opened(path, key) as store:  # closing it undoes a transaction that failed
        store.db.execute("BEGIN IMMEDIATE")
        yield store
        store.db.execute("COMMIT")


@contextmanager
def _opened(path: Path, key: KioskKey) -> Iterator[Tables]:
    try:
        with closing(Tables(path, key)) as store:
            yield store
    except tables.FAULTS as fault:
        raise tables.explained(path, fault) from None
