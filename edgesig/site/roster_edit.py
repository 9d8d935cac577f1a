"""Changes one person's rows in users.csv, and leaves the other rows and columns as they were saved."""

import csv
import io
import json
import re
import time
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from edgesig.errors import EdgesigError
from edgesig.formats.reading import naming, read_limited
from edgesig.names import door_name, user_name
from edgesig.private import private_folder, write_private
from edgesig.site.access import Access, read_access
from edgesig.site.grants import Change, changes
from edgesig.site.naming import check_badge_is_free, check_name_is_free
from edgesig.site.register import REGISTER, Register, read_register, site_lock, write_register
from edgesig.site.roster import ROSTER_NAME, Roster, parse_roster, read_roster, roster_path

NEW_ROSTER = "user,badge,doors\r\n".encode("utf-8-sig")  # the mark tells a spreadsheet that it is UTF-8


class Conflict(EdgesigError):
    """Someone else has changed the same person meanwhile."""


@dataclass(frozen=True)
class Details:
    badges: tuple[str, ...] = ()
    doors: tuple[str, ...] = ()  # ("*",) is every door
    start: str = ""  # as typed
    until: str = ""


def read_details(folder: Path, user: str) -> Details | None:
    """None if they have no row."""
    return _details(read_roster(folder), user_name(user))


def preview(folder: Path, user: str, details: Details) -> list[Change]:
    """What saving would change for them at each door, once they can sign. It refuses what saving would."""
    name, now = user_name(user), time.time()
    before = read_access(folder)
    after = _checked(before, name, _edited(before, name, details))
    for access in before, after:
        access.people = {name: replace(access.people[name], enrolment="")} if name in access.people else {}
    return [
        c
        for door in after.site.doors
        for c in changes(door, before.grants(door, now), after.grants(door, now))
    ]


def save_details(folder: Path, user: str, details: Details, expected: Details | None) -> None:
    """`expected` is what `read_details` gave when the editing began."""
    name = user_name(user)
    with site_lock(private_folder(folder)):
        saved = _content(folder)
        if read_details(folder, name) != expected:
            raise Conflict(f"{name}: someone else has changed their row in {ROSTER_NAME}; look again")
        before = read_access(folder)
        _checked(before, name, content := _edited(before, name, details))
        if _content(folder) != saved:  # a spreadsheet takes no lock
            raise Conflict(f"{ROSTER_NAME} was saved by someone else just now; look again")
        write_private(path := roster_path(folder), content)
        if (folder / REGISTER).exists():
            write_register(folder, _with_badges_back(folder, name, parse_roster(path, content)))


def add_person(folder: Path, user: str, badge: str | None = None, doors: Iterable[str] = ("*",)) -> None:
    """Does nothing if they have a row."""
    with site_lock(private_folder(folder)):
        if read_details(folder, user) is None:
            save_details(folder, user, Details((badge,) if badge else (), tuple(doors)), None)


def remove_from_roster(folder: Path, user: str) -> bool:
    """False if they had no row."""
    roster, name = read_roster(folder), user_name(user)
    if rows := [row for row in roster.rows if row.user == name]:
        write_private(roster.path, _spliced(_content(folder), {row.lines: "" for row in rows}))
    return bool(rows)


def _details(roster: Roster, name: str) -> Details | None:
    if not (rows := [row for row in roster.rows if row.user == name]):
        return None
    doors = dict.fromkeys("*" if door == "all" else door for row in rows for door in row.doors)
    return Details(
        tuple(row.badge for row in rows if row.badge),
        tuple(doors) if roster.has_doors else ("*",),
        next((row.start for row in rows if row.start), ""),
        next((row.until for row in rows if row.until), ""),
    )


def _checked(before: Access, name: str, content: bytes) -> Access:
    folder = before.site.folder
    if not before.is_readable:  # an edit would settle, in favour of everyone, what the folder leaves unclear
        raise EdgesigError(before.problems[0].text)
    roster = parse_roster(roster_path(folder), content)
    after = read_access(folder, _with_badges_back(folder, name, roster), roster=roster)
    if name not in before.people:
        check_name_is_free(before, name)
    for badge in {row.badge for row in roster.rows if row.user == name and row.badge}:
        if badge not in before.staff.badges.get(name, ()):
            check_badge_is_free(before, name, badge)
    for problem in after.problems:
        if not after.is_readable or (problem.user == name and problem.text.startswith(str(roster.path))):
            raise EdgesigError(re.sub(rf"^{re.escape(str(roster.path))}: line \d+: ", "", problem.text))
    return after


