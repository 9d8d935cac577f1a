"""What people are asked to sign for, and what came of it."""

import logging
import secrets
import time
from contextlib import suppress
from enum import StrEnum, auto
from pathlib import Path
from typing import Annotated

import msgspec

from edgesig.errors import EdgesigError
from edgesig.names import badge_name, user_name
from edgesig.private import remove_partials, write_private
from edgesig.protocol.verifier import Sample
from edgesig.web.terminal.addresses import Role

FILE_NAME = "transactions.json"
MAX_REFERENCE = 256
MAX_TEXT = 2000
KEPT_SECONDS = 3600
KEPT_COUNT = 100

log = logging.getLogger(__name__)


class Order(msgspec.Struct, forbid_unknown_fields=True):
    user: str
    reference: Annotated[str, msgspec.Meta(max_length=MAX_REFERENCE)] | None = None
    text: Annotated[str, msgspec.Meta(max_length=MAX_TEXT)] = ""

    def __post_init__(self) -> None:
        try:
            self.user = user_name(self.user)
        except EdgesigError as error:
            raise ValueError(f"user: {error}") from None
        self.text = self.text.strip()


class TransactionStatus(StrEnum):
    WAITING = auto()
    MATCH = auto()
    NO_MATCH = auto()
    NOT_ENROLLED = auto()
    CANCELLED = auto()
    TIMEOUT = auto()


def new_token() -> str:
    return secrets.token_hex(8)


class Transaction(msgspec.Struct):
    order: Order
    source: Role
    id: str = msgspec.field(default_factory=new_token)
    status: TransactionStatus = TransactionStatus.WAITING
    turn: str = ""
    time: float = msgspec.field(default_factory=time.time)  # of the last change
    failures: int = 0
    attempt: str | None = None
    user: str | None = None  # who signed
    receipt: str | None = None
    collected: bool = False
    name: str | None = None  # whom the order's name or badge stands for, once the daemon has said
    person: str | None = None  # their id

    @property
    def public_name(self) -> str:
        """What a screen may show. Never the claim, which may be a badge or something typed by mistake."""
        return self.user or self.name or ""

    def is_for_same_person(self, other: "Transaction") -> bool:
        """People may share a name and have several badges, so their ids decide where both are known."""
        if self.person and other.person:
            return self.person == other.person
        ours, theirs = self.order.user, other.order.user
        return ours == theirs or (badge_name(ours).isdigit() and badge_name(ours) == badge_name(theirs))

    @property
    def is_bare(self) -> bool:
        """Only a name, so that nothing is lost if another takes its place."""
        return self.source is not Role.TILL and not (self.order.reference or self.order.text)

    @property
    def is_owed(self) -> bool:
        return self.source is Role.TILL and not self.collected


class Book:
    """The recent transactions, oldest first. They outlast a restart, but their ink never reaches the disk."""

    def __init__(self, state: Path) -> None:
        self._path = state / FILE_NAME
        self.transactions: list[Transaction] = []
        self.inks: dict[str, list[Sample]] = {}
        remove_partials(self._path)
        try:
            self.transactions = msgspec.json.decode(self._path.read_bytes(), type=list[Transaction])
        except FileNotFoundError:
            pass
        except msgspec.DecodeError as error:
            log.warning("%s: %s; starting without the recent transactions", self._path, error)

    def find(self, id: str) -> Transaction | None:
        return next((each for each in self.transactions if each.id == id), None)

    def save(self) -> None:
        """A full disk does not close the counter: the daemon's log has the receipts."""
        try:
            write_private(self._path, msgspec.json.encode(self.transactions))
        except OSError as error:
            log.error("%s: %s; a restart will lose the recent transactions", self._path, error.strerror)
            with suppress(OSError):
                self._path.unlink()  # or it would hand out again what has been collected

    def prune(self) -> bool:
        """Forgets old names and receipts. True if there were any."""
        latest = {each.id for each in self.transactions[-KEPT_COUNT:]}
        kept = [
            each
            for each in self.transactions
            if each.status is TransactionStatus.WAITING
            or (abs(time.time() - each.time) < KEPT_SECONDS and (each.id in latest or each.is_owed))
        ]
        if len(kept) == len(self.transactions):
            return False
        self.transactions = kept
        self.inks = {id: ink for id, ink in self.inks.items() if self.find(id)}
        self.save()
        return True
