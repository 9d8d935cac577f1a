"""What the two interfaces share: settings, pad, stored state and the bundle in service."""

import asyncio
import logging
from contextlib import suppress

from edgesig.bundle.reader import Bundle
from edgesig.daemon.bundles import BundleStore, InService
from edgesig.daemon.config import MAX_TIMEOUT_SECONDS, Config
from edgesig.daemon.pad.capture import Capture
from edgesig.daemon.pad.pad import Pad
from edgesig.daemon.rpc.peers import Access
from edgesig.daemon.state.ledger import Ledger
from edgesig.daemon.state.store import Store
from edgesig.errors import EdgesigError
from edgesig.matching.matcher import check_channels
from edgesig.names import user_name
from edgesig.protocol.varlink import VarlinkError, invalid
from firmware_io.spec import parse_pen

log = logging.getLogger(__name__)


class Kiosk:
    def __init__(self, config: Config) -> None:
        self.config = config
        self.access = Access(config)
        self.pad = Pad(config.pen)
        self.ledger = Ledger(config.state / "ledger")
        self.store = BundleStore(config.state, self.ledger)
        self.in_service = self.store.load(config)
        self.records = Store(config.state, self.ledger, config.policy)
        self.signing: dict[str, Capture | None] = {}  # who has an attempt in progress; None at a terminal
        self.changing = asyncio.Lock()  # held to change bundles or revocations

    @property
    def bundle(self) -> Bundle:
        if self.in_service.bundle is None:
            raise EdgesigError(self.in_service.problem)
        return self.in_service.bundle

    def admissible(self, claim: str) -> str:
        """The name behind a name or badge, if that person may sign here."""
        name = self.bundle.resolve(claim)
        if name is None or self.ledger.is_revoked(name) or self.ledger.is_revoked(user_name(claim)):
            raise VarlinkError("NotEnrolled", user=claim)
        return name

    def enrolled_name(self, claim: str) -> str | None:
        """Revoked or not. None also if the bundle cannot tell."""
        with suppress(EdgesigError):
            return self.bundle.resolve(claim)
        return None

    def timeout(self, given: float | None) -> float:
        if given is not None and not 0 <= given <= MAX_TIMEOUT_SECONDS:
            raise invalid("timeout")
        return self.config.timeout if given is None else given

    def end_attempt(self, user: str) -> None:
        if turn := self.signing.get(user):
            turn.fail(VarlinkError("NotEnrolled", user=user))

    def switch_to(self, in_service: InService) -> None:
        """An attempt in progress goes on, with the template that it has read."""
        self.in_service.close()
        self.in_service = in_service
        self.announce()

    def announce(self) -> None:
        if bundle := self.in_service.bundle:
            log.info("serving %s, sequence %d", bundle.path, bundle.sequence)
        else:
            log.warning("no bundle: %s", self.in_service.problem)

    async def reload(self, config: Config) -> None:
        """All of it, or nothing."""
        for setting in ("socket", "admin_socket", "socket_group", "state"):
            if getattr(config, setting) != getattr(self.config, setting):
                raise EdgesigError(f"a new {setting} needs a restart")
        access = Access(config)
        parse_pen(config.pen)
        async with self.changing:
            in_service = await asyncio.to_thread(self.store.load, config)
            if self.in_service.bundle and not in_service.bundle:
                raise EdgesigError(in_service.problem)
            self.config, self.access, self.records.policy = config, access, config.policy
            self.pad.use(config.pen)
            self.switch_to(in_service)

    def problems(self) -> list[str]:
        found = [self.in_service.problem, self.records.problem, self.pad.problem]
        if self.in_service.bundle and self.pad.pen:
            try:
                check_channels(self.bundle.recipe, self.pad.pen.channels)
            except EdgesigError as error:
                found.append(str(error))
        return [problem for problem in found if problem]

    def close(self) -> None:
        self.records.close()
        self.in_service.close()
