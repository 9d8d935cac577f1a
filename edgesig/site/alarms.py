"""Raises, ends and acknowledges a site's alarms. Each function is part of its caller's transaction."""

import time
from collections.abc import Collection, Iterable, Mapping

from msgspec.structs import replace

from edgesig.durations import MINUTE
from edgesig.errors import Code
from edgesig.protocol.admin import KioskStatus, Problem
from edgesig.protocol.alarms import CONTACT_ALARMS, ENDED_BY, AlarmKind, attempt_alarm
from edgesig.site import access_history
from edgesig.site.database import Site
from edgesig.site.log.entries import ERASED, LogEntry
from edgesig.site.log.store import CollectedLog
from edgesig.site.model import Alarm, Person

# These are over as soon as they happen, so only an acknowledgement ends them.
MOMENTARY = (AlarmKind.REPLAY, AlarmKind.LEAVERS_BADGE, AlarmKind.LOST_BADGE, AlarmKind.LOG_DAMAGED)
# Once one of these has ended, someone has mended it, and it no longer counts as open.
MENDABLE = (AlarmKind.OFFLINE, AlarmKind.OUT_OF_ORDER, AlarmKind.FINAL_LOCK)

_TITLES = {  # while it lasts, and once it has ended
    AlarmKind.FORCED: ("{door} has been forced open", "{door} was forced open"),
    AlarmKind.HELD: ("{door} is being held open", "{door} was held open"),
    AlarmKind.TAMPER: ("{door} is being tampered with", "{door} was tampered with"),
    AlarmKind.OFFLINE: ("{door} is offline", "{door} was offline"),
    AlarmKind.OUT_OF_ORDER: ("{door} is out of order", "{door} was out of order"),
    AlarmKind.FINAL_LOCK: ("{who} is locked after many refusals", "{who} was locked after many refusals"),
    AlarmKind.REPLAY: ("a copy of a signature of {who} was tried at {door}",),
    AlarmKind.LEAVERS_BADGE: ("a badge of {who}, who has left, was shown at {door}",),
    AlarmKind.LOST_BADGE: ("a lost or replaced badge of {who} was shown at {door}",),
    AlarmKind.LOG_DAMAGED: ("the log of {door} has been changed",),
}


def title(alarm: Alarm, people: Mapping[str, Person]) -> str:
    person = people.get(alarm.person or "")
    who = person.name if person else ERASED if alarm.person else "someone"
    return _TITLES[alarm.kind][-1 if alarm.ended else 0].format(door=alarm.door or "the site", who=who)


def is_open(alarm: Alarm) -> bool:
    return not (alarm.is_acknowledged or (alarm.ended and alarm.kind in MENDABLE))


def faults_of(status: KioskStatus) -> list[Problem]:
    """A door that nobody has been given yet is not out of order."""
    is_unused = status.bundle and not status.bundle.users
    return [fault for fault in status.faults if not (is_unused and fault.code == Code.ADMITS_NOBODY)]


def raise_alarm(
    site: Site,
    kind: AlarmKind,
    door: str,
    person: str | None = None,
    detail: str = "",
    at: float | None = None,
) -> None:
    """An alarm that still lasts is not raised again."""
    known = site.alarms.get(key := _key(kind, door, person))
    if known and not known.ended and kind not in MOMENTARY:
        site.alarms.put(key, replace(known, detail=detail))
        return
    alarm = Alarm(kind, door, person, at or time.time(), detail=detail)
    if known:
        alarm = replace(
            alarm,
            count=known.count + 1,
            announced_count=known.announced_count,
            announced_at=known.announced_at,
        )
    site.alarms.put(key, alarm)
    if not known or known.ended:
        _audit(site, alarm, "alarm", "edgesig", at)


def end_alarm(
    site: Site, kind: AlarmKind, door: str, person: str | None = None, at: float | None = None
) -> None:
    if (alarm := site.alarms.get(_key(kind, door, person))) and not alarm.ended:
        _audit(site, alarm, "all_clear", "edgesig", at)
        store(site, replace(alarm, ended=at or time.time()))


def acknowledge(site: Site, alarm: Alarm) -> None:
    if not alarm.is_acknowledged:
        _audit(site, alarm, "acknowledged")
        ended = time.time() if alarm.kind in MOMENTARY else alarm.ended
        store(site, replace(alarm, is_acknowledged=True, ended=ended))


def store(site: Site, alarm: Alarm) -> None:
    """Drops an alarm about which nothing is left to do or to say."""
    key = _key(alarm.kind, alarm.door, alarm.person)
    if alarm.is_acknowledged and alarm.ended and not alarm.announced_at:
        site.alarms.remove(key)
    else:
        site.alarms.put(key, alarm)


