"""The log, and the records that doors share."""

import math
from functools import partial
from itertools import groupby
from sqlite3 import Connection

from edgesig.bundle.policy import Grant
from edgesig.daemon.admin.common import uninterrupted
from edgesig.daemon.kiosk import Kiosk
from edgesig.daemon.rpc.connection import Call
from edgesig.daemon.state import audit
from edgesig.daemon.state.records import HERE, SITE
from edgesig.names import user_name
from edgesig.protocol.admin import Entries, Log, RecordPage, Records, Remember, Summary, Tallies
from edgesig.protocol.errors import InvalidParameter
from edgesig.protocol.messages import Empty
from edgesig.protocol.records import INK, Record, RecordKind

MAX_ENTRY_BYTES = 1 << 14  # of the replay history
PAGE_BYTES = 192 << 10


async def log(kiosk: Kiosk, call: Call, request: Log) -> Entries:
    call.require_more()
    after, limit = _count("after", request.after) or 0, _count("limit", request.limit)
    wanted = audit.Wanted(erased=request.after is not None)
    if request.user is not None:
        grant = kiosk.enrolled(request.user)
        name, person = (grant.name, grant.person) if grant else (user_name(request.user), None)
        wanted = wanted._replace(user=name, person=person)
    store = kiosk.store
    await store.tidy()
    if limit is not None:
        after = max(after, await store.run(lambda db, _: audit.before_last(db, wanted, limit)))

    def next_page(db: Connection, now: float) -> Entries:
        return Entries(audit.page(db, wanted, after))

    while len((page := await store.run(next_page)).entries) == audit.PAGE:
        await call.progress(page)
        after = page.entries[-1].number
    return page


async def summary(kiosk: Kiosk, call: Call, request: Summary) -> Tallies:
    await kiosk.store.tidy()
    return Tallies(await kiosk.store.run(lambda db, _: audit.summary(db)))


async def records(kiosk: Kiosk, call: Call, request: Records) -> RecordPage:
    call.require_more()
    after = _count("after", request.after) or 0
    await kiosk.learning.settled()

    def next_page(db: Connection, now: float) -> tuple[RecordPage, bool]:
        """Also tells whether it is the last."""
        table, page, size = kiosk.store.records(db), [], 0
        for record in table.after(after, None if request.relayed else HERE):
            if size < PAGE_BYTES:
                page.append(record)
                size += len(record.data or b"")
        return RecordPage(page, page[-1].number if page else table.last_number()), not page

    while True:
        page, is_last = await kiosk.store.run(next_page)
        if is_last:
            return page
        await call.progress(page)
        after = page.number


@uninterrupted
async def remember(kiosk: Kiosk, call: Call, request: Remember) -> Empty:
    for record in request.records:
        if not (math.isfinite(record.time) and f"{record.id}{record.person}{record.enrolment}".isascii()):
            raise InvalidParameter("records: one has a wrong time or id")
        if record.kind not in INK and len(record.data or b"") > MAX_ENTRY_BYTES:
            raise InvalidParameter(f"records: one is over {MAX_ENTRY_BYTES} bytes")
    # Checking a signature takes a while, so each gets a transaction of its own and attempts can come between.
    for _, some in groupby(request.records, lambda each: each.id if each.kind in INK else None):
        await kiosk.store.run(partial(_merge, kiosk, list(some)), flush=False)
    failed = {record.person for record in request.records if record.kind is RecordKind.FAILURE}

    def lock(db: Connection, now: float) -> int:
        return sum(kiosk.store.lock_if_due(db, person, kiosk.name_of(person)) for person in failed)

    new_locks = await kiosk.store.run(lock, write=True)
    kiosk.alarm_changes += new_locks
    if any(record.ended and record.kind in INK for record in request.records):
        await kiosk.store.scrub()
    return Empty()


def _merge(kiosk: Kiosk, records: list[Record], db: Connection, now: float) -> None:
    table = kiosk.store.records(db)
    grants: dict[str, Grant | None] = {id: kiosk.policy.grant(id) for id in {each.person for each in records}}
    for record in records:
        grant = grants[record.person]
        if (
            grant is None
            or kiosk.ledger.tombstones.is_erased(record.person)
            or not table.would_change(record)
        ):
            continue
        if record.ended or record.kind not in INK:
            if table.merge(record, SITE) and record.kind is RecordKind.FINAL_LOCK and not record.ended:
                kiosk.store.note_final_lock(db, record.person, grant.name, "at another door")
        elif record.kind is RecordKind.LEARNT:
            kiosk.learning.adopt(db, record)


def _count(name: str, value: int | None) -> int | None:
    if value is not None and not 0 <= value < 1 << 62:
        raise InvalidParameter(name)
    return value
