"""Files and folders that only their owner can read, from the moment that they exist."""

import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from edgesig.errors import EdgesigError


def private_folder(path: Path) -> Path:
    """Creates `path` and its missing parents with mode 0700. One that exists is left as it is."""
    for folder in [*reversed(path.parents), path]:
        if not folder.is_dir():
            folder.mkdir(mode=0o700, exist_ok=True)
    return path


@contextmanager
def private_file(path: Path) -> Iterator[BinaryIO]:
    """A stream that replaces `path` when the block ends: whole and on the disk, or not at all."""
    if path.exists() and not path.is_file():
        raise EdgesigError(f"{path}: cannot be replaced, as it is not a regular file")
    target = Path(os.path.realpath(path))  # replacing only a link would leave the old content behind
    with _reported_as(path):
        descriptor, name = tempfile.mkstemp(dir=target.parent, prefix=f".{target.name}.", suffix=".partial")
    partial = Path(name)
    try:
        with os.fdopen(descriptor, "wb") as stream:
            yield stream
            stream.flush()
            os.fsync(descriptor)
        with _reported_as(path):
            partial.replace(target)
    except OSError as error:
        if error.errno:
            error.filename = error.filename or str(path)  # a full disk names no file
        raise
    finally:
        partial.unlink(missing_ok=True)
    sync_folder(target.parent)


def write_private(path: Path, content: bytes) -> None:
    with private_file(path) as stream:
        stream.write(content)


def remove_partials(path: Path) -> None:
    """Removes what a killed writer of `path` left beside it."""
    target = Path(os.path.realpath(path))
    for entry in target.parent.iterdir():
        if re.fullmatch(rf"\.{re.escape(target.name)}\.\w+\.partial", entry.name):
            entry.unlink(missing_ok=True)


def sync_folder(path: Path) -> None:
    """Makes a rename or a removal in `path` outlast a power cut."""
    if os.name == "nt":  # Windows cannot open a folder
        return
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def _reported_as(path: Path) -> Iterator[None]:
    """Errors name the file that was asked for, not its temporary stand-in."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
