"""The doors: how each is, and adding, replacing and removing one."""

import time
from http import HTTPStatus
from typing import Any

from flask import Blueprint, abort, render_template, request
from flask.typing import ResponseReturnValue

from edgesig.errors import EdgesigError
from edgesig.names import door_name
from edgesig.site.hosts import checked_door_host
from edgesig.site.recovery.adoption import adopt, checked_fingerprint
from edgesig.site.results import Report, Tell
from edgesig.site.retiring import retire_door
from edgesig.site.settings import check_door
from edgesig.web.console.context import begin, go_to, is_confirmed, the_desk, the_rounds, token_of
from edgesig.web.console.jobs import Job, Reach

FORM_SECONDS = 15  # a refusal within this time comes back to the form, with what was typed

pages = Blueprint("doors", __name__, url_prefix="/doors")


@pages.get("")
def show() -> str:
    return render_template("doors.html")


@pages.post("/check")
def check() -> ResponseReturnValue:
    rounds = the_rounds()
    return begin(Job("Check the doors", reach=Reach.NOW), lambda tell: rounds.make(), "doors.show")


@pages.route("/add", methods=["GET", "POST"])
def add() -> ResponseReturnValue:
    return _adopt(None)


@pages.route("/replace", methods=["GET", "POST"])
def replace() -> ResponseReturnValue:
    return _adopt(_named_door())


@pages.route("/remove", methods=["GET", "POST"])
def remove() -> ResponseReturnValue:
    desk, door, gone = the_desk(), _named_door(), "gone" in request.form
    if request.method == "GET":
        return render_template("remove_door.html", name=door)

    def work(tell: Tell) -> Report[Any]:
        report = retire_door(desk.folder, desk.key_path, door, gone)
        if report.faults:
            raise EdgesigError(
                f"{door} could not be emptied, so it stays: {report.faults[door].split(';')[0]}"
            )
        return report

    title = f"Remove {door}" + (", without waiting for its kiosk to be emptied" if gone else "")
    return begin(Job(title, reach=Reach.NOW), work, "doors.show")


def _adopt(replaced: str | None) -> ResponseReturnValue:
    desk, form = the_desk(), request.form
    view = desk.overview()
    if request.method == "GET" or "back" in form:
        return _form(replaced)
    try:
        door, host = replaced or door_name(form["name"]), checked_door_host(form["host"].strip())
        fingerprint = checked_fingerprint(form["fingerprint"])
        if door in view.access.site.doors and not replaced:
            raise EdgesigError(f"There is already a door called {door}; to give it a new kiosk, use Replace")
        check_door(desk.folder, door, host)
    except EdgesigError as error:
        return _form(replaced, str(error))
    gaining = [] if replaced else [*view.access.grants(door, time.time())]
    if gaining and not is_confirmed(gaining):
        return render_template("review_door.html", name=door, gaining=gaining, token=token_of(gaining))
    approved = {(door, user) for user in gaining}

    def work(tell: Tell) -> Report[Any]:
        return adopt(
            desk.folder, desk.key_path, door, host, fingerprint, tell,
            may_widen=lambda change: (change.door, change.user) in approved,
        )  # fmt: skip

    job = desk.start(Job(f"Replace the kiosk at {door}" if replaced else f"Add the door {door}"), work)
    if job.finished.wait(FORM_SECONDS) and job.refusal:
        job.is_seen = True
        return _form(replaced, job.refusal)
    return go_to("doors.show" if view.doors else "today.show", job=job.id)


def _form(replaced: str | None, error: str | None = None) -> ResponseReturnValue:
    page = render_template("add_door.html", replaced=replaced, error=error)
    return page, HTTPStatus.UNPROCESSABLE_ENTITY if error else HTTPStatus.OK


def _named_door() -> str:
    name = request.args.get("door", "")
    if name not in the_desk().overview().doors:
        abort(HTTPStatus.NOT_FOUND, f"There is no door called “{name}”.")
    return name
