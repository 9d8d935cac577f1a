"""What templates are made of: signatures captured for enrolment, and those learnt since."""

from contextlib import aclosing
from functools import partial
from math import inf
from sqlite3 import Connection

from edgesig.daemon.admin.common import entry, uninterrupted
from edgesig.daemon.kiosk import Kiosk
from edgesig.daemon.learning import in_use
from edgesig.daemon.rpc.connection import Call
from edgesig.daemon.state.records import HERE
from edgesig.errors import Code, EdgesigError
from edgesig.protocol import admin
from edgesig.protocol.admin import CaptureState, InkState, KeptInk, KeptInks
from edgesig.protocol.records import INK, Record, RecordKind

PEOPLE_A_PAGE = 20


async def capture(kiosk: Kiosk, call: Call, request: admin.Capture) -> admin.Captured:
    call.require_more()
    timeout = kiosk.timeout(request.timeout)
    await kiosk.pad.find()
    with kiosk.pad.lend(drawn=True, language=kiosk.language) as lent:
        await kiosk.store.note_admin(entry(call, "capture"))
        async with aclosing(lent.unjudged(timeout)) as replies:
            while (reply := await anext(replies)).state in (CaptureState.READY, CaptureState.WRITING):
                await call.progress(reply)
    return reply


async def learnt(kiosk: Kiosk, call: Call, request: admin.Learnt) -> KeptInks:
    call.require_more()
    store = kiosk.store
    await kiosk.learning.settled()
    if request.user is None:
        people = await store.run(lambda db, _: store.records(db).people())
    else:
        people = [grant.person] if (grant := kiosk.enrolled(request.user)) else []

    def page(people: list[str], db: Connection, now: float) -> KeptInks:
        return KeptInks([kept for person in people for kept in _kept(kiosk, db, person, request.ink)])

    while len(people) > PEOPLE_A_PAGE:
        await call.progress(await store.run(partial(page, people[:PEOPLE_A_PAGE])))
        del people[:PEOPLE_A_PAGE]
    return await store.run(partial(page, people))


@uninterrupted
async def vouch(kiosk: Kiosk, call: Call, request: admin.Vouch) -> admin.Vouched:
    store, attempt = kiosk.store, request.attempt
    await kiosk.learning.settled()
    person = await store.run(lambda db, _: store.records(db).holder_of_near_miss(attempt))
    grant = kiosk.enrolled(person) if person else None
    if grant is None or kiosk.ledger.tombstones.remainder(grant) is None:
        raise EdgesigError(
            f"{attempt}: this door holds no such near miss: it was too unlike its owner's signatures,"
            " is too old, or is confirmed already",
            Code.UNKNOWN_ATTEMPT,
        )
    done = await store.run(lambda db, _: kiosk.learning.vouch(db, grant, attempt))
    outcome = "done" if done else "refused"
    await store.note_admin(
        entry(call, "vouch", grant.name, person, outcome=outcome, reason=f"attempt {attempt}")
    )
    return admin.Vouched(grant.name, done)


@uninterrupted
async def unlearn(kiosk: Kiosk, call: Call, request: admin.Unlearn) -> admin.Undone:
    grant = None if request.user is None else kiosk.enrolled(request.user)
    if request.user is not None and grant is None:
        return admin.Undone([])
    name, person = (grant.name, grant.person) if grant else (None, None)
    since, until = (
        -inf if request.since is None else request.since,
        inf if request.until is None else request.until,
    )

    def is_meant(record: Record) -> bool:
        return since <= record.time <= until and (request.attempts is None or record.id in request.attempts)

    def undo(db: Connection, now: float) -> list[str]:
        """The records stay, so that no other door's copy brings the ink back."""
        records = kiosk.store.records(db)
        return [
            each.id
            for each in records.end(filter(is_meant, records.in_force(RecordKind.LEARNT, person)), HERE)
        ]

    await kiosk.learning.settled(person)
    if undone := await kiosk.store.run(undo):
        await kiosk.store.scrub()
        await kiosk.store.note_admin(
            entry(call, "unlearn", name, person, reason=f"signatures: {len(undone)}")
        )
    return admin.Undone(undone)


def _kept(kiosk: Kiosk, db: Connection, person: str, with_ink: bool) -> list[KeptInk]:
    learnt, near_misses = (kiosk.store.records(db).find(kind, person) for kind in INK)
    name, used = kiosk.name_of(person) or person, in_use(learnt)
    states = [(each, InkState.UNDONE if each.ended else InkState.LEARNT) for each in learnt]
    states += [(each, InkState.HELD) for each in near_misses if not each.ended]
    return [
        KeptInk(
            *(each.id, name, each.enrolment, each.time, state, each.vouched),
            in_use=each in used,
            ink=each.data if with_ink and each in used else None,
            person=person,
        )
        for each, state in sorted(states, key=lambda pair: pair[0].time)
    ]
