"""The SQLite file that holds the installed policy. All that it says of people is sealed under the door's key.

It is a file apart from the state, so that `recover` leaves it be, and any install can replace a damaged one.
"""

import sqlite3
from hashlib import blake2b
from pathlib import Path

from cryptography.exceptions import InvalidTag

from edgesig.bundle.cipher import Cipher
from edgesig.bundle.errors import BundleError
from edgesig.bundle.keys import KioskKey, derive
from edgesig.bundle.policy import Grant
from edgesig.daemon.state.database import DISK_FAULTS
from edgesig.daemon.state.errors import StateError
from edgesig.errors import Code, EdgesigError

FILE_NAME = "policy.db"
VERSION = 1
TABLES = f"""
CREATE TABLE head (door_id BLOB NOT NULL, manifest BLOB NOT NULL, unwritten_files BLOB) STRICT;
CREATE TABLE parts (digest BLOB PRIMARY KEY, sealed BLOB NOT NULL) STRICT;
CREATE TABLE grants (
    person TEXT PRIMARY KEY, digest BLOB NOT NULL, template BLOB, has_hours INTEGER NOT NULL,
    has_pin INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
CREATE TABLE claims (tag BLOB, person TEXT, PRIMARY KEY (tag, person)) STRICT, WITHOUT ROWID;
PRAGMA user_version = {VERSION};
"""
SETTINGS = """
PRAGMA synchronous = FULL;
PRAGMA secure_delete = ON;
PRAGMA cache_size = -128;
PRAGMA temp_store = MEMORY;
"""
MANIFEST, FILES = b"manifest", b"files"  # what the head's columns are sealed as
FAULTS = (sqlite3.Error, InvalidTag, ValueError)


class Tables:
    """One connection. It raises any of `FAULTS`, which `explained` turns into an error for people."""

    def __init__(self, path: Path, key: KioskKey) -> None:
        self.path = path
        self.cipher = Cipher(key.secret, b"installed policy")
        self._tag_key = derive(key.secret, b"claims")
        address = f"{path.absolute().as_uri()}?mode=rw"
        self.db = sqlite3.connect(address, uri=True, isolation_level=None, check_same_thread=False)
        try:
            self.db.executescript(SETTINGS)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self.db.close()

    def part(self, digest: bytes) -> bytes | None:
        rows = self.db.execute("SELECT sealed FROM parts WHERE digest = ?", (digest,)).fetchall()
        return self.cipher.unseal(rows[0][0], digest) if rows else None

    def tag(self, claim: str) -> bytes:
        """Finds a name or badge in the index, and says nothing of it without the key."""
        return blake2b(claim.encode(), digest_size=8, key=self._tag_key).digest()

    def tags_of(self, grant: Grant) -> set[bytes]:
        return set(map(self.tag, (grant.name, *grant.numbers)))


def explained(path: Path, fault: Exception) -> EdgesigError:
    if cause := DISK_FAULTS.get(getattr(fault, "sqlite_errorcode", 0) & 0xFF):
        return StateError(f"{path}: the policy cannot be stored: {cause}")
    return BundleError(
        f"{path}: the installed bundle is damaged; publish or install again", Code.BUNDLE_DAMAGED
    )
