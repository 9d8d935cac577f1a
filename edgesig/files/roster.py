"""users.csv: people's badges, and the doors that they may open."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from edgesig.errors import EdgesigError
from edgesig.files.reading import FormatError, as_text, naming, read_limited
from edgesig.files.tables import Table, find_table
from edgesig.names import door_name, user_name

ROSTER_NAME = "users.csv"
EVERY_DOOR = {"*", "all"}

_COLUMN_OF_HEADING = {
    **dict.fromkeys(["user", "users", "username"], "user"),
    **dict.fromkeys(["badge", "badges"], "badge"),
    **dict.fromkeys(["doors", "door"], "doors"),
}
_SPREADSHEET_NUMBER = re.compile(r"\d([.,]\d+)?E\+\d+", re.IGNORECASE)


@dataclass(frozen=True)
class Row:
    line: int
    user: str
    badge: str | None
    doors: frozenset[str]


@dataclass(frozen=True)
class Roster:
    path: Path
    rows: tuple[Row, ...] = ()
    has_doors: bool = False

    @property
    def doors(self) -> set[str]:
        return {door for row in self.rows for door in row.doors} - EVERY_DOOR

    def admitted(self, users: Collection[str], door: str | None) -> dict[str, list[str]]:
        """Those of `users` who belong in the door's bundle, each with their badges."""
        self._check_badges(users)
        badges: dict[str, list[str]] = {user: [] for user in users}
        for row in self.rows:
            if row.badge and row.user in badges:
                badges[row.user].append(row.badge)
        if door is None or not self.has_doors:
            return badges
        allowed = {row.user for row in self.rows if row.doors & {door_name(door), *EVERY_DOOR}}
        return {user: badges[user] for user in users if user in allowed}

    def _check_badges(self, users: Collection[str]) -> None:
        """A call gives a name or a badge, so each must lead to one person."""
        names = {*users, *(row.user for row in self.rows)}
        first_rows: dict[str, Row] = {}
        for row in self.rows:
            if row.badge is None:
                continue
            where = f"{self.path}: line {row.line}: the badge '{row.badge}'"
            if (first := first_rows.setdefault(row.badge, row)) is not row:
                raise FormatError(f"{where} is given twice; line {first.line} gives it to '{first.user}'")
            if row.badge in names and row.badge != row.user:
                raise FormatError(f"{where} is also another user's name")


def roster_path(folder: Path) -> Path:
    """Where the folder's users.csv is, in whatever case it was saved, or would be."""
    return min(
        (path for path in folder.iterdir() if path.name.lower() == ROSTER_NAME), default=folder / ROSTER_NAME
    )


def read_roster(folder: Path) -> Roster:
    """A folder without users.csv has an empty roster."""
    path = roster_path(folder)
    if not path.exists() and not path.is_symlink():
        return Roster(path)
    with naming(path):
        table = find_table(as_text(read_limited(path)), _COLUMN_OF_HEADING.get, required=("user", "badge"))
        if "doors" not in table.columns and (
            near := [name for name in table.unknown if "door" in name.lower()]
        ):
            raise FormatError(f"the column '{near[0]}' is unknown; if it lists doors, name it 'doors'")
        return Roster(path, tuple(_row(table, *row) for row in table.rows), "doors" in table.columns)


def _row(table: Table, line: int, cells: list[str]) -> Row:
    values = {column: cells[position] for column, position in table.columns.items()}
    badge = values["badge"]
    try:
        if any("\ufffd" in value for value in values.values()):
            raise FormatError("the text is not UTF-8; save the file as 'CSV UTF-8'")
        if _SPREADSHEET_NUMBER.fullmatch(badge):
            raise FormatError(f"a spreadsheet has rounded the badge to {badge}; format the column as text")
        doors = [door_name(door) for door in re.split(r"[,;|\n]", values.get("doors", "")) if door.strip()]
        return Row(line, user_name(values["user"]), user_name(badge) if badge else None, frozenset(doors))
    except EdgesigError as error:
        raise FormatError(f"line {line}: {error}") from None