def take_entries(site: Site, entries: Iterable[LogEntry]) -> None:
    """A door's new log entries tell of what came and went between two looks at it."""
    for entry in entries:
        at = _by_the_sites_clock(site, entry)
        if entry.action == "door":
            for kind in ENDED_BY.get(entry.outcome, ()):
                end_alarm(site, kind, entry.door, at=at)
            if entry.outcome in CONTACT_ALARMS:
                _raise_contact_alarm(site, AlarmKind(entry.outcome), entry.door, at)
            continue
        reason = "revoked" if _is_by_a_leaver(site, entry) else entry.reason
        if alarm := attempt_alarm(entry.action, entry.outcome, reason, entry.user, entry.badge):
            raise_alarm(site, alarm, entry.door, entry.person, at=at)


def take_contacts(site: Site, door: str, lasting: Collection[AlarmKind]) -> None:
    """Covers what the door's log has not told. Call it only when no entry is left to collect."""
    for kind in CONTACT_ALARMS:
        if kind in lasting:
            _raise_contact_alarm(site, kind, door)
        else:
            end_alarm(site, kind, door)


def take_damage(site: Site, log: CollectedLog) -> None:
    for gap in log.take_new_damage():
        raise_alarm(site, AlarmKind.LOG_DAMAGED, gap.door or "", detail=gap.text)


def take_status(site: Site, door: str, status: KioskStatus) -> None:
    """Raises the alarms whose cause lasts, and ends the others."""
    end_alarm(site, AlarmKind.OFFLINE, door)
    is_in_service = bool(site.doors[door].sequence or status.bundle)
    if is_in_service and (faults := faults_of(status)):
        raise_alarm(site, AlarmKind.OUT_OF_ORDER, door, detail="; ".join(each.text for each in faults))
    else:
        end_alarm(site, AlarmKind.OUT_OF_ORDER, door)
    if status.log:  # without its state, it cannot tell of locks
        _follow_final_locks(site)


def note_silence(site: Site, door: str, fault: str, since: float) -> None:
    """The door did not answer an attempt that began at `since`. One that has never answered is no alarm."""
    known = site.doors.get(door)
    if known and known.last_contact and not since <= known.last_contact <= time.time():
        raise_alarm(site, AlarmKind.OFFLINE, door, detail=fault)


def end_alarms_at(site: Site, door: str) -> None:
    """For a door that has been removed."""
    for kind in *CONTACT_ALARMS, AlarmKind.OFFLINE, AlarmKind.OUT_OF_ORDER:
        end_alarm(site, kind, door)
    _follow_final_locks(site)


def _by_the_sites_clock(site: Site, entry: LogEntry) -> float:
    door = site.doors[entry.door]
    ahead = (
        door.status.time - door.last_contact if door.status and door.status.time and door.last_contact else 0
    )
    return min(entry.time - MINUTE * round(ahead / MINUTE), time.time())


def _is_by_a_leaver(site: Site, entry: LogEntry) -> bool:
    """A door cannot tell that someone has lost every door, or that their access has ended at all of them."""
    person = site.people.get(entry.person or "") if entry.outcome == "not_enrolled" else None
    if person is None or not all(each.has_ended(entry.time) for each in person.access.doors.values()):
        return False
    if entry.reason in ("expired", "badge_withdrawn"):
        return True
    is_only_suspended = person.proposal and person.proposal.doubt
    return not is_only_suspended and access_history.has_held_a_door(site, person.id)


def _raise_contact_alarm(site: Site, kind: AlarmKind, door: str, at: float | None = None) -> None:
    """A door that was forced and left open is one fault, although it then counts as held too."""
    forced = site.alarms.get(_key(AlarmKind.FORCED, door, None))
    if not (kind is AlarmKind.HELD and forced and not forced.ended):
        raise_alarm(site, kind, door, at=at)


def _follow_final_locks(site: Site) -> None:
    """Every door comes to know of a final lock, but it is one alarm."""
    locked = {
        lock.person: door.name
        for door in site.doors.each()
        for lock in (door.status.locks if door.status else ())
        if lock.final
    }
    for alarm in site.alarms.each():
        if (
            alarm.kind is AlarmKind.FINAL_LOCK
            and not alarm.ended
            and not locked.pop(alarm.person or "", None)
        ):
            end_alarm(site, alarm.kind, alarm.door, alarm.person)
    for person, door in locked.items():
        raise_alarm(site, AlarmKind.FINAL_LOCK, door, person)


def _audit(site: Site, alarm: Alarm, outcome: str, peer: str | None = None, at: float | None = None) -> None:
    person = site.people.get(alarm.person or "")
    site.audit([alarm.door or "-"], "alarm", person, alarm.kind, outcome, peer, at)


def _key(kind: AlarmKind, door: str, person: str | None) -> str:
    return f"{kind} {person or '-'} {door}"
