"""KEY and a site's folder as one encrypted file. A backup and a sealed site are both that."""

import gzip
import io
import os
import shutil
import tarfile
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import BinaryIO

from edgesig.errors import EdgesigError
from edgesig.private import private_folder
from edgesig.site.recovery.encryption import Damaged, Secret, decrypting, encrypting
from edgesig.site.register import OWN_FOLDER

KEY = "site.key"
FOLDER = "site"
LOCK = f"{OWN_FOLDER}/lock"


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
    left_out: Collection[str] = (),
    added: dict[str, bytes] | None = None,
) -> None:
    """`added` are further files for the folder, which take the place of any of the same name."""
    extra = {folder / name: content for name, content in (added or {}).items()}
    with (
        encrypting(stream, secret) as plain,
        gzip.GzipFile(fileobj=plain, mode="wb", compresslevel=1) as compressed,
        tarfile.open(fileobj=compressed, mode="w|") as tar,
    ):
        _add(tar, KEY, key_path)
        _add(tar, FOLDER, folder)
        for path, content in extra.items():
            member = tarfile.TarInfo(f"{FOLDER}/{path.name}")
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
        for path in contents(folder, {*extra, *(folder / name for name in [LOCK, *left_out])}):
            _add(tar, f"{FOLDER}/{path.relative_to(folder).as_posix()}", path)


def unpack(path: Path, secret: Secret, root: Path) -> tuple[Path, Path]:
    """Into the empty folder `root`, for its owner's eyes only. Gives the site's folder and KEY there."""
    with decrypting(path, secret) as plain:
        try:
            with tarfile.open(fileobj=plain, mode="r|gz") as tar:
                for member in tar:
                    _extract(tar, member, root)
        except tarfile.TarError:
            raise Damaged(path) from None
    return root / FOLDER, root / KEY


def authenticate(path: Path, secret: Secret) -> None:
    with decrypting(path, secret):
        pass


def _add(tar: tarfile.TarFile, name: str, path: Path) -> None:
    member = tarfile.TarInfo(name)
    if path.is_dir():
        member.type = tarfile.DIRTYPE
        tar.addfile(member)
        return
    with path.open("rb") as stream:
        stat = os.fstat(stream.fileno())
        member.size, member.mtime = stat.st_size, int(stat.st_mtime)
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
