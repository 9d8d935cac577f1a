"""The list of people, and the form that hires someone or changes their badges, doors and dates."""

import unicodedata
from contextlib import suppress
from dataclasses import replace
from http import HTTPStatus
from typing import Any

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue

from edgesig.errors import EdgesigError
from edgesig.names import badge_name, user_name
from edgesig.site import dates
from edgesig.site.access import ANY_DOOR, Access, Person
from edgesig.site.grants import Change
from edgesig.site.register import site_lock
from edgesig.site.results import Report, Tell
from edgesig.site.roster_edit import Details, preview, read_details, save_details
from edgesig.web.console.context import begin, is_confirmed, named_person, row_shown, the_desk, token_of
from edgesig.web.console.jobs import Job
from edgesig.web.console.paging import Page
from edgesig.web.console.standing import STANDINGS, Standings, told

CHANGED_MEANWHILE = (
    "Someone else changed this person while you were editing. "
    "The form now shows their change; make yours again."
)

pages = Blueprint("people", __name__)


@pages.get("/people")
def show() -> str:
    view, search, status = the_desk().overview(), request.args.get("search", ""), request.args.get("status")
    standings = Standings(view)
    found = [
        (person, standings.of(person))
        for person in _matching(view.access, search)
        if not status or standings.of(person).label == status
    ]
    page = Page(len(found))
    statuses = [("", "Everyone"), *((each.label, each.label) for each in STANDINGS)]
    return render_template("people.html", rows=found[page.offset : page.end], page=page, statuses=statuses)


@pages.route("/people/hire", methods=["GET", "POST"])
def hire() -> ResponseReturnValue:
    if request.method == "GET":
        doors = [*the_desk().overview().access.site.doors]
        return _form(None, Details(doors=tuple(doors) if len(doors) == 1 else ()), None)
    typed = _typed()
    try:
        name = user_name(request.form["name"])
        if name in (access := the_desk().overview().access).people or name in access.leavers:
            raise EdgesigError(f"There is already someone called {name}; add an initial to tell them apart")
        if not typed.doors and access.site.doors:
            raise EdgesigError("Tick the doors that they may open")
        return _review(None, name, typed, None)
    except EdgesigError as error:
        return _form(None, typed, None, str(error))


@pages.route("/person/edit", methods=["GET", "POST"])
@pages.route("/person/badge", methods=["GET", "POST"], endpoint="badge")
def edit() -> ResponseReturnValue:
    person = named_person()
    saved = read_details(the_desk().folder, person.name)
    present = saved or Details(doors=tuple(person.doors))
    if request.method == "GET":
        return _form(person, _with_plain_dates(present), saved)
    if row_shown() != saved:
        return _form(person, _with_plain_dates(present), saved, CHANGED_MEANWHILE)
    typed, offered = _typed(), _with_plain_dates(present)
    # What was left alone stays as it was saved: each row of a person may have its own doors and dates.
    edited = replace(
        typed,
        doors=present.doors if {*typed.doors} == {*present.doors} else typed.doors,
        start=present.start if typed.start == offered.start else typed.start,
        until=present.until if typed.until == offered.until else typed.until,
    )
    try:
        if request.endpoint == "people.badge":
            if not typed.badges:
                raise EdgesigError("Type or swipe the new badge")
            kept = tuple(badge for badge in present.badges if badge != request.form.get("replaces"))
            edited = replace(present, badges=(*kept, *typed.badges))
        return _review(person, person.name, edited, saved)
    except EdgesigError as error:
        return _form(person, typed, saved, str(error))


def _review(person: Person | None, name: str, details: Details, saved: Details | None) -> ResponseReturnValue:
    desk = the_desk()
    changes = _changes(name, details)
    if "back" in request.form:
        return _form(person, _typed(), saved)
    if any(change.widens for change in changes) and not is_confirmed(changes):
        lines, token = told(changes), token_of(changes)
        return render_template("review.html", person=person, name=name, lines=lines, token=token)

    def save(tell: Tell) -> Report[Any]:
        with site_lock(desk.folder):
            save_details(desk.folder, name, details, saved)
            return desk.publish_for(name, read_details(desk.folder, name), tell) if person else Report()

    return begin(Job(f"Change {name}" if person else f"Hire {name}", name), save, "person.show", name=name)


def _changes(name: str, details: Details) -> list[Change]:
    """With what a spreadsheet has given them since the doors were last told, which goes out too."""
    desk = the_desk()
    own = preview(desk.folder, name, details)
    earlier = [
        change
        for change in desk.overview().changes
        if change.user == name and change.widens and {change.door, ANY_DOOR} & {*details.doors}
    ]
    return [*dict.fromkeys([*earlier, *own])]


def _form(
    person: Person | None, details: Details, saved: Details | None, error: str | None = None
) -> ResponseReturnValue:
    doors = dict.fromkeys([*the_desk().overview().access.site.doors, *details.doors])
    page = render_template(
        "badge.html" if request.endpoint == "people.badge" else "details.html",
        person=person,
        details=details,
        doors=[door for door in doors if door != ANY_DOOR],
        saved=saved,
        error=error,
    )
    return page, HTTPStatus.UNPROCESSABLE_ENTITY if error else HTTPStatus.OK


def _typed() -> Details:
    form = request.form
    badges = tuple(badge.strip() for badge in form.getlist("badge") if badge.strip())
    doors = form.getlist("doors")
    if ANY_DOOR in doors and len(doors) > 1:
        doors.remove(ANY_DOOR)  # the narrower reading
    return Details(badges, tuple(doors), form.get("start", "").strip(), form.get("until", "").strip())


def _with_plain_dates(details: Details) -> Details:
    """As a date field takes them. One that cannot be read stays as typed, in a text field."""
    with suppress(EdgesigError):
        period = dates.read_period(details.start, details.until, the_desk().overview().access.site.dates)
        start, until = (
            period.start and dates.first_day(period.start),
            period.end and dates.last_day(period.end),
        )
        return replace(details, start=start or "", until=until or "")
    return details


def _matching(access: Access, search: str) -> list[Person]:
    """A leaver's badge finds them too."""
    people, badges = [*access.people.values()], access.staff.badges
    if not (parts := _plain(search).split()):
        return people
    swiped = ""
    with suppress(EdgesigError):
        swiped = badge_name(search)
    return [
        person
        for person in people
        if all(map(_plain(" ".join([person.name, *badges.get(person.name, ())])).__contains__, parts))
        or swiped in map(badge_name, badges.get(person.name, ()))
    ]


def _plain(text: str) -> str:
    """So that `zoe` finds Zoë."""
    if text.isascii():
        return text.lower()
    return "".join(c for c in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(c))
