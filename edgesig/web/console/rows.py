"""A person's rows of the roster, as the fields of a form show them and give them back."""

from contextlib import suppress
from dataclasses import dataclass
from itertools import zip_longest

from edgesig.errors import EdgesigError
from edgesig.site import dates
from edgesig.site.importing.cells import door_names
from edgesig.site.importing.roster import OTHER
from edgesig.site.model import Row
from edgesig.site.settings import EVERY_DOOR, SiteToml

ALL_DOORS = "*"


@dataclass(frozen=True)
class Fields:
    badge: str = ""
    doors: frozenset[str] = frozenset()  # and groups
    start: str = ""
    until: str = ""
    hours: str = ""


def fields_of(row: Row, settings: SiteToml) -> Fields:
    """Dates are as a date field takes them. One that cannot be read stays as it was typed."""
    start, until, zone = row.get("from", ""), row.get("until", ""), settings.zone
    with suppress(EdgesigError):
        period = dates.read_period(start, until, settings.dates, zone)
        start = dates.first_day(period.start, zone) if period.start else ""
        until = dates.last_day(period.end, zone) if period.end else ""
    names = door_names(f"{row.get('doors', '' if 'group' in row else ALL_DOORS)};{row.get('group', '')}")
    doors = frozenset(ALL_DOORS if name in EVERY_DOOR else name for name in names)
    return Fields(row.get("badge", ""), doors, start, until, row.get("hours", ""))


def edited_rows(rows: tuple[Row, ...], typed: list[Fields], settings: SiteToml) -> tuple[Row, ...]:
    """A cell whose field was left alone stays as it was saved. Fields beyond `rows` are new rows."""
    others = {column: cell for row in rows[:1] for column, cell in row.items() if column.startswith(OTHER)}
    has_doors = any(fields.doors for fields in typed)
    edited: list[Row] = []
    for saved, fields in zip_longest(rows, typed[: len(rows) + 1]):
        row = others | {"doors": ""} if saved is None else saved
        before = fields_of(row, settings)
        if saved is None and fields != Fields(fields.badge) and not fields.doors:
            raise EdgesigError("Tick the doors that those dates or hours are for")
        if has_doors and before.doors and not fields.doors:
            fields = Fields(fields.badge)  # in a row without doors, dates would limit all the others
        if fields == Fields() and (edited or has_doors) and (saved is None or before != fields):
            continue
        edited.append(_edited(row, before, fields))
    return tuple(edited)


def with_badge(rows: tuple[Row, ...], badge: str, replaced: str) -> tuple[Row, ...]:
    """A further badge goes into a row that has none, or else into a copy of the first."""
    if replaced:
        return tuple(row | {"badge": badge} if row.get("badge") == replaced else row for row in rows)
    for place, row in enumerate(rows):
        if "badge" not in row:
            return (*rows[:place], row | {"badge": badge}, *rows[place + 1 :])
    return (*rows, (rows[0] if rows else {"doors": ""}) | {"badge": badge})


def _edited(row: Row, before: Fields, after: Fields) -> Row:
    row = dict(row)
    for column, field in ("badge", "badge"), ("from", "start"), ("until", "until"), ("hours", "hours"):
        if getattr(after, field) != getattr(before, field):
            row[column] = getattr(after, field)
    if after.doors != before.doors:
        row["doors"] = "; ".join(sorted(after.doors - {ALL_DOORS} or after.doors))  # the narrower reading
        row.pop("group", None)
    return row
