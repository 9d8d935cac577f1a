"""users.csv as it was typed. `cells` decides what its rows grant."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from msgspec import Struct

from edgesig.errors import EdgesigError
from edgesig.formats.folders import top_files
from edgesig.formats.reading import FormatError, as_text, naming, read_limited
from edgesig.formats.tables import Table, find_table, plain_heading, split_heading
from edgesig.names import user_name
from edgesig.site.model import Row
from edgesig.site.settings import Meaning, SiteToml

ROSTER_NAME = "users.csv"
ID_HEADINGS = ("edgesig_id", "id")  # the first serves where `id` is taken, as by an employee number
NAMESAKE = "new"  # under `id`: this is someone else than the person who has that name
OTHER = "column "  # in a Row, it begins the name of a column whose meaning site.toml gives
PLACEHOLDERS = {"", "-", "–", "—", "?", "n/a", "none", "null", "tbd", "tba"}

_COLUMN_OF_HEADING = {
    **dict.fromkeys(["user", "users", "username"], "user"),
    **dict.fromkeys(["badge", "badges"], "badge"),
    **dict.fromkeys(["doors", "door"], "doors"),
    **dict.fromkeys(["from", "validfrom"], "from"),
    **dict.fromkeys(
        ["until", "validuntil", "validto", "expires", "expiry", "expirydate", "enddate"], "until"
    ),
    "hours": "hours",
}
_ID = re.compile(r"p([0-9a-f]{16})(?:-([0-9]{1,12}))?", re.IGNORECASE)
_TEXT_FORMULA = re.compile(r'^="(.*)"$')  # how exporters make a spreadsheet keep leading zeros
_NO_BADGE = {*PLACEHOLDERS, "lost"}
_LOOKS_LIKE_ROSTER = re.compile(r"(?![.~])(copy.*)?users?(?![a-z]).*", re.IGNORECASE)
_TABLES = {".csv", ".txt", ".tsv"}


class RosterLine(Struct, frozen=True, gc=False):
    numbers: range  # in the file, with any empty lines above it
    record: list[str]  # every cell, known or not
    user: str  # empty if the name cannot be read
    row: Row
    id: str | None = None  # the person's, or NAMESAKE
    revision: int | None = None
    fault: str | None = None  # why its cells cannot be read


@dataclass(frozen=True)
class RosterFile:
    path: Path
    content: bytes = b""
    table: Table | None = None  # None: there is no file
    lines: list[RosterLine] = field(default_factory=list)
    positions: dict[str, int] = field(default_factory=dict)  # of `user`, `id` and each column of a Row
    unknown: list[int] = field(default_factory=list)  # the columns of which site.toml says nothing

    def where(self, line: RosterLine) -> str:
        return f"{self.path}: line {line.numbers[-1]}"


def written_id(person: str, revision: int | None = None) -> str:
    """The letter keeps a spreadsheet from taking it for a number."""
    return f"p{person}" if revision is None else f"p{person}-{revision}"


def read_id(text: str) -> tuple[str | None, int | None]:
    if not (found := _ID.fullmatch(text)):
        return None, None
    return found[1].lower(), int(found[2]) if found[2] else None


def meanings_of(settings: SiteToml) -> dict[str, Meaning]:
    """By the name that each of those columns has in a Row."""
    return {OTHER + plain_heading(heading): meaning for heading, meaning in settings.columns.items()}


def roster_path(folder: Path, files: list[Path] | None = None) -> Path:
    """Where the folder's users.csv is, in whatever case it was saved, or would be."""
    found = (
        path for path in (top_files(folder) if files is None else files) if path.name.lower() == ROSTER_NAME
    )
    return min(found, default=folder / ROSTER_NAME)


def rival_rosters(path: Path, files: list[Path]) -> list[Path]:
    """Files that someone may take for the roster. A workbook beside it, or a backup, is only its source."""
    alike = [file for file in files if _LOOKS_LIKE_ROSTER.fullmatch(file.name) and file != path]
    if path.exists():
        return [file for file in alike if file.suffix in _TABLES]
    tables = re.compile(r"(?![.~]).*\.(csv|xlsx?|ods|numbers)", re.IGNORECASE)
    return sorted({*alike, *(file for file in files if tables.fullmatch(file.name))})


