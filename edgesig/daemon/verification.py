"""The door's policy around one attempt: admission, the charge, the receipt and the log's entry."""

import asyncio
import logging
import math
import os
from collections.abc import AsyncIterator
from concurrent.futures import Future
from contextlib import asynccontextmanager, suppress
from sqlite3 import Connection
from typing import Self

from edgesig.bundle.contents import Person
from edgesig.daemon.kiosk import Kiosk
from edgesig.daemon.pad.capture import Capture
from edgesig.daemon.pad.pad import HANG_UP_SECONDS
from edgesig.daemon.signing import Signing
from edgesig.daemon.state import audit, history, lockout
from edgesig.daemon.state.audit import Entry, Kind, Note
from edgesig.daemon.state.store import outcome
from edgesig.errors import Code, EdgesigError
from edgesig.ink.samples import Ink
from edgesig.names import user_name
from edgesig.protocol import errors
from edgesig.protocol.receipts import Claims, ink_hash
from edgesig.protocol.verifier import Answer, State

OUTCOMES: dict[type[errors.VarlinkError], str] = {
    errors.Busy: "busy",
    errors.InvalidParameter: "invalid",
    errors.Locked: "locked",
    errors.NotEnrolled: "not_enrolled",
    errors.PenUnavailable: "unavailable",
    errors.PermissionDenied: "denied",
    errors.PinOnly: "pin_only",
    errors.RequestReused: "invalid",
}
PIN_ACTION = "verify_pin"

log = logging.getLogger(__name__)


def answer_of(entry: Entry) -> Answer:
    """It holds no score, and no word of why someone was refused."""
    state = State(entry.outcome)
    if state is State.MATCH:
        return Answer(state, attempt=entry.attempt, user=entry.user, receipt=entry.receipt)
    return Answer(state, None if state is State.NO_MATCH else entry.reason, attempt=entry.attempt)


def as_reply(error: Exception) -> errors.VarlinkError:
    """Any fault, as an error that callers know."""
    if isinstance(error, errors.VarlinkError):
        return error
    if isinstance(error, EdgesigError):
        return errors.PenUnavailable(str(error), error.code)
    log.error("an attempt failed", exc_info=error)
    return errors.PenUnavailable("edgesig itself is at fault; see the daemon's journal", Code.OTHER)


