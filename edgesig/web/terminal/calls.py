"""What the pages' calls and the till's have in common."""

import time
from collections.abc import Callable
from http import HTTPStatus
from typing import TypeVar

import msgspec
from flask import Response, request

from edgesig.web.guards import is_secret
from edgesig.web.serving import caller_has_gone
from edgesig.web.terminal.addresses import Addresses, Role, secret_in
from edgesig.web.terminal.counter import Counter
from edgesig.web.terminal.refusal import CounterError

T = TypeVar("T")

GLANCE_SECONDS = 0.5


def caller(addresses: Addresses, *allowed: Role) -> Role:
    given = request.authorization.token if request.authorization else None
    for role in allowed:
        if is_secret(given, secret_in(addresses[role])):
            return role
    raise CounterError("forbidden", HTTPStatus.FORBIDDEN)


def body(kind: type[T]) -> T:
    try:
        return msgspec.json.decode(request.get_data(), type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise CounterError("invalid", HTTPStatus.BAD_REQUEST, reason=str(error)) from None


def reply(content: object, status: int = HTTPStatus.OK) -> Response:
    return Response(msgspec.json.encode(content), status, mimetype="application/json")


def wait_for(counter: Counter, condition: Callable[[], bool], seconds: float) -> None:
    """With `counter.changed` held. Gives up early if the caller has hung up."""
    give_up_at = time.monotonic() + seconds
    while not (condition() or caller_has_gone()) and (left := give_up_at - time.monotonic()) > 0:
        counter.changed.wait(min(left, GLANCE_SECONDS))
