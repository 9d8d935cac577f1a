"""A folder's signatures, in memory."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from edgesig.errors import EdgesigError
from edgesig.formats.folders import scan_folder, scan_readable
from edgesig.formats.reading import FormatError
from edgesig.formats.signatures import read_signature
from edgesig.ink.samples import Ink, X, Y, without_pressure
from edgesig.matching.recipe import Recipe

DIGESTS_PER_WRITER = 3


@dataclass(frozen=True)
class Writer:
    name: str
    genuine: tuple[Ink, ...]  # in the order of writing
    forged: tuple[Ink, ...]


@dataclass(frozen=True)
class Corpus:
    writers: Sequence[Writer]
    files: dict[Ink, str] = field(default_factory=dict)  # each signature's path within the folder
    unreadable: Sequence[str] = ()  # each file or folder that was left out, with the cause


def read_corpus(folder: Path, pressure: bool = True) -> Corpus:
    """Reads all that can be read. Without `pressure`, the ink is as if the pad had none."""
    found, unreadable = scan_readable(folder)
    files: dict[Ink, str] = {}

    def read_all(paths: Sequence[Path]) -> tuple[Ink, ...]:
        inks = {}
        for path in paths:
            try:
                ink = read_signature(path)
            except FormatError as error:
                unreadable.append(str(error))
            else:
                inks[ink if pressure else without_pressure(ink)] = path.relative_to(folder).as_posix()
        files.update(inks)
        return tuple(inks)

    # With no writer at all, `scan_folder` raises the cause.
    writers = [Writer(w.name, read_all(w.genuine), read_all(w.forged)) for w in found or scan_folder(folder)]
    if unreadable and not files:
        raise EdgesigError(f"no signature could be read; {unreadable[0]}")
    return Corpus(writers, files, unreadable)


def load_corpus(folder: Path) -> list[Writer]:
    """Every file must be readable."""
    corpus = read_corpus(folder)
    if corpus.unreadable:
        raise FormatError(corpus.unreadable[0])
    return list(corpus.writers)


def fitted_to(recipe: Recipe, writers: Sequence[Writer]) -> Recipe:
    """Notes in the recipe that these writers took part in fitting it."""
    digests = (_digest(ink) for writer in writers for ink in writer.genuine[:DIGESTS_PER_WRITER])
    return replace(recipe, fitted_on=tuple(sorted({*recipe.fitted_on, *digests})))


def fitted_among(recipe: Recipe, writers: Sequence[Writer]) -> list[Writer]:
    """Those who took part in fitting the recipe, whatever their names and their files' formats are now."""
    known = set(recipe.fitted_on)
    return [writer for writer in writers if not known.isdisjoint(map(_digest, writer.genuine))]


def _digest(ink: Ink) -> str:
    """Tells one signature from another, and is too short to reveal anything of it."""
    places = ink.rows[ink.down][:, [X, Y]]
    return hashlib.sha256(np.round(places * 1000).astype("<i8").tobytes()).hexdigest()[:10]
