"""What templates are made of: signatures captured for enrolment, and those learnt since."""

import math
from contextlib import aclosing
from functools import partial
from sqlite3 import Connection

from msgspec.structs import replace

from edgesig.daemon.admin.common import entry, name_behind, uninterrupted
from edgesig.daemon.kiosk import Kiosk
from edgesig.daemon.rpc.connection import Call
from edgesig.daemon.state import inks
from edgesig.errors import Code, EdgesigError
from edgesig.protocol import admin
from edgesig.protocol.admin import CaptureState, KeptInk, KeptInks
from edgesig.protocol.errors import InvalidParameter

USERS_A_PAGE = 20


async def capture(kiosk: Kiosk, call: Call, request: admin.Capture) -> admin.Captured:
    call.require_more()
    timeout = kiosk.timeout(request.timeout)
    await kiosk.pad.find()
    with kiosk.pad.lend(drawn=True) as lent:
        await kiosk.store.note_admin(entry(call, "capture"))
        async with aclosing(lent.unjudged(timeout)) as replies:
            while (reply := await anext(replies)).state in (CaptureState.READY, CaptureState.WRITING):
                await call.progress(reply)
    return reply


async def learnt(kiosk: Kiosk, call: Call, request: admin.Learnt) -> KeptInks:
    call.require_more()
    store = kiosk.store
    users = [] if request.user is None else [name_behind(kiosk, request.user)]
    await kiosk.learning.settled(*users)
    users = users or sorted({user for user, _ in await store.run(lambda db, _: inks.enrolments(db))})

    def page(users: list[str], db: Connection, now: float) -> list[KeptInk]:
        found = [kept for user in users for kept in inks.of_user(db, store.keys.ink_cipher, user)]
        return [kept if request.ink and kept.in_use else replace(kept, ink=None) for kept in found]

    while len(users) > USERS_A_PAGE:
        await call.progress(KeptInks(await store.run(partial(page, users[:USERS_A_PAGE]))))
        del users[:USERS_A_PAGE]
    return KeptInks(await store.run(partial(page, users)))


@uninterrupted
async def teach(kiosk: Kiosk, call: Call, request: admin.Teach) -> admin.Taught:
    attempts = [kept.attempt for kept in request.inks]
    _check_attempts([*attempts, *request.outdated])
    if not all(math.isfinite(kept.time) for kept in request.inks):
        raise InvalidParameter("inks: a time is not a number")
    person = kiosk.enrolled(request.user)
    if person is None or kiosk.ledger.is_erased(person.name):
        return admin.Taught(attempts)
    return admin.Taught(
        await kiosk.store.run(
            lambda db, now: kiosk.learning.teach(db, now, person, request.inks, request.outdated)
        )
    )


@uninterrupted
async def vouch(kiosk: Kiosk, call: Call, request: admin.Vouch) -> admin.Vouched:
    store, attempt = kiosk.store, request.attempt
    _check_attempts([attempt])
    await kiosk.learning.settled()
    user = await store.run(lambda db, _: inks.holder(db, attempt))
    person = kiosk.enrolled(user) if user else None
    if person is None or kiosk.ledger.is_revoked(person.name):
        raise EdgesigError(
            f"{attempt}: this door holds no such near miss: it was too unlike its owner's signatures,"
            " is too old, or is confirmed already",
            Code.UNKNOWN_ATTEMPT,
        )
    done = await store.run(lambda db, now: kiosk.learning.vouch(db, now, person, attempt))
    await store.note_admin(
        entry(call, "vouch", person.name, "done" if done else "refused", f"attempt {attempt}")
    )
    return admin.Vouched(person.name, done)


@uninterrupted
async def unlearn(kiosk: Kiosk, call: Call, request: admin.Unlearn) -> admin.Undone:
    _check_attempts(request.attempts or [])
    user = None if request.user is None else name_behind(kiosk, request.user)
    await kiosk.learning.settled(user)
    undone = await kiosk.store.run(
        lambda db, _: inks.undo(db, user, request.since, request.until, request.attempts)
    )
    if undone:
        await kiosk.store.scrub()
        await kiosk.store.note_admin(entry(call, "unlearn", user, reason=f"signatures: {len(undone)}"))
    return admin.Undone(undone)


def _check_attempts(attempts: list[str]) -> None:
    if not all(attempt.isascii() for attempt in attempts):
        raise InvalidParameter("attempt: not the name of one")
