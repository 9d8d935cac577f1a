"""One person, and what can be done for them."""

from datetime import date, datetime, time, timedelta
from http import HTTPStatus
from typing import Any

from flask import Blueprint, abort, render_template, request
from flask.typing import ResponseReturnValue

from edgesig.errors import EdgesigError
from edgesig.site import contact, erasure, learning, pins, revoking
from edgesig.site.learnt import read_learnt
from edgesig.site.log.query import Filter
from edgesig.site.publishing import publish
from edgesig.site.results import Problem, Report, Tell
from edgesig.web.console.chart import chart_of
from edgesig.web.console.context import begin, gains_of, named_person, row_shown, the_desk, the_rounds
from edgesig.web.console.jobs import Job, Reach, Work
from edgesig.web.console.standing import Standings
from edgesig.web.console.words import REFUSALS

HISTORY_DAYS = 60
LATEST = 6  # refusals, and things learnt
LOOK_BACK = 20  # refusals, for older ones that can still be confirmed

pages = Blueprint("person", __name__, url_prefix="/person")


@pages.get("")
def show() -> str:
    desk, today, name = the_desk(), date.today(), request.args.get("name", "")
    view = desk.overview()
    if name not in view.access.people and any(job.id == request.args.get("job") for job in desk.jobs):
        return render_template("person.html", name=name, person=None)  # being hired
    person, standings, first = named_person(), Standings(view), today - timedelta(HISTORY_DAYS - 1)
    try:
        recent = desk.log(Filter(name, since=datetime.combine(first, time.min).timestamp()))
        refused, fault = desk.log(Filter(name, outcome=REFUSALS)), None
    except EdgesigError as error:
        recent, refused, fault = None, None, str(error)
    learnt, held = read_learnt(desk.folder, name)[::-1], the_rounds().near_misses
    refusals = [*refused.entries(newest_first=True, limit=LOOK_BACK)] if refused else []
    return render_template(
        "person.html",
        name=name,
        person=person,
        standing=standings.of(person),
        locks=standings.locks.get(name, {}),
        now=standings.now,
        problems=[*(each.text for each in view.problems if each.user == name), *filter(None, [fault])],
        chart=chart_of(recent.per_day() if recent else {}, first, today),
        refusals=refusals[:LATEST] + [each for each in refusals[LATEST:] if each.attempt in held],
        near_misses=held,
        learnt=learnt[:LATEST],
        undoable=sum(each.ink is not None for each in learnt),
    )


@pages.post("/unlock")
def unlock() -> ResponseReturnValue:
    desk, name = the_desk(), named_person().name
    job = Job(f"Unlock {name}", name, reach=Reach.NOW)
    return _begin(job, lambda tell: contact.unlock(desk.folder, desk.key_path, name))


@pages.route("/shut-out", methods=["GET", "POST"])
def shut_out() -> ResponseReturnValue:
    desk, person = the_desk(), named_person()
    if request.method == "GET":
        return render_template("shut_out.html", person=person)
    job = Job(f"Shut out {person.name}", person.name, Reach.EVERY_DOOR)
    return _begin(job, lambda tell: revoking.revoke(desk.folder, desk.key_path, person.name))


@pages.route("/admit", methods=["GET", "POST"])
def admit() -> ResponseReturnValue:
    desk, person = the_desk(), named_person()
    if request.method == "GET":
        return render_template("admit.html", person=person, gains=gains_of(person))
    shown = row_shown()

    def work(tell: Tell) -> Report[Any]:
        report = revoking.admit_again(desk.folder, desk.key_path, person.name, same_person=True)
        if report.faults:
            causes = "; ".join(f"{door}: {fault}" for door, fault in report.faults.items())
            raise EdgesigError(f"Every door must answer, so {person.name} stays shut out ({causes})")
        return desk.publish_for(person.name, shown, tell)

    return _begin(Job(f"Admit {person.name} again", person.name), work)


@pages.route("/pin", methods=["GET", "POST"])
def pin() -> ResponseReturnValue:
    desk, person = the_desk(), named_person()
    if request.method == "GET":
        return render_template("pin.html", person=person, gains=gains_of(person), limits=pins)
    shown, days = row_shown(), request.form.get("days", 0, type=int)

    def work(tell: Tell) -> Report[Any]:
        desk.drawn_pins[job.id] = pins.draw_pin(desk.folder, person.name, days)
        return desk.publish_for(person.name, shown, tell)

    job = Job(f"Give {person.name} a PIN", person.name)
    return begin(job, work, "person.new_pin", name=person.name)


@pages.get("/new-pin")
def new_pin() -> str:
    """It leaves the console's memory as it is shown."""
    drawn = the_desk().drawn_pins.pop(request.args.get("job", ""), None)
    return render_template("new_pin.html", person=named_person(), drawn=drawn)


@pages.post("/remove-pin")
def remove_pin() -> ResponseReturnValue:
    desk, name = the_desk(), named_person().name

    def work(tell: Tell) -> Report[Any]:
        pins.remove_pin(desk.folder, name)
        return publish(desk.folder, desk.key_path, tell, may_widen=lambda change: False)

    return _begin(Job(f"Remove the PIN of {name}", name), work)


@pages.route("/erase", methods=["GET", "POST"])
def erase() -> ResponseReturnValue:
    desk, person = the_desk(), named_person()
    if request.method == "GET":
        plan = erasure.plan_erasure(desk.folder, desk.key_path, person.name)
        return render_template("erase.html", person=person, plan=plan)
    # No name in the title, or the page would go on showing it.
    return begin(
        Job("Erase a person", reach=Reach.EVERY_DOOR),
        lambda tell: erasure.erase(erasure.plan_erasure(desk.folder, desk.key_path, person.name)),
        "people.show",
    )


@pages.route("/confirm", methods=["GET", "POST"])
def confirm() -> ResponseReturnValue:
    desk, person, door, attempt = the_desk(), named_person(), request.args["door"], request.args["attempt"]
    if request.method == "GET":
        log = desk.log(Filter(person.name, door, outcome="no_match"))
        entry = next((each for each in log.entries(True) if each.attempt == attempt), None) if log else None
        return render_template("confirm.html", person=person, entry=entry or abort(HTTPStatus.NOT_FOUND))
    rounds = the_rounds()

    def work(tell: Tell) -> Report[Any]:
        report = learning.confirm(desk.folder, desk.key_path, door, attempt)
        rounds.near_misses.discard(attempt)
        if not all(answer.learnt for answer in report.answers.values()):
            report.problems.append(
                Problem("It is too unlike their enrolment to be learnt. Enrol them again.")
            )
        return report

    return _begin(Job(f"Learn a signature of {person.name}", person.name, reach=Reach.NOW), work)


@pages.post("/undo")
def undo() -> ResponseReturnValue:
    """One signature, or without `attempt` all."""
    desk, name, attempts = the_desk(), named_person().name, request.args.getlist("attempt") or None
    return begin(
        Job(f"Undo learning for {name}"),
        lambda tell: learning.undo(desk.folder, desk.key_path, name, attempts=attempts),
        "person.show",
        name=name,
    )


def _begin(job: Job, work: Work) -> ResponseReturnValue:
    return begin(job, work, "person.show", name=job.user)
