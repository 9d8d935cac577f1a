"""How the kiosk is, and its cure."""

import time
from collections.abc import Iterator
from contextlib import suppress
from hashlib import sha256
from sqlite3 import Connection
from typing import Any

from edgesig import __version__
from edgesig.bundle import layout
from edgesig.daemon.admin.common import described, entry, uninterrupted
from edgesig.daemon.config import NO_PEN
from edgesig.daemon.door_files import present_files
from edgesig.daemon.kiosk import Kiosk
from edgesig.daemon.policy.installed import InstalledPolicy
from edgesig.daemon.rpc.connection import Call
from edgesig.daemon.state import alarms, audit, lockout, schema
from edgesig.daemon.state.errors import StateError
from edgesig.durations import DAY
from edgesig.errors import Code
from edgesig.matching import recipe
from edgesig.protocol import admin
from edgesig.protocol.admin import Formats, KioskStatus, Lock, Pen, Problem, Recover, Recovered
from edgesig.protocol.errors import InvalidParameter
from edgesig.protocol.messages import Empty
from edgesig.protocol.records import RecordKind
from edgesig.protocol.tombstones import Withdrawn

FLOOD = 50  # unknown names and badges in a day
CLOCK_SLACK_SECONDS = 3600
LAST_DATE = 250_000_000_000  # before the year 10000, which no calendar takes


async def status(kiosk: Kiosk, call: Call, request: admin.Status) -> KioskStatus:
    def look_up(db: Connection, now: float) -> dict[str, Any]:
        return {
            "locks": _locks(kiosk, db, now),
            "slowed": lockout.slowed_until(db, kiosk.config, now) is not None,
            "alarms": alarms.lasting(db),
            "log": audit.head(db),
            "unknown_claims": audit.count_since(db, audit.Kind.UNKNOWN, now - DAY),
            "records": kiosk.store.records(db).last_number(),
        }

    stored: dict[str, Any] = {"locks": [], "slowed": False}
    with suppress(StateError):  # it is among the problems
        stored = await kiosk.store.run(look_up)
    key, policy, pad, pen = kiosk.in_service.key, kiosk.in_service.policy, kiosk.pad, kiosk.pad.pen
    with suppress(StateError):
        keys = kiosk.store.keys
        stored |= {"receipt_key": keys.receipts.public_jwk, "fingerprint": keys.fingerprint}
    with suppress(OSError):  # `Settings` tells why
        stored["files"] = admin.files_digest(present_files(kiosk.config))
    faults = kiosk.faults()
    tombstones = kiosk.ledger.tombstones
    return KioskStatus(
        version=__version__,
        problems=[fault.text for fault in faults],
        bundle=described(policy) if policy else None,
        pen=Pen(pad.spec, pen.name if pen else None, sorted(pen.channels) if pen else [], bool(pad.capture)),
        revoked=_revoked(kiosk),
        erased=len({erasure.key for erasure in tombstones.of_kind(Withdrawn.ERASED)}),
        faults=faults,
        warnings=list(_warnings(kiosk, stored.get("unknown_claims", 0))),
        formats=Formats(layout.VERSION, recipe.VERSION, schema.VERSION),
        sequence=kiosk.ledger.sequence(key.fingerprint) if key else 0,
        time=time.time(),
        owner=key.fingerprint if key else None,
        door_id=key.door_id.hex() if key else None,
        tombstones=tombstones.digest,
        narrowed=bool(policy and policy.narrowing.limits is not None),
        steady_date=kiosk.store.clock.steady_date,
        lockdown=kiosk.is_locked_down,
        **stored,
    )


async def check_health(kiosk: Kiosk, call: Call, request: admin.CheckHealth) -> admin.Health:
    state = kiosk.store.run_id, kiosk.alarm_changes, kiosk.is_locked_down, kiosk.faults()
    return admin.Health(sha256(ascii(state).encode()).hexdigest()[:16])


