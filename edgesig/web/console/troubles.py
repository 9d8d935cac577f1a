"""What is wrong at a door, in a receptionist's words. The door's own words are for its installer."""

from collections.abc import Iterator
from typing import NamedTuple

from edgesig.errors import Code
from edgesig.protocol.alarms import AlarmKind
from edgesig.protocol.errors import NoAnswer, VarlinkError
from edgesig.site.doors import is_outdated
from edgesig.site.overview import MAX_CLOCK_ERROR, DoorOverview
from edgesig.web.console.standing import faults_at, is_offline
from edgesig.web.console.words import counted, duration


class Cure(NamedTuple):
    label: str
    page: str
    is_direct: bool = False  # the button does it, rather than open a page


CHECK = Cure("Check again", "doors.check", True)
REPAIR = Cure("Repair", "doors.repair", True)
REPLACE = Cure("Set up its kiosk", "doors.replace")
REMOVE = Cure("Remove the door", "doors.remove")
REVIEW = Cure("Review changes", "today.changes")


class Trouble(NamedTuple):
    tone: str
    title: str  # it follows the door's name
    advice: str
    cure: Cure = CHECK


_ASK = "Ask whoever installed it"
_SET_CLOCK = f"{_ASK} to set its date and time."
_NO_KEY = Trouble(
    "bad", "has a kiosk that is not set up for it", "You need the kiosk's fingerprint.", REPLACE
)
_TOO_OLD = Trouble("bad", "needs an upgrade", f"It takes no changes until then. {_ASK} to upgrade edgesig.")
_OUT_OF_ORDER = Trouble("bad", "is out of order", f"{_ASK}, and show them its details for the installer.")
_HAS_WARNING = Trouble("warn", "has a warning", _OUT_OF_ORDER.advice)
_BY_CODE: dict[str, Trouble] = {
    Code.NO_PEN: Trouble("bad", "has no signature pad", "Plug its pad in again. Nobody can sign there now."),
    Code.PEN_LACKS_CHANNEL: Trouble("bad", "has the wrong kind of pad", "Plug in the kind that it had."),
    Code.NO_KEY: _NO_KEY,
    Code.WRONG_KEY: _NO_KEY,
    Code.NO_BUNDLE: Trouble("bad", "has no list of people", "Checking sends it the list."),
    Code.BUNDLE_DAMAGED: Trouble("bad", "has a damaged list of people", "Checking sends the list again."),
    Code.BUNDLE_TOO_NEW: _TOO_OLD,
    Code.STATE_DAMAGED: Trouble(
        "bad", "has damaged records", "It admits nobody until they are repaired.", REPAIR
    ),
    Code.STATE_UNWRITABLE: Trouble(
        "bad", "cannot save anything", f"Its memory card is full or worn. {_ASK}."
    ),
    Code.CLOCK_BEHIND: Trouble("warn", "has a wrong clock", _SET_CLOCK),
    Code.CLOCK_UNTRUSTED: Trouble("bad", "keeps out people who have set hours", _SET_CLOCK),
    Code.ERASURE_UNFINISHED: Trouble("warn", "has not finished erasing someone", "Checking tries again."),
    Code.NO_CONTROLLER: Trouble(
        "bad", "cannot open", f"Its controller has stopped. Restart its kiosk, or {_ASK.lower()}."
    ),
    Code.READER_FAULT: Trouble(
        "bad", "has a reader that does not work", "Check the cables of its readers and keypad."
    ),
    Code.PANEL_FAULT: Trouble("bad", "cannot reach its access panel", f"Nobody can enter there. {_ASK}."),
    Code.LOCK_STUCK: Trouble(
        "bad", "may have a stuck lock", "Go through it with your badge. If it opens, all is well."
    ),
    Code.FLOOD: Trouble("warn", "has had many failed tries", "Look at the door: its reader may be faulty."),
}
_BY_ALARM = {
    AlarmKind.FORCED: Trouble("bad", "stands open", "Close it."),
    AlarmKind.HELD: Trouble("bad", "stands open", "Close it."),
    AlarmKind.TAMPER: Trouble("bad", "has an open case", "Look at its kiosk and its readers."),
}


def troubles_at(overview: DoorOverview) -> list[Trouble]:
    """Each kind once."""
    return [*{trouble.title: trouble for trouble in _troubles(overview)}.values()]


def door_error(error: BaseException | None) -> str | None:
    """In a receptionist's words, if it began at a door and there are such words for it."""
    while error and not isinstance(error, NoAnswer | VarlinkError):
        error = error.__context__
    if isinstance(error, NoAnswer):
        return "The door's kiosk does not answer. Check its power and network."
    if isinstance(error, VarlinkError) and (trouble := _BY_CODE.get(error.code)):
        return f"The door {trouble.title}. {trouble.advice}"
    return None


def _troubles(overview: DoorOverview) -> Iterator[Trouble]:
    door, status = overview.door, overview.door.status
    lacking = f" It still lacks {counted(len(overview.pending), 'change')}." if overview.pending else ""
    if not door.is_listed:
        advice = "It may still admit people. Remove it, or have it put back in site.toml."
        yield Trouble("bad", "has gone from the site's list of doors", advice, REMOVE)
    if is_offline(overview):
        yield Trouble("bad", "is offline", f"Check its power and network.{lacking}")
        return
    if status and is_outdated(status):
        yield _TOO_OLD
        return
    faults = faults_at(overview)
    yield from (_BY_CODE.get(each.code, _OUT_OF_ORDER) for each in faults)
    yield from (_BY_ALARM[kind] for kind in (status.alarms if status else ()) if kind in _BY_ALARM)
    yield from (_BY_CODE.get(each.code, _HAS_WARNING) for each in (status.warnings if status else ()))
    if abs(error := overview.clock_error or 0) > MAX_CLOCK_ERROR:
        way = "ahead of" if error > 0 else "behind"
        advice = f"It is {duration(abs(error))} {way} this computer's. {_SET_CLOCK}"
        yield Trouble("warn", "has a wrong clock", advice)
    if door.is_ahead:
        advice = "Open the newest copy of the site's folder, or review what this one would change."
        yield Trouble("bad", "knows of later changes than this folder", advice, REVIEW)
    elif door.fault and not faults:
        yield Trouble("bad", "does not take changes", f"{_OUT_OF_ORDER.advice}{lacking}")
    elif overview.is_pending and not faults:
        yield Trouble("warn", "is behind", f"The console keeps trying.{lacking}")
