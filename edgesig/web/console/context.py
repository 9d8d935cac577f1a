"""What a page's code reaches for while it answers a request."""

import hashlib
from collections.abc import Iterable
from http import HTTPStatus
from typing import Any, NamedTuple

import msgspec
from flask import abort, current_app, redirect, request, url_for
from werkzeug import Response

from edgesig.site.access import ANY_DOOR, Person
from edgesig.site.roster_edit import Details, read_details
from edgesig.web.console.desk import Desk
from edgesig.web.console.jobs import Job, Work
from edgesig.web.console.rounds import Rounds
from edgesig.web.console.standing import told

QUICK_SECONDS = 1.5  # work that ends sooner is shown finished, with no progress bar first


def the_rounds() -> Rounds:
    rounds: Rounds = current_app.extensions["rounds"]
    return rounds


def the_desk() -> Desk:
    return the_rounds().desk


def go_to(endpoint: str, **values: Any) -> Response:
    return redirect(url_for(endpoint, **values), HTTPStatus.SEE_OTHER)


def begin(job: Job, work: Work, endpoint: str, **values: Any) -> Response:
    """Starts the work, and goes to the page that will show how it ends."""
    the_desk().start(job, work).finished.wait(QUICK_SECONDS)
    return go_to(endpoint, job=job.id, **values)


def named_person() -> Person:
    """Names go in the query, since a path cannot hold every one of them."""
    name = request.args.get("name", "")
    people = the_desk().overview().access.people
    return people.get(name) or abort(HTTPStatus.NOT_FOUND, f"Nobody here is called “{name}”.")


class Gains(NamedTuple):
    doors: list[str]
    row: Details | None
    earlier: list[tuple[str, str]]  # from a spreadsheet or a command; they go out too


def gains_of(person: Person) -> Gains:
    """What their row gives them once they can get in. The form carries the row back, for `row_shown`."""
    row = read_details(the_desk().folder, person.name)
    own = row.doors if row else person.doors
    view = the_desk().overview()
    doors = [door for door in view.access.site.doors if {door, ANY_DOOR} & {*own}]
    return Gains(
        doors, row, told([each for each in view.changes if each.user == person.name and each.widens])
    )


def row_shown() -> Details | None:
    try:
        row: Details | None = msgspec.json.decode(request.form["shown"], type=Details | None)
    except msgspec.DecodeError:
        abort(HTTPStatus.BAD_REQUEST)
    return row


def token_of(shown: Iterable[object]) -> str:
    """A confirmation carries this back, and counts only for what was on the screen."""
    return hashlib.sha256(repr([*shown]).encode()).hexdigest()[:16]


def is_confirmed(shown: Iterable[object]) -> bool:
    return request.form.get("confirmed") == token_of(shown)
