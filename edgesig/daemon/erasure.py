"""Carries out ERASED tombstones: in the policy, bundle files, records, locks and log."""

import asyncio
from collections.abc import Collection, Iterable
from contextlib import suppress
from sqlite3 import Connection

from edgesig.daemon.kiosk import Kiosk
from edgesig.daemon.state import audit, lockout
from edgesig.errors import EdgesigError
from edgesig.names import claim_digest, first_person_id
from edgesig.protocol.tombstones import Tombstone, Withdrawn


async def finish_erasures(kiosk: Kiosk) -> tuple[list[str], int]:
    """Tells of each copy that remains, and counts the log's entries that are held. It can be tried again."""
    erasures = kiosk.ledger.unfinished_erasures()
    if not erasures:
        return [], 0
    store, people, held = kiosk.store, {erasure.key for erasure in erasures}, 0
    kept = {erasure.key for erasure in erasures if erasure.hold or store.site_settings.hold_log}

    def erase_rows(db: Connection, now: float) -> int:
        for person in people:
            store.records(db).erase(person)
            lockout.clear(db, person)
        kiosk.ledger.mirror(db)
        audit.erase(db, people - kept, _logged_as(kiosk, db, erasures, people - kept))
        return audit.count_naming(db, kept, _logged_as(kiosk, db, erasures, kept))

    remaining = []
    try:
        held = await store.run(erase_rows)
        await store.scrub(rebuild=True)
        if policy := kiosk.in_service.policy:
            policy.narrowing.forget(people)
            await asyncio.to_thread(policy.narrowing.save)
        for path in [] if kept else store.database.damaged_copies():
            path.unlink()
    except (EdgesigError, OSError) as error:
        remaining.append(str(error))
    key = kiosk.in_service.key
    remaining += await asyncio.to_thread(kiosk.bundles.erase, people, kiosk.config, key)
    if key and kiosk.in_service.policy:
        with suppress(EdgesigError):  # it only counts the people again
            await kiosk.switch_to(await asyncio.to_thread(kiosk.bundles.open, key))
    if not remaining:
        await asyncio.to_thread(kiosk.ledger.finish_erasures, erasures)
    copies = store.database.damaged_copies() if kept else []
    return remaining + [f"{path}: kept, since the site holds its records" for path in copies], held


def logged_aliases(
    kiosk: Kiosk,
    db: Connection,
    people: Collection[str],
    aliases: Collection[str],
    enrolments: Iterable[str | None],
) -> set[str]:
    """The names and badges under which the log may hold these people, less any that others now have.

    `aliases` are the digests of those that are known already.
    """

    def is_free(text: str) -> bool:
        grant = kiosk.enrolled(text)
        return grant is None or grant.person in people

    names = {
        text
        for text in audit.names_without_ids(db)
        if first_person_id(text) in people or (claim_digest(text) in aliases and is_free(text))
    }
    return names | set(filter(is_free, audit.aliases(db, people, names, list(enrolments))))


def _logged_as(kiosk: Kiosk, db: Connection, erasures: list[Tombstone], people: set[str]) -> set[str]:
    if not people:
        return set()
    aliases = {alias for erasure in erasures if erasure.key in people for alias in erasure.aliases}
    enrolments = [t.key for t in kiosk.ledger.tombstones.of_kind(Withdrawn.ENROLMENT) if t.person in people]
    return logged_aliases(kiosk, db, people, aliases, enrolments)
