"""Who is kept out: revocations, locks and erasure."""

import asyncio
import unicodedata
from contextlib import suppress
from sqlite3 import Connection

from edgesig.bundle.contents import Person
from edgesig.bundle.reader import Bundle
from edgesig.daemon.admin.common import entry, name_behind, uninterrupted
from edgesig.daemon.kiosk import Kiosk
from edgesig.daemon.rpc.connection import Call
from edgesig.daemon.state import audit, history, inks, leavers, lockout
from edgesig.daemon.state.errors import StateError
from edgesig.errors import Code, EdgesigError
from edgesig.names import user_name
from edgesig.protocol import admin
from edgesig.protocol.messages import Empty


@uninterrupted
async def revoke(kiosk: Kiosk, call: Call, request: admin.Revoke) -> admin.Revocation:
    name, person = await _meant_by(kiosk, request.user, request.exact)
    ledger = kiosk.ledger
    if not request.lift:
        changed = not ledger.is_revoked(name)
        await _shut_out(kiosk, call, [name])
        return admin.Revocation(name, person is not None, True, changed)
    names = {name, user_name(request.user)}  # a badge may have been revoked before it was known
    changed = any(map(ledger.is_revoked, names))

    def lift(db: Connection, now: float) -> None:
        for each in names:
            ledger.lift(each)
            leavers.lift(db, each)
        ledger.mirror(db)

    await kiosk.store.run(lift)
    await kiosk.store.note_admin(entry(call, "lift", name))
    return admin.Revocation(name, person is not None, False, changed)


@uninterrupted
async def shut_out(kiosk: Kiosk, call: Call, request: admin.ShutOut) -> Empty:
    names = dict.fromkeys(map(user_name, request.users))
    await _shut_out(kiosk, call, [name for name in names if not kiosk.ledger.is_revoked(name)])
    return Empty()


@uninterrupted
async def unlock(kiosk: Kiosk, call: Call, request: admin.Unlock) -> admin.Unlocked:
    name = None if request.user is None else name_behind(kiosk, request.user)
    cleared = await kiosk.store.run(lambda db, _: lockout.clear(db, name))
    if name and not (cleared or kiosk.enrolled(name)):
        raise EdgesigError(f"{name}: not enrolled at this door", Code.UNKNOWN_PERSON)
    await kiosk.store.note_admin(entry(call, "unlock", name))
    return admin.Unlocked(cleared)


@uninterrupted
async def forget(kiosk: Kiosk, call: Call, request: admin.Forget) -> admin.Forgotten:
    name, person = await _meant_by(kiosk, request.user, request.exact)
    aliases = {name, *map(user_name, request.aliases), *(person.badges if person else ())}
    store, hold, held = kiosk.store, request.hold or kiosk.store.site_settings.hold_log, 0
    try:
        await asyncio.to_thread(kiosk.ledger.erase, name)
    finally:
        kiosk.withdraw(name)
    key, bundle = kiosk.in_service.key, kiosk.in_service.bundle
    remaining = await asyncio.to_thread(kiosk.bundles.erase, name, kiosk.config, key)
    try:
        held = await store.run(lambda db, _: _erase_rows(kiosk, db, name, aliases, person, hold))
        await store.scrub(rebuild=True)
    except StateError as error:
        remaining.append(str(error))
    for path in store.database.damaged_copies():
        if hold:
            remaining.append(f"{path}: kept, since the site holds its records")
        else:
            path.unlink()
    if key and bundle:
        with suppress(EdgesigError):  # the ledger shuts them out of the open bundle too
            await kiosk.switch_to(await asyncio.to_thread(kiosk.bundles.put_in_service, bundle.path, key))
    await store.note_admin(entry(call, "forget", name if hold else None))
    return admin.Forgotten(name, person is not None, remaining, held)


async def _shut_out(kiosk: Kiosk, call: Call, names: list[str]) -> None:
    try:
        await asyncio.to_thread(kiosk.ledger.revoke, names)
    finally:
        for name in names:
            kiosk.withdraw(name)

    def note_badges(db: Connection, now: float) -> None:
        for name in names:
            if (person := kiosk.enrolled(name)) and person.name == name:
                leavers.note(db, name, person.badges)

    with suppress(StateError):
        await kiosk.store.run(note_badges, flush=False)
    await kiosk.store.note_admin(*(entry(call, "revoke", name) for name in names))


async def _meant_by(kiosk: Kiosk, claim: str, exact: bool) -> tuple[str, Person | None]:
    """The name behind a name or badge. To revoke a near miss would leave the real person their access."""
    name, bundle = user_name(claim), kiosk.in_service.bundle
    if person := kiosk.enrolled(name):
        return person.name, person
    if exact or kiosk.ledger.is_revoked(name):
        return name, None
    alike = [each for each in kiosk.ledger.revoked() if _loosely(each) == _loosely(name)]
    with suppress(EdgesigError):  # a damaged bundle must not hold up a withdrawal
        alike += await asyncio.to_thread(_alike_in, bundle, name) if bundle else []
    if alike:
        raise EdgesigError(
            f"{name}: nobody has this name or badge, so nothing was done;"
            f" did you mean {' or '.join(sorted({*alike}))}?",
            Code.AMBIGUOUS_PERSON,
        )
    with suppress(StateError):
        for holder in await kiosk.store.run(lambda db, _: leavers.holders(db, name)):
            return holder or name, None
    return name, None


def _alike_in(bundle: Bundle, claim: str) -> list[str]:
    loose = _loosely(claim)
    return [person.name for person in bundle.people() if loose in map(_loosely, person.aliases)]


def _loosely(text: str) -> str:
    """Without case, accents, punctuation, or what a spreadsheet does to a number."""
    plain = unicodedata.normalize("NFKD", text.casefold().removesuffix(".0"))
    return "".join(filter(str.isalnum, plain)).lstrip("0") or text


def _erase_rows(
    kiosk: Kiosk, db: Connection, name: str, aliases: set[str], person: Person | None, hold: bool
) -> int:
    """Gives the number of entries held."""

    def theirs(found: set[str]) -> set[str]:
        return {name} | {
            each for each in found if name_behind(kiosk, each) == name or not kiosk.enrolled(each)
        }

    aliases = theirs(aliases)
    aliases = theirs(aliases | audit.aliases(db, aliases, person.enrolment if person else None))
    leavers.note(db, None, aliases)
    for alias in aliases:
        for erase in (lockout.clear, lockout.end_streak, history.erase, inks.erase, leavers.erase):
            erase(db, alias)
        if alias != name and kiosk.ledger.is_revoked(alias):
            kiosk.ledger.erase(alias)
    kiosk.ledger.mirror(db)
    if hold:
        return audit.count_naming(db, aliases)
    audit.erase(db, aliases)
    return 0
