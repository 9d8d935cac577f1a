"""What a person's rows plainly grant."""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field

from edgesig.bundle.schedule import ALWAYS, Hours, Schedule
from edgesig.errors import EdgesigError
from edgesig.names import door_name
from edgesig.site.dates import read_period
from edgesig.site.hours import joined, read_hours
from edgesig.site.importing.columns import NO, YES
from edgesig.site.importing.roster import OTHER, meanings_of
from edgesig.site.likely import did_you_mean, loosely, nearest_hint, words
from edgesig.site.model import Row
from edgesig.site.settings import EVERY_DOOR, SiteToml

_EXCEPTION = re.compile(r"\b(no|not|none|except|excepting|but|without|excl\w*|minus)\b|(^|\s)[-!~–−]|\?")
_AS_TEXT = "format the column as text, and type it again"
_ROUNDED = r"\d([.,]\d+)?e\+\d+"
_FORMATTED = r"\d+[.,]0{1,2}|[1-9]\d{0,2}([.,'’ \xa0\u202f]\d{3})+([.,]00?)?"
_DATE = r"(\d+[ -])?[a-z]{3}\.?[ -]\d\d|\d\d?[ .-]+[a-z]{3}|\d+[./]\d+[./]\d+.*|\d{4}-\d\d-\d\d.*"
_TIME = r"\d+:\d\d:00( [ap]m)?"
_SEVERAL = r"\d{3,}(\s*[;|&+]\s*|\s+|, | and )\d{3,}.*|\d{6,}[,/]\d+.*"
_SPOILT_BADGES = {
    _ROUNDED: f"has been rounded by a spreadsheet; {_AS_TEXT}",
    _FORMATTED: f"has been formatted as a number; {_AS_TEXT}",
    f"{_DATE}|{_TIME}": f"has been made a date or a time by a spreadsheet; {_AS_TEXT}",
    r"#+|#[a-z/0]+[!?]?": "is a spreadsheet's error",
    _SEVERAL: "may be several; give each badge a row of its own",
    r"\d{3,}(\s*[(\[].*|\s[\s-]*[a-z]{3,}.*)": "has a remark; leave only the number, or clear the cell",
}


@dataclass(frozen=True)
class Granted:
    doors: dict[str, Schedule] = field(default_factory=dict)
    faults: list[tuple[int, str]] = field(default_factory=list)  # by the row's place among the person's
    is_clear: bool = True  # False: no door is plain


def badge_fault(badge: str) -> str | None:
    """Why no reader would ever send this cell."""
    if badge.isdigit():
        return None
    faults = (fault for pattern, fault in _SPOILT_BADGES.items() if re.fullmatch(pattern, badge.lower()))
    return next((f"the badge '{badge}' {fault}" for fault in faults), None)


def may_have_lost_digits(badge: str) -> bool:
    """A spreadsheet keeps 15 digits of a number, and makes zeros of the rest."""
    return badge.isdigit() and len(badge) > 15 and not badge[15:].strip("0")


def door_names(cell: str) -> list[str]:
    return [door_name(name) for name in re.split(r"[,;|\n]", cell) if name.strip()]


