"""What needs attention today, each with its cure."""

import time
from collections.abc import Iterator
from dataclasses import dataclass

from flask import url_for

from edgesig.protocol.admin import Tally
from edgesig.site.overview import DoorState, Overview
from edgesig.site.recovery.backups import last_backup
from edgesig.web.console import words
from edgesig.web.console.standing import (
    ACTIVE,
    LOCKED,
    NOT_ENROLLED,
    Standings,
    is_offline,
    may_be_older,
    told,
)
from edgesig.web.console.words import DAY, counted, listed, sentence

NOTICE_DAYS = 7  # before an end date or a PIN passes
BACKUP_DAYS = 7
OFTEN_SHARE, OFTEN_COUNT = 0.25, 3  # of someone's recent signatures, refused
TONES = ("bad", "warn", "")  # most urgent first

DOOR_FINDINGS = {
    "outdated": ("is behind: it runs an older edgesig", "Have the new package installed on its kiosk."),
    "ahead": ("knows of later changes than this folder", "Open the newest copy, or review the changes."),
    "clock": ("has a wrong clock", "Start and end dates depend on it: have its kiosk's time set."),
}


@dataclass(frozen=True)
class Item:
    kind: str
    tone: str
    icon: str
    title: str
    advice: str
    cure: str | None = None  # the button's words
    url: str | None = None
    is_direct: bool = False  # the button does it, rather than open a page


def needs_attention(view: Overview, standings: Standings, tallies: list[Tally]) -> list[Item]:
    items = [
        *(item for name, door in view.doors.items() for item in _at_door(name, door)),
        *_in_folder(view),
        *_of_people(view, standings, tallies),
        *_backup(view),
    ]
    return sorted(items, key=lambda item: TONES.index(item.tone))


def _at_door(name: str, door: DoorState) -> Iterator[Item]:
    def item(tone: str, title: str, advice: str, icon: str = "doors", cure: str = "Check now") -> Item:
        return Item(f"door {name}", tone, icon, f"{name} {title}", advice, cure, url_for("doors.check"), True)

    if is_offline(door):
        owed = f" It still lacks {counted(len(door.owed), 'change')}." if door.owed else ""
        yield item("bad", "is offline", f"Check its power and network.{owed}", cure="Try again")
        return
    if door.fault or door.owed:
        yield item("bad" if door.fault else "warn", "is behind", door.fault or listed(door.owed[:3]))
    for problem in door.status.coded_problems if door.status else ():
        yield item("bad", "cannot admit people", sentence(problem.text))
    for warning in door.status.warnings if door.status else ():
        yield item("warn", "has a warning", sentence(warning.text), "alert")
    for kind, text in door.findings():
        if kind in DOOR_FINDINGS:
            title, cure = DOOR_FINDINGS[kind]
            yield item("warn", title, f"{sentence(text)}. {cure}" if kind == "clock" else cure, "clock")


def _in_folder(view: Overview) -> Iterator[Item]:
    if view.changes or may_be_older(view):
        lines = [f"{user}: {text}" for user, text in told(view.changes)]
        advice = "; ".join(lines[:2]) + (f"; and {len(lines) - 2} more" if len(lines) > 2 else "")
        advice = advice or "It comes from a backup, or is older than what the doors have."
        title = "Changes in the folder are waiting for your review"
        yield Item("changes", "warn", "log", title, advice, "Review changes", url_for("today.changes"))
    for problem in view.problems:
        text = problem.text.replace(f"{view.access.site.folder}/", "")
        if problem.user in view.access.people:
            url = url_for("person.show", name=problem.user)
            yield Item("problem", "bad", "alert", f"{problem.user} needs correcting", text, "Open", url)
        else:
            yield Item("problem", "bad", "alert", "A file in the site's folder needs correcting", text)


def _of_people(view: Overview, standings: Standings, tallies: list[Tally]) -> Iterator[Item]:
    soon = standings.now + NOTICE_DAYS * DAY
    often = {t.user: t for t in tallies if t.refused >= max(OFTEN_COUNT, OFTEN_SHARE * t.attempts)}
    for name, person in view.access.people.items():
        standing = standings.of(person)
        if (locks := standings.locks.get(name)) and not person.left:
            wait = words.duration(max(locks.values()) - standings.now)
            advice = f"Too many refusals in a row. It ends by itself in {wait}."
            url = url_for("person.unlock", name=name)
            yield Item(
                "locked",
                "bad",
                "lock",
                f"{name} is locked at {listed([*locks])}",
                advice,
                "Unlock",
                url,
                True,
            )
        if standing is NOT_ENROLLED:
            advice, url = "They can open no door until they have signed.", url_for("enrol.show", name=name)
            yield Item("enrol", "", "pen", f"{name} is not enrolled yet", advice, "Enrol", url)
        if standing not in (ACTIVE, LOCKED):
            continue
        if tally := often.get(name):
            advice = f"{tally.refused} of their last {tally.attempts} tries. Confirm one, or enrol again."
            url = url_for("person.show", name=name)
            yield Item("often", "warn", "pen", f"{name} is often refused", advice, "See refusals", url)
        if (end := person.period.end) and standings.now < end < soon:
            title, url = f"Access for {name} ends on {words.last_day(end)}", url_for("people.edit", name=name)
            yield Item("ending", "warn", "clock", title, "If they are staying, move the date.", "Extend", url)
        if person.pin and (end := person.pin.until) and standings.now < end < soon:
            title = f"The PIN of {name} runs out on {words.last_day(end)}"
            url = url_for("person.pin", name=name)
            yield Item(
                "pin", "warn", "clock", title, "If they still need one, renew it.", "Give a new PIN", url
            )


def _backup(view: Overview) -> Iterator[Item]:
    last = last_backup(view.access.site.folder)
    if view.doors and (last is None or time.time() - last.timestamp() > BACKUP_DAYS * DAY):
        advice = (
            f"The last one was made {words.ago(last.timestamp())}." if last else "None has been made yet."
        )
        yield Item("backup", "warn", "backup", "No recent backup", advice, "Back up", url_for("backup.show"))
