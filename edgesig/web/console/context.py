"""What a page's code reaches for while it answers a request."""

import hashlib
from collections.abc import Iterable, Iterator
from datetime import date
from http import HTTPStatus
from typing import Any, TypeVar

import msgspec
from flask import abort, current_app, redirect, request, url_for
from werkzeug import Response

from edgesig.errors import EdgesigError
from edgesig.site.model import Person
from edgesig.site.watching.rounds import Rounds
from edgesig.spreadsheets import csv_bytes
from edgesig.web.console.desk import Desk
from edgesig.web.console.jobs import Job, Work
from edgesig.web.console.standing import namesakes

T = TypeVar("T")

QUICK_SECONDS = 1.5  # work that ends sooner is shown finished, with no progress bar first


def the_desk() -> Desk:
    desk: Desk = current_app.extensions["desk"]
    return desk


def the_rounds() -> Rounds:
    return the_desk().rounds


def the_person() -> Person:
    """Whose id the address has."""
    person = the_desk().overview().people.get(request.args.get("id", ""))
    return person or abort(HTTPStatus.NOT_FOUND, "This person is not here, or has been erased.")


def name_of(person: Person) -> str:
    """With their badge, if the name alone could mean somebody else."""
    return namesakes(the_desk().overview()).get(person.id, person.name)


def refuse_leaver(person: Person) -> None:
    """Their page offers no such form, but one may have been open since before they were shut out."""
    if the_desk().overview().tombstones.has_left(person.id) and not person.readmission:
        raise EdgesigError(f"{name_of(person)} has been shut out, and must be admitted again first")


def named_door() -> str:
    """The door whose name the address has."""
    name = request.args.get("door", "")
    if name not in the_desk().overview().doors:
        abort(HTTPStatus.NOT_FOUND, f"There is no door called “{name}”.")
    return name


def go_to(endpoint: str, **values: Any) -> Response:
    return redirect(url_for(endpoint, **values), HTTPStatus.SEE_OTHER)


def csv_download(name: str, lines: Iterator[str]) -> Response:
    disposition = f'attachment; filename="edgesig-{name}-{date.today()}.csv"'
    return Response(csv_bytes(lines), mimetype="text/csv", headers={"Content-Disposition": disposition})


def begin(job: Job, work: Work, endpoint: str = "person.show") -> Response:
    """Starts the work, and goes to the page that will show how it ends."""
    the_desk().start(job, work).finished.wait(QUICK_SECONDS)
    return go_to(endpoint, id=job.person, job=job.id)


def shown(kind: type[T]) -> T:
    """What the form's page showed, which the form carries back."""
    try:
        return msgspec.json.decode(request.form["shown"], type=kind)
    except msgspec.DecodeError:
        abort(HTTPStatus.BAD_REQUEST)


def token_of(lines: Iterable[object]) -> str:
    """A confirmation carries this back, and counts only for what was on the screen."""
    return hashlib.sha256(repr([*lines]).encode()).hexdigest()[:16]


def is_confirmed(lines: Iterable[object]) -> bool:
    return request.form.get("confirmed") == token_of(lines)
