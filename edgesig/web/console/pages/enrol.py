"""Enrolling someone at a door's pad, while the page shows their ink."""

from http import HTTPStatus
from typing import Any

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue

from edgesig.errors import EdgesigError
from edgesig.site.access import Person
from edgesig.site.results import Report, Tell
from edgesig.site.sitting import SIGNATURES, Mode, Sitting
from edgesig.web.console.context import QUICK_SECONDS, gains_of, go_to, named_person, row_shown, the_desk
from edgesig.web.console.enrolment import Enrolment
from edgesig.web.console.jobs import Job
from edgesig.web.console.standing import is_offline

pages = Blueprint("enrol", __name__, url_prefix="/person/enrol")


@pages.get("")
def show() -> ResponseReturnValue:
    desk, person = the_desk(), named_person()
    enrolment = desk.enrolments.get(person.name)
    if enrolment and enrolment.job:
        desk.enrolments.pop(person.name, None)
        enrolment.job.finished.wait(QUICK_SECONDS)
        return go_to("person.show", name=person.name, job=enrolment.job.id)
    if enrolment is None or enrolment.fault:
        desk.enrolments.pop(person.name, None)
        return _form(person, enrolment.fault if enrolment else None, enrolment.door if enrolment else None)
    return render_template("sitting.html", person=person, enrolment=enrolment, signatures=SIGNATURES)


@pages.post("")
def start() -> ResponseReturnValue:
    desk, person, door, shown = the_desk(), named_person(), request.form["door"], row_shown()
    name, hosts = person.name, desk.overview().access.site.doors
    mode = Mode.ADD if request.form.get("mode") == "add" else Mode.REPLACE if person.enrolled else Mode.NEW
    try:
        if door not in hosts:
            raise EdgesigError(f"There is no door called {door}")
        for other, begun in [*desk.enrolments.items()]:
            if begun.is_signing and other == name:
                return go_to("enrol.show", name=name)
            if begun.is_signing and begun.door == door:
                raise EdgesigError(f"{other} is being enrolled at {door}; finish or cancel that first")
        if person.enrolled and "mode" not in request.form:
            raise EdgesigError(f"{name} has been enrolled meanwhile")
        sitting = Sitting(desk.folder, name, mode)
    except EdgesigError as error:
        return _form(person, str(error), door), HTTPStatus.UNPROCESSABLE_ENTITY

    def save(tell: Tell) -> Report[Any]:
        sitting.save()
        return desk.publish_for(name, shown, tell)

    desk.enrolments[name] = Enrolment(
        sitting, door, hosts[door], lambda: desk.start(Job(f"Enrol {name}", name), save)
    )
    return go_to("enrol.show", name=name)


@pages.get("/news")
def news() -> ResponseReturnValue:
    enrolment = the_desk().enrolments.get(request.args["name"])
    if enrolment is None:
        return {"over": True}
    is_known = request.args.get("after", type=int) == enrolment.version
    return ("", HTTPStatus.NO_CONTENT) if is_known else enrolment.news()


@pages.post("/<any(redo, keep):step>")
def act(step: str) -> ResponseReturnValue:
    if enrolment := the_desk().enrolments.get(name := request.args["name"]):
        (enrolment.redo if step == "redo" else enrolment.keep)()
    return go_to("enrol.show", name=name)


@pages.post("/cancel")
def cancel() -> ResponseReturnValue:
    if enrolment := the_desk().enrolments.pop(name := request.args["name"], None):
        enrolment.cancel()
    return go_to("enrol.show" if "again" in request.form else "person.show", name=name)


def _form(person: Person, error: str | None, chosen: str | None) -> str:
    doors = sorted(the_desk().overview().doors.items(), key=lambda door: is_offline(door[1]))
    pads = [(name, f"{name} (offline)" if is_offline(door) else name) for name, door in doors if door.listed]
    return render_template(
        "enrol.html", person=person, pads=pads, chosen=chosen, gains=gains_of(person), error=error
    )
