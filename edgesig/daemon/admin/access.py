"""Who is kept out: tombstones, lockdowns and locks."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from sqlite3 import Connection

from msgspec.structs import replace

from edgesig.bundle.policy import Grant
from edgesig.daemon.admin.common import entry, uninterrupted
from edgesig.daemon.erasure import finish_erasures, logged_aliases
from edgesig.daemon.kiosk import Kiosk
from edgesig.daemon.policy.installed import InstalledPolicy
from edgesig.daemon.rpc.connection import Call
from edgesig.daemon.state import audit, lockout
from edgesig.daemon.state.errors import StateError
from edgesig.daemon.state.records import HERE
from edgesig.errors import Code, EdgesigError
from edgesig.names import claim_digest, first_person_id, loosely, name_digest, user_name
from edgesig.protocol import admin
from edgesig.protocol.errors import InvalidParameter
from edgesig.protocol.messages import Empty
from edgesig.protocol.records import PAGE, RecordKind
from edgesig.protocol.tombstones import Tombstone, Withdrawn, new_tombstone_id


@dataclass(frozen=True)
class Meant:
    """Whom a name or badge stands for. A leaver has no `grant`, and a stranger no `person` either."""

    name: str
    person: str | None = None
    grant: Grant | None = None

    @property
    def claims(self) -> tuple[str, ...]:
        return self.name, *(self.grant.badges if self.grant else ())

    def tombstone(self, kind: Withdrawn, key: str) -> Tombstone:
        return Tombstone(new_tombstone_id(), kind, key, self.person)

    def credentials(self) -> list[Tombstone]:
        """Tombstones for their enrolment and their PIN."""
        if (grant := self.grant) is None:
            return []
        keys = {Withdrawn.ENROLMENT: grant.enrolment, Withdrawn.PIN: grant.pin.id if grant.pin else None}
        return [self.tombstone(kind, key) for kind, key in keys.items() if key]


async def withdrawals(kiosk: Kiosk, call: Call, request: admin.Withdrawals) -> admin.TombstonePage:
    call.require_more()
    tombstones = list(kiosk.ledger.tombstones.by_id.values())
    while len(tombstones) > PAGE:
        await call.progress(admin.TombstonePage(tombstones[:PAGE]))
        del tombstones[:PAGE]
    return admin.TombstonePage(tombstones)


@uninterrupted
async def withdraw(kiosk: Kiosk, call: Call, request: admin.Withdraw) -> Empty:
    try:
        for each in request.tombstones:
            "".join([each.id, each.key, each.person or "", each.name or "", *each.aliases]).encode()
    except UnicodeError:
        raise InvalidParameter("tombstones: one holds bytes that are not text") from None
    new = list(filter(kiosk.ledger.is_new, request.tombstones))
    await _add(kiosk, new)
    stored = kiosk.ledger.tombstones.by_id  # which no longer name the erased
    entries = [note for each in new if (note := _entry_for(kiosk, call, stored[each.id]))]
    await finish_erasures(kiosk)
    await kiosk.store.note_admin(*entries)
    return Empty()


@uninterrupted
async def revoke(kiosk: Kiosk, call: Call, request: admin.Revoke) -> admin.Revocation:
    meant = await _meant_by(kiosk, request.user, request.exact)
    if request.lift:
        ids = _to_lift(kiosk, meant, user_name(request.user))
        await _lift(kiosk, ids)
        changed = bool(ids)
    else:
        known = kiosk.ledger.tombstones
        changed = not (
            known.has_left(meant.person)
            if meant.person
            else known.naming(Withdrawn.CLAIM, claim_digest(meant.name))
        )
        # Also for a leaver, since the site may have lifted the tombstones that are here.
        await _add(kiosk, _revocation(meant, user_name(request.user)))
    await kiosk.store.note_admin(entry(call, "lift" if request.lift else "revoke", meant.name, meant.person))
    return admin.Revocation(meant.name, meant.grant is not None, not request.lift, changed)


@uninterrupted
async def forget(kiosk: Kiosk, call: Call, request: admin.Forget) -> admin.Forgotten:
    meant = await _meant_by(kiosk, request.user, request.exact)
    person = meant.person or first_person_id(meant.name)
    enrolment = meant.grant.enrolment if meant.grant else None
    aliases = {claim_digest(claim) for claim in (*meant.claims, *request.aliases)}
    with suppress(StateError):  # former names and badges, which may be tried again
        found = await kiosk.store.run(lambda db, _: logged_aliases(kiosk, db, {person}, aliases, [enrolment]))
        aliases |= set(map(claim_digest, found))
    hold = request.hold or kiosk.store.site_settings.hold_log
    erased = Tombstone(new_tombstone_id(), Withdrawn.ERASED, person, person, hold=hold)
    tombstones = [replace(erased, aliases=tuple(sorted(aliases))), *meant.credentials()]
    if meant.person is None:  # it may be the badge of someone who is yet to come
        tombstones.append(meant.tombstone(Withdrawn.CLAIM, claim_digest(meant.name)))
    await _add(kiosk, tombstones)
    remaining, held = await finish_erasures(kiosk)
    await kiosk.store.note_admin(entry(call, "forget", meant.name, person))
    return admin.Forgotten(meant.name, meant.grant is not None, remaining, held)


@uninterrupted
async def lockdown(kiosk: Kiosk, call: Call, request: admin.Lockdown) -> admin.LockedDown:
    if request.lift:
        await _lift(kiosk, {each.id for each in kiosk.ledger.tombstones.lockdowns(kiosk.door_name)})
    else:
        await _add(kiosk, [Tombstone(new_tombstone_id(), Withdrawn.LOCKDOWN, kiosk.door_name or "")])
    action = "lift_lockdown" if request.lift else "lockdown"
    await kiosk.store.note_admin(entry(call, action, reason=request.reason))
    return admin.LockedDown(kiosk.is_locked_down)


@uninterrupted
async def unlock(kiosk: Kiosk, call: Call, request: admin.Unlock) -> admin.Unlocked:
    grant = None if request.user is None else kiosk.enrolled(request.user)
    if request.user is not None and grant is None:
        raise EdgesigError(f"{user_name(request.user)}: not enrolled at this door", Code.UNKNOWN_PERSON)
    name, person = (grant.name, grant.person) if grant else (None, None)

    def work(db: Connection, now: float) -> set[str]:
        records, cleared = kiosk.store.records(db), set(lockout.clear(db, person))
        for kind in RecordKind.FAILURE, RecordKind.FINAL_LOCK:
            cleared |= {record.person for record in records.end(records.in_force(kind, person), HERE)}
        return cleared

    cleared = await kiosk.store.run(work)
    await kiosk.store.note_admin(entry(call, "unlock", name, person))
    return admin.Unlocked(sorted(kiosk.name_of(each) or each for each in cleared))


async def _add(kiosk: Kiosk, tombstones: list[Tombstone]) -> None:
    try:
        await asyncio.to_thread(kiosk.ledger.withdraw, tombstones)
    finally:
        kiosk.held_up.set()
        kiosk.end_what_is_withdrawn()


async def _lift(kiosk: Kiosk, ids: set[str]) -> None:
    def work(db: Connection, now: float) -> None:
        kiosk.ledger.lift(ids)
        kiosk.ledger.mirror(db)

    await kiosk.store.run(work)


def _entry_for(kiosk: Kiosk, call: Call, tombstone: Tombstone) -> audit.Entry | None:
    """A leaver's credentials go without saying."""
    if tombstone.kind is Withdrawn.LOCKDOWN:
        return entry(call, "lockdown") if kiosk.door_name in (None, tombstone.key) else None
    person = tombstone.owner
    name = (kiosk.name_of(person) if person else None) or tombstone.name
    if tombstone.kind is Withdrawn.ERASED:
        return entry(call, "forget", name, person)
    if tombstone.kind in (Withdrawn.PERSON, Withdrawn.CLAIM):
        return entry(call, "revoke", name, person)
    if person and kiosk.ledger.tombstones.has_left(person):
        return None
    return entry(call, "withdraw", name, person, reason=tombstone.kind)


