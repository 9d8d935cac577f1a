"""What needs attention today, each with its cure."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from math import inf

from flask import url_for

from edgesig.durations import DAY
from edgesig.protocol.admin import Tally
from edgesig.site.log.query import Timeline
from edgesig.site.model import Person
from edgesig.site.overview import AccessStatus, Overview
from edgesig.site.recovery.backups import last_backup
from edgesig.web.console import words
from edgesig.web.console.desk import Desk
from edgesig.web.console.standing import Standings, may_be_older, proposed_access, to_review, told
from edgesig.web.console.troubles import CHECK, REVIEW, Cure, troubles_at
from edgesig.web.console.words import listed

RECENT_DAYS = 14
NOTICE_DAYS = 7  # before an end date or a PIN passes
BACKUP_DAYS = 7
OFTEN_SHARE, OFTEN_COUNT = 0.25, 3  # of someone's recent signatures, refused
FRESH_STARTS = ("enroll", "vouch")  # the log's actions after which earlier refusals no longer count
TONES = ("bad", "warn", "")  # most urgent first

READ_AGAIN = Cure("Check again", "today.check", True)


@dataclass(frozen=True)
class Item:
    kind: str
    tone: str
    icon: str
    title: str
    advice: str
    cure: Cure
    query: dict[str, str] | None = None  # of the cure's address

    @property
    def url(self) -> str:
        return url_for(self.cure.page, **self.query or {})  # type: ignore[arg-type]


def needs_attention(
    desk: Desk, standings: Standings, recent: Timeline | None, fault: str | None
) -> list[Item]:
    view, often = standings.view, often_refused(recent) if recent is not None else {}
    items = [
        *(
            [Item("fault", "bad", "alert", "The console cannot do all its work", fault, READ_AGAIN)]
            if fault
            else []
        ),
        *_at_doors(view),
        *_in_folder(standings),
        *(item for p in view.people.values() for item in _of_person(p, standings, often.get(p.id))),
        *_backup(view, desk),
    ]
    return sorted(items, key=lambda item: TONES.index(item.tone))


def often_refused(recent: Timeline) -> dict[str, Tally]:
    """By person. Only the signatures since staff last helped them count."""
    found = {tally.user: tally for tally in recent.tallies() if _is_often(tally)}
    changes = recent.where(users=tuple(found), outcomes=("done", "waiting")).entries() if found else ()
    helped = {entry.person: entry.time for entry in changes if entry.action in FRESH_STARTS}
    for person in found.keys() & helped.keys():
        del found[person]
        since = recent.where(users=(person,), since=helped[person]).tallies()
        found |= {tally.user: tally for tally in since if tally.user == person and _is_often(tally)}
    return found


def _is_often(tally: Tally) -> bool:
    return tally.refused >= max(OFTEN_COUNT, OFTEN_SHARE * tally.attempts)


def _at_doors(view: Overview) -> Iterator[Item]:
    for name, door in view.doors.items():
        for tone, title, advice, cure in troubles_at(door):
            yield Item(f"door {name}", tone, "doors", f"{name} {title}", advice, cure, {"door": name})
    locked_down = []
    for name in filter(view.is_locked_down, view.doors):
        if (status := view.doors[name].door.status) and status.lockdown:
            locked_down.append(name)
        else:
            title = f"{name} has not heard of its lockdown"
            advice = "It may still admit people. The console keeps trying."
            yield Item(f"lockdown {name}", "bad", "lock", title, advice, CHECK, {"door": name})
    if locked_down:
        title = f"{listed(locked_down)} {'are' if locked_down[1:] else 'is'} locked down"
        advice = "Nobody can enter there. The exits work as ever."
        cure = Cure("Lift the lockdown", "alarms.lift")
        yield Item("lockdown", "bad", "lock", title, advice, cure)
    for fault in view.state.notify_faults:
        advice = f"{words.sentence(fault)}. The console keeps trying; tell whoever looks after site.toml."
        yield Item("notify", "bad", "alert", "Alarms are not being sent", advice, READ_AGAIN)
    for name in view.state.unemptied:
        title = f"The old kiosk of {name} may still admit people"
        advice = "It hears of no leaver any more. Take it off the door, and wipe or destroy its memory card."
        cure = Cure("It is out of use", "doors.out_of_use")
        yield Item("old kiosk", "bad", "doors", title, advice, cure, {"door": name})


def _in_folder(standings: Standings) -> Iterator[Item]:
    view = standings.view
    lines = [f"{who}: {text}" for who, text in told(to_review(view), view)]
    doubts = [problem.text for problem in view.state.problems if problem.needs_accept]
    if lines or doubts or may_be_older(view):
        advice = "; ".join(lines[:2]) + (f"; and {len(lines) - 2} more" if len(lines) > 2 else "")
        advice = advice or next(iter(doubts), "It comes from a backup, or is older than what the doors have.")
        yield Item(
            "changes", "warn", "log", "Changes in the folder are waiting for your review", advice, REVIEW
        )
    for problem in (each for each in view.state.problems if not each.needs_accept):
        if problem.column is not None:
            title = f"What does the column “{problem.column}” mean?"
            advice = (
                "It is in the staff list, and may limit access. Nobody gains any until you have answered."
            )
            cure, query = Cure("Answer", "column.ask"), {"heading": problem.column}
            yield Item("column", "bad", "alert", title, advice, cure, query)
        elif person := view.people.get(problem.person or ""):
            title, cure = f"{standings.name(person)} needs correcting", Cure("Open", "person.show")
            yield Item("problem", "bad", "alert", title, problem.text, cure, {"id": person.id})
        else:
            title = "A file in the site's folder needs correcting"
            yield Item("problem", "bad", "alert", title, problem.text, READ_AGAIN)


def _of_person(person: Person, standings: Standings, often: Tally | None) -> Iterator[Item]:
    def item(tone: str, icon: str, title: str, advice: str, cure: Cure) -> Item:
        return Item(cure.label, tone, icon, title, advice, cure, {"id": person.id})

    view, name, now, access = standings.view, standings.name(person), standings.now, person.access
    standing, zone, soon = standings.of(person), view.state.settings.zone, now + NOTICE_DAYS * DAY
    if (locks := standings.locks.get(person.id)) and standing is not AccessStatus.REVOKED:
        title = f"{name} is locked at {listed([*locks])}"
        yield item("bad", "lock", title, lock_advice(locks), Cure("Unlock", "person.unlock", True))
    if standing in (AccessStatus.NOT_ENROLLED, AccessStatus.NO_DOOR):
        proposed = proposed_access(person)
        has_future = not all(each.has_ended(now) for each in proposed.doors.values())
        if not proposed.doors and not (person.proposal and person.proposal.doubt):
            advice = "They can open nothing. If they have left, shut them out on their page."
            yield item("", "doors", f"{name} has no door", advice, Cure("Give a door", "details.edit"))
        elif standing is AccessStatus.NOT_ENROLLED and has_future and not proposed.enrolment:
            advice = "They can open no door until they have signed."
            yield item("", "pen", f"{name} is not enrolled yet", advice, Cure("Enrol", "enrol.show"))
    if standing is not AccessStatus.ACTIVE:
        return
    if often and access.enrolment:
        advice = f"{often.refused} of their last {often.attempts} tries. Five more signatures usually help."
        yield item("warn", "pen", f"{name} is often refused", advice, Cure("Second sitting", "enrol.show"))
    if ending := {
        door: each.end for door, each in access.doors.items() if each.end and now < each.end < soon
    }:
        end = min(ending.values())
        doors = [door for door in ending if ending[door] == end]
        where = "" if len(doors) == len(access.doors) else f" to {listed(doors)}"
        title = f"Access for {name}{where} ends on {words.last_day(end, zone)}"
        yield item(
            "warn", "clock", title, "If they are staying, move the date.", Cure("Extend", "details.edit")
        )
    last = max(each.end or inf for each in access.doors.values())
    if access.pin and access.pin.until and now < access.pin.until < min(soon, last):
        title = f"The PIN of {name} runs out on {words.last_day(access.pin.until, zone)}"
        yield item(
            "warn", "clock", title, "If they still need one, renew it.", Cure("Give a new PIN", "person.pin")
        )


def lock_advice(locks: dict[str, float]) -> str:
    if (end := max(locks.values())) == inf:
        return "Far too many refusals in a row. It lasts until you unlock them, so first ask if it was them."
    return f"Too many refusals in a row. It ends by itself in {words.duration(end - time.time())}."


def _backup(view: Overview, desk: Desk) -> Iterator[Item]:
    last = last_backup(desk.folder)
    if view.doors and (last is None or time.time() - last.timestamp() > BACKUP_DAYS * DAY):
        advice = (
            f"The last one was made {words.ago(last.timestamp())}." if last else "None has been made yet."
        )
        yield Item("backup", "warn", "backup", "No recent backup", advice, Cure("Back up", "backup.show"))
