"""Judges a column that the site has not explained by its cells: might it be meant to keep someone out?"""

import re
from collections.abc import Collection, Iterator

from edgesig.formats.tables import plain_heading, split_heading
from edgesig.site.importing.roster import OTHER, PLACEHOLDERS, RosterFile, RosterLine
from edgesig.site.results import Problem
from edgesig.site.settings import EVERY_DOOR, SiteToml

YES = {"yes", "y", "true", "t", "1", "x", "✓", "✔", "on", "ja", "wahr", "oui", "vrai"}
NO = {"no", "n", "false", "f", "0", "✗", "✘", "off", "nein", "falsch", "non", "faux"}
MAX_STATUSES = 12  # different cells in a column of statuses
MAX_STATUS_WORDS = 4
MIN_PHONE_DIGITS = 7

HAS_LEFT = re.compile(r"\b(left|leaver|inactive|revoked|terminated|suspended|disabled)\b")
# Under these headings, a few short cells are no statuses merely because the others are empty.
_FREE_TEXT = re.compile(r"note|comment|remark|name|phone|mobile|^ext(ension)?\b|address")
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DAY = r"(mon|tue|wed|thu|fri|sat|sun)[a-z]*"
_DATE_OR_TIME = re.compile(
    rf"""
    (?<![\d./-]) (\d{{4}} [./-] \d\d? ([./-] \d\d?)? | \d\d?/\d{{4}}) (?![\d./-])  # 2027-03-31, 03/2027
    | (?<![\d./-]) \d\d? [./-]\ ? \d\d? [./-]\ ? (\d\d){{1,2}} (?![\d./-])  # 31/03/27
    | \b{_MONTH} [ ,./-]* \d | \d [ ./-]* {_MONTH}\b  # 31 Mar
    | \d\.?\ [^\W\d]{{3,}}\.?\ (de\ )?20\d\d\b | ^[0-3]\d [0-3]\d 20\d\d$  # 31. Mai 2027, 31052027
    | ^[0-2]\d[0-5][05] \ ?[-–]\ ? [0-2]\d[0-5][05]$  # 0800-1700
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
        cells = [line.record[at].lower() for line in roster.lines if not line.fault]
        filled = [cell for cell in cells if cell not in PLACEHOLDERS]
        marks_some = len(filled) < len(cells) and not _FREE_TEXT.search(plain_heading(heading))
        if found := _kind_of(filled, doors, marks_some):
            kind, meaning = found
            yield Problem(
                f"{roster.path}: the column '{heading}' is unknown and holds {kind}, so it may limit access. "
                "Nobody gains anything until you say what it means",
                hint=f'under [columns] in site.toml, write "{heading}" = {meaning} or "ignore"',
                column=heading,
                stops_all_gains=True,
            )


def missing_columns(roster: RosterFile, settings: SiteToml) -> Iterator[Problem]:
    """An export that leaves out the column of leavers would otherwise admit them all."""
    for heading, meaning in settings.columns.items() if roster.table else ():
        can_limit = meaning not in ("ignore", "user", "badge", "doors")
        if can_limit and OTHER + plain_heading(heading) not in roster.positions:
            yield Problem(
                f"{roster.path}: it lacks the column '{heading}', which limits access. "
                "Nobody gains anything until that is back",
                hint="if it is gone for good, take it out of [columns] in site.toml",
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
            if cell in _CELLS_THAT_SHUT_OUT.get(plain, ()) or HAS_LEFT.fullmatch(cell):
                yield line, f"'{heading}' says '{line.record[at]}', so they are kept out"


def _kind_of(cells: list[str], doors: Collection[str], marks_some: bool) -> tuple[str, str] | None:
    """What the cells hold, and the meanings that would suit. None for free text.

    With `marks_some`, the column is empty for some people, so a status need not repeat.
    """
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
    if _are_statuses(cells, distinct, marks_some):
        return "a few statuses", 'the statuses that admit, such as ["Active"],'
    return None


def _are_statuses(cells: list[str], distinct: set[str], marks_some: bool) -> bool:
    short = [cell for cell in distinct if len(cell.split()) <= MAX_STATUS_WORDS and "@" not in cell]
    if any(map(HAS_LEFT.search, short)):
        return True
    if len(distinct) > MAX_STATUSES or 2 * len(short) < len(distinct):
        return False
    codes = [cell for cell in short if sum(map(str.isdigit, cell)) < MIN_PHONE_DIGITS]
    if len(distinct) < len(cells):
        return bool(codes)
    if marks_some:  # numbers that differ are rooms or employee numbers
        return any(not re.search(r"\d{3}", cell) for cell in codes)
    return len(distinct) <= 3 and any(map(str.isalpha, short))  # too few people for a status to repeat
