"""Everyone's signature files, known by their content. A folder is read again only when it has changed."""

import hashlib
import os
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from msgspec import Struct

from edgesig.formats.folder_names import is_stray_folder
from edgesig.formats.folders import WriterFiles, scan_readable
from edgesig.formats.reading import FormatError, read_limited
from edgesig.ink.limits import MAX_REFERENCES
from edgesig.site.database import Site

MIN_SHARED = 2  # one file in common may be a form that is in every folder, and enrols nobody
MAX_DEPTH = 3

Files = dict[str, str]  # digests, by the path from the site's folder


class ScannedFolder(Struct, frozen=True, array_like=True, gc=False):
    stamp: str
    users: dict[str, Files]  # one user, unless it holds a corpus
    faults: list[str]


@dataclass(frozen=True)
class Scan:
    users: dict[str, Files]  # by the name that their folder gives
    faults: list[str]


def enrolment_id(digests: Collection[str]) -> str:
    """Independent of the files' names, the recipe and the key, so that learnt ink outlasts those."""
    return "files-" + _short_digest(" ".join(sorted(digests)).encode())


def file_digest(path: Path) -> str:
    """By content: copying and restoring change a file's dates and line endings, and an edit may not."""
    try:
        return _short_digest(read_limited(path).replace(b"\r\n", b"\n"))
    except (FormatError, OSError):
        return ""  # enrolling reports it


def scan_signatures(site: Site, is_site: bool) -> Scan:
    """Outside a site, the folder may also be a research corpus in any layout."""
    if site.is_temporary and not is_site:
        writers, faults = scan_readable(site.folder)
        return Scan({writer.name: _files(site.folder, writer) for writer in writers}, faults)
    known = site.documents("folders", ScannedFolder)
    with os.scandir(site.folder) as entries:
        stamps = {e.name: _stamp(e.path) for e in entries if e.is_dir() and not is_stray_folder(e.name)}
    for name in known.keys() - {*map(ascii, stamps)}:
        known.remove(name)
    scan = Scan({}, [])
    for name, stamp in sorted(stamps.items()):
        folder = known.all.get(key := ascii(name))  # a folder's name need not be text
        if folder is None or folder.stamp != stamp:
            writers, faults = scan_readable(site.folder, is_site=True, only=[name])
            folder = ScannedFolder(
                stamp, {writer.name: _files(site.folder, writer) for writer in writers}, faults
            )
            with suppress(UnicodeError):
                known.put(key, folder)
        for user, files in folder.users.items():
            scan.users[user] = scan.users[user] | files if user in scan.users else files
        scan.faults.extend(folder.faults)
    return scan


def owners_of(site: Site, digests: Collection[str]) -> list[str]:
    """The ids of those who were enrolled with several of these files, the likeliest first."""
    query = "SELECT person FROM signature_owners WHERE digest = ?"
    counts = Counter(person for digest in {*digests} for (person,) in site.db.execute(query, (digest,)))
    return [person for person, count in counts.most_common() if count >= MIN_SHARED]


def _files(root: Path, writer: WriterFiles) -> Files:
    paths = writer.genuine[: 10 * MAX_REFERENCES]
    return {path.relative_to(root).as_posix(): file_digest(path) for path in paths}


def _stamp(folder: str, depth: int = 1) -> str:
    """Changes whenever anything in the folder does."""
    facts: list[object] = []
    try:
        with os.scandir(folder) as entries:
            for entry in entries:
                if not entry.is_dir():
                    stat = entry.stat()
                    facts += entry.name, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns
                elif depth < MAX_DEPTH:
                    facts += entry.name, _stamp(entry.path, depth + 1)
    except OSError:
        return os.urandom(8).hex()  # the scan then tells what is wrong
    return _short_digest(ascii(facts).encode())


def _short_digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:24]
