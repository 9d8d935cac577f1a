"""Opens the door once, for an administrator who is not there."""

from edgesig.daemon.admin.common import entry
from edgesig.daemon.kiosk import Kiosk
from edgesig.daemon.rpc.connection import Call
from edgesig.daemon.state.audit import Kind, PendingEntry
from edgesig.errors import EdgesigError
from edgesig.protocol import admin
from edgesig.protocol.messages import Empty


async def prepare_opening(kiosk: Kiosk, call: Call, request: admin.PrepareOpening) -> admin.Ticket:
    return admin.Ticket(kiosk.controller.new_ticket())


async def open(kiosk: Kiosk, call: Call, request: admin.Open) -> Empty:
    store = kiosk.store
    try:
        opening = kiosk.controller.redeem(request.ticket)
        _check_not_locked_down(kiosk)
        # Logged first, so that a door whose log cannot be written stays shut.
        note = PendingEntry(Kind.ADMIN, entry(call, "open", outcome="requested", reason=request.reason))
        await store.run(lambda db, _: store.append(db, note))
        _check_not_locked_down(kiosk)
        await kiosk.controller.open(opening)
    except EdgesigError as error:
        await store.note_admin(entry(call, "open", outcome="refused", reason=f"{request.reason} ({error})"))
        raise
    return Empty()


def _check_not_locked_down(kiosk: Kiosk) -> None:
    if kiosk.is_locked_down:
        raise EdgesigError("it is locked down")
