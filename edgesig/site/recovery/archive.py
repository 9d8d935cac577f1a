"""KEY and a site's folder as one encrypted file. A backup and a sealed site are both that."""

import gzip
import io
import os
import shutil
import sqlite3
import tarfile
import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack, closing
from pathlib import Path
from typing import BinaryIO

from edgesig.errors import EdgesigError
from edgesig.private import private_folder
from edgesig.site.database import DATABASE, LOCKS, OWN_FOLDER, Site
from edgesig.site.recovery.encryption import Damaged, Secret, decrypting, encrypting

KEY = "site.key"
FOLDER = "site"
SNAPSHOT = f"{OWN_FOLDER}/snapshot"
TRANSIENT = (LOCKS, f"{DATABASE}-journal", SNAPSHOT)


def contents(folder: Path, left_out: Collection[Path]) -> Iterator[Path]:
    """Files and folders in order of name. Links are followed, since what they point to is needed as well."""
    for path in sorted({*folder.iterdir()} - {*left_out}):
        if path.is_file():
            yield path
        elif path.is_dir():
            if path.is_symlink() and any(path.samefile(parent) for parent in path.parents):
                raise EdgesigError(f"{path}: a link to a folder that holds it; remove the link")
            yield path
            yield from contents(path, left_out)
        elif path.is_symlink():
            raise EdgesigError(f"{path}: a link to nothing; mend it or remove it")


def pack(
    stream: BinaryIO,
    secret: Secret,
    folder: Path,
    key_path: Path,
    added: Mapping[str, bytes] = {},
    is_backup: bool = False,
) -> None:
    """`added` are further files for the folder, which take the place of any of the same name."""
    left_out = {folder / name for name in [*added, *TRANSIENT, DATABASE]}
    with (
        encrypting(stream, secret) as plain,
        gzip.GzipFile(fileobj=plain, mode="wb", compresslevel=1) as compressed,
        tarfile.open(fileobj=compressed, mode="w|") as tar,
        ExitStack() as cleanup,
    ):
        _add(tar, KEY, key_path)
        _add(tar, FOLDER, folder)
        for name, content in added.items():
            _add_stream(tar, f"{FOLDER}/{name}", io.BytesIO(content))
        snapshot = None
        with ExitStack() as transaction:  # no command changes the files or the database meanwhile
            if (folder / DATABASE).exists():
                transaction.enter_context(transaction.enter_context(Site(folder)).transaction())
                if os.name == "nt":
                    cleanup.callback(shutil.rmtree, folder / SNAPSHOT, ignore_errors=True)
                snapshot = cleanup.enter_context(_snapshot(folder, is_backup))
            for path in contents(folder, left_out):
                _add(tar, f"{FOLDER}/{path.relative_to(folder).as_posix()}", path)
        if snapshot:
            _add_stream(tar, f"{FOLDER}/{DATABASE}", snapshot)


def unpack(path: Path, secret: Secret, root: Path | None) -> bytes:
    """Checks every byte, and gives the text of KEY, which it writes nowhere.

    The site's folder becomes `root/site`, for its owner's eyes only.
    """
    key = b""
    with decrypting(path, secret) as plain:
        try:
            with tarfile.open(fileobj=plain, mode="r|gz") as tar:
                for member in tar:
                    if member.name == KEY and member.isfile() and (source := tar.extractfile(member)):
                        key = source.read(1 << 16)
                        if root is None:
                            break
                    elif root:
                        _extract(tar, member, root)
        except tarfile.TarError:
            raise Damaged(path) from None
    return key


def _snapshot(folder: Path, is_backup: bool) -> BinaryIO:
    """A copy of the database. It loses its name at once, so that a killed command leaves none behind."""
    shutil.rmtree(home := folder / SNAPSHOT, ignore_errors=True)
    try:
        with Site(home) as copy, closing(sqlite3.connect(folder / DATABASE)) as source:
            source.backup(copy.db)
            if is_backup:
                with copy.transaction():
                    copy.update_state(is_restored=True)
        return copy.path.open("rb")
    finally:
        shutil.rmtree(home, ignore_errors=True)  # Windows keeps a file that is open


def _add(tar: tarfile.TarFile, name: str, path: Path) -> None:
    if path.is_dir():
        member = tarfile.TarInfo(name)
        member.type, member.mode, member.mtime = tarfile.DIRTYPE, 0o700, int(time.time())
        tar.addfile(member)
    else:
        with path.open("rb") as stream:
            _add_stream(tar, name, stream, os.fstat(stream.fileno()).st_mtime)


def _add_stream(tar: tarfile.TarFile, name: str, stream: BinaryIO, changed: float | None = None) -> None:
    member = tarfile.TarInfo(name)
    member.size, member.mtime, member.mode = stream.seek(0, os.SEEK_END), int(changed or time.time()), 0o600
    stream.seek(0)
    tar.addfile(member, stream)


def _extract(tar: tarfile.TarFile, member: tarfile.TarInfo, root: Path) -> None:
    """By hand, since Debian 12's tarfile has no filter to keep a member inside `root`."""
    target = root / member.name
    if ".." in Path(member.name).parts or root not in target.parents:
        raise tarfile.ExtractError
    if member.isdir():
        private_folder(target)
    elif member.isfile() and (source := tar.extractfile(member)):
        with open(target, "xb", opener=lambda path, flags: os.open(path, flags, 0o600)) as stream:
            shutil.copyfileobj(source, stream)
        os.utime(target, (member.mtime, member.mtime))
    else:
        raise tarfile.ExtractError
