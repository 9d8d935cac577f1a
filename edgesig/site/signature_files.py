"""Changes one person's signatures in an enrolment folder: all of the change, or none of it.

Their next folder is built in `.incoming`. The present one waits in `.outgoing` while they change places.
"""

import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from edgesig.formats.folder_names import is_stray_file
from edgesig.formats.folders import user_folder, user_folders
from edgesig.formats.signature_csv import write_csv
from edgesig.formats.signatures import read_signature
from edgesig.ink.samples import Ink
from edgesig.names import natural_order
from edgesig.private import private_file, private_folder, sync_folder

INCOMING, OUTGOING = ".incoming", ".outgoing"


def reference_files(root: Path, user: str) -> list[Path]:
    files = [path for folder in user_folders(root, user) for path in _references_in(folder)]
    return sorted(files, key=lambda path: natural_order(path.name))


def save_references(root: Path, user: str, references: Sequence[Ink], replace: bool) -> Path:
    """Adds to the person's signatures or replaces them. Forgeries and notes stay."""
    folder = user_folder(private_folder(root), user).resolve()
    incoming, outgoing = (folder.parent / stage / folder.name for stage in (INCOMING, OUTGOING))
    replaced = reference_files(root, user) if replace else []
    elsewhere = [path for path in replaced if path.parent.resolve() != folder]  # another Unicode form
    try:
        _settle(folder)
        private_folder(incoming)
        if folder.exists():
            shutil.copytree(folder, incoming, symlinks=True, dirs_exist_ok=True, copy_function=_copy_to_disk)
        for path in replaced:
            (incoming / path.name).unlink(missing_ok=True)
        numbers = [int(path.stem) for path in incoming.iterdir() if path.stem.isdecimal()]
        for number, ink in enumerate(references, start=max(numbers, default=0) + 1):
            write_csv(ink, incoming / f"{number}.csv")
        if folder.exists():
            private_folder(outgoing.parent)
            folder.rename(outgoing)
        incoming.rename(folder)
        sync_folder(folder.parent)
    finally:
        _settle(folder)
    for path in elsewhere:
        path.unlink()
    return user_folder(root, user)


def read_references(root: Path, user: str) -> dict[str, Ink]:
    return {str(path.relative_to(root)): read_signature(path) for path in reference_files(root, user)}


def settle_folder(root: Path, user: str) -> None:
    """Clears up after a save that was killed, and gives back a folder that it had set aside."""
    for stage in (INCOMING, OUTGOING):
        for left in user_folders(root / stage, user):
            _settle(root / left.name)


def _settle(folder: Path) -> None:
    incoming, outgoing = (folder.parent / stage / folder.name for stage in (INCOMING, OUTGOING))
    if outgoing.exists() and not folder.exists():
        outgoing.rename(folder)
    if incoming.exists():
        shutil.rmtree(incoming)
    if outgoing.exists():  # moved first, so that a half-deleted folder is never given back
        private_folder(incoming.parent)
        shutil.rmtree(outgoing.rename(incoming))
    for stage in (incoming.parent, outgoing.parent):
        with suppress(OSError):  # absent, or in use for someone else
            stage.rmdir()


def _references_in(folder: Path) -> list[Path]:
    return [path for path in folder.iterdir() if not path.is_dir() and not is_stray_file(path.name)]


def _copy_to_disk(source: str, target: str) -> None:
    with Path(source).open("rb") as old, private_file(Path(target)) as new:
        shutil.copyfileobj(old, new)