def read_roster(path: Path, settings: SiteToml) -> RosterFile:
    if not path.exists() and not path.is_symlink():
        return RosterFile(path)
    with naming(path):
        return parse_roster(path, read_limited(path), settings)


def parse_roster(path: Path, content: bytes, settings: SiteToml) -> RosterFile:
    meanings = meanings_of(settings)

    def column_of(heading: str) -> str | None:
        if (meaning := meanings.get(OTHER + heading)) is not None:
            return str(meaning) if meaning in ("user", "badge", "doors") else None
        is_group = settings.groups and heading in ("group", "groups")
        return "group" if is_group else _COLUMN_OF_HEADING.get(split_heading(heading)[0])

    table = find_table(as_text(content), column_of, required=("user", "badge"))
    width = len(table.headings)
    records = [(number, record + [""] * (width - len(record))) for number, record in table.records]
    positions, unknown = dict(table.positions), []
    if (at := _id_column(table, [record for _, record in records])) is not None:
        positions["id"] = at
    for at, heading in enumerate(table.headings):
        column = OTHER + plain_heading(heading)
        if at in positions.values() or meanings.get(column) == "ignore":
            continue
        if column in meanings and column not in positions:
            positions[column] = at
        else:
            unknown.append(at)
    lines, above = [], table.header_line
    for number, record in records:
        lines.append(_line(table, positions, range(above + 1, number + 1), record))
        above = number
    return RosterFile(path, content, table, lines, positions, unknown)


def _id_column(table: Table, records: list[list[str]]) -> int | None:
    headings = [split_heading(heading)[0] for heading in table.headings]
    for heading in (split_heading(each)[0] for each in ID_HEADINGS):
        for at in (at for at, each in enumerate(headings) if each == heading):
            cells = (record[at] for record in records)
            if any(map(_ID.fullmatch, cells)) or {record[at].lower() for record in records} <= {"", NAMESAKE}:
                return at
    return None


def _line(table: Table, positions: dict[str, int], numbers: range, record: list[str]) -> RosterLine:
    cells = {column: plain_cell(record[at]) for column, at in positions.items()}
    typed_id, user = cells.pop("id", ""), ""
    person, revision = (NAMESAKE, None) if typed_id.lower() == NAMESAKE else read_id(typed_id)
    try:
        if "\ufffd" not in cells["user"]:
            user = user_name(cells["user"])
        if "\ufffd" in "".join(cells.values()):
            raise FormatError("the text is not UTF-8; save the file as 'CSV UTF-8'")
        if surplus := table.surplus(record) or _overflow(table, typed_id, person):
            raise FormatError(surplus)
        del cells["user"]
        return RosterLine(numbers, record, user, tidy_row(cells), person, revision)
    except EdgesigError as error:
        return RosterLine(numbers, record, user, {}, person, revision, fault=str(error))


def _overflow(table: Table, typed_id: str, person: str | None) -> str | None:
    """A cell that was split in two ends up under `id`, which is the last column."""
    if not typed_id or person:
        return None
    return (
        f"'{typed_id}' is no id; put quotes around a value that holds {table.separator!r}, or clear that cell"
    )


def tidy_row(cells: Row) -> Row:
    """Without the empty cells that say nothing. An empty list of doors says that there is none."""
    doors = "doors" if "doors" in cells else "group"
    row = {
        column: cell for column, cell in cells.items() if cell or column == doors or column.startswith(OTHER)
    }
    if (badge := row.pop("badge", "")).lower() not in _NO_BADGE:
        row["badge"] = user_name(badge)
    return row


def plain_cell(cell: str) -> str:
    return _TEXT_FORMULA.sub(lambda formula: formula[1].replace('""', '"'), cell) if cell[:1] == "=" else cell
