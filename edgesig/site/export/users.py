"""One user's record: enrolled from their files, or taken from the previous bundle if nothing changed."""

import hashlib
from importlib.metadata import version
from pathlib import Path

import edgesig
import firmware_io
from edgesig.bundle.contents import Person, pack_template
from edgesig.bundle.layout import digest
from edgesig.bundle.reader import Bundle, BundleError
from edgesig.errors import EdgesigError
from edgesig.formats.folders import Writer
from edgesig.formats.reading import FormatError, naming, read_limited
from edgesig.formats.signatures import read_signature
from edgesig.ink.limits import MAX_REFERENCES
from edgesig.matching.recipe import Recipe


def method_digest(recipe: Recipe) -> bytes:
    """All but the user's files that a template depends on. Code can change within a version."""
    package = Path(edgesig.__file__).parent
    folders = [
        Path(firmware_io.__file__).parent,
        *(package / name for name in ("formats", "ink", "matching")),
    ]
    code = [path.read_bytes() for folder in folders for path in sorted(folder.rglob("*.py"))]
    return _digest_of([version("edgesig").encode(), *code, recipe.to_json().encode(), recipe.encoder or b""])


def source_digest(writer: Writer, method: bytes) -> str:
    """By content: copying and restoring change a file's dates, and an edit may not."""
    parts = [method]
    folders = dict.fromkeys(path.parent for path in writer.genuine)
    recording_headers = [path for folder in folders for path in sorted(folder.glob("[!.]*.desc"))]
    for path in [*writer.genuine, *recording_headers]:
        with naming(path):
            parts += [ascii(path.name).encode(), digest(read_limited(path))]
    return _digest_of(parts).hex()


def is_current(previous: Bundle, writer: Writer, method: bytes) -> bool:
    try:
        record = previous.find(writer.name)
        return record is not None and record.notes.get("source") == source_digest(writer, method)
    except (BundleError, FormatError):
        return False  # enrolling mends a damaged record, and reports an unreadable file


def enrol_writer(recipe: Recipe, method: bytes, writer: Writer) -> Person | EdgesigError:
    """A fault is returned, so that one export names everyone who needs attention."""
    from edgesig.matching.enrolment import enrol  # slow to import, and often not needed

    if len(writer.genuine) > MAX_REFERENCES:  # before reading them all
        return EdgesigError(f"{len(writer.genuine)} files; keep the newest {MAX_REFERENCES} or fewer")
    try:
        source = source_digest(writer, method)
        enrolment = enrol(recipe, {_label(path, writer): read_signature(path) for path in writer.genuine})
    except EdgesigError as error:
        return error
    notes = {"source": source, "dropped": enrolment.dropped, "advice": enrolment.advice}
    return Person(writer.name, pack_template(enrolment.template), notes=notes)


def _label(path: Path, writer: Writer) -> str:
    """The file's name, which is unique unless the user's folder exists in two Unicode forms."""
    unique = sum(other.name == path.name for other in writer.genuine) == 1
    return path.name if unique else f"{path.parent.name}/{path.name}"


def _digest_of(parts: list[bytes]) -> bytes:
    return hashlib.sha256(b"".join(map(digest, parts))).digest()