class Verification:
    """As a context, it turns any fault into an error reply, and logs whatever the outcome."""

    person: Person  # once admitted

    def __init__(
        self, kiosk: Kiosk, peer: str, action: str, claim: str, reference: str | None = None
    ) -> None:
        self.kiosk, self.store, self.claim = kiosk, kiosk.store, claim
        self.attempt = os.urandom(12).hex()
        self.streak = 0  # refusals just before this attempt
        self.is_logged = False
        self._owes = False  # a failure, unless it ends in a match
        self._charge: Future[None] | None = None
        self._in_service = kiosk.in_service
        self._known = known = kiosk.enrolled(claim)
        entry = Entry(audit.iso_time(), peer, action, None, "interrupted", None, attempt=self.attempt)
        self.note = Note(Kind.UNSCORED, entry, known.enrolment or None if known else None)
        with suppress(EdgesigError):
            spelt = user_name(claim)
            self.note.amend(
                user=known.name if known else spelt, badge=spelt if known and spelt != known.name else None
            )
        if reference is not None:
            self.note.amend(reference=reference.encode(errors="replace").decode())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        reply = None
        if isinstance(error, Exception) and not isinstance(error, ConnectionError):
            reply = as_reply(error)
        if not self.is_logged:
            self.note.request = None  # only an answer is given again
            if reply:
                self.note.amend(outcome=OUTCOMES[type(reply)], reason=reply.parameters.get("reason"))
            if isinstance(reply, errors.NotEnrolled):
                self._note_why_not_enrolled()
            self._log(None, flush=True)
        if reply:
            raise reply from None

    def admit(self, to_sign: bool) -> None:
        self._check_still_admissible()
        if to_sign and not self.person.signs:
            raise errors.PinOnly

    @asynccontextmanager
    async def alone(self, capture: Capture | None) -> AsyncIterator[None]:
        """Two attempts at once for one user would both slip past the lock and the replay check."""
        user, signing = self.person.name, self.kiosk.signing
        if user in signing:
            await asyncio.sleep(HANG_UP_SECONDS)
        if user in signing:
            raise errors.Busy
        signing[user] = capture
        try:
            await self.check_lock()
            yield
        finally:
            del signing[user]

    async def check_lock(self) -> None:
        user = self.person.name
        seconds = await self.store.run(lambda db, now: lockout.wait_seconds(db, self.store.policy, user, now))
        self._check_still_admissible()
        if seconds:
            raise errors.Locked(math.ceil(seconds * 10) / 10)

    async def signing(self, channels: frozenset[str], live: bool) -> Signing:
        user, learning = self.person.name, self.kiosk.learning
        await learning.settled(user)
        self.admit(to_sign=True)
        person, recipe = self.person, self.kiosk.bundle.recipe
        self.streak, accepted, learnt = await self.store.run(
            lambda db, _: (lockout.streak(db, user), history.profiles(db, user), learning.learnt(db, person))
        )
        return Signing(recipe, person, learnt, accepted, channels, live)

    def owe(self) -> None:
        """The charge goes to the disk with the outcome, and so still before the verdict."""
        self._owes, self.note.kind = True, Kind.SCORED

    def charge(self) -> None:
        """The charge goes to the disk now, while the person writes."""
        if self._charge is None:
            self.owe()
            note = Note(self.note.kind, self.note.entry, self.note.enrolment)

            def work(db: Connection, now: float) -> None:
                if self._count_failure(db, now):
                    audit.begin(db, note, self.store.run_id)

            self._charge = self.store.start(work)

    async def accept(
        self, ink: Ink | None = None, profile: bytes | None = None, flush: bool = True
    ) -> Answer:
        """A signature's match has `ink` and `profile`, and a PIN's neither."""
        assert self._owes
        await self._before_verdict()
        self.note.amend(outcome=State.MATCH, receipt=None if ink is None else self._receipt(ink))
        self.kiosk.note_match(self.attempt, self.person, by_pin=ink is None)
        return await self._answer(profile, flush)

    async def refuse(self, state: State, reason: str | None) -> Answer:
        await self._before_verdict()
        self.note.amend(outcome=state, reason=reason)
        return await self._answer(None, flush=True)

    async def _before_verdict(self) -> None:
        if self._charge and not (self._charge.done() and self._charge.exception() is None):
            await outcome(self._charge)
        self._check_still_admissible()

    async def _answer(self, profile: bytes | None, flush: bool) -> Answer:
        if logging_it := self._log(profile, flush):
            await outcome(logging_it)
        return answer_of(self.note.entry)

    def _check_still_admissible(self) -> None:
        """A new bundle may have given the badge to someone else, or enrolled the name anew."""
        kiosk, then = self.kiosk, self._known
        now = then if then and kiosk.in_service is self._in_service else kiosk.admissible(self.claim)
        is_same = then and (now.name, now.enrolment) == (then.name, then.enrolment)
        if not is_same or kiosk.why_shut_out(now, self.claim):
            raise errors.NotEnrolled(self.claim)
        self.person = now

    def _note_why_not_enrolled(self) -> None:
        user = self.note.entry.user
        if self._known:
            reason = self.kiosk.why_shut_out(self._known, self.claim)
        else:
            reason = "revoked" if user and self.kiosk.ledger.is_revoked(user) else None
        self.note.amend(reason=reason)
        if not self._owes:
            self.note.kind = Kind.SHUT_OUT if reason else Kind.UNKNOWN

    def _receipt(self, ink: Ink) -> str:
        keys, entry = self.store.keys, self.note.entry
        claims = Claims(
            self.person.name,
            entry.reference,
            ink_hash(ink),
            keys.fingerprint,
            self.kiosk.bundle.door,
            audit.iso_time(),
            self.attempt,
        )
        return keys.receipts.sign(claims)

    def _log(self, profile: bytes | None, flush: bool) -> Future[None] | None:
        self.is_logged = True
        if not self._owes:
            self.store.note_unscored(self.note)
            return None
        self.store.charged.set()
        return self.store.start(lambda db, now: self._settle(db, now, profile), flush=flush)

    def _count_failure(self, db: Connection, now: float) -> bool:
        if self.kiosk.ledger.is_erased(self.person.name):
            return False
        lockout.charge(db, self.store.policy, self.person.name, now)
        if self.note.entry.action != PIN_ACTION:
            lockout.extend_streak(db, self.person.name)
        return True

    def _settle(self, db: Connection, now: float, profile: bytes | None) -> None:
        user = self.person.name
        self.store.append(db, self.note)
        if self.note.entry.outcome == State.MATCH:
            lockout.clear(db, user)
            if profile is not None and not self.kiosk.ledger.is_erased(user):
                lockout.end_streak(db, user)
                history.remember(db, user, profile)
        elif self._charge and not self._charge.exception():
            lockout.start_lock(db, self.store.policy, user, now)  # from the refusal, not from the charge
        else:
            self._count_failure(db, now)
