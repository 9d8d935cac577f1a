"""What the roster's headings and cells plainly say. Each function raises `Unclear` for the rest."""

import re
import time
from collections.abc import Collection
from contextlib import suppress

from edgesig.errors import EdgesigError
from edgesig.site.dates import ORDERS, read_period
from edgesig.site.likely import closest, did_you_mean, loosely, words
from edgesig.site.results import Refusal
from edgesig.site.roster import Roster, Row
from edgesig.site.settings import EVERY_DOOR

_EXCEPTION = re.compile(r"\b(no|not|none|except|excepting|but|without|excl\w*|minus)\b|(^|\s)[-!~–−]|\?")
_ABOUT_DOORS = re.compile(r"door|access|allow|permi|rooms|zones|areas|opens?\b|entrance", re.IGNORECASE)
_ABOUT_DENIAL = re.compile(r"except|exclu|den(y|ied)|barred|\bnot?\b", re.IGNORECASE)
_ABOUT_END = re.compile(
    r"unt[ie]?l|\btill?\b|expir|\bends?\b|^to$|^last ?day|leav(e|ing) ?date", re.IGNORECASE
)
_ABOUT_START = re.compile(r"^form$|\b(start|begin|from\b|first ?day)", re.IGNORECASE)
_CELLS_THAT_SHUT_OUT = {  # by heading
    **dict.fromkeys(["active", "enabled", "current"], ("no", "n", "false", "0")),
    **dict.fromkeys(
        ["revoked", "left", "leaver", "disabled", "blocked", "suspended"], ("yes", "y", "true", "1", "x")
    ),
    **dict.fromkeys(
        ["status", "state"], ("left", "leaver", "inactive", "revoked", "terminated", "suspended", "disabled")
    ),
}
_ROUNDED = re.compile(r"\d([.,]\d+)?E\+\d+", re.IGNORECASE)
_DECIMAL = re.compile(r"(\d+)[.,]0{1,2}")


class Unclear(Refusal):
    pass


def check_headings(roster: Roster, doors: Collection[str]) -> None:
    """A column that we pass over must not be one that was meant to keep someone out."""
    if (table := roster.table) is None:
        return
    names = {*doors, *EVERY_DOOR}
    for at, heading in enumerate(table.headings):
        if at in table.positions.values():
            continue
        cells = {row.record[at].lower() for row in roster.rows if at < len(row.record)} - {""}
        lists_doors = any(names & {*map(str.strip, re.split(r"[,;|\n]", cell))} for cell in cells)
        is_about_doors = _ABOUT_DOORS.search(heading) or closest(heading.lower(), ["doors", *doors])
        if not roster.has_doors and (lists_doors or is_about_doors):
            raise Unclear(f"the column '{heading}' is unknown; if it lists doors, name it 'doors'")
        if lists_doors and _ABOUT_DENIAL.search(heading):
            raise Unclear(f"the column '{heading}' is unknown; under 'doors', list only what each may open")
        spaced, has_dates = heading.replace("_", " "), any(re.search(r"\d", cell) for cell in cells)
        if "until" not in table.positions and has_dates and _ABOUT_END.search(spaced):
            raise Unclear(f"the column '{heading}' is unknown; if access ends then, name it 'until'")
        if "from" not in table.positions and _ABOUT_START.search(spaced) and any(map(_may_be_ahead, cells)):
            raise Unclear(f"the column '{heading}' is unknown; if access begins then, name it 'from'")


def standing_columns(roster: Roster) -> dict[int, str]:
    """Those in which someone may mark a leaver, by their place."""
    headings = roster.table.headings if roster.table else []
    return {at: heading for at, heading in enumerate(headings) if heading.lower() in _CELLS_THAT_SHUT_OUT}


def check_standing(columns: dict[int, str], row: Row) -> None:
    for at, heading in columns.items():
        if at < len(row.record) and row.record[at].lower() in _CELLS_THAT_SHUT_OUT[heading.lower()]:
            raise Unclear(
                f"'{heading}' says '{row.record[at]}'; if they have left, revoke them or set 'until'"
            )


def check_badge(badge: str) -> None:
    if _ROUNDED.fullmatch(badge):
        raise Unclear(f"a spreadsheet has rounded the badge to {badge}; format the column as text")
    if number := _DECIMAL.fullmatch(badge):
        raise Unclear(
            f"a spreadsheet has made a number of the badge '{badge}'; format the column as text, "
            f"and type {number[1]} again with any leading zeros"
        )


def has_lost_zeros(old: str, new: str) -> bool:
    return old != new and old.isdigit() and old.lstrip("0") == new.removesuffix(".0").removesuffix(",0")


def read_doors(cell: tuple[str, ...], known: Collection[str] | None) -> tuple[list[str], str | None]:
    """The doors that a cell plainly grants, and what is unclear in it. `known` is None without site.toml."""
    everywhere = not EVERY_DOOR.isdisjoint(cell)
    named = [door for door in cell if door not in EVERY_DOOR]
    if known is None:
        unknown = [door for door in named if _EXCEPTION.search(door) or (everywhere and " " in door)]
    else:
        unknown = [door for door in named if door not in known]
    if not unknown:
        return list(cell), None
    if len(cell) == 1 and loosely(cell[0]) in ("NONE", "NO", "NA", "-"):
        return [], None
    doubt = unknown[0]
    if any(_EXCEPTION.search(door) for door in unknown):
        return [], f"'{'; '.join(cell)}' grants no door; list only the doors that they may open"
    if (
        inside := [door for door in sorted(known or ()) if {*words(door)} <= {*words(doubt)}]
    ) and " " in doubt:
        return [], f"there is no door '{doubt}'{did_you_mean(['; '.join(inside)])}"
    near = closest(doubt, known or ())
    hint = did_you_mean([near]) if near else f"; the doors are {', '.join(sorted(known or ())) or 'unnamed'}"
    # Beside a word that may qualify them, the other doors are not plain either.
    is_slip = not everywhere and not any(" " in door for door in unknown)
    return [door for door in named if is_slip and door not in unknown], f"there is no door '{doubt}'{hint}"


def _may_be_ahead(cell: str) -> bool:
    for order in ORDERS:
        with suppress(EdgesigError):
            if not read_period(cell, "", order).holds(time.time()):
                return True
    return False
