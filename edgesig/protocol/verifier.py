"""Verifies handwritten signatures. Open a door on the state `match`, and on nothing else."""

from enum import StrEnum, auto
from typing import Annotated

import msgspec
from msgspec import field

from edgesig.protocol import errors
from edgesig.protocol.messages import Empty, Message, Method, Problem, R
from edgesig.protocol.varlink import VERIFIER

MAX_SAMPLES = 10_000
MAX_TIMEOUT_SECONDS = 300

Digest = Annotated[str, msgspec.Meta(pattern=r"\A[0-9a-f]{64}\Z")]


class VerifierMethod(Method[R], frozen=True):
    interface = VERIFIER


ERRORS = (
    errors.NotEnrolled,
    errors.PinOnly,
    errors.Locked,
    errors.Busy,
    errors.RequestReused,
    errors.PenUnavailable,
)


class State(StrEnum):
    READY = auto()
    WRITING = auto()
    MATCH = auto()
    NO_MATCH = auto()
    RETRY = auto()
    TIMEOUT = auto()


class Sample(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True, gc=False):
    """Seconds, any one unit of length, and pressure from 0 to 1."""

    t: float
    x: float
    y: float
    down: bool
    pressure: float | None = None


class Answer(Message, frozen=True, omit_defaults=True):
    state: State
    reason: str | None = None
    ink: list[Sample] | None = None
    attempt: str | None = None  # names the log's entry
    user: str | None = None  # this and all that follows come only with a match
    receipt: str | None = None
    person: str | None = None  # the id of `user`
    signer: str | None = None  # equal for two people who were enrolled from the same signatures


class Verify(VerifierMethod[Answer], frozen=True):
    """Takes one signature from the pad. `user` is a name or a badge; `timeout` bounds the wait for first ink.

    With `more`, the states `ready` and `writing` come before the final one. `ink` is for terminals only.
    A badge may be in any of its spellings, so `swiped` changes nothing.
    """

    user: str
    timeout: float | None = None
    ink: bool = False
    reference: str | None = None
    swiped: bool = False
    text_sha256: Digest | None = None


class VerifyInk(VerifierMethod[Answer], frozen=True):
    """Judges a signature that a terminal captured itself. A repeated `request` gets its first answer.

    `text_sha256` stands for the words that the person was shown. It goes into the receipt.
    """

    user: str
    samples: list[Sample]
    request: str | None = None
    reference: str | None = None
    text_sha256: Digest | None = None


class VerifyPin(VerifierMethod[Answer], frozen=True):
    """Judges a PIN, under the same lockout as signatures."""

    user: str
    pin: str
    swiped: bool = False


class Checked(Message, frozen=True, omit_defaults=True):
    user: str | None = None  # the person's name, for terminals only
    person: str | None = None  # and their id


class Check(VerifierMethod[Checked], frozen=True):
    """Gives the error that an attempt would meet now, if any, and charges nobody.

    Without `user` it checks only the kiosk, and without `pad` the pen does not count.
    """

    user: str | None = None
    pad: bool = False
    swiped: bool = False


class Standing(Message, frozen=True):
    stands: bool


class Stands(VerifierMethod[Standing], frozen=True):
    """Whether a recent match still holds: no restart since, and its person's access was never withdrawn."""

    attempt: str


class DoorEvent(StrEnum):
    UNLOCKED = auto()
    PASSED_ON = auto()
    EXIT = auto()
    OPENED = auto()
    NEVER_OPENED = auto()
    HELD = auto()
    FORCED = auto()
    CLOSED = auto()
    TAMPER = auto()
    TAMPER_ENDED = auto()


class LogDoor(VerifierMethod[Empty], frozen=True):
    """Logs what the door did `ago` seconds ago, under the names of the one or two matches in `attempts`.

    With `found`, a controller that has just started tells how it found the door. That is logged only if it
    begins or ends an alarm.
    """

    event: DoorEvent
    attempts: list[str] = field(default_factory=list)
    ago: float = 0
    found: bool = False


class Opening(Message, frozen=True):
    """An order to release the lock. It is void after `deadline`, by the kiosk's monotonic clock."""

    ticket: str
    deadline: float


class Orders(Message, frozen=True, omit_defaults=True):
    """`alarm` asks for the alarm line, and with `audible` for the buzzer too."""

    opening: Opening | None = None
    alarm: bool = False
    audible: bool = False


class AwaitOrders(VerifierMethod[Orders], frozen=True):
    """A controller calls this over and over. It returns after two seconds, or as soon as there is an order.

    `faults` are those of the controller's own parts. `opened` is the ticket of the last opening that it made.
    `never_opens` is the reason, if this door may not be opened by `Open`.
    """

    faults: list[Problem] = field(default_factory=list)
    opened: str | None = None
    never_opens: str | None = None