def _revocation(meant: Meant, claim: str) -> list[Tombstone]:
    unknown = meant.tombstone(Withdrawn.CLAIM, claim_digest(claim))
    if meant.person is None:
        return [replace(unknown, name=claim)]
    aliases = tuple(map(claim_digest, meant.claims))
    person = replace(meant.tombstone(Withdrawn.PERSON, meant.person), name=meant.name, aliases=aliases)
    # A leaver's name or badge may since have gone to someone whom this door does not know.
    return [person, *(meant.credentials() if meant.grant else [unknown])]


def _to_lift(kiosk: Kiosk, meant: Meant, claim: str) -> set[str]:
    """A PIN stays withdrawn, and so does a lost badge unless it is the very `claim`."""
    claims = set(map(claim_digest, (claim, *meant.claims)))

    def is_meant(tombstone: Tombstone) -> bool:
        match tombstone.kind:
            case Withdrawn.PIN:
                return False
            case Withdrawn.BADGE:
                return tombstone.key == claim_digest(claim)
            case Withdrawn.CLAIM if tombstone.key in claims:
                return True
        is_migrated_badge = tombstone.is_migrated and tombstone.key == name_digest(claim)
        return is_migrated_badge or (meant.person is not None and tombstone.owner == meant.person)

    return {id for id, tombstone in kiosk.ledger.tombstones.by_id.items() if is_meant(tombstone)}


async def _meant_by(kiosk: Kiosk, claim: str, exact: bool) -> Meant:
    """Refuses a near miss, since to revoke that would leave the real person their access."""
    text, policy, tombstones = user_name(claim), kiosk.in_service.policy, kiosk.ledger.tombstones
    if grant := kiosk.enrolled(text):
        return Meant(grant.name, grant.person, grant)
    revoked = [each.name for each in tombstones.by_id.values() if each.name]
    if not (exact or text in revoked):
        alike = [name for name in revoked if loosely(name) == loosely(text)]
        with suppress(EdgesigError):  # a damaged policy must not hold up a withdrawal
            alike += await asyncio.to_thread(_alike_in, policy, text) if policy else []
        if alike:
            raise EdgesigError(
                f"{text}: no one person has this name or badge, so nothing was done;"
                f" did you mean {' or '.join(sorted({*alike}))}?",
                Code.AMBIGUOUS_PERSON,
            )
    if leaver := tombstones.leaver_behind(text):
        return Meant(tombstones.name_of(leaver) or text, leaver)
    return Meant(text)


def _alike_in(policy: InstalledPolicy, claim: str) -> list[str]:
    """Their names, or their ids if they share the very name."""
    loose = loosely(claim)
    alike = [grant for grant in policy.grants() if loose in map(loosely, (grant.name, *grant.badges))]
    return [grant.person if grant.name == claim else grant.name for grant in alike]
