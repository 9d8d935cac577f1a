"""Writes a whole site to one encrypted file, and makes a site of such a file again."""

import os
import shutil
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from edgesig.bundle.keys import SiteKey, load_site_key, parse_key
from edgesig.errors import EdgesigError
from edgesig.private import private_file, private_folder, remove_partials, sync_folder, write_private
from edgesig.site.importing.proposals import import_files
from edgesig.site.keys import site_key
from edgesig.site.log.query import Timeline
from edgesig.site.log.store import log_keys
from edgesig.site.migration import migrate_sealed_data
from edgesig.site.opening import is_site, open_folder, open_site
from edgesig.site.recovery import archive, sealing
from edgesig.site.recovery.encryption import Damaged, Secret, is_encrypted
from edgesig.site.results import Refusal

BACKED_UP = ".backed-up"
RESTORING = ".restoring"  # inside the folder that is being restored


@dataclass(frozen=True)
class BackupSummary:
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


def note_backup(folder: Path, made: datetime) -> None:
    write_private(folder / BACKED_UP, _date_text(made))


def _date_text(made: datetime) -> bytes:
    return f"{made.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}\n".encode()


def check_backup(folder: Path, key_path: Path, file: Path) -> None:
    """What can be refused before anyone types a passphrase."""
    with open_folder(folder) as site:
        if load_site_key(key_path) != site_key(site, key_path):
            raise Refusal(f"{key_path}: the key of another site", f"give the key of {folder} with --key")
    if folder.resolve() in file.resolve().parents:
        raise EdgesigError(f"{file}: it would be lost with the folder that it backs up; write it elsewhere")
    if file.exists() and (sealing.is_sealed(file) or not (file.is_file() and is_encrypted(file))):
        raise EdgesigError(f"{file}: it exists and is not a backup; name a new file")


def back_up(
    folder: Path, key_path: Path, file: Path, passphrase: str, is_counted: bool = True
) -> BackupSummary:
    """A site with problems is backed up as it is. An earlier `file` stays until the new one is whole.

    Unless `is_counted`, the site's date of its last backup waits for `note_backup`.
    """
    check_backup(folder, key_path, file)
    secret = Secret.new(passphrase)
    summary = _summary(folder, load_site_key(key_path), folder)
    made = datetime.now(UTC).replace(microsecond=0)
    with private_file(file) as stream:
        archive.pack(stream, secret, folder, key_path, {BACKED_UP: _date_text(made)}, is_backup=True)
    remove_partials(file)
    archive.unpack(file, secret, None)
    if is_counted:
        note_backup(folder, made)
    return replace(summary, made=made)


def check_restore(folder: Path) -> None:
    """Never over a site: its newer revocations would be lost. What a killed restore has left is no site."""
    if folder.exists() and (not folder.is_dir() or any(path.name != RESTORING for path in folder.iterdir())):
        raise EdgesigError(f"{folder}: it is in use; restore to a new name, so that nothing newer is lost")


def restore(file: Path, folder: Path, key_path: Path, passphrase: str) -> BackupSummary:
    """Makes `folder` and KEY, or else the sealed site `folder`. A refusal leaves everything as it was.

    Nothing is decrypted into any other place, so a kill or a power cut leaves no stray copy.
    """
    check_restore(folder)
    secret = Secret.of_file(file, passphrase)
    key = parse_key(archive.unpack(file, secret, None), file)
    if not isinstance(key, SiteKey):
        raise Damaged(file)
    if sealing.is_sealed(folder):
        with sealing.in_memory(folder) as root:
            summary = _unpack(file, secret, root, key, folder)
            write_private(root / archive.KEY, key.to_text().encode())
            private_folder(folder.parent)
            sealing.seal(folder, secret, root / archive.FOLDER, root / archive.KEY)
            return summary
    has_key = key_path.exists() and key_path.stat().st_size > 0  # a killed restore may leave it empty
    if has_key and load_site_key(key_path) != key:
        raise EdgesigError(
            f"{key_path}: another site's key is there; name a new place for this one with --key"
        )
    created = [path for path in [folder, *folder.parents] if not path.exists()]
    shutil.rmtree(root := folder / RESTORING, ignore_errors=True)
    try:
        summary = _unpack(file, secret, private_folder(root), key, folder)
        staged = root / archive.FOLDER
        if key_path.resolve().is_relative_to(folder.resolve()):
            key_path = staged / key_path.resolve().relative_to(folder.resolve())
        if not has_key:
            _write_key(key, key_path)
        # People's folders come last, so that a site which is cut short lacks access and no withdrawal.
        for path in sorted(
            staged.iterdir(), key=lambda path: path.is_dir() and not path.name.startswith(".")
        ):
            path.replace(folder / path.name)
        sync_folder(folder)
    finally:
        shutil.rmtree(root, ignore_errors=True)
        for path in created:
            with suppress(OSError):  # it holds the site
                path.rmdir()
    return summary


def _unpack(file: Path, secret: Secret, root: Path, key: SiteKey, shown_as: Path) -> BackupSummary:
    archive.unpack(file, secret, root)
    if is_site(folder := private_folder(root / archive.FOLDER)):
        with open_site(folder) as site, site.transaction():
            site.update_state(is_restored=True)  # a plain copy of a sealed site is not marked
    return _summary(folder, key, shown_as)


def _write_key(key: SiteKey, path: Path) -> None:
    """Straight to its place, since a temporary file would be a stray copy."""
    private_folder(path.parent)
    with open(path, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as stream:
        stream.write(key.to_text().encode())
        stream.flush()
        os.fsync(stream.fileno())
    sync_folder(path.parent)


class _Undone(Exception):
    """Rolls a transaction back."""


def _summary(folder: Path, key: SiteKey, shown_as: Path) -> BackupSummary:
    """Reads the site as its commands will."""
    with open_folder(folder) as site:
        migrate_sealed_data(site, key)
        with suppress(_Undone), site.transaction():  # the files' changes are for other commands to take
            problems = [*map(str, import_files(site).problems)]
            people = sum(not site.tombstones.has_left(person) for person in site.people)
            doors = list(site.doors)
            raise _Undone
        (log := Timeline(site, key)).check()
        if any(gap.is_damage and gap.door is None for gap in log.gaps):
            problems.append("the collected log was changed outside edgesig; `edgesig log --site` shows where")
        if log_keys(site) - {key.fingerprint}:
            problems.append("part of the log is under an earlier key; `publish --old-key` carries it over")
        problems = [problem.replace(str(folder), str(shown_as)) for problem in problems]
        return BackupSummary(last_backup(folder), key.fingerprint, people, doors, len(log), problems)
