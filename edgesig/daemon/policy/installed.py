"""Reads the installed policy: its manifest at once, and a person's grant or template when it is asked for."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from edgesig.bundle.contents import recipe_in, template_in
from edgesig.bundle.errors import BundleError
from edgesig.bundle.keys import KioskKey
from edgesig.bundle.layout import Manifest
from edgesig.bundle.policy import DoorFiles, Grant, decoded, find_grant, grant_in
from edgesig.daemon.policy import tables
from edgesig.daemon.policy.narrowing import Narrowing
from edgesig.errors import Code, EdgesigError
from edgesig.matching.template import TemplateArrays
from edgesig.names import badge_name, user_name

PAGE = 200


class InstalledPolicy:
    """Gives grants as the site signed them, whatever has been withdrawn since. Threads may share it."""

    def __init__(self, path: Path, key: KioskKey) -> None:
        self.path = path
        self.damage: EdgesigError | None = None  # that a read has met; the next install then starts afresh
        self._lock = threading.RLock()
        with self._reading(), ExitStack() as on_failure:
            self._tables = on_failure.enter_context(closing(tables.Tables(path, key)))
            manifest, self.unwritten_files = self._head(key)
            self.sequence, self.made = manifest.sequence, manifest.made
            self.door, self.settings = manifest.policy.door, manifest.policy.settings
            self.rules_digest = manifest.policy.rules_digest
            self.readmitted = frozenset(manifest.policy.readmitted)
            self.recipe = recipe_in(self._part(manifest.policy.recipe))
            counts = self._tables.db.execute("SELECT count(*), total(has_hours), total(has_pin) FROM grants")
            ((self.user_count, self.has_hours, self.has_pins),) = counts
            self.narrowing = Narrowing(path.parent, key, self.sequence)
            on_failure.pop_all()

    def close(self) -> None:
        with self._lock:
            self._tables.close()

    @contextmanager
    def unchanging(self) -> Iterator[None]:
        """Hides what is written meanwhile, so that no new template meets the old recipe."""
        with self._reading():
            self._tables.db.executescript("BEGIN; SELECT count(*) FROM head")
        try:
            yield
        finally:
            with suppress(EdgesigError), self._reading():
                self._tables.db.rollback()

    def grant(self, person: str) -> Grant | None:
        return next(iter(self._grants("person = ?", person)), None)

    def find(self, claim: str) -> Grant | None:
        """Takes a name, an id, or a badge in any spelling."""
        try:
            text, number = user_name(claim), badge_name(claim)
        except EdgesigError:
            return None
        indexed = "person IN (SELECT person FROM claims WHERE tag IN (?, ?) UNION SELECT ?)"
        return find_grant(text, self._grants(indexed, *map(self._tables.tag, (text, number)), text))

    def page(self, after: str = "") -> list[Grant]:
        """The next grants, in the order of their ids."""
        return self._grants(f"person > ? ORDER BY person LIMIT {PAGE}", after)

    def grants(self) -> Iterator[Grant]:
        page = self.page()
        while page:
            yield from page
            page = self.page(page[-1].person)

    def template(self, grant: Grant) -> TemplateArrays:
        assert grant.template
        with self._reading():
            content = self._part(grant.template)
        return template_in(content)

    def _head(self, key: KioskKey) -> tuple[Manifest, DoorFiles]:
        db, cipher = self._tables.db, self._tables.cipher
        if db.execute("PRAGMA user_version").fetchall()[0][0] > tables.VERSION:
            raise BundleError(f"{self.path}: it was installed by a newer edgesig", Code.BUNDLE_TOO_NEW)
        ((door_id, manifest, files),) = db.execute("SELECT * FROM head")
        if door_id != key.door_id:
            raise BundleError(
                f"{self.path}: wrong key: the installed bundle is another site's or door's", Code.WRONG_KEY
            )
        unwritten = decoded(cipher.unseal(files, tables.FILES), DoorFiles) if files else DoorFiles()
        return decoded(cipher.unseal(manifest, tables.MANIFEST), Manifest), unwritten

    def _grants(self, condition: str, *values: str | bytes) -> list[Grant]:
        query = f"SELECT person, digest, sealed FROM grants JOIN parts USING (digest) WHERE {condition}"
        with self._reading():
            rows = self._tables.db.execute(query, values).fetchall()
            return [grant_in(self._tables.cipher.unseal(sealed, digest), id) for id, digest, sealed in rows]

    def _part(self, digest: bytes) -> bytes:
        if (content := self._tables.part(digest)) is None:
            raise ValueError("a part is missing")
        return content

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except tables.FAULTS as fault:
            error = tables.explained(self.path, fault)
            if error.code == Code.BUNDLE_DAMAGED:
                self.damage = EdgesigError(error, error.code)
            raise error from None
