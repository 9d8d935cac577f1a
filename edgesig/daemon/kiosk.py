"""What the two interfaces share: settings, pad, stored state and the policy in service."""

import asyncio
import logging
from contextlib import suppress
from dataclasses import dataclass
from sqlite3 import Connection

from edgesig.bundle.policy import Grant
from edgesig.daemon.admission import Admission, RefusalReason
from edgesig.daemon.bundles import BundleStore, InService
from edgesig.daemon.config import NO_PEN, Config
from edgesig.daemon.learning import Learning
from edgesig.daemon.pad.capture import PadCapture
from edgesig.daemon.pad.pad import Pad, check_pen
from edgesig.daemon.policy.installed import InstalledPolicy
from edgesig.daemon.rpc.peers import Peer, PeerRights
from edgesig.daemon.state.errors import StateError
from edgesig.daemon.state.store import Store
from edgesig.errors import Code, EdgesigError
from edgesig.matching.matcher import check_channels
from edgesig.protocol.errors import InvalidParameter, NotEnrolled
from edgesig.protocol.verifier import MAX_TIMEOUT_SECONDS

MAX_STANDING = 256
RETRY_SECONDS = 5

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Claimant:
    """Whom an attempt is for, and the credentials on which it rests."""

    claim: str
    person: str
    badge: str | None
    enrolment: str | None = None  # for a signature
    pin: str | None = None  # its id, once it has matched


