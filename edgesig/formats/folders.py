"""Finds whose signatures a folder holds: an enrolment folder, or a research corpus in any layout."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from edgesig.errors import EdgesigError
from edgesig.formats.corpus_names import Label, corpus_label, is_part_of_corpus
from edgesig.formats.folder_names import folder_name, is_stray_file, is_stray_folder, user_of_folder
from edgesig.names import natural_order, user_name

FORGED = "forged"
MAX_DEPTH = 6  # also ends a loop of links

_file_order = lru_cache(maxsize=256)(natural_order)  # everyone has a 1.csv


@dataclass(frozen=True)
class WriterFiles:
    name: str
    genuine: tuple[Path, ...]
    forged: tuple[Path, ...]


def scan_folder(path: Path) -> list[WriterFiles]:
    """Writers and their files in natural order. Reads names only."""
    writers, faults = scan_readable(path)
    if faults:
        raise EdgesigError(faults[0])
    if not writers:
        raise EdgesigError(f"{path}: no signatures; give each person a folder in it, as in alice/1.csv")
    return writers


def scan_readable(
    path: Path, is_site: bool = False, only: Collection[str] | None = None
) -> tuple[list[WriterFiles], list[str]]:
    """As `scan_folder`, with what is wrong with each folder that had to be left out.

    In a site, files that stray into a person's folder do not make a corpus of it. `only` names the
    folders to look into, in place of everything.
    """
    corpus_files, folders = _entries(path) if only is None else ([], [path / name for name in only])
    found: dict[str, list[tuple[Path, bool]]] = defaultdict(list)
    faults = []
    for folder in folders:
        try:
            files, subfolders = _entries(folder)
            deeper = [file for sub in subfolders if sub.name.lower() != FORGED for file in _files_under(sub)]
            forged = [file for sub in subfolders if sub.name.lower() == FORGED for file in _files_under(sub)]
            holds_corpus = not (files or is_site) and any(corpus_label(file.name) for file in deeper)
            telling = files[:1] if is_site else files  # with one file, only the folder's name can decide
            if holds_corpus or is_part_of_corpus(folder.name, [file.name for file in telling]):
                corpus_files += files + deeper + forged
            else:
                found[_user_of(folder)] += [*_own_files(files), *((file, False) for file in forged)]
        except EdgesigError as error:
            faults.append(str(error))
        except OSError as error:
            faults.append(f"{error.filename}: {error.strerror}")
    for file, label in _labelled(corpus_files):
        found[label.owner].append((file, label.genuine))
    return [_writer(name, found[name]) for name in sorted(found, key=natural_order)], faults


def top_files(root: Path) -> list[Path]:
    """The files that lie beside the people's folders, strays included."""
    if not root.is_dir():
        return []
    with os.scandir(root) as entries:
        return sorted(root / entry.name for entry in entries if not entry.is_dir())


def user_folders(root: Path, name: str) -> list[Path]:
    """The user's folders that exist. There are several where their names differ only in Unicode form."""
    user = user_name(name)
    return folders_by_user(root, {user})[user]


def folders_by_user(root: Path, users: Collection[str]) -> dict[str, list[Path]]:
    """`user_folders` of many users, from one listing. Their names are as `user_name` gives them."""
    found: dict[str, list[Path]] = {user: [] for user in users}
    for name in os.listdir(root) if users and root.is_dir() else ():  # noqa: PTH208
        if (user := _user_or_none(name)) in found and not is_stray_folder(name) and (root / name).is_dir():
            found[user].append(root / name)
    return {user: sorted(own) for user, own in found.items()}


def user_folder(root: Path, name: str) -> Path:
    """Where the user's files are, or would go."""
    if existing := user_folders(root, name):
        return existing[0]
    folder = root / folder_name(user_name(name))
    if folder.exists():
        raise EdgesigError(f"{folder}: taken by a file, or by a user whose name differs only in case")
    return folder


def _entries(folder: Path) -> tuple[list[Path], list[Path]]:
    """Files and subfolders, without strays. A broken link is a file, so that its loss is reported."""
    files, folders = [], []
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_dir():
                if not is_stray_folder(entry.name):
                    folders.append(folder / entry.name)
            elif not is_stray_file(entry.name) and (entry.is_file() or not Path(entry).exists()):
                files.append(folder / entry.name)
    return files, folders


def _files_under(folder: Path, depth: int = 2) -> list[Path]:
    if depth > MAX_DEPTH:
        raise EdgesigError(f"{folder}: nested more than {MAX_DEPTH} folders deep")
    files, subfolders = _entries(folder)
    return files + [file for subfolder in subfolders for file in _files_under(subfolder, depth + 1)]


def _user_of(folder: Path) -> str:
    try:
        return user_name(user_of_folder(folder.name))
    except EdgesigError as error:
        raise EdgesigError(f"{folder}: {error}") from None


@lru_cache(maxsize=16384)
def _user_or_none(name: str) -> str | None:
    with suppress(EdgesigError):
        return user_name(user_of_folder(name))
    return None


def _own_files(files: list[Path]) -> Iterator[tuple[Path, bool]]:
    """All are genuine, but for a corpus's forgeries of a writer whose genuine files lie beside them."""
    labels = [corpus_label(file.name) for file in files]
    owners = {label.owner for label in labels if label and label.genuine}
    for file, label in zip(files, labels, strict=True):
        yield file, not label or label.genuine or label.owner not in owners


def _labelled(files: list[Path]) -> Iterator[tuple[Path, Label]]:
    seen: dict[str, Path] = {}
    for file in files:
        if label := corpus_label(file.name):
            if (first := seen.setdefault(file.name, file)) != file:
                raise EdgesigError(f"{file}: has the same name as {first}; give one corpus at a time")
            yield file, label


def _writer(name: str, files: list[tuple[Path, bool]]) -> WriterFiles:
    ordered = sorted(files, key=lambda item: (_file_order(item[0].name), item[0]))
    genuine = tuple(file for file, is_genuine in ordered if is_genuine)
    return WriterFiles(name, genuine, tuple(file for file, is_genuine in ordered if not is_genuine))
