"""One person, and what can be done for them."""

from datetime import date, timedelta
from http import HTTPStatus
from math import inf
from typing import Any

from flask import Blueprint, abort, render_template, request
from flask.typing import ResponseReturnValue

from edgesig.errors import Code, EdgesigError
from edgesig.library.svg import draw_svg
from edgesig.matching.learning import unpack_learnt
from edgesig.matching.lines import reference_lines
from edgesig.protocol.records import Record, RecordKind
from edgesig.site import erasure, learning, operations, pins, revoking
from edgesig.site.log.query import Filter
from edgesig.site.model import Access, Person
from edgesig.site.overview import DoorOverview
from edgesig.site.results import Problem, SiteReport, Tell
from edgesig.web.console.attention import RECENT_DAYS, lock_advice, often_refused
from edgesig.web.console.chart import chart_of, start_of
from edgesig.web.console.context import begin, name_of, shown, the_desk, the_person
from edgesig.web.console.jobs import Job, Lacks, is_pending
from edgesig.web.console.standing import Standings, locks_at, to_review
from edgesig.web.console.words import REFUSALS, listed

HISTORY_DAYS = 60
LATEST = 6  # refusals, and things learnt
LOOK_BACK = 20  # refusals, for older ones that can still be confirmed

pages = Blueprint("person", __name__, url_prefix="/person")


@pages.get("")
def show() -> str:
    desk, person, today = the_desk(), the_person(), date.today()
    view, first = desk.overview(), today - timedelta(HISTORY_DAYS - 1)
    standings, problems = (
        Standings(view),
        [each.text for each in view.state.problems if each.person == person.id],
    )
    days, refusals, often, learnt, held = {}, [], None, [], {}
    try:
        if (log := desk.log(Filter((person.id,)))) is not None:
            days = log.where(since=start_of(first)).per_day()
            refusals = [*log.where(outcomes=REFUSALS).entries(newest_first=True, limit=LOOK_BACK)]
            often = often_refused(log.where(since=start_of(today - timedelta(RECENT_DAYS - 1)))).get(
                person.id
            )
            learnt, held = _records(person, RecordKind.LEARNT)[::-1], _near_misses(person)
    except EdgesigError as error:
        problems.append(str(error))
    locks = standings.locks.get(person.id, {})
    return render_template(
        "person.html",
        person=person,
        has_left=view.tombstones.has_left(person.id),
        tag=standings.tag(person),
        locks=locks,
        lock_advice=locks and lock_advice(locks),
        now=standings.now,
        problems=problems,
        unreviewed=[change for change in to_review(view) if change.person == person.id and change.widens],
        lost=[badge for badge in person.former_badges if view.tombstones.against_badge(badge, "")],
        often=often,
        chart=chart_of(days, first, today),
        refusals=refusals[:LATEST] + [each for each in refusals[LATEST:] if each.attempt in held],
        near_misses=held,
        learnt=learnt[:LATEST],
        undoable=sum(each.data is not None for each in learnt),
    )


@pages.post("/unlock")
def unlock() -> ResponseReturnValue:
    desk, person = the_desk(), the_person()

    def work(tell: Tell) -> SiteReport[Any]:
        """A door that is offline hears later of a final lock's end, but not of another's."""
        report = operations.unlock(desk.folder, desk.key_path, person.id)
        for name, door in desk.overview().doors.items():
            if locks_at(door).get(person.id, inf) < inf:
                report.problems.append(Problem(f"{name} did not answer. Unlock them again when it is back."))
        return report

    return begin(Job(f"Unlock {name_of(person)}", person.id, lambda door: person.id in locks_at(door)), work)


@pages.route("/shut-out", methods=["GET", "POST"])
def shut_out() -> ResponseReturnValue:
    desk, person = the_desk(), the_person()
    if request.method == "GET":
        return render_template("shut_out.html", person=person)
    job = Job(f"Shut out {name_of(person)}", person.id, is_pending)
    return begin(job, lambda tell: revoking.revoke(desk.folder, desk.key_path, person.id))


@pages.route("/lost-badge", methods=["GET", "POST"])
def lost_badge() -> ResponseReturnValue:
    desk, person = the_desk(), the_person()
    if request.method == "GET":
        return render_template("lost_badge.html", person=person)
    if (badge := request.form["badge"]) not in person.badges:
        raise EdgesigError(f"{name_of(person)} no longer has the badge {badge}")
    job = Job(f"Stop the lost badge {badge}", person.id, is_pending)
    return begin(job, lambda tell: revoking.report_lost(desk.folder, desk.key_path, badge))


@pages.post("/found-badge")
def found_badge() -> ResponseReturnValue:
    desk, badge = the_desk(), request.args["badge"]
    job = Job(f"Free the badge {badge}, so that Re-badge can give it out again", the_person().id, is_pending)
    return begin(job, lambda tell: revoking.report_lost(desk.folder, desk.key_path, badge, is_found=True))


