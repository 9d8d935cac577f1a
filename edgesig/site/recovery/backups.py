"""Writes a whole site to one encrypted file, and makes a site of such a file again."""

import os
import tempfile
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from edgesig.bundle.keys import load_site_key
from edgesig.errors import EdgesigError
from edgesig.private import private_file, private_folder, remove_partials, sync_folder, write_private
from edgesig.site.access import read_access
from edgesig.site.log.query import read_log
from edgesig.site.recovery import archive, sealing
from edgesig.site.recovery.encryption import Secret, is_encrypted
from edgesig.site.recovery.keys import is_another_keys
from edgesig.site.register import RESTORED, site_lock
from edgesig.site.results import Refusal
from edgesig.site.settings import BUNDLES

BACKED_UP = ".backed-up"


@dataclass(frozen=True)
class Summary:
    made: datetime | None
    key: str  # its fingerprint
    people: int
    doors: list[str]
    log_entries: int
    problems: list[str]

    def __str__(self) -> str:
        doors = ", ".join(self.doors) or "none"
        return f"people: {self.people:,}; doors: {doors}; log entries: {self.log_entries:,}; key: {self.key}"


def last_backup(folder: Path) -> datetime | None:
    try:
        return datetime.fromisoformat((folder / BACKED_UP).read_text("ascii").strip()).astimezone(UTC)
    except (FileNotFoundError, ValueError):
        return None


def check_backup(folder: Path, key_path: Path, file: Path) -> None:
    """What can be refused before anyone types a passphrase."""
    if not folder.is_dir():
        raise EdgesigError(f"{folder}: no such folder")
    if is_another_keys(folder, load_site_key(key_path)):
        raise Refusal(f"{key_path}: the key of another site", f"give the key of {folder} with --key")
    if folder.resolve() in file.resolve().parents:
        raise EdgesigError(f"{file}: it would be lost with the folder that it backs up; write it elsewhere")
    if file.exists() and (sealing.is_sealed(file) or not (file.is_file() and is_encrypted(file))):
        raise EdgesigError(f"{file}: it exists and is not a backup; name a new file")


def back_up(folder: Path, key_path: Path, file: Path, passphrase: str) -> Summary:
    """A site with problems is backed up as it is. An earlier `file` stays until the new one is whole."""
    check_backup(folder, key_path, file)
    secret = Secret.new(passphrase)
    with site_lock(folder):
        now = f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}\n".encode()
        with private_file(file) as stream:
            archive.pack(stream, secret, folder, key_path, [BUNDLES], {BACKED_UP: now, RESTORED: b""})
        remove_partials(file)
        archive.authenticate(file, secret)
        write_private(folder / BACKED_UP, now)
        return _summary(folder, key_path, folder)


def check_restore(folder: Path) -> None:
    """Never over a site: its newer revocations would be lost."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise EdgesigError(f"{folder}: it is in use; restore to a new name, so that nothing newer is lost")
    if folder.exists() and (folder.samefile(Path.cwd()) or os.path.ismount(folder)):
        raise EdgesigError(f"{folder}: this folder cannot be replaced; name a new one inside it")


def restore(file: Path, folder: Path, key_path: Path, passphrase: str) -> Summary:
    """Makes `folder` and KEY, or else the sealed site `folder`. A refusal leaves everything as it was."""
    check_restore(folder)
    secret = Secret.of_file(file, passphrase)
    archive.authenticate(file, secret)
    if sealing.is_sealed(folder):
        with sealing.in_memory(folder) as root:
            staged, staged_key = _unpacked(file, secret, root)
            summary = _summary(staged, staged_key, folder)
            private_folder(folder.parent)
            sealing.seal(folder, secret, staged, staged_key)
            return summary
    target = folder.resolve()
    nearest = next(parent for parent in target.parents if parent.exists())
    with tempfile.TemporaryDirectory(prefix=".restoring-", dir=nearest) as name:
        staged, staged_key = _unpacked(file, secret, Path(name))
        summary = _summary(staged, staged_key, folder)
        _place(staged, staged_key, target, key_path)
    return summary


def _unpacked(file: Path, secret: Secret, root: Path) -> tuple[Path, Path]:
    folder, key_path = archive.unpack(file, secret, root)
    write_private(folder / RESTORED, b"")  # a plain copy of a sealed site lacks it
    return folder, key_path


def _place(staged: Path, staged_key: Path, folder: Path, key_path: Path) -> None:
    key = load_site_key(staged_key)
    if key_path.exists() and load_site_key(key_path) != key:
        raise EdgesigError(
            f"{key_path}: another site's key is there; name a new place for this one with --key"
        )
    if folder in key_path.resolve().parents:
        key_path = staged / key_path.resolve().relative_to(folder)
    if not key_path.exists():
        private_folder(key_path.parent)
        write_private(key_path, key.to_text().encode())
    if folder.exists():
        folder.rmdir()
    staged.rename(private_folder(folder.parent) / folder.name)
    sync_folder(folder.parent)


def _summary(folder: Path, key_path: Path, shown_as: Path) -> Summary:
    """Reads the site as its commands will."""
    key, access = load_site_key(key_path), read_access(folder)
    problems, entries = [*map(str, access.problems)], 0
    try:
        log = read_log(folder, key_path, check_all=True)
        entries = len(log)
        if log.was_altered:
            problems.append("the collected log was changed outside edgesig; `edgesig log --site` shows where")
    except EdgesigError as error:
        problems.append(str(error))
    return Summary(
        made=last_backup(folder),
        key=key.fingerprint,
        people=sum(not person.left for person in access.people.values()),
        doors=list(access.site.doors),
        log_entries=entries,
        problems=[problem.replace(str(folder), str(shown_as)) for problem in problems],
    )
