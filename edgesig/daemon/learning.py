"""Keeps what matching.learning decides: after the reply, on the state's thread, in one transaction."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Sequence
from contextlib import suppress
from sqlite3 import Connection

from msgspec.structs import replace

from edgesig.bundle.contents import Person
from edgesig.bundle.reader import Bundle
from edgesig.daemon.state import history, inks
from edgesig.daemon.state.store import Store
from edgesig.errors import EdgesigError
from edgesig.ink.samples import Ink
from edgesig.ink.trace import signature_points
from edgesig.matching.learning import is_near_miss, learn, pack_learnt, unpack_learnt
from edgesig.matching.replay import history_entry
from edgesig.protocol.admin import InkState, KeptInk

log = logging.getLogger(__name__)


class Learning:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.bundle: Bundle | None = None
        self._under_way: dict[str, asyncio.Task[None]] = {}

    def kept(self, db: Connection, person: Person) -> list[KeptInk]:
        if not self.is_on_for(person):
            return []
        found = inks.of_user(db, self.store.keys.ink_cipher, person.name)
        return [kept for kept in found if kept.enrolment == person.enrolment]

    def learnt(self, db: Connection, person: Person) -> list[Ink]:
        return [unpack_learnt(kept.ink) for kept in self.kept(db, person) if kept.in_use and kept.ink]

    def is_on_for(self, person: Person) -> bool:
        return bool(
            self.bundle and self.bundle.settings.learning and self.bundle.recipe.learns and person.signs
        )

    def consider(
        self, person: Person, attempt: str, ink: Awaitable[Ink] | None, failures: int | None
    ) -> None:
        """Learns from a match after so many `failures`, or with None holds a refusal if it came near.

        A replay has no `ink` to keep.
        """
        kept = KeptInk(attempt, person.name, person.enrolment, time.time(), InkState.HELD)
        task = self._under_way[person.name] = asyncio.create_task(self._consider(person, kept, ink, failures))
        task.add_done_callback(lambda _: self._under_way.pop(person.name, None))

    async def settled(self, user: str | None = None) -> None:
        """Waits until all is known of this person's last signature, or of everyone's."""
        if tasks := [task for name, task in self._under_way.items() if user in (None, name)]:
            await asyncio.wait(tasks)

    def vouch(self, db: Connection, now: float, person: Person, attempt: str) -> bool:
        for kept in self.kept(db, person):
            if kept.attempt == attempt and kept.ink:
                confirmed = replace(kept, time=time.time(), vouched=True)
                return self._learn(db, now, person, confirmed, unpack_learnt(kept.ink), 0)
        return False

    def teach(
        self, db: Connection, now: float, person: Person, offered: Sequence[KeptInk], outdated: Sequence[str]
    ) -> list[str]:
        """Gives the attempts that it refused."""
        inks.retire(db, person.name, outdated)
        own = {kept.attempt: kept for kept in self.kept(db, person)}
        listed = {kept.attempt for kept in offered}
        newest = [kept for kept in own.values() if kept.in_use and kept.attempt not in listed]
        refused = []
        for kept in [*offered, *newest]:
            known = own.get(kept.attempt)
            if known and known.state is InkState.LEARNT and known.ink:
                self._keep(db, now, known)
            elif not (known and known.state is InkState.UNDONE) and self._is_plausible(person, kept):
                self._keep(db, now, replace(kept, user=person.name, state=InkState.LEARNT))
            else:
                refused.append(kept.attempt)
        return refused

    def drop_outdated(self, db: Connection, bundle: Bundle) -> bool:
        """Erases the ink of those whom this bundle lacks or has enrolled anew, or with learning off, all."""
        changes = db.total_changes
        for user, enrolment in inks.enrolments(db):
            with suppress(EdgesigError):  # a damaged record says nothing about its person
                if not (bundle.settings.learning and _holds(bundle, user, enrolment)):
                    inks.erase(db, user, enrolment)
        return db.total_changes != changes

    async def _consider(
        self, person: Person, kept: KeptInk, whole: Awaitable[Ink] | None, failures: int | None
    ) -> None:
        def work(db: Connection, now: float) -> None:
            if ink is None or self.store.ledger.is_revoked(person.name) or not self.is_on_for(person):
                return
            if failures is not None:
                self._learn(db, now, person, kept, ink, failures)
            elif self.bundle and is_near_miss(self.bundle.recipe, person.template(), ink):
                self._keep(db, now, replace(kept, ink=pack_learnt(ink)))

        try:
            ink = await whole if whole else None
            current = self.bundle and _holds(self.bundle, person.name, person.enrolment)
            # It always writes, or the next call's wait would tell how near this one came.
            await self.store.run(work if current else lambda db, now: None, write=True)
        except EdgesigError as error:
            log.warning("a signature was not learnt: %s", error)
        except Exception:
            log.exception("a signature was not learnt")

    def _learn(
        self, db: Connection, now: float, person: Person, kept: KeptInk, ink: Ink, failures: int
    ) -> bool:
        assert self.bundle
        learnt = learn(
            self.bundle.recipe, person.template(), self.learnt(db, person), ink, failures, kept.vouched
        )
        if learnt:
            self._keep(db, now, replace(kept, state=InkState.LEARNT, ink=pack_learnt(learnt[-1])))
        return bool(learnt)

    def _is_plausible(self, person: Person, kept: KeptInk) -> bool:
        if self.bundle and kept.ink and kept.enrolment == person.enrolment and self.is_on_for(person):
            with suppress(EdgesigError):
                return is_near_miss(self.bundle.recipe, person.template(), unpack_learnt(kept.ink))
        return False

    def _keep(self, db: Connection, now: float, kept: KeptInk) -> None:
        inks.add(db, self.store.keys.ink_cipher, kept, now)
        # A near miss never matched, so the replay history does not know it yet.
        if kept.vouched and kept.ink and (points := signature_points(unpack_learnt(kept.ink))) is not None:
            history.remember(db, kept.user, history_entry(points))


def _holds(bundle: Bundle, user: str, enrolment: str) -> bool:
    person = bundle.find(user)
    return person is not None and (person.name, person.enrolment) == (user, enrolment)
