"""How the kiosk is, and its cure."""

import time
from collections.abc import Iterator
from contextlib import suppress
from sqlite3 import Connection
from typing import Any

from edgesig import __version__
from edgesig.bundle import layout
from edgesig.daemon.admin.common import described, entry, uninterrupted
from edgesig.daemon.config import NO_PEN
from edgesig.daemon.kiosk import Kiosk
from edgesig.daemon.rpc.connection import Call
from edgesig.daemon.state import audit, lockout, schema
from edgesig.daemon.state.errors import StateError
from edgesig.errors import Code
from edgesig.matching import recipe
from edgesig.protocol.admin import Formats, KioskStatus, Pen, Problem, Recover, Recovered, Status

FLOOD = 50  # unknown names and badges in a day
CLOCK_SLACK_SECONDS = 3600


async def status(kiosk: Kiosk, call: Call, request: Status) -> KioskStatus:
    def look_up(db: Connection, now: float) -> dict[str, Any]:
        return {
            "locks": lockout.locks(db, now),
            "slowed": lockout.slowed_until(db, kiosk.store.policy, now) is not None,
            "log": audit.head(db),
            "unknown_claims": audit.count_since(db, audit.Kind.UNKNOWN, now - audit.DAY),
        }

    stored: dict[str, Any] = {"locks": [], "slowed": False}
    with suppress(StateError):  # it is among the problems
        stored = await kiosk.store.run(look_up)
    key, bundle, pad, pen = kiosk.in_service.key, kiosk.in_service.bundle, kiosk.pad, kiosk.pad.pen
    with suppress(StateError):
        keys = kiosk.store.keys
        stored |= {"receipt_key": keys.receipts.public_jwk, "fingerprint": keys.fingerprint}
    faults = [Problem(problem.code, str(problem)) for problem in kiosk.problems(kiosk.needs_pen)]
    return KioskStatus(
        version=__version__,
        problems=[fault.text for fault in faults],
        bundle=described(bundle) if bundle else None,
        pen=Pen(pad.spec, pen.name if pen else None, sorted(pen.channels) if pen else [], bool(pad.capture)),
        revoked=kiosk.ledger.revoked(),
        erased=kiosk.ledger.erased_count(),
        faults=faults,
        warnings=list(_warnings(kiosk, stored.get("unknown_claims", 0))),
        formats=Formats(layout.VERSION, recipe.VERSION, schema.VERSION),
        sequence=kiosk.ledger.sequence(key.fingerprint) if key else 0,
        time=time.time(),
        owner=key.fingerprint if key else None,
        **stored,
    )


@uninterrupted
async def recover(kiosk: Kiosk, call: Call, request: Recover) -> Recovered:
    replaced = await kiosk.store.recover()
    if replaced:
        await kiosk.meet_bundle()
        await kiosk.store.note_admin(entry(call, "recover"))
    return Recovered(replaced)


def _warnings(kiosk: Kiosk, unknown_claims: int) -> Iterator[Problem]:
    if (latest := kiosk.store.clock.latest_date) > time.time() + CLOCK_SLACK_SECONDS:
        yield Problem(
            Code.CLOCK_BEHIND,
            f"this kiosk's date is behind one that it has seen ({audit.iso_time(latest)}), which end dates"
            " follow; set the date right on kiosk and workstation, and publish",
        )
    if unknown_claims >= FLOOD:
        yield Problem(Code.FLOOD, f"a flood: {unknown_claims} unknown names or badges were tried in a day")
    if kiosk.in_service.bundle and not kiosk.bundle.user_count:
        yield Problem(Code.ADMITS_NOBODY, "the bundle holds nobody")
    if not (kiosk.needs_pen or kiosk.pad.pen or kiosk.pad.spec == NO_PEN):
        yield Problem(
            Code.NO_PEN,
            f'there is no pad, so only terminals are served; if that is meant, set pen = "{NO_PEN}"',
        )