@pages.route("/admit", methods=["GET", "POST"])
def admit() -> ResponseReturnValue:
    desk, person = the_desk(), the_person()
    if request.method == "GET":
        return render_template("admit.html", person=person)
    access, name = shown(Access), name_of(person)

    def work(tell: Tell) -> SiteReport[Any]:
        if faults := revoking.admit_again(desk.folder, desk.key_path, person.id, same_person=True).faults:
            raise EdgesigError(
                f"{name} stays shut out, since every door must answer and {listed([*faults])} did not."
            )
        return desk.publish_for(person.id, access, tell)

    return begin(Job(f"Admit {name} again", person.id), work)


@pages.route("/pin", methods=["GET", "POST"])
def pin() -> ResponseReturnValue:
    desk, person = the_desk(), the_person()
    if request.method == "GET":
        refuses_pins = desk.overview().state.settings.refuses_pins
        doors = {door: schedule for door, schedule in person.access.doors.items() if not refuses_pins(door)}
        return render_template("pin.html", person=person, doors=doors, limits=pins)
    days = request.form.get("days", 0, type=int)

    def work(tell: Tell) -> SiteReport[Any]:
        desk.drawn_pins[job.id] = pins.draw_pin(desk.folder, person.id, days)
        return desk.rounds.sync()

    job = Job(f"Give {name_of(person)} a PIN", person.id)
    return begin(job, work, "person.new_pin")


@pages.route("/new-pin", methods=["GET", "POST"])
def new_pin() -> ResponseReturnValue:
    """The page posts once it is on the screen, and the console then forgets the PIN."""
    drawn_pins, job = the_desk().drawn_pins, request.args.get("job", "")
    if request.method == "GET":
        return render_template("new_pin.html", person=the_person(), drawn=drawn_pins.get(job))
    drawn_pins.pop(job, None)
    return "", HTTPStatus.NO_CONTENT


@pages.post("/remove-pin")
def remove_pin() -> ResponseReturnValue:
    desk, person = the_desk(), the_person()

    def work(tell: Tell) -> SiteReport[Any]:
        pins.remove_pin(desk.folder, person.id)
        return desk.rounds.sync()

    return begin(Job(f"Remove the PIN of {name_of(person)}", person.id), work)


@pages.route("/erase", methods=["GET", "POST"])
def erase() -> ResponseReturnValue:
    desk, person = the_desk(), the_person()
    plan = erasure.plan_erasure(desk.folder, desk.key_path, person.id)
    if request.method == "GET":
        return render_template("erase.html", person=person, plan=plan)
    for job in desk.jobs:  # no page may go on showing their name
        job.is_seen |= job.person == person.id
    job = Job("Erase a person", lacks=lambda door: door.is_pending or _is_erasing(door))
    return begin(job, lambda tell: erasure.erase(plan), "people.show")


@pages.route("/confirm", methods=["GET", "POST"])
def confirm() -> ResponseReturnValue:
    desk, person = the_desk(), the_person()
    held = _near_misses(person).get(request.args["attempt"])
    if held is None or held.data is None or (key := desk.key()) is None:
        abort(HTTPStatus.NOT_FOUND, "That signature is no longer held. Only recent near misses are.")
    if request.method == "GET":
        references = reference_lines(learning.template_of(desk.site, key, person)[1])
        ink, drawn = draw_svg(unpack_learnt(held.data)), [*map(draw_svg, references)]
        return render_template("confirm.html", person=person, held=held, ink=ink, references=drawn)

    def work(tell: Tell) -> SiteReport[Any]:
        try:
            report = learning.confirm(desk.folder, desk.key_path, held.id)
        except EdgesigError:
            raise EdgesigError(f"{held.origin} is offline, or no longer holds that signature.") from None
        if not all(answer.learnt for answer in report.answers.values()):
            report.problems.append(
                Problem("It is too unlike their enrolment to be learnt. Enrol them again.")
            )
        return report

    return begin(Job(f"Learn a signature of {name_of(person)}", person.id, _is_out_of_touch(person)), work)


@pages.post("/undo")
def undo() -> ResponseReturnValue:
    """One signature, or without `attempt` all."""
    desk, person, attempts = the_desk(), the_person(), request.args.getlist("attempt") or None
    job = Job(f"Undo learning for {name_of(person)}", person.id, _is_out_of_touch(person))
    return begin(job, lambda tell: learning.undo(desk.folder, desk.key_path, person.id, attempts=attempts))


def _records(person: Person, kind: RecordKind) -> list[Record]:
    desk = the_desk()
    return learning.kept_by_site(desk.site, key, kind, person.id) if (key := desk.key()) else []


def _near_misses(person: Person) -> dict[str, Record]:
    """By attempt."""
    return {each.id: each for each in _records(person, RecordKind.NEAR_MISS) if each.data}


def _is_out_of_touch(person: Person) -> Lacks:
    """For learning, which reaches the person's doors with any sync that succeeds."""
    return lambda door: door.door.fault is not None and door.door.name in person.access.doors


def _is_erasing(door: DoorOverview) -> bool:
    status = door.door.status
    return any(each.code == Code.ERASURE_UNFINISHED for each in (status.warnings if status else ()))
