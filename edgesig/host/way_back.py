"""What a kiosk was before a change, so that it can go on as it was if the change fails."""

import os
import sqlite3
import stat
from collections.abc import Callable, Iterable
from contextlib import closing
from functools import partial
from pathlib import Path

from edgesig.host.system_files import write_file, write_link


class SavedFiles:
    def __init__(self, paths: Iterable[Path]) -> None:
        self._steps = [_restorer(path) for path in paths]

    def restore(self) -> None:
        for step in self._steps:
            step()


class SavedState:
    """A copy of the daemon's database, in a nameless file. An older edgesig cannot read a migrated one."""

    def __init__(self, database: Path) -> None:
        self._address = f"{database.absolute().as_uri()}?mode=rw"
        self._copy = sqlite3.connect("")
        with closing(sqlite3.connect(self._address, uri=True)) as live:
            live.backup(self._copy)

    def undo_migration(self) -> None:
        """A database that was not migrated stays, with whatever was logged meanwhile."""
        with closing(sqlite3.connect(self._address, uri=True)) as live:
            if _version(live) != _version(self._copy):
                self._copy.backup(live)

    def close(self) -> None:
        self._copy.close()


def _restorer(path: Path) -> Callable[[], None]:
    if path.is_symlink():
        return partial(write_link, path, path.readlink())
    if not path.exists():
        return partial(path.unlink, missing_ok=True)
    content, was = path.read_bytes(), path.stat()

    def restore() -> None:
        write_file(path, content, stat.S_IMODE(was.st_mode))
        os.chown(path, was.st_uid, was.st_gid)

    return restore


def _version(database: sqlite3.Connection) -> object:
    return database.execute("PRAGMA user_version").fetchone()
