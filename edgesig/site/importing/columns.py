"""Judges a column that the site has not explained by its cells: might it be meant to keep someone out?"""

import re
from collections.abc import Collection, Iterator

from edgesig.formats.tables import split_heading
from edgesig.site.importing.roster import RosterFile, RosterLine
from edgesig.site.results import Problem
from edgesig.site.settings import EVERY_DOOR

YES = {"yes", "y", "true", "t", "1", "x", "✓", "✔", "on", "ja", "wahr", "oui", "vrai"}
NO = {"no", "n", "false", "f", "0", "✗", "✘", "off", "nein", "falsch", "non", "faux"}
MAX_STATUSES = 12  # different cells in a column of statuses
MAX_STATUS_WORDS = 4

_HAS_LEFT = re.compile(r"\b(left|leaver|inactive|revoked|terminated|suspended|disabled)\b")
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DAY = r"(mon|tue|wed|thu|fri|sat|sun)[a-z]*"
_DATE_OR_TIME = re.compile(
    rf"""
    (?<![\d./-]) (\d{{4}} [./-] \d\d? ([./-] \d\d?)? | \d\d?/\d{{4}}) (?![\d./-])  # 2027-03-31, 03/2027
    | (?<![\d./-]) \d\d? [./-]\ ? \d\d? [./-]\ ? (\d\d){{1,2}} (?![\d./-])  # 31/03/27
    | \b{_MONTH} [ ,./-]* \d | \d [ ./-]* {_MONTH}\b  # 31 Mar
    | ^(19|20)\d\d [01]\d [0-3]\d (t?\d{{6}}.*)?$ | /date\(  # as programs write it
    | (?<![\w:]) \d\d?:\d\d (?!:\w\w:) | \d\ ?[ap]m\b  # a time of day
    | \b{_DAY} \ ?[-–]\ ? {_DAY}  # Mon-Fri
    """,
    re.VERBOSE,
)
# A date as a spreadsheet's day number, as seconds or milliseconds since 1970, or as Windows counts it.
_DATE_AS_NUMBER = re.compile(r"[45]\d{4}([.,]\d+)?|1[4-9]\d{8}(\d{3})?|1[23]\d{16}")
_CELLS_THAT_SHUT_OUT = {  # by heading
    **dict.fromkeys(["active", "enabled", "current"], NO),
    **dict.fromkeys(["revoked", "left", "leaver", "disabled", "blocked", "suspended"], YES),
}


def unexplained_columns(roster: RosterFile, doors: Collection[str]) -> Iterator[Problem]:
    for at in roster.unknown:
        assert roster.table
        heading = roster.table.headings[at]
        cells = [line.record[at].lower() for line in roster.lines if line.record[at] and not line.fault]
        if found := _kind_of(cells, doors):
            kind, meaning = found
            yield Problem(
                f"{roster.path}: the column '{heading}' is unknown and holds {kind}, so it may limit access. "
                "Nobody gains anything until you say what it means",
                hint=f'under [columns] in site.toml, write "{heading}" = {meaning} or "ignore"',
                column=heading,
                stops_all_gains=True,
            )


def marked_as_leavers(roster: RosterFile) -> Iterator[tuple[RosterLine, str]]:
    """Lines that an unexplained column plainly marks, with why. They need not wait for the explanation."""
    for at in roster.unknown:
        assert roster.table
        heading = roster.table.headings[at]
        plain = split_heading(heading)[0]
        for line in roster.lines if plain in (*_CELLS_THAT_SHUT_OUT, "status", "state") else ():
            cell = line.record[at].lower()
            if cell in _CELLS_THAT_SHUT_OUT.get(plain, ()) or _HAS_LEFT.fullmatch(cell):
                yield line, f"'{heading}' says '{line.record[at]}', so they are kept out"


def _kind_of(cells: list[str], doors: Collection[str]) -> tuple[str, str] | None:
    """What the cells hold, and the meanings that would suit. None for free text."""
    if not cells:
        return None
    distinct = set(cells)
    names = {*doors, *EVERY_DOOR}
    if any(not names.isdisjoint(map(str.strip, re.split(r"[,;|\n]", cell))) for cell in distinct):
        return "doors", '"doors"'
    short = [cell for cell in distinct if len(cell.split()) <= 2 * MAX_STATUS_WORDS and "@" not in cell]
    if 2 * sum(bool(_DATE_OR_TIME.search(cell)) for cell in short) >= len(distinct) or all(
        map(_DATE_AS_NUMBER.fullmatch, distinct - {"0"})
    ):
        return (
            ("yes and no", '"active", "left"')
            if distinct == {"0"}
            else ("dates or times", '"until", "from", "hours"')
        )
    if distinct <= YES | NO:
        return "yes and no", '"active", "left"'
    if _are_statuses(cells, distinct):
        return "a few statuses", 'the statuses that admit, such as ["Active"],'
    return None


def _are_statuses(cells: list[str], distinct: set[str]) -> bool:
    short = [cell for cell in distinct if len(cell.split()) <= MAX_STATUS_WORDS and "@" not in cell]
    if any(map(_HAS_LEFT.search, short)):
        return True
    if len(distinct) > MAX_STATUSES or 2 * len(short) < len(distinct):
        return False
    # Long numbers that repeat are a shared telephone. In a small roster a status need not repeat at all.
    is_wordy = any(not re.search(r"\d{3}", cell) for cell in short)
    return is_wordy and (len(distinct) < len(cells) or (len(distinct) <= 3 and any(map(str.isalpha, short))))
