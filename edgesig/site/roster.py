"""users.csv: people's badges, and the doors that they may open."""

import io
import json
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from edgesig.errors import EdgesigError
from edgesig.formats.reading import FormatError, as_text, naming, read_limited
from edgesig.formats.tables import Cells, find_table
from edgesig.names import door_name, user_name
from edgesig.private import write_private

ROSTER_NAME = "users.csv"
EVERY_DOOR = {"*", "all"}

_COLUMN_OF_HEADING = {
    **dict.fromkeys(["user", "users", "username"], "user"),
    **dict.fromkeys(["badge", "badges"], "badge"),
    **dict.fromkeys(["doors", "door"], "doors"),
}
_TEXT_FORMULA = re.compile(r'^="(.*)"$')  # how exporters make a spreadsheet keep leading zeros
_SPREADSHEET_NUMBER = re.compile(r"\d([.,]\d+)?E\+\d+", re.IGNORECASE)


@dataclass(frozen=True)
class Row:
    lines: range  # with any empty ones above it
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

    def warnings(self, users: Collection[str], door: str | None) -> Iterator[str]:
        """What is probably a slip."""
        for user in dict.fromkeys(row.user for row in self.rows if row.user not in users):
            yield f"{user}: listed in {self.path.name}, but has no folder of signatures; left out"
        if door is None:
            return
        if not self.has_doors:
            yield f"{self.path} lists no doors, so '{door}' admits everyone"
            return
        with_doors = {row.user for row in self.rows if row.doors}
        for user in users:
            if user not in with_doors:
                yield f"{user}: has no door in {self.path.name}; left out"
        if door not in self.doors:
            yield f"no row of {self.path.name} names the door '{door}'"
        for other in sorted(self.doors - {door}):
            if door in other.split():
                yield f"'{other}' is taken for one door, not for '{door}'; separate several with semicolons"

    def _check_badges(self, users: Collection[str]) -> None:
        """A call gives a name or a badge, so each must lead to one person."""
        names = {*users, *(row.user for row in self.rows)}
        first_rows: dict[str, Row] = {}
        for row in self.rows:
            if row.badge is None:
                continue
            where = f"{self.path}: line {row.lines[-1]}: the badge '{row.badge}'"
            if (first := first_rows.setdefault(row.badge, row)) is not row:
                raise FormatError(
                    f"{where} is given twice; line {first.lines[-1]} gives it to '{first.user}'"
                )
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
        rows, above = [], table.header_line
        for line, cells in table.rows:
            rows.append(_row(range(above + 1, line + 1), cells))
            above = line
        return Roster(path, tuple(rows), "doors" in table.columns)


def remove_from_roster(folder: Path, user: str) -> bool:
    """Removes the user's rows and leaves the rest as it was saved. False if there were none."""
    roster, name = read_roster(folder), user_name(user)
    removed = {line for row in roster.rows if row.user == name for line in row.lines}
    if removed:
        content = read_limited(roster.path)
        encoding = json.detect_encoding(content)
        lines = io.StringIO(content.decode(encoding, "surrogateescape"), newline="")
        kept = "".join(line for number, line in enumerate(lines, start=1) if number not in removed)
        write_private(roster.path, kept.encode(encoding, "surrogateescape"))
    return bool(removed)


def _row(lines: range, values: Cells) -> Row:
    badge = _TEXT_FORMULA.sub(r"\1", values["badge"])
    try:
        if any("\ufffd" in value for value in values.values()):
            raise FormatError("the text is not UTF-8; save the file as 'CSV UTF-8'")
        if _SPREADSHEET_NUMBER.fullmatch(badge):
            raise FormatError(f"a spreadsheet has rounded the badge to {badge}; format the column as text")
        doors = [door_name(door) for door in re.split(r"[,;|\n]", values.get("doors", "")) if door.strip()]
        return Row(lines, user_name(values["user"]), user_name(badge) if badge else None, frozenset(doors))
    except EdgesigError as error:
        raise FormatError(f"line {lines[-1]}: {error}") from None
