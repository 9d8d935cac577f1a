"""The log's codes, and times, in a receptionist's words."""

import os
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from datetime import date, datetime, tzinfo
from pathlib import Path
from typing import NamedTuple

from edgesig.bundle.schedule import Schedule
from edgesig.site.hours import describe_hours
from edgesig.site.log.entries import LogEntry

MINUTE, HOUR, DAY = 60, 3600, 86_400
_COMMAND = re.compile(r"`| --[a-z]")


class OutcomeStyle(NamedTuple):
    label: str
    tone: str = "plain"
    series: str = "other"  # in the chart


OUTCOMES = {
    "match": OutcomeStyle("Admitted", "good", "admitted"),
    "no_match": OutcomeStyle("Refused", "warn", "refused"),
    "not_enrolled": OutcomeStyle("No access", "bad", "refused"),
    "locked": OutcomeStyle("Locked", "bad", "refused"),
    "retry": OutcomeStyle("Asked to sign again"),
    "timeout": OutcomeStyle("Did not sign"),
    "pin_only": OutcomeStyle("Asked for the PIN"),
    "busy": OutcomeStyle("Pad busy"),
    "interrupted": OutcomeStyle("Interrupted"),
    "final": OutcomeStyle("Locked until unlocked", "bad"),
    "unavailable": OutcomeStyle("Out of order", "bad"),
    "denied": OutcomeStyle("Caller not allowed", "bad"),
    "invalid": OutcomeStyle("Invalid call"),
    "unlocked": OutcomeStyle("Lock released"),
    "passed_on": OutcomeStyle("Passed to the panel"),
    "opened": OutcomeStyle("Door opened"),
    "closed": OutcomeStyle("Door closed"),
    "never_opened": OutcomeStyle("Door never opened"),
    "exit": OutcomeStyle("Exit button"),
    "held": OutcomeStyle("Door held open", "warn"),
    "forced": OutcomeStyle("Door forced", "bad"),
    "done": OutcomeStyle("Change made", ""),
    "waiting": OutcomeStyle("Change waiting", "warn"),
    "refused": OutcomeStyle("Change refused", "warn"),
}
REFUSALS = tuple(code for code, outcome in OUTCOMES.items() if outcome.series == "refused")

_WHY = {
    ("match", None): "By signature",
    ("no_match", None): "The signature did not match",
    ("no_match", "replay"): "A copy of an earlier signature",
    ("no_match", "no_pin"): "Typed a PIN, but has none",
    ("no_match", "expired"): "The PIN had run out",
    ("not_enrolled", None): "Not known at this door",
    ("not_enrolled", "revoked"): "Shut out",
    ("not_enrolled", "suspended"): "Their access to this door was taken away",
    ("not_enrolled", "badge_withdrawn"): "A badge that was lost or replaced",
    ("not_enrolled", "expired"): "After their end date",
    ("not_enrolled", "not_yet"): "Before their start date",
    ("not_enrolled", "outside_hours"): "Outside their hours",
    ("not_enrolled", "holiday"): "On a holiday, when their hours do not count",
    ("not_enrolled", "clock"): "They have set hours, and the door's clock may be wrong",
    ("locked", None): "Too many refusals in a row",
    ("locked", "final"): "Locked until staff unlock them",
}
_WHY_PIN = {"match": "By PIN", "no_match": "Wrong PIN"}
_WHY_CHANGED: dict[tuple[str, str | None], str] = {
    ("withdraw", "badge"): "a badge",
    ("withdraw", "enrolment"): "their earlier signatures",
    ("withdraw", "pin"): "their earlier PIN",
}
_CHANGES = {
    "install": "Door updated",
    "publish": "Access changed",
    "revoke": "Shut out",
    "lift": "Admitted again",
    "readmit": "Access given back",
    "lost": "Reported lost",
    "found": "Found again",
    "narrow": "Access taken away",
    "withdraw": "No longer accepted",
    "unlock": "Unlocked",
    "forget": "Erased",
    "capture": "Signature taken for an enrolment",
    "enroll": "Enrolled",
    "pin": "PIN changed",
    "recover": "The door's records were repaired",
    "restore": "The door's records were restored",
    "adopt": "Door added",
    "retire": "Door removed",
    "configure": "The door's settings were changed",
    "vouch": "Refused signature confirmed",
    "unlearn": "Learning undone",
}


