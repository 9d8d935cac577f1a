"""Puts the terminal together."""

import logging
import threading
import time
from pathlib import Path

from flask import Response
from werkzeug.exceptions import HTTPException

from edgesig.web.serving import WebServer, new_app
from edgesig.web.terminal.addresses import settle_addresses
from edgesig.web.terminal.calls import reply
from edgesig.web.terminal.counter import Counter
from edgesig.web.terminal.enrolment import SiteLocation
from edgesig.web.terminal.refusal import CounterError
from edgesig.web.terminal.screens import screens
from edgesig.web.terminal.settings import TerminalSettings
from edgesig.web.terminal.till import till_api
from edgesig.web.terminal.transactions import Book
from edgesig.web.terminal.verifier import VerifierClient

TICK_SECONDS = 1

log = logging.getLogger(__name__)


class Terminal:
    def __init__(self, settings: TerminalSettings, port: int, socket: Path, key: Path, state: Path) -> None:
        app = new_app(__name__)
        self._server = WebServer(
            app, port
        )  # first, so that a second terminal leaves the first one's state alone
        self.addresses = settle_addresses(state, self._server.address)
        self._counter = Counter(
            VerifierClient(socket), Book(state), SiteLocation(settings.site, key, settings.door)
        )
        app.register_blueprint(screens(self._counter, self.addresses, settings))
        app.register_blueprint(till_api(self._counter, self.addresses))
        app.register_error_handler(CounterError, _refused)
        app.register_error_handler(HTTPException, _failed)

    def run(self) -> None:
        threading.Thread(target=self._keep_time, daemon=True).start()
        self._server.run()

    def _keep_time(self) -> None:
        while True:
            try:
                self._counter.tick()
            except Exception:  # without this thread, nothing would ever expire
                log.exception("the counter's clock failed")
            time.sleep(TICK_SECONDS)


def _refused(refusal: CounterError) -> Response:
    return reply({"error": refusal.key} | refusal.details, refusal.status)


def _failed(error: HTTPException) -> Response:
    return reply(
        {"error": "forbidden" if error.code == 403 else "failed", "reason": error.description},
        error.code or 500,
    )
