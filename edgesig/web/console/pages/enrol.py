"""Enrolling someone at a door's pad, while the page shows their ink."""

from http import HTTPStatus
from typing import Any

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue

from edgesig.errors import EdgesigError
from edgesig.site.enrolling import SIGNATURES, EnrolmentSession, Mode
from edgesig.site.model import Access, Person
from edgesig.site.results import SiteReport, Tell
from edgesig.web.console.context import (
    QUICK_SECONDS,
    go_to,
    name_of,
    refuse_leaver,
    shown,
    the_desk,
    the_person,
)
from edgesig.web.console.enrolment import ConsoleEnrolment
from edgesig.web.console.jobs import Job
from edgesig.web.console.standing import is_offline, proposed_access

pages = Blueprint("enrol", __name__, url_prefix="/person/enrol")


@pages.get("")
def show() -> ResponseReturnValue:
    desk, person = the_desk(), the_person()
    if (enrolment := desk.enrolments.get(person.id)) is None:
        return _form(person, request.args.get("door"), request.args.get("mode"))
    if not (enrolment.job or enrolment.fault):
        return render_template("sitting.html", person=person, enrolment=enrolment, signatures=SIGNATURES)
    desk.enrolments.pop(person.id, None)
    if enrolment.job:
        enrolment.job.finished.wait(QUICK_SECONDS)
        return go_to("person.show", id=person.id, job=enrolment.job.id)
    return _form(person, enrolment.door, enrolment.sitting.mode.name, enrolment.fault)


@pages.post("")
def start() -> ResponseReturnValue:
    desk, person, door, access = the_desk(), the_person(), request.form["door"], shown(Access)
    doors, asked = desk.overview().doors, request.form.get("mode")
    try:
        refuse_leaver(person)
        if door not in doors:
            raise EdgesigError(f"There is no door called {door}")
        for other, begun in [*desk.enrolments.items()]:
            if begun.is_signing and other == person.id:
                return go_to("enrol.show", id=person.id)
            if begun.is_signing and begun.door == door:
                name = begun.sitting.user
                raise EdgesigError(f"{name} is being enrolled at {door}; finish or cancel that first")
        sitting = EnrolmentSession(desk.folder, person.id, Mode.__members__.get(asked or "", Mode.NEW))
    except EdgesigError as error:
        return _form(person, door, asked, str(error)), HTTPStatus.UNPROCESSABLE_ENTITY

    def save(tell: Tell) -> SiteReport[Any]:
        sitting.save(accept_variable=sitting.is_too_variable)
        return desk.publish_for(person.id, access, tell)

    job = Job(f"Enrol {name_of(person)}", person.id)
    desk.enrolments[person.id] = ConsoleEnrolment(
        sitting, door, doors[door].door.host, lambda: desk.start(job, save)
    )
    return go_to("enrol.show", id=person.id)


@pages.get("/news")
def news() -> ResponseReturnValue:
    enrolment = the_desk().enrolments.get(request.args["id"])
    if enrolment is None:
        return {"over": True}
    is_known = request.args.get("after", type=int) == enrolment.version
    return ("", HTTPStatus.NO_CONTENT) if is_known else enrolment.news()


@pages.post("/<any(redo, keep):step>")
def act(step: str) -> ResponseReturnValue:
    if enrolment := the_desk().enrolments.get(person := request.args["id"]):
        (enrolment.redo if step == "redo" else enrolment.keep)()
    return go_to("enrol.show", id=person)


@pages.post("/cancel")
def cancel() -> ResponseReturnValue:
    if enrolment := the_desk().enrolments.pop(person := request.args["id"], None):
        enrolment.cancel()
        if "again" in request.form:
            return go_to("enrol.show", id=person, door=enrolment.door, mode=enrolment.sitting.mode.name)
    return go_to("person.show", id=person)


def _form(person: Person, door: str | None, mode: str | None, error: str | None = None) -> str:
    doors = sorted(the_desk().overview().doors.items(), key=lambda each: is_offline(each[1]))
    pads = [(name, f"{name} (offline)" if is_offline(each) else name) for name, each in doors]
    is_enrolled = person.folder or proposed_access(person).enrolment
    return render_template(
        "enrol.html", person=person, is_enrolled=is_enrolled, pads=pads, door=door, mode=mode, error=error
    )