def outcome_of(code: str) -> OutcomeStyle:
    """A door with a newer edgesig may log more than this one knows."""
    return OUTCOMES.get(code) or OutcomeStyle(sentence(code.replace("_", " ")))


def is_change(entry: LogEntry) -> bool:
    return entry.action in _CHANGES or entry.outcome in ("done", "refused")


def explain(entry: LogEntry) -> str:
    if is_change(entry):
        reason = _WHY_CHANGED.get((entry.action, entry.reason), entry.reason)
        if entry.action in ("install", "adopt") and entry.outcome == "done":
            reason = None  # numbers and addresses, which the CSV has
        return ": ".join(filter(None, [_CHANGES.get(entry.action, sentence(entry.action)), reason]))
    if entry.action == "verify_pin" and entry.reason is None and entry.outcome in _WHY_PIN:
        return _WHY_PIN[entry.outcome]
    return _WHY.get((entry.outcome, entry.reason)) or sentence(entry.reason or "")


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def counted(count: int, one: str, many: str | None = None) -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def duration(seconds: float) -> str:
    for unit, name in (DAY, "day"), (HOUR, "hour"):
        if seconds >= 2 * unit:
            return counted(round(seconds / unit), name)
    return counted(max(round(seconds / MINUTE), 1), "minute")


def ago(moment: float) -> str:
    seconds = time.time() - moment
    return "just now" if seconds < MINUTE else f"{duration(seconds)} ago"


def day(when: date | float, zone: tzinfo | None = None) -> str:
    when = when if isinstance(when, date) else datetime.fromtimestamp(when, zone)
    return f"{when.day} {when:%b %Y}"


def day_and_time(moment: float, zone: tzinfo | None = None) -> str:
    return f"{day(moment, zone)}, {datetime.fromtimestamp(moment, zone):%H:%M}"


def first_day(start: float, zone: tzinfo | None) -> str:
    return day_and_time(start, zone).removesuffix(", 00:00")


def last_day(end: float, zone: tzinfo | None) -> str:
    """`end` is the first moment that no longer counts."""
    text = day_and_time(end, zone)
    return day(end - 1, zone) if text.endswith(" 00:00") else text


def typed_day(text: str) -> str:
    """From 2027-03-31, which may have a time of day."""
    return ", ".join([day(date.fromisoformat(text[:10])), *text.split()[1:]])


def times(schedule: Schedule, zone: tzinfo | None) -> str:
    """Empty if there are no dates and no hours."""
    parts = [
        f"from {first_day(schedule.start, zone)}" if schedule.start else "",
        f"until {last_day(schedule.end, zone)}" if schedule.end else "",
        "" if schedule.hours is None else describe_hours(schedule.hours),
    ]
    return ", ".join(filter(None, parts))


def by_times(doors: Mapping[str, Schedule], zone: tzinfo | None) -> dict[str, list[str]]:
    """The doors that share each wording of `times`."""
    found: dict[Schedule, list[str]] = {}
    for door, schedule in doors.items():
        found.setdefault(schedule, []).append(door)
    return {times(schedule, zone): names for schedule, names in found.items()}


def for_staff(text: str, folder: Path) -> str:
    """A message of the site without the folder's path, and without its advice for the command line."""
    first, *rest = text.replace(f"{folder}{os.sep}", "").replace(str(folder), "the site's folder").split("; ")
    return "; ".join([first, *(clause for clause in rest if not _COMMAND.search(clause))])


def fits_date_field(typed: str) -> bool:
    """A browser's date field would empty anything else, and so lift the limit."""
    with suppress(ValueError):
        return not typed or str(date.fromisoformat(typed)) == typed
    return False
