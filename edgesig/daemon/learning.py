"""Keeps what matching.learning decides: after the reply, on the state's thread, in one transaction."""

import asyncio
import logging
from collections.abc import Awaitable
from contextlib import suppress
from sqlite3 import Connection

from msgspec.structs import replace

from edgesig.bundle.policy import Grant
from edgesig.daemon.policy.installed import InstalledPolicy
from edgesig.daemon.state.records import HERE, SITE
from edgesig.daemon.state.store import Store
from edgesig.errors import EdgesigError
from edgesig.ink.samples import Ink
from edgesig.ink.trace import signature_points
from edgesig.matching.learning import MAX_LEARNT, is_near_miss, learn, pack_learnt, unpack_learnt
from edgesig.matching.recipe import Recipe
from edgesig.matching.replay import history_entry
from edgesig.matching.template import TemplateArrays
from edgesig.protocol.records import Record, RecordKind

Enrolled = tuple[Recipe, TemplateArrays]  # of one policy

log = logging.getLogger(__name__)


def in_use(learnt: list[Record]) -> list[Record]:
    """Those of one enrolment's learnt signatures that count. The older ones return if these are undone."""
    return [record for record in learnt if record.data][-MAX_LEARNT:]


class Learning:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.policy: InstalledPolicy | None = None
        self._under_way: dict[str, asyncio.Task[None]] = {}

    def is_on_for(self, grant: Grant) -> bool:
        policy = self.policy
        return bool(policy and policy.settings.learning and policy.recipe.learns and grant.template)

    def learnt(self, db: Connection, grant: Grant) -> list[Ink]:
        records = (
            self.store.records(db).find(RecordKind.LEARNT, grant.person) if self.is_on_for(grant) else []
        )
        own = [record for record in records if record.enrolment == grant.enrolment]
        return [unpack_learnt(record.data) for record in in_use(own) if record.data]

    def consider(self, grant: Grant, attempt: str, ink: Awaitable[Ink] | None, failures: int | None) -> None:
        """Learns from a match after so many `failures`, or with None holds a refusal if it came near.

        A replay has no `ink` to keep.
        """
        date = self.store.clock.latest_date
        record = Record(attempt, grant.person, RecordKind.NEAR_MISS, date, grant.enrolment or "")
        task = asyncio.create_task(self._consider(grant, record, ink, failures))
        self._under_way[grant.person] = task
        task.add_done_callback(lambda _: self._under_way.pop(grant.person, None))

    async def settled(self, person: str | None = None) -> None:
        """Waits until all is known of this person's last signature, or of everyone's."""
        if tasks := [task for id, task in self._under_way.items() if person in (None, id)]:
            await asyncio.wait(tasks)

    def vouch(self, db: Connection, grant: Grant, attempt: str) -> bool:
        """Learns a near miss, if the template may move so far."""
        records = self.store.records(db)
        for held in records.find(RecordKind.NEAR_MISS, grant.person):
            if (
                held.id == attempt
                and held.data
                and (enrolled := self._enrolled(grant.person, held.enrolment))
            ):
                record = replace(held, time=self.store.clock.latest_date, vouched=True)
                if self._learn(db, grant, enrolled, record, unpack_learnt(held.data), 0):
                    records.end([held], HERE)
                    return True
        return False

    def adopt(self, db: Connection, learnt: Record) -> None:
        """Takes another door's learnt signature, if it is like the enrolment."""
        with suppress(EdgesigError):
            enrolled = self._enrolled(learnt.person, learnt.enrolment)
            if enrolled and learnt.data and is_near_miss(*enrolled, unpack_learnt(learnt.data)):
                self._keep(db, learnt, SITE)

    def _enrolled(self, person: str, enrolment: str | None) -> Enrolled | None:
        """None unless the policy in service has this enrolment, and learns."""
        policy = self.policy
        grant = policy.grant(person) if policy else None
        if policy and grant and grant.enrolment == enrolment and self.is_on_for(grant):
            return policy.recipe, policy.template(grant)
        return None

    async def _consider(
        self, grant: Grant, record: Record, whole: Awaitable[Ink] | None, failures: int | None
    ) -> None:
        def work(db: Connection, now: float) -> None:
            if ink is None or enrolled is None or self.store.ledger.tombstones.has_left(grant.person):
                return
            if failures is not None:
                self._learn(db, grant, enrolled, record, ink, failures)
            elif is_near_miss(*enrolled, ink):
                self.store.records(db).merge(replace(record, data=pack_learnt(ink)), HERE)

        try:
            ink = await whole if whole else None
            enrolled = self._enrolled(grant.person, grant.enrolment)
            # It always writes, or the next call's wait would tell how near this one came.
            await self.store.run(work, write=True)
        except EdgesigError as error:
            log.warning("a signature was not learnt: %s", error)
        except Exception:
            log.exception("a signature was not learnt")

    def _learn(
        self, db: Connection, grant: Grant, enrolled: Enrolled, record: Record, ink: Ink, failures: int
    ) -> bool:
        learnt = learn(*enrolled, self.learnt(db, grant), ink, failures, record.vouched)
        if learnt:
            self._keep(db, replace(record, kind=RecordKind.LEARNT, data=pack_learnt(learnt[-1])), HERE)
        return bool(learnt)

    def _keep(self, db: Connection, learnt: Record, origin: str) -> None:
        records = self.store.records(db)
        if not (records.merge(learnt, origin) and learnt.vouched and learnt.data):
            return
        # A near miss never matched, so the replay history does not know it yet.
        if (points := signature_points(unpack_learnt(learnt.data))) is not None:
            records.merge(replace(learnt, kind=RecordKind.ACCEPTED, data=history_entry(points)), origin)
