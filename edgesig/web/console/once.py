"""Makes every form safe to send twice: the second time gets the first one's answer, and does nothing."""

import hashlib
import secrets
import threading
import time
from concurrent.futures import Future

from flask import Flask, Response, g, request

FIELD = "page_id"
KEPT_SECONDS = 60  # after this, sending it again is meant


def answer_forms_once(app: Flask) -> None:
    """A form is the same if it comes from the same showing of a page, with the same address and fields."""
    answers: dict[bytes, tuple[float, Future[Response]]] = {}  # with when each was asked for
    lock = threading.Lock()

    @app.template_global()
    def page_id() -> str:
        return str(g.setdefault(FIELD, secrets.token_urlsafe(9)))

    @app.before_request
    def repeat_answer() -> Response | None:
        if FIELD not in request.form:
            return None
        key = hashlib.sha256(ascii([request.full_path, *request.form.lists()]).encode()).digest()
        now = time.monotonic()
        with lock:
            for old, (asked, answer) in list(answers.items()):
                if answer.done() and asked < now - KEPT_SECONDS:
                    del answers[old]
            if key not in answers:
                g.answer = Future()
                answers[key] = now, g.answer
                return None
            answer = answers[key][1]
        return _copy(answer.result())

    @app.after_request
    def keep_answer(response: Response) -> Response:
        if answer := g.pop("answer", None):
            answer.set_result(_copy(response))
        return response


def _copy(response: Response) -> Response:
    return Response(response.get_data(), response.status, response.headers.copy())
