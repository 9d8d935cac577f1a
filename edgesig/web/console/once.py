"""Makes every form safe to send twice: the second time gets the first one's answer, and does nothing."""

import hashlib
import secrets
import threading
from concurrent.futures import Future

from flask import Flask, Response, g, request

FIELD = "page_id"
KEPT_ANSWERS = 50


def answer_forms_once(app: Flask) -> None:
    """A form is the same if it comes from the same showing of a page, with the same address and fields."""
    answers: dict[bytes, Future[Response]] = {}
    lock = threading.Lock()

    @app.template_global()
    def page_id() -> str:
        return str(g.setdefault(FIELD, secrets.token_urlsafe(9)))

    @app.before_request
    def repeat_answer() -> Response | None:
        if FIELD not in request.form:
            return None
        key = hashlib.sha256(ascii([request.full_path, *request.form.lists()]).encode()).digest()
        with lock:
            if (answer := answers.get(key)) is None:
                g.answer = answers[key] = Future()
                for old in list(answers)[:-KEPT_ANSWERS]:
                    del answers[old]
        return _copy(answer.result()) if answer else None

    @app.after_request
    def keep_answer(response: Response) -> Response:
        if answer := g.pop("answer", None):
            answer.set_result(_copy(response))
        return response


def _copy(response: Response) -> Response:
    return Response(response.get_data(), response.status, response.headers.copy())
