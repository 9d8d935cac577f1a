"""The daemon, in the page's terms."""

import hashlib
import logging
import time
from pathlib import Path
from typing import NamedTuple

import msgspec

from edgesig.protocol import errors
from edgesig.protocol.client import Client
from edgesig.protocol.receipts import text_hash
from edgesig.protocol.verifier import Answer, Check, Sample, State, VerifyInk
from edgesig.web.terminal.transactions import Order

CHECK_SECONDS = 3
VERIFY_SECONDS = 20
RETRY_SECONDS = 0.25

log = logging.getLogger(__name__)


class Obstacle(NamedTuple):
    """Why nobody can sign now. `key` names its phrase."""

    key: str
    until: float | None = None  # on the monotonic clock

    @property
    def is_lock(self) -> bool:
        return self.key.startswith("locked")

    @property
    def seconds(self) -> float | None:
        return self.until and round(max(self.until - time.monotonic(), 0), 1)


class Lookup(NamedTuple):
    """Whom a name or badge stands for or, failing that, why they cannot sign."""

    problem: Obstacle | None = None
    name: str | None = None
    person: str | None = None  # their id


NOT_ENROLLED = Obstacle("not_enrolled")
UNAVAILABLE = Obstacle("unavailable")


class VerifierClient:
    def __init__(self, socket: Path) -> None:
        self._socket = socket
        self._last_logged = ""

    def check(self, user: str | None) -> Lookup:
        try:
            with Client(self._socket, patience=CHECK_SECONDS) as daemon:
                checked = daemon.ask(Check(user))
        except errors.Busy:
            return Lookup()  # for a moment only, which `judge` waits out
        except (errors.VarlinkError, errors.NoAnswer) as error:
            return Lookup(self._problem(error))
        self._last_logged = ""
        return Lookup(None, checked.user, checked.person)

    def judge(self, order: Order, samples: list[Sample], turn: str) -> Answer | Obstacle:
        """Waits out a restart of the daemon. The same ink in the same turn is judged and charged once."""
        request = f"{turn}-{hashlib.sha256(msgspec.json.encode(samples)).hexdigest()[:32]}"
        text = text_hash(order.text) if order.text else None
        give_up_at = time.monotonic() + VERIFY_SECONDS
        while (patience := give_up_at - time.monotonic()) > 0:
            try:
                with Client(self._socket, patience=patience) as daemon:
                    return daemon.ask(VerifyInk(order.user, samples, request, order.reference, text))
            except (errors.NoAnswer, errors.Busy):
                time.sleep(RETRY_SECONDS)
            except errors.InvalidParameter as error:
                return Answer(State.RETRY, error.parameter)
            except errors.VarlinkError as error:
                return self._problem(error)
        return UNAVAILABLE

    def _problem(self, error: Exception) -> Obstacle:
        if isinstance(error, errors.NotEnrolled | errors.PinOnly):
            return NOT_ENROLLED
        if isinstance(error, errors.Locked):
            if error.final:
                return Obstacle("locked_for_good")
            return Obstacle("locked", time.monotonic() + error.seconds)
        denied = isinstance(error, errors.PermissionDenied)
        cause = "the daemon's `terminals` setting does not name this account" if denied else str(error)
        if cause != self._last_logged:  # the page says it plainly, and the journal in full
            log.warning("%s", cause)
            self._last_logged = cause
        return Obstacle("not_set_up") if denied or isinstance(error, errors.PenUnavailable) else UNAVAILABLE