def _with_badges_back(folder: Path, name: str, roster: Roster) -> Register:
    """A replaced badge that is typed for this one person is meant, unlike one in an older file."""
    register = read_register(folder)
    if known := register.people.get(name):
        known.replaced_badges -= {row.badge for row in roster.rows if row.user == name}
    return register


def _content(folder: Path) -> bytes:
    path = roster_path(folder)
    with naming(path):
        return read_limited(path) if path.exists() else NEW_ROSTER


def _edited(before: Access, name: str, details: Details) -> bytes:
    content, path = _content(before.site.folder), roster_path(before.site.folder)
    with naming(path):
        roster = parse_roster(path, content)
    table = roster.table
    assert table
    old = _details(roster, name)
    own = [row for row in roster.rows if row.user == name]
    values = {
        "doors": "; ".join(map(door_name, details.doors)),
        "from": details.start,
        "until": details.until,
    }
    earlier = {"doors": "; ".join(old.doors), "from": old.start, "until": old.until} if old else {}
    changed = {column: value for column, value in values.items() if value != earlier.get(column, "")}
    added = [c for c in changed if c not in table.positions and (c, changed[c]) != ("doors", "*")]
    added += ["doors"] if not (roster.has_doors or details.doors or "doors" in added) else []
    headings = table.headings + added
    positions = table.positions | {column: len(table.headings) + at for at, column in enumerate(added)}
    ending = "\r\n" if b"\r" in content else "\n"

    def line(record: list[str], **cells: str) -> str:
        record = (record + [""] * len(headings))[: max(len(headings), len(record))]
        for column in cells.keys() & positions.keys():
            record[positions[column]] = cells[column]
        csv.writer(text := io.StringIO(), delimiter=table.separator, lineterminator=ending).writerow(record)
        return text.getvalue()

    texts: dict[range, str] = {}
    if added:
        texts[range(table.header_line, table.header_line + 1)] = line(headings)
    if "doors" in added:  # until now the others had every door
        texts |= {row.lines: line(row.record, doors="*") for row in roster.rows}
    # A row keeps its badge where it can, and so its other cells stay with that badge.
    badges = [user_name(badge) for badge in dict.fromkeys(details.badges)]
    spare = iter([badge for badge in badges if badge not in {row.badge for row in own}])
    for row in own:
        badge = row.badge if row.badge in badges else next(spare, "")
        texts[row.lines] = line(row.record, badge=_as_text(badge or ""), **changed)
    rest = [
        line([], user=_as_text(name), badge=_as_text(b), **({} if own else values))
        for b in [*spare] or [""] * (not own)
    ]
    if not path.exists() or ("doors" in added):  # so did those who have no row
        listed = {name, *(row.user for row in roster.rows)}
        others = [user for user, person in before.people.items() if person.doors and user not in listed]
        rest[:0] = [line([], user=_as_text(user), doors="*") for user in others]
    return _spliced(content, texts, "".join(rest), ending)


def _as_text(cell: str) -> str:
    """A spreadsheet would run a cell that begins like a formula."""
    return f'="{cell.replace(chr(34), 2 * chr(34))}"' if cell.startswith(tuple("=+-@")) else cell


def _spliced(content: bytes, texts: dict[range, str], rest: str = "", ending: str = "\n") -> bytes:
    """`texts` replace runs of lines, and `rest` follows the last."""
    encoding = json.detect_encoding(content)
    lines = list(io.StringIO(content.decode(encoding, "surrogateescape"), newline=""))
    for numbers, text in texts.items():
        if "\ufffd" in text:
            raise EdgesigError(f"{ROSTER_NAME}: the text is not UTF-8; save the file as 'CSV UTF-8'")
        lines[numbers.start - 1 : numbers.stop - 1] = [text, *[""] * (len(numbers) - 1)]
    whole = "".join(lines)
    joint = ending if rest and not whole.endswith(("\n", "\r")) else ""
    return (whole + joint + rest).encode(encoding, "surrogateescape")
