"""revoked.txt: who has left. Taking a line out readmits nobody."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from edgesig.errors import EdgesigError
from edgesig.formats.folders import top_files
from edgesig.names import user_name
from edgesig.private import remove_partials, write_private
from edgesig.site.importing.roster import written_id
from edgesig.site.likely import did_you_mean
from edgesig.site.model import Person
from edgesig.site.people import Directory
from edgesig.site.results import Problem

LEAVERS_NAME = "revoked.txt"

_LOOKS_LIKE_LIST = re.compile(
    r"(?![.~])(copy.*)?(revo[kc]|leaver)([^.]*|.*\.(txt|csv|rtf|docx?|xlsx?|od[st]))", re.IGNORECASE
)
_TEXT = {"", ".txt", ".csv"}
_HEADINGS = {"user", "users", "name", "names", "revoked", "leavers"}


@dataclass
class Leavers:
    people: dict[str, str] = field(default_factory=dict)  # ids, by the text that means them
    suspects: set[str] = field(default_factory=set)  # probably meant, so kept out until that is clear
    unknown: set[str] = field(default_factory=set)  # names that are nobody's
    problems: list[Problem] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def leavers_files(files: list[Path]) -> list[Path]:
    """A withdrawal counts wherever it was saved: under another case, or in a sync client's conflict copy."""
    return [path for path in files if _LOOKS_LIKE_LIST.fullmatch(path.name)]


def read_leavers(files: list[Path], directory: Directory) -> Leavers:
    leavers = Leavers()
    for path in leavers_files(files):
        if path.name.lower() != LEAVERS_NAME:
            leavers.problems.append(Problem(f"{path}: move its names into {LEAVERS_NAME}, and delete it"))
        try:
            lines = _lines(path)
        except OSError as error:
            leavers.problems.append(Problem(f"{path}: {error.strerror}"))
            continue
        for number, line in enumerate(lines, start=1):
            for text in _entries(line, directory):
                _take(leavers, directory, text, f"{path}: line {number}")
    return leavers


def write_leavers(path: Path, directory: Directory) -> list[Person]:
    """Lists every leaver in a way that can mean nobody else, now or when their badge is reissued.

    Gives those whom the file lacked.
    """
    site = directory.site
    leavers = {
        p.id: p for p in directory.people.values() if site.tombstones.has_left(p.id) and not p.readmission
    }
    lines: list[str] = []
    named: set[str] = set()
    for line in (before := _lines(path, "surrogateescape") if path.exists() else []):
        texts = {text: _leaver(text, directory, leavers) for text in _entries(line, directory)}
        named |= {person.id for person in texts.values() if person}
        labels = [_label(person, directory) if person else text for text, person in texts.items()]
        is_plain = all(label.partition(" #")[0] == text for label, text in zip(labels, texts, strict=True))
        lines += [line] if is_plain else [*labels, *re.findall(r"(?:^|\s)(#.*)", line)[: len(labels) > 0]]
    missing = [person for person in leavers.values() if person.id not in named]
    if (lines := lines + [_label(person, directory) for person in missing]) != before:
        _write(path, lines)
    return missing


def files_listing(folder: Path, person: str, directory: Directory) -> list[Path]:
    """`person` is an id or, for someone whom the site does not have, a name."""
    return [
        path
        for path in leavers_files(top_files(folder))
        if any(_means(text, person, directory) for line in _lines(path) for text in _entries(line, directory))
    ]


def remove_leaver(path: Path, person: str, directory: Directory) -> None:
    """Other people on the same line stay."""
    kept = []
    for line in _lines(path, "surrogateescape"):
        entries = list(_entries(line, directory))
        others = [text for text in entries if not _means(text, person, directory)]
        kept += [line] if others == entries else others
    _write(path, kept)


def _leaver(text: str, directory: Directory, leavers: dict[str, Person]) -> Person | None:
    found = _meant(text, directory)
    return leavers.get(found[0].id) if len(found) == 1 else None


def _label(person: Person, directory: Directory) -> str:
    is_plain = directory.named(person.name) == [person]
    return person.name if is_plain else f"{written_id(person.id)} # {person.name}"


def _meant(text: str, directory: Directory) -> list[Person]:
    """Also in another case, where that fits one name only."""
    if exact := directory.named(text):
        return exact
    same = directory.spellings.same(text)
    return directory.by_name[min(same)] if len(same) == 1 else []


def _means(text: str, person: str, directory: Directory) -> bool:
    return text == person or [each.id for each in _meant(text, directory)] == [person]


def _entries(line: str, directory: Directory) -> Iterator[str]:
    """A name may hold a comma or a #, so the whole line is tried first."""
    if line.strip() in directory.by_name:
        yield line.strip()
        return
    text = re.sub(r"(^|\s)#.*|#\s.*", "", line).strip(' \t",;\xa0\x1a\ufeff')
    if not text or (text.lower() in _HEADINGS and not _meant(text, directory)):
        return
    parts = [text] if _meant(text, directory) else re.split(r"[,;\t|]", text)
    yield from filter(None, (part.strip(' "') for part in parts))


def _take(leavers: Leavers, directory: Directory, text: str, where: str) -> None:
    found = [] if "\ufffd" in text else _meant(text, directory)
    if len(found) == 1:
        leavers.people[text] = found[0].id
        if not directory.named(text):
            leavers.warnings.append(f"{where}: '{text}' is taken to mean '{found[0].name}'")
        return
    likely = [] if found else directory.spellings.likely(text[:200])
    found = found or [person for name in likely for person in directory.by_name[name]]
    leavers.suspects.update(person.id for person in found)
    try:
        if "\ufffd" in text:
            raise EdgesigError(f"the text is not UTF-8; save the file as UTF-8{did_you_mean(likely)}")
        name = user_name(text)
        if likely:
            raise EdgesigError(
                f"nobody is called '{name}'{did_you_mean(likely)} They are kept out until the line is mended"
            )
        if found:
            ids = " or ".join(written_id(person.id) for person in found)
            raise EdgesigError(f"'{name}' may be {ids}. They are kept out until the line gives the id")
    except EdgesigError as error:
        leavers.problems.append(Problem(f"{where}: {error}"))
        return
    leavers.unknown.add(name)
    leavers.warnings.append(f"{where}: nobody in the folder is called '{name}'; check the name")


def _lines(path: Path, errors: str = "replace") -> list[str]:
    content = path.read_bytes() if path.suffix.lower() in _TEXT else b""
    return content.decode(json.detect_encoding(content), errors).splitlines()


def _write(path: Path, lines: list[str]) -> None:
    remove_partials(path)
    if lines:
        write_private(path, "".join(f"{line}\n" for line in lines).encode(errors="surrogateescape"))
    else:
        path.unlink(missing_ok=True)
