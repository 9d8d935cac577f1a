"""Writes the database's entries into users.csv, and leaves all else in it as it was saved."""

import csv
import io
import json
from collections.abc import Iterable
from itertools import zip_longest

from edgesig.errors import EdgesigError
from edgesig.formats.tables import split_heading
from edgesig.private import remove_partials, write_private
from edgesig.site.database import Site
from edgesig.site.importing.identities import Identities
from edgesig.site.importing.roster import (
    ID_HEADINGS,
    OTHER,
    RosterFile,
    RosterLine,
    meanings_of,
    parse_roster,
    written_id,
)
from edgesig.site.model import Person, Row
from edgesig.site.settings import SiteToml

NEW_ROSTER = "user,badge,doors\r\n".encode("utf-8-sig")  # the mark tells a spreadsheet that it is UTF-8


def write_roster(site: Site, roster: RosterFile, identities: Identities, settings: SiteToml) -> list[Person]:
    """Lines with an edit that was not granted stay as they are. Gives those who had no line, and now have."""
    people = [person for person in site.people.each() if person.latest_entry == person.entry]
    if roster.table is None and not any(any(person.entry.rows) for person in people):
        return []
    writer = _Writer(
        roster if roster.table else parse_roster(roster.path, NEW_ROSTER, settings), site, settings
    )
    writer.add_columns(people)
    added = []
    for person in people:
        lines = identities.lines.get(person.id, [])
        if not any(line.fault or "\ufffd" in "".join(line.record) for line in lines):
            writer.write(person, lines)
            added += [person] if person.entry.rows and not lines else []
    writer.texts |= {line.numbers: "" for line in identities.erased_lines}
    _replace(roster, writer.content())
    return added


def remove_lines(roster: RosterFile, lines: Iterable[RosterLine]) -> None:
    _replace(roster, _spliced(roster.content, {line.numbers: "" for line in lines}))


class _Writer:
    def __init__(self, roster: RosterFile, site: Site, settings: SiteToml) -> None:
        assert roster.table
        self.roster, self.table, self.site = roster, roster.table, site
        self.headings, self.positions = list(roster.table.headings), dict(roster.positions)
        self.meanings = meanings_of(settings)
        self.ending = "\r\n" if b"\r" in roster.content else "\n"
        self.texts: dict[range, str] = {}  # what replaces each run of lines
        self.appended: list[str] = []
        self._buffer = io.StringIO()
        self._csv = csv.writer(self._buffer, delimiter=self.table.separator, lineterminator=self.ending)

    def add_columns(self, people: list[Person]) -> None:
        """`id` comes last, so that a row which is typed without it is still whole."""
        used = {column for person in people for row in person.entry.rows for column in row}
        taken = {split_heading(heading)[0] for heading in self.headings}
        for column in ("doors", "from", "until", "hours", "id"):
            if column in {*used, "id"} and column not in self.positions:
                self.positions[column] = len(self.headings)
                self.headings.append(ID_HEADINGS[0] if column == "id" and "id" in taken else column)
        if self.headings != self.table.headings:
            self.texts[range(self.table.header_line, self.table.header_line + 1)] = self._text(self.headings)

    def write(self, person: Person, lines: list[RosterLine]) -> None:
        """A row stays on the line that has its badge, and so with that line's other cells."""
        rows = list(person.entry.rows)
        if len(lines) > 1 and len(rows) < len(lines):
            badges = [row.get("badge") for row in rows]
            lines = sorted(lines, key=lambda line: line.row.get("badge") not in badges)
        for line, row in zip_longest(lines, rows):
            text = "" if row is None else self._text(self._record(person, line, row))
            if line is None:
                self.appended.append(text)
            else:
                self.texts[line.numbers] = text

    def content(self) -> bytes:
        return _spliced(self.roster.content, self.texts, "".join(self.appended), self.ending)

    def _record(self, person: Person, line: RosterLine | None, row: Row) -> list[str]:
        record = line.record.copy() if line else []
        record += [""] * (len(self.headings) - len(record))
        typed = {"user": line.user, **line.row} if line else {}
        wanted = {"user": person.name, "id": written_id(person.id, self.site.state.revision), **row}
        for column, at in self.positions.items():
            cell = wanted[column] if column in wanted else self._implied(person, column, typed)
            if cell != typed.get(column, ""):
                record[at] = _as_text(cell)
        return record

    def _implied(self, person: Person, column: str, typed: Row) -> str:
        """What a row means that was made while the file lacked this column."""
        if column == "doors" and "group" not in typed:
            return "; ".join(person.granted.doors)
        if column.startswith(OTHER) and column not in typed:
            meaning = self.meanings[column]
            if meaning and isinstance(meaning, list):
                return meaning[0]
            return "yes" if meaning == "active" else ""
        return typed[column] if column.startswith(OTHER) else ""

    def _text(self, record: list[str]) -> str:
        self._buffer.seek(0)
        self._buffer.truncate()
        self._csv.writerow(record)
        return self._buffer.getvalue()


def _replace(roster: RosterFile, content: bytes) -> None:
    if content == roster.content:
        return
    present = roster.path.read_bytes() if roster.path.exists() else b""
    if present != roster.content:  # a spreadsheet takes no lock
        raise EdgesigError(f"{roster.path}: it was saved just now")
    remove_partials(roster.path)
    write_private(roster.path, content)


def _as_text(cell: str) -> str:
    """A spreadsheet would run a cell that begins like a formula."""
    return '="{}"'.format(cell.replace('"', '""')) if cell.startswith(tuple("=+-@")) else cell


def _spliced(content: bytes, texts: dict[range, str], rest: str = "", ending: str = "\n") -> bytes:
    """`texts` replace runs of lines, but for the empty ones that they begin with. `rest` comes last."""
    encoding = json.detect_encoding(content)
    lines = list(io.StringIO(content.decode(encoding, "surrogateescape"), newline=""))
    for numbers, text in texts.items():
        first = next((n for n in numbers if lines[n - 1].strip(" \t\r\n,;")), numbers[-1])
        lines[first - 1 : numbers.stop - 1] = [text, *[""] * (numbers.stop - first - 1)]
    whole = "".join(lines)
    joint = ending if rest and not whole.endswith(("\n", "\r")) else ""
    return (whole + joint + rest).encode(encoding, "surrogateescape")
