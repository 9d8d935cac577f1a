"""The customer's and the staff's page, and the calls that they make."""

import hashlib
import time
from collections.abc import Callable
from http import HTTPStatus
from importlib.metadata import version
from typing import Annotated

import msgspec
from flask import Blueprint, Response, render_template, request

from edgesig.names import MAX_NAME_LENGTH
from edgesig.protocol.verifier import MAX_SAMPLES, Sample
from edgesig.web.terminal.addresses import Addresses, Role
from edgesig.web.terminal.applicants import Applicant
from edgesig.web.terminal.calls import body, caller, reply, wait_for
from edgesig.web.terminal.counter import Counter
from edgesig.web.terminal.refusal import CounterError
from edgesig.web.terminal.settings import TerminalSettings
from edgesig.web.terminal.transactions import MAX_REFERENCE, MAX_TEXT, Order
from edgesig.web.terminal.verifier import NOT_ENROLLED
from edgesig.web.terminal.views import customers_view, staffs_view

WAIT_SECONDS = 5
LIMITS = {"name": MAX_NAME_LENGTH, "reference": MAX_REFERENCE, "text": MAX_TEXT, "samples": MAX_SAMPLES}
EITHER = (Role.STAFF, Role.CUSTOMER)


class Turn(msgspec.Struct):
    turn: str


class SigningTurn(Turn):
    samples: Annotated[list[Sample], msgspec.Meta(min_length=1, max_length=MAX_SAMPLES)]


def screens(counter: Counter, addresses: Addresses, settings: TerminalSettings) -> Blueprint:
    pages = Blueprint("screens", __name__)
    language = settings.language.replace("_", "-")
    context = {"shop": settings.shop, "language": language, "words": settings.words, "limits": LIMITS}
    edition = hashlib.sha256(msgspec.json.encode([context, version("edgesig")])).hexdigest()[:16]

    def view(role: Role) -> Response:
        with counter.changed:
            shown = customers_view(counter) | {"edition": edition}
            if role is Role.STAFF:
                shown["staff"] = staffs_view(counter) | {"customers_address": addresses[Role.CUSTOMER]}
            return reply(shown)

    def action(name: str, roles: tuple[Role, ...], act: Callable[[Role], object]) -> None:
        def handle() -> Response:
            act(role := caller(addresses, *roles))
            return view(role)

        pages.add_url_rule(f"/screen/{name}", name, handle, methods=["POST"])

    def begin(role: Role) -> None:
        order = body(Order)
        if role is Role.CUSTOMER and order != Order(order.user):  # a badge, but no order of their own
            raise CounterError("forbidden", HTTPStatus.FORBIDDEN)
        counter.begin(order, role)

    def sign(_: Role) -> None:
        signature = body(SigningTurn)
        counter.sign(signature.turn, signature.samples)

    action("begin", EITHER, begin)
    action("sign", EITHER, sign)
    action("attend", EITHER, lambda _: counter.attend(body(Turn).turn))
    action("consent", EITHER, lambda _: counter.consent(body(Turn).turn))
    action("decline", EITHER, lambda _: counter.decline(body(Turn).turn))
    action("cancel", (Role.STAFF,), lambda _: counter.cancel(body(Turn).turn))
    action("redo", (Role.STAFF,), lambda _: counter.redo(body(Turn).turn))
    action("enrol", (Role.STAFF,), lambda _: counter.begin_enrolment(body(Applicant)))

    @pages.post("/screen/is-badge")
    def is_badge() -> Response:
        """In doubt it is one, since a badge that was taken for a reference would be on display."""
        caller(addresses, Role.STAFF)
        return reply({"is_badge": counter.verifier.check(body(Order).user).problem != NOT_ENROLLED})

    @pages.get("/screen/view")
    def news() -> Response:
        role = caller(addresses, *EITHER)
        seen = request.args.get("seen")
        with counter.changed:
            counter.watched_at = time.monotonic()
            wait_for(counter, lambda: seen != f"{counter.run}.{counter.version}", WAIT_SECONDS)
            return view(role)

    # The pages hold nothing about anyone, since a browser does not send an address's secret.
    @pages.get("/")
    @pages.get("/customer")
    def customers_page() -> str:
        return render_template("screen.html", **context)

    @pages.get("/staff")
    def staffs_page() -> str:
        return render_template("staff.html", staff=True, **context)

    return pages
