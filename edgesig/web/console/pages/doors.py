"""The doors: how each is, and adding, replacing and removing one."""

from collections.abc import Collection
from http import HTTPStatus
from typing import Any

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue

from edgesig.bundle.policy import Grant
from edgesig.errors import EdgesigError
from edgesig.names import door_name
from edgesig.site import operations
from edgesig.site.changes import grant_changes
from edgesig.site.hosts import checked_door_host
from edgesig.site.importing.cells import RowReader
from edgesig.site.overview import Overview
from edgesig.site.recovery.adoption import adopt, checked_fingerprint
from edgesig.site.results import Change, Problem, SiteReport, Tell
from edgesig.site.retiring import note_out_of_use, retire_door
from edgesig.site.settings import SiteToml, check_door
from edgesig.web.console.context import begin, go_to, is_confirmed, named_door, the_desk, the_rounds, token_of
from edgesig.web.console.desk import Desk
from edgesig.web.console.jobs import Job, is_never_awaited
from edgesig.web.console.troubles import troubles_at

FORM_SECONDS = 15  # a refusal within this time comes back to the form, with what was typed

pages = Blueprint("doors", __name__, url_prefix="/doors")


@pages.get("")
def show() -> str:
    return render_template("doors.html", groups=the_desk().settings().groups)


@pages.post("/check")
def check() -> ResponseReturnValue:
    """One door, or all."""
    desk, rounds = the_desk(), the_rounds()
    doors = [named_door()] if "door" in request.args else [*desk.overview().doors]

    def work(tell: Tell) -> SiteReport[Any]:
        rounds.make()
        return SiteReport(problems=[Problem(rounds.fault)]) if rounds.fault else _what_remains(desk, doors)

    title = f"Check {request.args.get('door', 'the doors')}"
    return begin(Job(title, lacks=is_never_awaited), work, "doors.show")


@pages.post("/repair")
def repair() -> ResponseReturnValue:
    desk, door = the_desk(), named_door()

    def work(tell: Tell) -> SiteReport[Any]:
        operations.recover(desk.folder, desk.key_path)
        return _what_remains(desk, [door])

    return begin(Job(f"Repair {door}", lacks=is_never_awaited), work, "doors.show")


@pages.route("/add", methods=["GET", "POST"])
def add() -> ResponseReturnValue:
    return _adopt(None)


@pages.route("/replace", methods=["GET", "POST"])
def replace() -> ResponseReturnValue:
    return _adopt(named_door())


@pages.route("/remove", methods=["GET", "POST"])
def remove() -> ResponseReturnValue:
    desk, door, gone = the_desk(), named_door(), "gone" in request.form
    if request.method == "GET":
        return render_template("remove_door.html", name=door)

    def work(tell: Tell) -> SiteReport[Any]:
        report = retire_door(desk.folder, desk.key_path, door, gone)
        if report.faults:
            raise EdgesigError(f"{door} could not be emptied, so it stays. Check its power and network.")
        return report

    return begin(Job(f"Remove {door}", lacks=is_never_awaited), work, "doors.show")


@pages.route("/out-of-use", methods=["GET", "POST"])
def out_of_use() -> ResponseReturnValue:
    desk, door = the_desk(), request.args["door"]
    if door not in desk.overview().state.unemptied:
        return go_to("doors.show")
    if request.method == "GET":
        return render_template("out_of_use.html", name=door)
    note_out_of_use(desk.folder, door)
    return go_to("today.show")


def _what_remains(desk: Desk, doors: Collection[str]) -> SiteReport[Any]:
    """A check is done only if it leaves nothing wrong."""
    found = ((name, troubles_at(door)) for name, door in desk.overview().doors.items() if name in doors)
    return SiteReport(problems=[Problem(f"{name} {t.title}. {t.advice}") for name, own in found for t in own])


def _adopt(replaced: str | None) -> ResponseReturnValue:
    desk, form = the_desk(), request.form
    if request.method == "GET" or "back" in form:
        return _form(replaced)
    view = desk.read_files()
    try:
        door, host = replaced or door_name(form["name"]), checked_door_host(form["host"].strip())
        fingerprint = checked_fingerprint(form["fingerprint"])
        if door in view.doors and not replaced:
            raise EdgesigError(f"There is already a door called {door}; to give it a new kiosk, use Replace")
        check_door(desk.folder, door, host)
    except EdgesigError as error:
        return _form(replaced, str(error))
    gains = [] if replaced else _gains_at(door, view, desk.settings())
    if gains and not is_confirmed(gains):
        return render_template("review_door.html", name=door, gains=gains, token=token_of(gains))

    def work(tell: Tell) -> SiteReport[Any]:
        report = adopt(desk.folder, desk.key_path, door, host, fingerprint, tell, confirmed=gains)
        on_today = desk.overview().state.problems
        report.problems = [each for each in report.problems if each not in on_today]
        return report

    title = f"Replace the kiosk at {door}" if replaced else f"Add the door {door}"
    job = desk.start(Job(title, lacks=lambda each: each.door.name == door and each.is_pending), work)
    if job.finished.wait(FORM_SECONDS) and job.refusal:
        job.is_seen = True
        return _form(replaced, job.refusal, job.details)
    return go_to("doors.show" if view.doors else "today.show", job=job.id)


def _gains_at(door: str, view: Overview, settings: SiteToml) -> list[Change]:
    """Of those whose rows give them every door, or name this one already."""
    reader, gains = RowReader(settings, [*view.doors, door], True, view.state.retired), []
    for person in view.people.values():
        schedule = reader.read(person.latest_entry.rows).doors.get(door)
        if schedule is not None and not view.tombstones.has_left(person.id):
            grant = Grant(person.id, person.latest_entry.name, schedule=schedule)
            gains += grant_changes(door, None, grant, settings.zone)
    return gains


def _form(replaced: str | None, error: str | None = None, details: str | None = None) -> ResponseReturnValue:
    page = render_template("add_door.html", replaced=replaced, error=error, details=details)
    return page, HTTPStatus.UNPROCESSABLE_ENTITY if error else HTTPStatus.OK
