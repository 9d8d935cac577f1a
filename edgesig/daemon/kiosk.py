"""What the two interfaces share: settings, pad, stored state and the bundle in service."""

import asyncio
import logging
import time
from contextlib import suppress
from sqlite3 import Connection

from edgesig.bundle.contents import Person
from edgesig.bundle.reader import Bundle
from edgesig.daemon.bundles import BundleStore, InService
from edgesig.daemon.config import NO_PEN, Config
from edgesig.daemon.learning import Learning
from edgesig.daemon.pad.capture import Capture
from edgesig.daemon.pad.pad import Pad, check_pen
from edgesig.daemon.rpc.peers import Access, Peer
from edgesig.daemon.state.errors import StateError
from edgesig.daemon.state.store import Store
from edgesig.errors import Code, EdgesigError
from edgesig.matching.matcher import check_channels
from edgesig.names import user_name
from edgesig.protocol.errors import InvalidParameter, NotEnrolled
from edgesig.protocol.verifier import MAX_TIMEOUT_SECONDS

MAX_STANDING = 256

log = logging.getLogger(__name__)


class Kiosk:
    def __init__(self, config: Config) -> None:
        self.config = config
        self.access = Access(config)
        self.pad = Pad(config.pen)
        self.store = Store(config.state, config.policy)
        self.ledger = self.store.ledger
        self.bundles = BundleStore(config.state, self.ledger)
        self.in_service = self.bundles.load(config)
        self.learning = Learning(self.store)
        self.signing: dict[str, Capture | None] = {}  # who has an attempt in progress; None off the pad
        self.standing: dict[str, tuple[Person, bool]] = {}  # recent matches by attempt, and whether by PIN
        self.changing = asyncio.Lock()  # held to change bundles or revocations
        self.serves_terminal = self.serves_pad = False  # as callers have shown so far

    @property
    def bundle(self) -> Bundle:
        if self.in_service.bundle is None:
            assert self.in_service.problem
            raise EdgesigError(self.in_service.problem, self.in_service.problem.code)
        return self.in_service.bundle

    def is_admin(self, peer: Peer) -> bool:
        return peer.uid in self.access.admins

    def enrolled(self, claim: str) -> Person | None:
        """Revoked or not. None also if the bundle cannot tell."""
        with suppress(EdgesigError):
            return self.bundle.find(claim)
        return None

    def admissible(self, claim: str) -> Person:
        """The person behind a name or badge, if they may come in now."""
        person = self.bundle.find(claim)
        if person is None or self.why_shut_out(person, claim):
            raise NotEnrolled(claim)
        return person

    def why_shut_out(self, person: Person, claim: str) -> str | None:
        if self.ledger.is_revoked(person.name) or self.ledger.is_revoked(user_name(claim)):
            return "revoked"
        if self.has_passed(person.valid_until):
            return "expired"
        return "not_yet" if person.valid_from is not None and time.time() < person.valid_from else None

    def has_passed(self, date: float | None) -> bool:
        return date is not None and self.store.clock.latest_date >= date

    def timeout(self, given: float | None) -> float:
        if given is not None and not 0 <= given <= MAX_TIMEOUT_SECONDS:
            raise InvalidParameter("timeout")
        return self.config.timeout if given is None else given

    def note_match(self, attempt: str, person: Person, by_pin: bool) -> None:
        self.standing[attempt] = Person(person.name, pin=person.pin), by_pin
        if len(self.standing) > MAX_STANDING:
            del self.standing[next(iter(self.standing))]

    def stands(self, attempt: str) -> bool:
        with suppress(KeyError, EdgesigError):
            then, by_pin = self.standing[attempt]
            now = self.admissible(then.name)
            pin_holds = now.pin and now.pin == then.pin and not self.has_passed(now.pin.until)
            return now.name == then.name and bool(pin_holds if by_pin else now.signs)
        return False

    def withdraw(self, user: str) -> None:
        """Ends what a person has under way."""
        self.standing = {attempt: match for attempt, match in self.standing.items() if match[0].name != user}
        if capture := self.signing.get(user):
            capture.fail(NotEnrolled(user))

    async def switch_to(self, in_service: InService) -> None:
        """An attempt in progress goes on, with the template that it has read."""
        self.in_service.close()
        self.in_service = in_service
        self.standing = {attempt: match for attempt, match in self.standing.items() if self.stands(attempt)}
        await self.meet_bundle()
        self.announce()

    async def meet_bundle(self) -> None:
        """Brings the stored state into line with the bundle in service."""
        self.learning.bundle = bundle = self.in_service.bundle
        if bundle is None:
            return
        self.store.site_settings = bundle.settings

        def work(db: Connection, now: float) -> bool:
            return self.store.clock.meet_bundle(db, bundle.made) and self.learning.drop_outdated(db, bundle)

        with suppress(StateError):  # it is among the problems
            if await self.store.run(work):
                await self.store.scrub()

    def announce(self) -> None:
        if bundle := self.in_service.bundle:
            log.info("serving %s, sequence %d", bundle.path, bundle.sequence)
        else:
            log.warning("no bundle: %s", self.in_service.problem)

    async def reload(self, config: Config) -> None:
        """All of it, or nothing. The caller holds `changing`."""
        for setting in ("socket", "admin_socket", "socket_group", "state"):
            if getattr(config, setting) != getattr(self.config, setting):
                raise EdgesigError(f"a new {setting} needs a restart")
        access = Access(config)
        check_pen(config.pen)
        in_service = await asyncio.to_thread(self.bundles.load, config)
        if self.in_service.bundle and in_service.problem:
            raise in_service.problem
        self.config, self.access, self.store.policy = config, access, config.policy
        self.pad.use(config.pen)
        await self.switch_to(in_service)

    @property
    def needs_pen(self) -> bool:
        """A counter that never had a pad is not out of order for the lack of one."""
        if self.pad.spec != "auto":
            return self.pad.spec != NO_PEN
        return self.pad.ever_had_pen or self.serves_pad or not (self.serves_terminal or self.config.terminals)

    def problems(self, pad: bool) -> list[EdgesigError]:
        found: list[EdgesigError | None] = [self.in_service.problem, self.store.problem]
        if pad and self.pad.pen is None:
            found.append(EdgesigError(self.pad.problem, Code.NO_PEN))
        elif pad and self.pad.pen and self.in_service.bundle:
            try:
                check_channels(self.bundle.recipe, self.pad.pen.channels)
            except EdgesigError as error:
                found.append(EdgesigError(error, Code.PEN_LACKS_CHANNEL))
        return [problem for problem in found if problem]

    def close(self) -> None:
        self.store.close()
        self.in_service.close()
