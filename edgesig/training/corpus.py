"""A folder's signatures, in memory."""

from dataclasses import dataclass
from pathlib import Path

from edgesig.formats.folders import scan_folder
from edgesig.formats.signatures import read_signature
from edgesig.ink.samples import Ink


@dataclass(frozen=True)
class Writer:
    name: str
    genuine: tuple[Ink, ...]  # in the order of writing
    forged: tuple[Ink, ...]


def load_corpus(folder: Path) -> list[Writer]:
    return [
        Writer(
            writer.name, tuple(map(read_signature, writer.genuine)), tuple(map(read_signature, writer.forged))
        )
        for writer in scan_folder(folder)
    ]
