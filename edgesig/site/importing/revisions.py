"""Tells what a user has changed in users.csv, also in a spreadsheet that was opened long ago.

Each row's id names the revision in which edgesig wrote it. Only the cells that differ from that revision are
the user's, so saving an old file undoes nobody else's work.
"""

from dataclasses import dataclass

import msgspec

from edgesig.site.database import Site
from edgesig.site.model import Person, RosterEntry, Row

Cells = dict[tuple[int, str], str]  # by row and column
_NAME = -1, "user"
_ENTRY = msgspec.json.Decoder(RosterEntry)


@dataclass(frozen=True)
class Merge:
    entry: RosterEntry
    is_doubtful: bool = False  # the file contradicts a later change, and may simply be old


def note_entry(site: Site, person: Person) -> None:
    """Makes a changed entry part of the next revision."""
    row = person.id, site.state.revision + 1, msgspec.json.encode(person.entry)
    site.db.execute("REPLACE INTO roster_entries VALUES (?, ?, ?, NULL)", row)


def note_seen(site: Site, person: str, revision: int, typed: RosterEntry) -> None:
    """The file of this revision may be saved again, and what was taken from it is then no new change."""
    written, _ = _versions(site, person, revision)
    row = person, revision, *map(msgspec.json.encode, (written or RosterEntry(typed.name), typed))
    site.db.execute("REPLACE INTO roster_entries VALUES (?, ?, ?, ?)", row)


def has_open_revision(site: Site) -> bool:
    query = "SELECT 1 FROM roster_entries WHERE revision > ?"
    return site.db.execute(query, (site.state.revision,)).fetchone() is not None


def changed_since(site: Site, revision: int) -> set[str]:
    """Everyone for whom a file of this revision may say something else than the database does."""
    query = "SELECT person FROM roster_entries WHERE revision > ?1 OR (revision = ?1 AND seen NOT NULL)"
    return {person for (person,) in site.db.execute(query, (revision,))}


def merge(site: Site, person: Person, revision: int, typed: RosterEntry) -> Merge:
    """Applies what `typed` changes in that revision. It has no rows if they are missing."""
    written, seen = _versions(site, person.id, revision)
    base = seen or written or RosterEntry(typed.name)
    if typed.rows == base.rows and (typed.name == base.name or not typed.rows):
        return Merge(person.entry)
    if not typed.rows:  # a row that was typed into this revision may be missing from another copy of it
        return Merge(RosterEntry(person.name), is_doubtful=not (written and written.rows))
    if not base.rows:  # a row that was typed anew
        return Merge(typed, is_doubtful=bool(seen) and typed == written)
    first, before, ours, theirs = map(_cells, (written or base, base, person.entry, typed))
    edited = [cell for cell in {*before, *theirs} if before.get(cell) != theirs.get(cell)]
    is_doubtful = any(
        theirs.get(cell) == first.get(cell) or ours.get(cell) not in (before.get(cell), theirs.get(cell))
        for cell in edited
    )
    if person.entry == base:
        return Merge(typed, is_doubtful)
    if not len(base.rows) == len(typed.rows) == len(person.entry.rows):
        return Merge(typed, is_doubtful=True)
    merged = {cell: text for cell, text in ours.items() if cell not in edited}
    merged |= {cell: theirs[cell] for cell in edited if cell in theirs}
    name = merged.pop(_NAME)
    rows: list[Row] = [{} for _ in typed.rows]
    for (place, column), text in merged.items():
        rows[place][column] = text
    return Merge(
        RosterEntry(name, tuple(rows)), is_doubtful or len(rows) > 1
    )  # the rows may have been sorted


def _versions(site: Site, person: str, revision: int) -> tuple[RosterEntry | None, RosterEntry | None]:
    """Their entry as edgesig wrote it in that revision, and as it was last taken from such a file."""
    found = site.db.execute(
        "SELECT revision, written, seen FROM roster_entries WHERE person = ? AND revision <= ?"
        " ORDER BY revision DESC LIMIT 1",
        (person, revision),
    ).fetchone()
    if found is None:
        return None, None
    return _ENTRY.decode(found[1]), _ENTRY.decode(found[2]) if found[2] and found[0] == revision else None


def _cells(entry: RosterEntry) -> Cells:
    cells = {(place, column): text for place, row in enumerate(entry.rows) for column, text in row.items()}
    return cells | {_NAME: entry.name}
