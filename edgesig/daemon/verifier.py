"""io.edgesig.Verifier: what controllers and terminals call."""

import asyncio
import time
from contextlib import nullcontext
from hashlib import sha256
from sqlite3 import Connection
from typing import Any

from edgesig.bundle.pins import NO_PIN
from edgesig.daemon.judging import judge_at_pad, judge_ink
from edgesig.daemon.kiosk import Kiosk
from edgesig.daemon.pad.capture import NoSignature
from edgesig.daemon.rpc.connection import Call
from edgesig.daemon.rpc.server import handler_name
from edgesig.daemon.state import audit
from edgesig.daemon.state.audit import Entry, Kind, PendingEntry
from edgesig.daemon.state.store import PIN_ACTION
from edgesig.daemon.verification import Verification, as_reply
from edgesig.errors import EdgesigError
from edgesig.ink.samples import Ink
from edgesig.protocol import errors
from edgesig.protocol.messages import Empty, Message, Method
from edgesig.protocol.receipts import ink_hash
from edgesig.protocol.samples import ink_as_sent, ink_of
from edgesig.protocol.verifier import (
    Answer,
    Check,
    Checked,
    LogDoor,
    Standing,
    Stands,
    State,
    Verify,
    VerifyInk,
    VerifyPin,
)

ASIDES = frozenset(method.__name__ for method in (Check, Stands, LogDoor))
MAX_OFF_THE_PAD = 4  # attempts at once
MAX_AGO_SECONDS = 10**7


class Verifier:
    def __init__(self, kiosk: Kiosk) -> None:
        self.kiosk = kiosk
        self._repeatable = asyncio.Lock()  # a repeated request waits for the first one's answer

    async def handle(self, call: Call, request: Method[Any]) -> Message:
        try:
            reply: Message = await getattr(self, handler_name(type(request)))(call, request)
        except EdgesigError as error:
            raise as_reply(error) from None
        return reply

    async def verify(self, call: Call, request: Verify) -> Answer:
        kiosk = self.kiosk
        with Verification(kiosk, call.peer.name, "verify", request.user, request.reference) as verification:
            self._permit(call, ink=request.ink)
            verification.text_sha256 = request.text_sha256
            kiosk.serves_pad = True
            timeout = kiosk.timeout(request.timeout)
            verification.admit(to_sign=True)
            await kiosk.pad.find()
            with kiosk.pad.lend(drawn=request.ink, language=kiosk.language) as capture:
                async with verification.alone(capture):
                    try:
                        await capture.ready(timeout)
                        await kiosk.learning.settled()  # so that only one signature is in memory at a time
                        signing = await verification.signing(capture.channels, live=True)
                        await call.progress(Answer(State.READY))
                        answer = await judge_at_pad(call, verification, signing, capture, request.ink)
                    except NoSignature as nothing:
                        answer = await verification.refuse(State(nothing.state), nothing.reason)
                    capture.outcome = answer.state
                    return answer

    async def verify_ink(self, call: Call, request: VerifyInk) -> Answer:
        peer = call.peer.name
        with Verification(self.kiosk, peer, "verify_ink", request.user, request.reference) as verification:
            self._permit(call, ink=True)
            verification.text_sha256 = request.text_sha256
            self.kiosk.serves_terminal = True
            ink, sent = ink_of(request.samples), ink_as_sent(request.samples)
            async with nullcontext() if request.request is None else self._repeatable:
                if first := await self._first_answer(verification, request, sent):
                    return first
                self._check_room()
                verification.admit(to_sign=True)
                async with verification.alone(None):
                    return await judge_ink(verification, ink, sent)

    async def verify_pin(self, call: Call, request: VerifyPin) -> Answer:
        with Verification(self.kiosk, call.peer.name, PIN_ACTION, request.user) as verification:
            self._permit(call, ink=False)
            self._check_room()
            verification.admit(to_sign=False)
            async with verification.alone(None):
                verification.charge()
                pin = verification.person.pin
                right = await asyncio.to_thread((pin or NO_PIN).matches, request.pin)
                verification.admit(to_sign=False)
                if pin is None or pin != verification.person.pin:
                    return await verification.refuse(State.NO_MATCH, "no_pin")
                if self.kiosk.has_passed(pin.until):
                    return await verification.refuse(State.NO_MATCH, "expired")
                return await (verification.accept() if right else verification.refuse(State.NO_MATCH, None))

    async def check(self, call: Call, request: Check) -> Checked:
        kiosk = self.kiosk
        self._permit(call, ink=False)
        kiosk.serves_pad |= request.pad
        kiosk.serves_terminal |= not request.pad and kiosk.access.allows(call.peer, ink=True)
        await kiosk.store.run(lambda db, now: None)  # finds out whether a fault has come or gone
        for problem in kiosk.problems(request.pad):
            raise errors.PenUnavailable(str(problem), problem.code)
        if request.user is None:
            return Checked()
        with Verification(kiosk, call.peer.name, "check", request.user) as verification:
            verification.admit(to_sign=False)
            verification.is_logged = True  # only guesses at names are; a page asks every second
            verification.admit(to_sign=True)
            await verification.check_lock()
        grant = verification.person
        return Checked(grant.name, grant.person) if kiosk.access.allows(call.peer, ink=True) else Checked()

    async def stands(self, call: Call, request: Stands) -> Standing:
        self._permit(call, ink=False)
        return Standing(self.kiosk.stands(request.attempt))

    async def log_door(self, call: Call, request: LogDoor) -> Empty:
        self._permit(call, ink=False)
        if len(request.attempts) > 2 or not all(attempt.isascii() for attempt in request.attempts):
            raise errors.InvalidParameter("attempts")
        if not 0 <= request.ago <= MAX_AGO_SECONDS:
            raise errors.InvalidParameter("ago")
        store, when = self.kiosk.store, audit.iso_time(max(0, time.time() - request.ago))
        note = PendingEntry(Kind.DOOR, Entry(when, call.peer.name, "door", None, request.event, None))

        def work(db: Connection, now: float) -> None:
            if matches := [match for each in request.attempts if (match := audit.matched(db, each))]:
                first, *others = matches
                note.amend(user=first.user, person=first.person, badge=first.badge, attempt=first.attempt)
                for other in others:
                    note.amend(partner=other.user, partner_person=other.person)
            store.append(db, note)

        await store.run(work)
        store.charged.set()
        return Empty()

    def _permit(self, call: Call, ink: bool) -> None:
        if not self.kiosk.access.allows(call.peer, ink):
            raise errors.PermissionDenied

    def _check_room(self) -> None:
        if sum(capture is None for _, capture in self.kiosk.signing.values()) >= MAX_OFF_THE_PAD:
            raise errors.Busy

    async def _first_answer(self, verification: Verification, request: VerifyInk, sent: Ink) -> Answer | None:
        if request.request is None:
            return None
        note = verification.note
        note.request = name = _digest(note.entry.peer, request.request)
        text = [request.text_sha256] if request.text_sha256 else []  # stored digests without one stay valid
        note.contents = _digest(request.user, request.reference, ink_hash(sent), *text)
        if not (first := await self.kiosk.store.run(lambda db, _: audit.answered(db, name))):
            return None
        if first.contents != note.contents:
            raise errors.RequestReused(request.request)
        return verification.repeat(first)


def _digest(*parts: str | None) -> str:
    return sha256(ascii(parts).encode()).hexdigest()[:32]