class Kiosk:
    def __init__(self, config: Config) -> None:
        self.config = config
        self.access = PeerRights(config)
        self.pad = Pad(config.pen)
        self.store = Store(config.state, config)
        self.ledger = self.store.ledger
        self.bundles = BundleStore(config.state, self.ledger)
        self.in_service = self.bundles.load(config)
        self.learning = Learning(self.store)
        self.signing: dict[str, tuple[Claimant, PadCapture | None]] = {}  # attempts in progress, by person
        self.standing: dict[str, Claimant] = {}  # recent matches, by attempt
        self.changing = asyncio.Lock()  # held to change the policy or the tombstones
        self.held_up = asyncio.Event()  # wakes `keep_trying`
        self.serves_terminal = self.serves_pad = False  # as callers have shown so far

    @property
    def policy(self) -> InstalledPolicy:
        if self.in_service.policy is None:
            assert self.in_service.problem
            raise EdgesigError(self.in_service.problem, self.in_service.problem.code)
        return self.in_service.policy

    @property
    def admission(self) -> Admission:
        return Admission(self.policy, self.ledger.tombstones, self.store.clock)

    def is_admin(self, peer: Peer) -> bool:
        return peer.uid in self.access.admins

    def may_use_admin_socket(self, peer: Peer) -> bool:
        return self.is_admin(peer) or peer.uid in self.access.enrollers

    def enrolled(self, claim: str) -> Grant | None:
        """As it was signed, withdrawn or not. None also if the policy cannot tell."""
        with suppress(EdgesigError):
            return self.policy.find(claim)
        return None

    def name_of(self, person: str) -> str | None:
        """Also of someone who has left, unless they were erased."""
        grant = self.enrolled(person)
        return grant.name if grant else self.ledger.tombstones.name_of(person)

    def decide(self, claimant: Claimant) -> Grant | RefusalReason:
        """The person's grant as it stands now, if that still holds the claimant's credentials."""
        signed = self.policy.grant(claimant.person)
        grant = self.admission.decide(signed, claimant.badge) if signed else RefusalReason.REVOKED
        if isinstance(grant, RefusalReason):
            return grant
        pin = grant.pin.id if grant.pin and not self.has_passed(grant.pin.until) else None
        holds = claimant.enrolment in (None, grant.enrolment) and claimant.pin in (None, pin)
        return grant if holds else RefusalReason.REVOKED

    def admits(self, claimant: Claimant) -> bool:
        with suppress(EdgesigError):
            return isinstance(self.decide(claimant), Grant)
        return False

    def has_passed(self, date: float | None) -> bool:
        return date is not None and self.store.clock.latest_date >= date

    def timeout(self, given: float | None) -> float:
        if given is not None and not 0 <= given <= MAX_TIMEOUT_SECONDS:
            raise InvalidParameter("timeout")
        return self.config.timeout if given is None else given

    def note_match(self, attempt: str, claimant: Claimant) -> None:
        self.standing[attempt] = claimant
        if len(self.standing) > MAX_STANDING:
            del self.standing[next(iter(self.standing))]

    def stands(self, attempt: str) -> bool:
        return attempt in self.standing and self.admits(self.standing[attempt])

    def end_what_is_withdrawn(self) -> None:
        """Ends the attempts and the matches of those who may no longer come in."""
        self.standing = {attempt: who for attempt, who in self.standing.items() if self.admits(who)}
        for claimant, capture in self.signing.values():
            if capture and not self.admits(claimant):
                capture.fail(NotEnrolled(claimant.claim))

    async def switch_to(self, in_service: InService) -> None:
        """An attempt in progress goes on with the template that it has read, unless it has lost its grant."""
        old, new = self.in_service.policy, in_service.policy
        if old and new and old.narrowing.path == new.narrowing.path:
            new.narrowing = old.narrowing  # which may not have reached the disk
        self.in_service.close()
        self.in_service = in_service
        self.held_up.set()
        await self.meet_policy()

    async def meet_policy(self) -> None:
        """Brings the tombstones and the stored state into line with the policy in service."""
        self.learning.policy = policy = self.in_service.policy
        if policy:
            self.ledger.readmit(policy.readmitted)
            self.store.site_settings = policy.settings
        self.end_what_is_withdrawn()
        if policy is None:
            return

        def work(db: Connection, now: float) -> bool:
            self.ledger.lift(policy.readmitted)
            self.ledger.mirror(db)
            return self.store.clock.meet_policy(db, policy.made) and self._drop_outdated(db, policy)

        with suppress(StateError):  # it is among the problems
            if await self.store.run(work):
                await self.store.scrub()

    def announce(self) -> None:
        if policy := self.in_service.policy:
            log.info("serving %s, sequence %d", policy.path, policy.sequence)
        else:
            log.warning("no bundle: %s", self.in_service.problem)

    def check_config(self, config: Config) -> None:
        """Raises if the running daemon could not take these settings."""
        for setting in ("socket", "admin_socket", "socket_group", "state"):
            if getattr(config, setting) != getattr(self.config, setting):
                raise EdgesigError(f"a new {setting} needs a restart")
        PeerRights(config)
        check_pen(config.pen)

    def use_config(self, config: Config) -> None:
        self.config, self.access, self.store.settings = config, PeerRights(config), config
        self.pad.use(config.pen)

    async def reload(self, config: Config) -> None:
        """All of it, or nothing. The caller holds `changing`."""
        self.check_config(config)
        in_service = await asyncio.to_thread(self.bundles.load, config)
        if self.in_service.policy and in_service.problem:
            raise in_service.problem
        self.use_config(config)
        await self.switch_to(in_service)
        self.announce()

    async def keep_trying(self) -> None:
        """Does what a full disk has held up, once there is room. Otherwise it sleeps."""
        while True:
            while not self._is_held_up:
                self.held_up.clear()
                await self.held_up.wait()
            await asyncio.sleep(RETRY_SECONDS)
            async with self.changing:
                with suppress(EdgesigError, OSError):
                    await asyncio.to_thread(self.ledger.save)
                    if self.in_service.policy:
                        await asyncio.to_thread(self.policy.narrowing.save)
                    else:
                        await self.switch_to(await asyncio.to_thread(self.bundles.load, self.config))

    @property
    def has_unsaved_withdrawals(self) -> bool:
        policy = self.in_service.policy
        return not self.ledger.is_saved or bool(policy and not policy.narrowing.is_saved)

    @property
    def _is_held_up(self) -> bool:
        return self.has_unsaved_withdrawals or isinstance(self.in_service.problem, StateError)

    @property
    def language(self) -> str:
        """For the pad's screen."""
        return self.store.site_settings.language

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
        elif pad and self.pad.pen and self.in_service.policy:
            try:
                check_channels(self.policy.recipe, self.pad.pen.channels)
            except EdgesigError as error:
                found.append(EdgesigError(error, Code.PEN_LACKS_CHANNEL))
        return [problem for problem in found if problem]

    def close(self) -> None:
        self.store.close()
        self.in_service.close()

    def _drop_outdated(self, db: Connection, policy: InstalledPolicy) -> bool:
        """Erases the ink that the policy has no more use for, and the history of those whom it lacks.

        Their failures and locks stay, or a forger would start afresh when they come back.
        """
        records, changes = self.store.records(db), db.total_changes
        for person in records.people():
            with suppress(EdgesigError):  # a damaged grant says nothing about its person
                if grant := policy.grant(person):
                    records.erase_ink(person, but_of=grant.enrolment if policy.settings.learning else None)
                else:
                    records.erase_signatures(person)
        return db.total_changes != changes