class RowReader:
    """`doors` are all that exist. Without `are_all_known`, a name that the roster gives is a door too."""

    def __init__(
        self, settings: SiteToml, doors: Collection[str], are_all_known: bool, retired: Collection[str]
    ) -> None:
        self.settings, self.doors, self.are_all_known = settings, doors, are_all_known
        self.retired = retired  # rows may go on naming them
        self._meanings = meanings_of(settings)
        self._known: dict[object, Granted] = {}  # most people's rows differ only in their badges

    def read(self, rows: tuple[Row, ...]) -> Granted:
        key = tuple(tuple(item for item in row.items() if item[0] != "badge") for row in rows)
        if key not in self._known:
            self._known[key] = self._read(rows)
        return self._known[key]

    def _read(self, rows: tuple[Row, ...]) -> Granted:
        """Where rows overlap, the narrowest dates hold.

        A door's hours from several rows add up. Those of a row that names it replace those of a row with *.
        """
        faults, overall = [], ALWAYS
        dates: dict[str, Schedule] = {}
        hours: dict[tuple[str, bool], list[Hours]] = defaultdict(list)
        for place, row in enumerate(rows):
            try:
                if (schedule := self._schedule(row)) is None:
                    return Granted()
                cells = [row[column] for column in ("doors", "group") if column in row]
                names = door_names(";".join(cells)) if cells else ["*"]
            except EdgesigError as error:
                return Granted(faults=[(place, str(error))], is_clear=False)
            plain, fault = self._plain_names(names)
            faults += [(place, fault)] if fault else []
            if not names:
                overall &= schedule
            for door, is_named, group_hours in self._doors_of(plain):
                dates[door] = dates.get(door, ALWAYS) & Schedule(schedule.start, schedule.end)
                if (own := (schedule & Schedule(hours=group_hours)).hours) is not None:
                    hours[door, is_named].append(own)
        doors = {}
        for door, period in dates.items():
            given = hours.get((door, True)) or hours.get((door, False))
            weekly = joined(span for each in given for span in each) if given else None
            doors[door] = period & overall & Schedule(hours=weekly)
        if never := [door for door, schedule in doors.items() if schedule.hours == ()]:
            faults.append((0, f"the hours that are given for '{never[0]}' have no time in common"))
        if apart := [door for door, each in doors.items() if each.start and each.has_ended(each.start)]:
            faults.append((0, f"the dates that are given for '{apart[0]}' have no day in common"))
        never += apart
        return Granted(
            {door: doors[door] for door in self.doors if door in doors and door not in never}, faults
        )

    def _schedule(self, row: Row) -> Schedule | None:
        """None if the row says that they have left."""
        order, zone = self.settings.dates, self.settings.zone
        schedule = read_period(row.get("from", ""), row.get("until", ""), order, zone)
        for column, cell in row.items():
            meaning = self._meanings.get(column, "hours" if column == "hours" else None)
            if meaning == "hours":
                schedule &= Schedule(hours=read_hours(cell))
            elif meaning in ("from", "until"):
                schedule &= read_period(*((cell, "") if meaning == "from" else ("", cell)), order, zone)
            elif isinstance(meaning, list):
                if cell.casefold() not in map(str.casefold, meaning):
                    return None
            elif meaning in ("active", "left"):
                if cell.lower() not in {*YES, *NO, ""}:
                    raise EdgesigError(f"'{cell}' under '{column.removeprefix(OTHER)}' is neither yes nor no")
                if (cell.lower() in YES) != (meaning == "active"):
                    return None
        return schedule

    def _doors_of(self, names: list[str]) -> list[tuple[str, bool, Hours | None]]:
        """Each door, whether it is named rather than meant by *, and its group's hours."""
        found = []
        for name in names:
            group = self.settings.groups.get(name)
            hours = read_hours(group.hours) if group else None
            for member in group.doors if group else [name]:
                is_named = member not in EVERY_DOOR
                found += [(door, is_named, hours) for door in ([member] if is_named else self.doors)]
        return found

    def _plain_names(self, names: list[str]) -> tuple[list[str], str | None]:
        """The doors and groups that a cell plainly gives, and what is unclear in it."""
        everywhere = not EVERY_DOOR.isdisjoint(names)
        named = [name for name in names if name not in EVERY_DOOR]
        known = {*self.doors, *self.retired, *self.settings.groups}
        if self.are_all_known:
            unknown = [name for name in named if name not in known]
        else:
            unknown = [name for name in named if _EXCEPTION.search(name) or (everywhere and " " in name)]
        if not unknown:
            return names, None
        if len(names) == 1 and loosely(names[0]) in ("NONE", "NO", "NA", "-"):
            return [], None
        doubt = unknown[0]
        if any(_EXCEPTION.search(name) for name in unknown):
            return [], f"'{'; '.join(names)}' grants no door; list only the doors that they may open"
        inside = [name for name in sorted(known) if {*words(name)} <= {*words(doubt)} and name != doubt]
        if inside and " " in doubt:
            return [], f"there is no door '{doubt}'{did_you_mean(['; '.join(inside)])}"
        hint = nearest_hint(doubt, known) or f"; the doors are {', '.join(sorted(known))}"
        # Beside a word that may qualify them, such as a misspelt group, the other doors are not plain either.
        is_typing_error = not (everywhere or self.settings.groups or any(" " in name for name in unknown))
        plain = [name for name in named if name in known] if is_typing_error else []
        return plain, f"there is no door '{doubt}'{hint}"
