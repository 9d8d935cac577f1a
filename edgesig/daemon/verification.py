"""The door's policy around one attempt: admission, the charge, the replay check and the audit entry."""

import asyncio
import logging
import math
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from sqlite3 import Connection

from edgesig.daemon.kiosk import Kiosk
from edgesig.daemon.pad.capture import Capture
from edgesig.daemon.state import audit, history, lockout
from edgesig.daemon.state.audit import Entry, Kind
from edgesig.daemon.state.store import outcome
from edgesig.errors import EdgesigError
from edgesig.ink.samples import Ink
from edgesig.matching.attempt import Attempt, State
from edgesig.matching.matcher import Matcher
from edgesig.matching.replay import is_copy
from edgesig.names import user_name
from edgesig.protocol.varlink import Parameters, VarlinkError

OUTCOMES = {
    "Busy": "busy",
    "InvalidParameter": "invalid",
    "Locked": "locked",
    "NotEnrolled": "not_enrolled",
    "PenUnavailable": "unavailable",
    "PermissionDenied": "denied",
}

log = logging.getLogger(__name__)


class Verification:
    """As a context, it turns any fault into an error reply, and records the outcome once that is sent."""

    attempt: Attempt

    def __init__(self, kiosk: Kiosk, peer: str, action: str, claim: str) -> None:
        self.kiosk = kiosk
        self.records = kiosk.records
        self.claim = claim
        self.user = kiosk.enrolled_name(claim)
        self.entry = Entry(peer, action, self.user)
        if self.user is None:
            with suppress(EdgesigError):
                self.entry.user = user_name(claim)
        self.originals: list[bytes] = []
        self.charge: Future[int] | None = None  # gives the log's row once it is durable
        self.accepted: bytes | None = None
        self.replayed = False

    def __enter__(self) -> "Verification":
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        asyncio.get_running_loop().call_soon(self._record)
        if isinstance(error, VarlinkError):
            self.entry.outcome, self.entry.reason = OUTCOMES[error.name], error.parameters.get("reason")
        elif isinstance(error, Exception) and not isinstance(error, ConnectionError):
            reason = str(error)
            if not isinstance(error, EdgesigError):
                log.error("an attempt failed", exc_info=error)
                reason = "edgesig itself is at fault; see the daemon's journal"
            self.entry.outcome, self.entry.reason = "unavailable", reason
            raise VarlinkError("PenUnavailable", reason=reason) from None

    @contextmanager
    def alone(self, turn: Capture | None) -> Iterator[None]:
        """Two attempts at once for one user would both slip past the lock and the replay check."""
        self.user = user = self.kiosk.admissible(self.claim)
        if user in self.kiosk.signing:
            raise VarlinkError("Busy")
        self.kiosk.signing[user] = turn
        try:
            yield
        finally:
            del self.kiosk.signing[user]

    async def begin(self, channels: frozenset[str]) -> None:
        user = self.kiosk.admissible(self.claim)

        def look_up(db: Connection, now: float) -> tuple[float, list[bytes]]:
            return lockout.wait_seconds(db, self.records.policy, user, now), history.profiles(db, user)

        seconds, accepted = await self.records.run(look_up)
        if seconds:
            raise VarlinkError("Locked", seconds=math.ceil(seconds * 10) / 10)
        self._check_still_admissible()
        bundle = self.kiosk.bundle
        matcher = Matcher(bundle.recipe, bundle.template(user), channels)
        self.originals = [*matcher.reference_profiles, *accepted]
        self.attempt = Attempt(matcher)  # always early: the replay check must see the very ink that matched

    def feed(self, ink: Ink) -> None:
        try:
            self.attempt.feed(ink)
        finally:
            self._charge_if_due()

    async def judge(self) -> Parameters:
        """The final reply, once the attempt has a verdict. It holds no score, and no word of a replay."""
        self._charge_if_due()
        if self.charge:
            await outcome(self.charge)
        self._check_still_admissible()
        verdict = self.attempt.verdict
        assert verdict
        if verdict.state is State.RETRY:
            return self.conclude(State.RETRY, verdict.reason)
        if verdict.state is not State.MATCH or not self.charge:
            return self.conclude(State.NO_MATCH, None)
        profile = self.attempt.profile()
        if is_copy(profile, self.originals):
            self.replayed = True
            self.entry.reason = "replay"
            return self.conclude(State.NO_MATCH, None)
        self.accepted = profile
        return self.conclude(State.MATCH, None)

    def conclude(self, state: str, reason: str | None) -> Parameters:
        self.entry.outcome = str(state)
        self.entry.reason = self.entry.reason or reason
        return {"state": state, "reason": reason} if reason else {"state": state}

    def _check_still_admissible(self) -> None:
        if self.kiosk.admissible(self.claim) != self.user:  # a new bundle gave the badge to someone else
            raise VarlinkError("NotEnrolled", user=self.claim)

    def _charge_if_due(self) -> None:
        if self.attempt.scorable and self.charge is None:
            self.charge = self.records.start(self._charge)
            self.records.charged.set()

    def _charge(self, db: Connection, now: float) -> int:
        assert self.user
        if not self.kiosk.ledger.is_erased(self.user):
            lockout.charge(db, self.records.policy, self.user, now)
        return self.records.append(db, Kind.SCORED, self.entry)

    def _record(self) -> None:
        if self.charge:
            self.records.start(self._settle)
        else:
            self.records.note_unscored(self.entry)

    def _settle(self, db: Connection, now: float) -> None:
        assert self.user and self.charge
        if self.charge.exception():
            return
        audit.amend(db, self.charge.result(), self.entry)
        if self.accepted is None:
            lockout.start_lock(
                db, self.records.policy, self.user, now
            )  # from the refusal, not from the charge
        elif not self.kiosk.ledger.is_erased(self.user):
            lockout.clear(db, self.user)
            history.remember(db, self.user, self.accepted)
