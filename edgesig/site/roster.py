"""users.csv as it was typed: people's badges, doors and dates. `access` decides what that grants."""

import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from edgesig.errors import EdgesigError
from edgesig.formats.folders import top_files
from edgesig.formats.reading import FormatError, as_text, naming, read_limited
from edgesig.formats.tables import Table, find_table
from edgesig.names import door_name, user_name

ROSTER_NAME = "users.csv"

_COLUMN_OF_HEADING = {
    **dict.fromkeys(["user", "users", "username"], "user"),
    **dict.fromkeys(["badge", "badges"], "badge"),
    **dict.fromkeys(["doors", "door"], "doors"),
    **dict.fromkeys(["from", "validfrom"], "from"),
    **dict.fromkeys(
        ["until", "validuntil", "validto", "expires", "expiry", "expirydate", "enddate"], "until"
    ),
}
_TEXT_FORMULA = re.compile(r'^="(.*)"$')  # how exporters make a spreadsheet keep leading zeros
_LOOKS_LIKE_ROSTER = re.compile(r"(?![.~])(copy.*)?users?(?![a-z]).*", re.IGNORECASE)
_TABLES = {".csv", ".txt", ".tsv"}


@dataclass(frozen=True)
class Row:
    lines: range  # with any empty ones above it
    record: list[str]  # every cell, known or not
    user: str  # empty if the name cannot be read
    badge: str | None = None
    doors: tuple[str, ...] = ()
    start: str = ""
    until: str = ""
    fault: str | None = None  # why the other cells cannot be read


@dataclass(frozen=True)
class Roster:
    path: Path
    table: Table | None = None  # None: there is no file
    rows: tuple[Row, ...] = ()

    @property
    def has_doors(self) -> bool:
        return self.table is not None and "doors" in self.table.positions

    def where(self, row: Row) -> str:
        return f"{self.path}: line {row.lines[-1]}"


def roster_path(folder: Path) -> Path:
    """Where the folder's users.csv is, in whatever case it was saved, or would be."""
    return min(_files(folder, re.compile(re.escape(ROSTER_NAME), re.I)), default=folder / ROSTER_NAME)


def rival_rosters(folder: Path) -> list[Path]:
    """Files that someone may take for the roster. A workbook beside it, or a backup, is only its source."""
    path = roster_path(folder)
    if path.exists():
        return [
            rival for rival in _files(folder, _LOOKS_LIKE_ROSTER) if rival != path and rival.suffix in _TABLES
        ]
    tables = _files(folder, re.compile(r"(?![.~]).*\.(csv|xlsx?|ods|numbers)", re.IGNORECASE))
    return sorted({*_files(folder, _LOOKS_LIKE_ROSTER), *tables})


def read_roster(folder: Path) -> Roster:
    """A folder without users.csv has an empty roster."""
    path = roster_path(folder)
    if not path.exists() and not path.is_symlink():
        return Roster(path)
    with naming(path):
        return parse_roster(path, read_limited(path))


@lru_cache(maxsize=2)  # an edit reads the saved roster and the new one several times
def parse_roster(path: Path, content: bytes) -> Roster:
    table = find_table(as_text(content), _COLUMN_OF_HEADING.get, required=("user", "badge"))
    rows, above = [], table.header_line
    for line, record in table.records:
        rows.append(_row(table, range(above + 1, line + 1), record))
        above = line
    return Roster(path, table, tuple(rows))


def _row(table: Table, lines: range, record: list[str]) -> Row:
    cells, user = table.cells(record), ""
    try:
        if "\ufffd" not in cells["user"]:
            user = user_name(_plain(cells["user"]))
        if any("\ufffd" in cell for cell in cells.values()):
            raise FormatError("the text is not UTF-8; save the file as 'CSV UTF-8'")
        if surplus := table.surplus(record):
            raise FormatError(surplus)
        badge = _plain(cells["badge"])
        doors = tuple(
            door_name(door) for door in re.split(r"[,;|\n]", cells.get("doors", "")) if door.strip()
        )
        dates = cells.get("from", ""), cells.get("until", "")
        return Row(lines, record, user, user_name(badge) if badge else None, doors, *dates)
    except EdgesigError as error:
        return Row(lines, record, user, fault=str(error))


def _plain(cell: str) -> str:
    return _TEXT_FORMULA.sub(lambda formula: formula[1].replace('""', '"'), cell)


def _files(folder: Path, pattern: re.Pattern[str]) -> list[Path]:
    return [path for path in top_files(folder) if pattern.fullmatch(path.name)]
