"""revoked.txt: who has left. In the enrolment folder, it outlasts any kiosk and any workstation."""

import json
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from edgesig.errors import EdgesigError
from edgesig.formats.folders import top_files
from edgesig.names import user_name
from edgesig.private import remove_partials, write_private
from edgesig.site.likely import Spellings, did_you_mean
from edgesig.site.results import Problem

LEAVERS_NAME = "revoked.txt"

_LOOKS_LIKE_LIST = re.compile(
    r"(?![.~])(copy.*)?(revo[kc]|leaver)([^.]*|.*\.(txt|csv|rtf|docx?|xlsx?|od[st]))", re.IGNORECASE
)
_TEXT = {"", ".txt", ".csv"}
_HEADINGS = {"user", "users", "name", "names", "revoked", "leavers"}


@dataclass
class Leavers:
    names: set[str] = field(default_factory=set)
    suspects: set[str] = field(default_factory=set)  # probably meant, so kept out until that is clear
    problems: list[Problem] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


class Staff:
    """Everyone whom the site knows or knew, with their badges."""

    def __init__(self, badges: Mapping[str, Collection[str]]) -> None:
        self.badges = badges

    @cached_property
    def spellings(self) -> Spellings:
        return Spellings(self.badges)

    @cached_property
    def _holders(self) -> dict[str, str]:
        counts = Counter(badge for badges in self.badges.values() for badge in {*badges})
        return {badge: user for user, badges in self.badges.items() for badge in badges if counts[badge] == 1}

    def named(self, text: str) -> str | None:
        """By their exact name or badge."""
        with suppress(EdgesigError):
            claim = user_name(text)
            return claim if claim in self.badges else self._holders.get(claim)
        return None

    def meant(self, text: str) -> str | None:
        """Also in another case, or without zeros, where that fits one person only."""
        if exact := self.named(text):
            return exact
        same = self.spellings.same(text)
        return min(same) if len(same) == 1 else None


def leavers_files(folder: Path) -> list[Path]:
    """A withdrawal counts wherever it was saved: under another case, or in a sync client's conflict copy."""
    return [path for path in top_files(folder) if _LOOKS_LIKE_LIST.fullmatch(path.name)]


def read_leavers(folder: Path, staff: Staff) -> Leavers:
    leavers = Leavers()
    for path in leavers_files(folder):
        if path.name.lower() != LEAVERS_NAME:
            leavers.problems.append(Problem(f"{path}: move its names into {LEAVERS_NAME}, and delete it"))
        try:
            lines = _lines(path)
        except OSError as error:
            leavers.problems.append(Problem(f"{path}: {error.strerror}"))
            continue
        for number, line in enumerate(lines, start=1):
            for text in _entries(line, staff):
                _take(leavers, staff, text, f"{path}: line {number}")
    return leavers


def add_leavers(folder: Path, names: Collection[str]) -> None:
    path = next((p for p in leavers_files(folder) if p.name.lower() == LEAVERS_NAME), folder / LEAVERS_NAME)
    _write(path, [*(_lines(path, "surrogateescape") if path.exists() else []), *sorted(names)])


def remove_leaver(path: Path, user: str, staff: Staff) -> None:
    """Other people on the same line stay."""
    kept = []
    for line in _lines(path, "surrogateescape"):
        entries = list(_entries(line, staff))
        others = [text for text in entries if (staff.meant(text) or text) != user]
        kept += [line] if others == entries else others
    _write(path, kept)


def lists(path: Path, user: str, staff: Staff) -> bool:
    return any((staff.meant(text) or text) == user for line in _lines(path) for text in _entries(line, staff))


def _entries(line: str, staff: Staff) -> Iterator[str]:
    """A name may hold a comma or a #, so the whole line is tried first."""
    if staff.named(line):
        yield line.strip()
        return
    text = re.sub(r"(^|\s)#.*|#\s.*", "", line).strip(' \t",;\xa0\x1a\ufeff')
    if not text or (text.lower() in _HEADINGS and not staff.meant(text)):
        return
    parts = [text] if staff.meant(text) else re.split(r"[,;\t|]", text)
    yield from filter(None, (part.strip(' "') for part in parts))


def _take(leavers: Leavers, staff: Staff, text: str, where: str) -> None:
    if "\ufffd" not in text and (user := staff.meant(text)):
        leavers.names.add(user)
        if not staff.named(text):
            leavers.warnings.append(f"{where}: '{text}' is taken to mean '{user}'")
        return
    likely = staff.spellings.likely(text[:200])
    leavers.suspects.update(likely)
    try:
        if "\ufffd" in text:
            raise EdgesigError(f"the text is not UTF-8; save the file as UTF-8{did_you_mean(likely)}")
        name = user_name(text)
        if likely:
            raise EdgesigError(
                f"nobody is called '{name}'{did_you_mean(likely)} They are kept out until the line is mended"
            )
    except EdgesigError as error:
        leavers.problems.append(Problem(f"{where}: {error}"))
        return
    leavers.names.add(name)  # their folder may be long gone, while a door still holds them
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