async def set_date(kiosk: Kiosk, call: Call, request: admin.SetDate) -> Empty:
    if not 0 <= request.date <= LAST_DATE:
        raise InvalidParameter("date")
    kiosk.store.clock.hear(request.date, request.independent, request.overrule)
    with suppress(StateError):  # it holds in memory, and the sync goes on to what may cure the state
        await kiosk.store.run(lambda db, now: None, write=True, flush=False)
    return Empty()


@uninterrupted
async def recover(kiosk: Kiosk, call: Call, request: Recover) -> Recovered:
    replaced = await kiosk.store.recover()
    if replaced:
        await kiosk.meet_policy()
        await kiosk.store.note_admin(entry(call, "recover"))
    return Recovered(replaced)


def _locks(kiosk: Kiosk, db: Connection, now: float) -> list[Lock]:
    records = kiosk.store.records(db)
    locks = {person: (failures, seconds, False) for person, failures, seconds in lockout.locks(db, now)}
    for lock in records.in_force(RecordKind.FINAL_LOCK):
        failures = len(records.in_force(RecordKind.FAILURE, lock.person))
        locks[lock.person] = failures, kiosk.config.lockout_max_seconds, True
    listed = (
        Lock(grant.name, count, wait, id, final)
        for id, (count, wait, final) in locks.items()
        if (grant := kiosk.enrolled(id))  # the others' locks wait for their return
    )
    return sorted(listed, key=lambda lock: lock.user)


def _revoked(kiosk: Kiosk) -> list[str]:
    """Their names, or the ids of those whose names are not known here."""
    tombstones = kiosk.ledger.tombstones
    people = {each.key for each in tombstones.of_kind(Withdrawn.PERSON) if not tombstones.is_erased(each.key)}
    names = [tombstones.name_of(person) or kiosk.name_of(person) or person for person in people]
    return sorted([*names, *{each.name for each in tombstones.of_kind(Withdrawn.CLAIM) if each.name}])


def _policy_warnings(kiosk: Kiosk, policy: InstalledPolicy) -> Iterator[Problem]:
    if not policy.user_count:
        yield Problem(Code.ADMITS_NOBODY, "the bundle holds nobody")
    if policy.damage:
        yield Problem(policy.damage.code, str(policy.damage))
    limits = filter(None, (policy.narrowing.limits or {}).values())
    has_hours = policy.has_hours or any(limit.schedule.hours is not None for limit in limits)
    if has_hours and (doubt := kiosk.admission.clock_doubt()):
        yield Problem(
            Code.CLOCK_UNTRUSTED,
            f"people with weekly hours are kept out, since the clock cannot be trusted: {doubt};"
            " set the date right on kiosk and workstation, and publish",
        )


def _warnings(kiosk: Kiosk, unknown_claims: int) -> Iterator[Problem]:
    if (latest := kiosk.store.clock.latest_date) > time.time() + CLOCK_SLACK_SECONDS:
        yield Problem(
            Code.CLOCK_BEHIND,
            f"this kiosk's date is behind one that it has seen ({audit.iso_time(latest)}), which end dates"
            " follow; set the date right on kiosk and workstation, and publish",
        )
    if unknown_claims >= FLOOD:
        yield Problem(Code.FLOOD, f"a flood: {unknown_claims} unknown names or badges were tried in a day")
    if kiosk.in_service.policy:
        yield from _policy_warnings(kiosk, kiosk.policy)
    if kiosk.has_unsaved_withdrawals:
        yield Problem(
            Code.STATE_UNWRITABLE,
            "a withdrawal could not be stored, so a restart would end it; check that the disk is neither"
            " full nor read-only",
        )
    if kiosk.ledger.unfinished_erasures():
        yield Problem(
            Code.ERASURE_UNFINISHED,
            "an erased person may still be in this kiosk's files; make room on its disk, check that the"
            " daemon may write the file that `bundle` names, and publish or forget again",
        )
    if not (kiosk.needs_pen or kiosk.pad.pen or kiosk.pad.spec == NO_PEN):
        yield Problem(
            Code.NO_PEN,
            f'there is no pad, so only terminals are served; if that is meant, set pen = "{NO_PEN}"',
        )
