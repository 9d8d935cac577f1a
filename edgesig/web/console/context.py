"""What a page's code reaches for while it answers a request."""

import hashlib
from collections.abc import Iterable
from http import HTTPStatus
from typing import Any, TypeVar

import msgspec
from flask import abort, current_app, redirect, request, url_for
from werkzeug import Response

from edgesig.site.model import Person
from edgesig.web.console.desk import Desk
from edgesig.web.console.jobs import Job, Work
from edgesig.web.console.rounds import Rounds

T = TypeVar("T")

QUICK_SECONDS = 1.5  # work that ends sooner is shown finished, with no progress bar first


def the_rounds() -> Rounds:
    rounds: Rounds = current_app.extensions["rounds"]
    return rounds


def the_desk() -> Desk:
    return the_rounds().desk


def the_person() -> Person:
    """Whose id the address has."""
    person = the_desk().overview().people.get(request.args.get("id", ""))
    return person or abort(HTTPStatus.NOT_FOUND, "This person is not here, or has been erased.")


def go_to(endpoint: str, **values: Any) -> Response:
    return redirect(url_for(endpoint, **values), HTTPStatus.SEE_OTHER)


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
