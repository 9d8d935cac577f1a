"""One user's template, and all that it depends on."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import edgesig
import firmware_io
from edgesig.bundle.contents import pack_template
from edgesig.bundle.layout import digest
from edgesig.errors import EdgesigError
from edgesig.formats.signatures import read_signature
from edgesig.ink.limits import MAX_REFERENCES
from edgesig.matching.enrolment import enrol
from edgesig.matching.recipe import Recipe
from edgesig.site.signatures import Signatures, file_digest

CODE = (".py", ".pyx", ".so", ".pyd", ".toml")


@dataclass(frozen=True)
class Enrolled:
    packed_template: bytes
    notes: dict[str, Any]  # source, dropped and advice


def method_digest(recipe: Recipe) -> bytes:
    """All but the user's files. It covers all of our code, so no part of the scorer can move out of it."""
    paths = [
        Path(folder, name)
        for package in (edgesig, firmware_io)
        for folder, _, names in os.walk(package.__path__[0])
        for name in names
        if name.endswith(CODE)
    ]
    code = [path.read_bytes() for path in sorted(paths, key=str)]
    return _digest_of([np.__version__.encode(), *code, recipe.to_json().encode(), recipe.network or b""])


def source_digest(signatures: Signatures, method: bytes) -> str:
    folders = dict.fromkeys(os.path.dirname(path) for path in signatures.digests)  # noqa: PTH120
    headers = [Path(f, name) for f in folders for name in sorted(os.listdir(f)) if name.endswith(".desc")]  # noqa: PTH208
    files = signatures.digests | {path: file_digest(path) for path in headers}  # of recordings
    return _digest_of([method, ascii([(path.name, files[path]) for path in files]).encode()]).hex()


def enrol_user(recipe: Recipe, method: bytes, signatures: Signatures) -> Enrolled | EdgesigError:
    """A fault is returned, so that one export names everyone who needs attention."""
    paths = list(signatures.digests)
    if len(paths) > MAX_REFERENCES:  # before reading them all
        return EdgesigError(f"{len(paths)} files; keep the newest {MAX_REFERENCES} or fewer")
    try:
        enrolment = enrol(recipe, {_label(path, paths): read_signature(path) for path in paths})
    except EdgesigError as error:
        return EdgesigError(str(error))
    notes = {
        "source": source_digest(signatures, method),
        "dropped": enrolment.dropped,
        "advice": enrolment.advice,
    }
    return Enrolled(pack_template(enrolment.template), notes)


def _label(path: Path, paths: list[Path]) -> str:
    """The file's name, which is unique unless the user's folder exists in two Unicode forms."""
    unique = sum(other.name == path.name for other in paths) == 1
    return path.name if unique else f"{path.parent.name}/{path.name}"


def _digest_of(parts: list[bytes]) -> bytes:
    return hashlib.sha256(b"".join(map(digest, parts))).digest()
