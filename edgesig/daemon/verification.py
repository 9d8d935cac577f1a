"""The door's policy around one attempt: admission, the charge, the receipt and the log's entry."""

import asyncio
import logging
import math
import os
from collections.abc import AsyncIterator
from concurrent.futures import Future
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from sqlite3 import Connection
from typing import Any, Self

from edgesig.bundle.policy import Grant
from edgesig.daemon import strangers
from edgesig.daemon.admission import RefusalReason, badge_behind
from edgesig.daemon.kiosk import Claimant, Kiosk
from edgesig.daemon.pad.capture import PadCapture
from edgesig.daemon.pad.pad import HANG_UP_SECONDS
from edgesig.daemon.signing import Signing
from edgesig.daemon.state import audit, lockout
from edgesig.daemon.state.audit import Entry, Kind, PendingEntry
from edgesig.daemon.state.store import PIN_ACTION, outcome
from edgesig.errors import Code, EdgesigError
from edgesig.ink.samples import Ink
from edgesig.names import first_person_id, name_digest
from edgesig.protocol import errors
from edgesig.protocol.receipts import Claims, ink_hash
from edgesig.protocol.records import Record, RecordKind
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

log = logging.getLogger(__name__)


def answer_of(note: PendingEntry) -> Answer:
    """It holds no score, and no word of why someone was refused."""
    entry, state = note.entry, State(note.entry.outcome)
    if state is not State.MATCH:
        return Answer(state, None if state is State.NO_MATCH else entry.reason, attempt=entry.attempt)
    person = entry.person or first_person_id(entry.user or "")
    signer = name_digest(f"signer {note.enrolment or person}")
    return Answer(state, None, None, entry.attempt, entry.user, entry.receipt, person, signer)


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

    person: Grant  # once admitted: what is left of their grant

    def __init__(
        self, kiosk: Kiosk, peer: str, action: str, claim: str, reference: str | None = None
    ) -> None:
        self.kiosk, self.store, self.claim = kiosk, kiosk.store, claim
        self.attempt = os.urandom(12).hex()
        self.streak = 0  # refusals just before this attempt
        self.is_logged = False
        self.text_sha256: str | None = None  # for the receipt
        self._owes = False  # a failure, unless it ends in a match
        self._charge: Future[None] | None = None
        self._claimant: Claimant | None = None
        entry = Entry(audit.iso_time(), peer, action, None, "interrupted", None, attempt=self.attempt)
        self.note = PendingEntry(Kind.UNSCORED, entry)
        if known := kiosk.enrolled(claim):
            badge = badge_behind(claim, known)
            self._claimant = Claimant(claim, known.person, badge)
            self.note.enrolment = known.enrolment
            self.note.amend(
                user=known.name, person=known.person, badge=None if badge == known.name else badge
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
            if isinstance(reply, errors.Locked) and reply.final:
                self.note.amend(reason="final")
            self._note_who_and_why(is_not_enrolled=isinstance(reply, errors.NotEnrolled))
            self._log(None, flush=True)
        if reply:
            raise reply from None

    def admit(self, to_sign: bool) -> None:
        """From now on, an attempt `to_sign` lasts only as long as the enrolment that it began with."""
        self._check_still_admissible()
        if to_sign:
            if self.person.template is None:
                raise errors.PinOnly
            self._rest_on(enrolment=self.person.enrolment)

    def repeat(self, first: PendingEntry) -> Answer:
        """The answer that an earlier call got. A match is given again only while its person may come in."""
        answer = answer_of(first)
        if answer.state is State.MATCH:
            self._check_still_admissible()
            self._rest_on(person=answer.person, enrolment=first.enrolment)
            self._check_still_admissible()
        self.is_logged = True
        return answer

    @asynccontextmanager
    async def alone(self, capture: PadCapture | None) -> AsyncIterator[None]:
        """Two attempts at once for one person would both slip past the lock and the replay check."""
        assert self._claimant
        person, signing = self.person.person, self.kiosk.signing
        if person in signing:
            await asyncio.sleep(HANG_UP_SECONDS)
        if person in signing:
            raise errors.Busy
        signing[person] = self._claimant, capture
        try:
            await self.check_lock()
            yield
        finally:
            del signing[person]

    async def check_lock(self) -> None:
        person, store, by_pin = self.person.person, self.store, self.note.entry.action == PIN_ACTION

        def look_up(db: Connection, now: float) -> tuple[float, bool]:
            store.settle_abandoned(db)
            is_final = not by_pin and store.records(db).is_locked(person)
            return lockout.wait_seconds(db, store.settings, person, now), is_final

        seconds, is_final = await store.run(look_up)
        self._check_still_admissible()
        if is_final:
            raise errors.Locked(store.settings.lockout_max_seconds, final=True)
        if seconds:
            raise errors.Locked(math.ceil(seconds * 10) / 10)

    async def signing(self, channels: frozenset[str], live: bool) -> Signing:
        learning = self.kiosk.learning
        await learning.settled(self.person.person)
        self.admit(to_sign=True)
        grant, policy = self.person, self.kiosk.policy
        template = policy.template(grant)

        def look_up(db: Connection, now: float) -> tuple[int, list[bytes], list[Ink]]:
            records = self.store.records(db)
            return records.streak(grant.person), records.history(grant.person), learning.learnt(db, grant)

        self.streak, accepted, learnt = await self.store.run(look_up)
        return Signing(policy.recipe, template, learnt, accepted, channels, live)

    def owe(self) -> None:
        """The charge goes to the disk with the outcome, and so still before the verdict."""
        self._owes, self.note.kind = True, Kind.SCORED

    def charge(self) -> None:
        """The charge goes to the disk now, while the person writes."""
        if self._charge is None:
            self.owe()
            note = PendingEntry(self.note.kind, self.note.entry, self.note.enrolment)

            def work(db: Connection, now: float) -> None:
                if self._count_failure(db, now):
                    audit.begin(db, note, self.store.run_id)

            self._charge = self.store.start(work)

    async def accept(
        self, ink: Ink | None = None, profile: bytes | None = None, flush: bool = True
    ) -> Answer:
        """A signature's match has `ink` and `profile`, and a PIN's neither."""
        assert self._owes
        if ink is None:
            assert self.person.pin
            self._rest_on(pin=self.person.pin.id)
        await self._before_verdict()
        assert self._claimant
        self.note.amend(outcome=State.MATCH, receipt=None if ink is None else self._receipt(ink))
        self.kiosk.note_match(self.attempt, self._claimant)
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
        return answer_of(self.note)

    def _rest_on(self, **credentials: Any) -> None:
        assert self._claimant
        self._claimant = replace(self._claimant, **credentials)

    def _check_still_admissible(self) -> None:
        if self._claimant is None:
            self.kiosk.policy.find(self.claim)  # raises, if a fault is why nobody was found
            raise errors.NotEnrolled(self.claim)
        if isinstance(grant := self.kiosk.decide(self._claimant), RefusalReason):
            raise errors.NotEnrolled(self.claim)
        self.person = grant

    def _note_who_and_why(self, is_not_enrolled: bool) -> None:
        reason: str | None = None
        if self._claimant is None:
            stranger = strangers.identify(self.kiosk, self.claim)
            self.note.amend(user=stranger.user, person=stranger.person, badge=stranger.badge)
            reason = stranger.reason
        elif is_not_enrolled:
            with suppress(EdgesigError):
                reason = (
                    found if isinstance(found := self.kiosk.decide(self._claimant), RefusalReason) else None
                )
        if is_not_enrolled:
            self.note.amend(reason=reason)
            if not self._owes:
                self.note.kind = Kind.SHUT_OUT if isinstance(reason, RefusalReason) else Kind.UNKNOWN

    def _receipt(self, ink: Ink) -> str:
        keys, entry = self.store.keys, self.note.entry
        claims = Claims(
            self.person.name,
            entry.reference,
            ink_hash(ink),
            keys.fingerprint,
            self.kiosk.policy.door,
            audit.iso_time(),
            self.attempt,
            self.person.person,
            self.text_sha256,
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
        if self.kiosk.ledger.tombstones.is_erased(self.person.person):
            return False
        lockout.charge(db, self.store.settings, self.person.person, now)
        return True

    def _settle(self, db: Connection, now: float, profile: bytes | None) -> None:
        person, store = self.person.person, self.store
        store.append(db, self.note)
        if self.note.entry.outcome == State.MATCH:
            lockout.clear(db, person)
            if profile is not None and not self.kiosk.ledger.tombstones.is_erased(person):
                records, date = store.records(db), store.clock.latest_date
                records.end_streak(person)
                records.add(Record(self.attempt, person, RecordKind.ACCEPTED, date, data=profile))
            return
        if self._charge and not self._charge.exception():
            lockout.start_lock(db, store.settings, person, now)  # from the refusal, not from the charge
        else:
            self._count_failure(db, now)
        store.record_failure(db, self.note.entry)
