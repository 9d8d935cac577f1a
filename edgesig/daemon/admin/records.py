"""The log, and the replay profiles that doors share."""

from sqlite3 import Connection

from edgesig.daemon.admin.common import name_behind
from edgesig.daemon.kiosk import Kiosk
from edgesig.daemon.rpc.connection import Call
from edgesig.daemon.state import audit, history
from edgesig.protocol.admin import Accepted, Entries, Log, Profiles, Remember, Summary, Tallies
from edgesig.protocol.errors import InvalidParameter
from edgesig.protocol.messages import Empty

MAX_PROFILE_BYTES = 1 << 14


async def log(kiosk: Kiosk, call: Call, request: Log) -> Entries:
    call.require_more()
    after, limit = _count("after", request.after) or 0, _count("limit", request.limit)
    user = None if request.user is None else name_behind(kiosk, request.user)
    store, erased = kiosk.store, request.after is not None
    await store.tidy()
    if limit is not None:
        after = max(after, await store.run(lambda db, _: audit.before_last(db, user, erased, limit)))

    def next_page(db: Connection, now: float) -> Entries:
        return Entries(audit.page(db, user, erased, after))

    while len((page := await store.run(next_page)).entries) == audit.PAGE:
        await call.progress(page)
        after = page.entries[-1].number
    return page


async def summary(kiosk: Kiosk, call: Call, request: Summary) -> Tallies:
    await kiosk.store.tidy()
    return Tallies(await kiosk.store.run(lambda db, _: audit.summary(db)))


async def accepted(kiosk: Kiosk, call: Call, request: Accepted) -> Profiles:
    call.require_more()
    after = _count("after", request.after) or 0

    def next_page(db: Connection, now: float) -> Profiles:
        return Profiles(history.page(db, after))

    while len((page := await kiosk.store.run(next_page)).profiles) == history.PAGE:
        await call.progress(page)
        after = page.profiles[-1].number
    return page


async def remember(kiosk: Kiosk, call: Call, request: Remember) -> Empty:
    if any(len(each.profile) > MAX_PROFILE_BYTES for each in request.profiles):
        raise InvalidParameter(f"profiles: one is over {MAX_PROFILE_BYTES} bytes")

    def work(db: Connection, now: float) -> None:
        named = {each.user for each in request.profiles}
        here = {user for user in named if kiosk.enrolled(user) and not kiosk.ledger.is_erased(user)}
        for each in request.profiles:
            if each.user in here:
                history.remember(db, each.user, each.profile, own=False)

    async with kiosk.changing:
        await kiosk.store.run(work)
    return Empty()


def _count(name: str, value: int | None) -> int | None:
    if value is not None and not 0 <= value < 1 << 62:
        raise InvalidParameter(name)
    return value
