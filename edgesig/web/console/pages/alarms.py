"""The alarms that stand above every page, and what staff can do from afar: open a door, or lock down."""

import time
from typing import Any, NamedTuple

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue

from edgesig.errors import Code
from edgesig.site import alarms, control
from edgesig.site.model import Alarm
from edgesig.site.overview import DoorOverview, Overview
from edgesig.site.results import SiteReport, Tell
from edgesig.web.console import words
from edgesig.web.console.context import begin, go_to, named_door, the_desk
from edgesig.web.console.jobs import Job, Lacks, is_never_awaited

pages = Blueprint("alarms", __name__)


class Banner(NamedTuple):
    alarm: Alarm
    tone: str
    title: str
    when: str


def banners(view: Overview) -> list[Banner]:
    """Those that nobody has acknowledged: first the open ones, and the latest of them first."""
    waiting = (alarm for alarm in view.alarms if not alarm.is_acknowledged)
    return [
        Banner(
            alarm, "bad" if alarms.is_open(alarm) else "warn", alarms.title(alarm, view.people), _when(alarm)
        )
        for alarm in sorted(waiting, key=lambda alarm: (not alarms.is_open(alarm), -alarm.time))
    ]


@pages.get("/alarms")
def show() -> str:
    """Only the banners, which every page asks for every few seconds."""
    return render_template("alarms.html")


@pages.post("/alarms/acknowledge")
def acknowledge() -> ResponseReturnValue:
    """An alarm that has come again since it was shown stays."""
    desk, shown = (
        the_desk(),
        tuple(request.args.get(name, "") for name in ("kind", "door", "person", "count")),
    )
    control.acknowledge_alarms(
        desk.folder,
        desk.key_path,
        (),
        lambda alarm: (alarm.kind, alarm.door, alarm.person or "", str(alarm.count)) == shown,
    )
    return go_to("today.show")


@pages.route("/doors/open", methods=["GET", "POST"])
def open_door() -> ResponseReturnValue:
    desk, door, reason = the_desk(), named_door(), _reason()
    if request.method == "GET" or not reason:
        return render_template("open_door.html", name=door, error="Give a reason." if request.form else None)

    def work(tell: Tell) -> SiteReport[Any]:
        control.open_door(desk.folder, door, reason)
        return SiteReport({door: None})

    return begin(Job(f"Open {door}", lacks=is_never_awaited), work, "doors.show")


@pages.route("/doors/lockdown", methods=["GET", "POST"])
def lock_down() -> ResponseReturnValue:
    return _change_lockdown(is_lift=False)


@pages.route("/doors/lift", methods=["GET", "POST"])
def lift() -> ResponseReturnValue:
    return _change_lockdown(is_lift=True)


def _change_lockdown(is_lift: bool) -> ResponseReturnValue:
    """At the door that the address names, or at all."""
    desk, reason = the_desk(), _reason()
    doors = [named_door()] if "door" in request.args else []
    where = words.listed(doors) or "every door"
    if request.method == "GET":
        return render_template("lockdown.html", where=where, is_lift=is_lift)
    act = control.lift_lockdown if is_lift else control.lock_down
    title = f"Lift the lockdown of {where}" if is_lift else f"Lock down {where}"
    job = Job(title, lacks=_has_not_heard(doors, locked_down=not is_lift))
    return begin(job, lambda tell: act(desk.folder, desk.key_path, doors, reason), "doors.show")


def _has_not_heard(doors: list[str], locked_down: bool) -> Lacks:
    """Only what a door says from now on counts, and only if it would outlast a restart."""
    began = time.time()

    def lacks(overview: DoorOverview) -> bool:
        door, status = overview.door, overview.door.status
        if doors and door.name not in doors:
            return False
        if status is None or (door.last_contact or 0) < began:
            return True
        is_unwritable = any(each.code == Code.STATE_UNWRITABLE for each in status.warnings)
        return is_unwritable or status.lockdown != locked_down

    return lacks


def _reason() -> str | None:
    return control.plain_reason(request.form.get("reason"))


def _when(alarm: Alarm) -> str:
    parts = [words.day_and_time(alarm.time)]
    if alarm.ended and alarm.kind not in alarms.MOMENTARY:
        parts.append(f"for {words.duration(alarm.ended - alarm.time)}")
    if alarm.count > 1:
        parts.append(f"the latest of {alarm.count} times")
    return ", ".join(parts)
