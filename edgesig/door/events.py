"""What the state machine is told, and what it asks."""

from dataclasses import dataclass, field
from enum import Enum, auto
from string import digits

from edgesig.door.badges import Badge, Swipe
from edgesig.protocol.verifier import DoorEvent

CLEAR, ENTER = "*", "#"
_KEY_OF_NIBBLE = {f"{code:04b}": key for code, key in enumerate(digits + CLEAR + ENTER)}
# A Wiegand keypad sends a key as its four bits, alone or after their complement.
KEY_FRAMES = _KEY_OF_NIBBLE | {f"{int(bits, 2) ^ 15:04b}{bits}": key for bits, key in _KEY_OF_NIBBLE.items()}


@dataclass(frozen=True)
class Key:
    """A digit, CLEAR or ENTER."""

    character: str = field(repr=False)


@dataclass(frozen=True)
class InputChange:
    """The exit button is pressed, or the door is open. The first of each tells how it was found."""

    name: str
    active: bool


@dataclass(frozen=True)
class Condition:
    """How one part is: a reader, the panel or the daemon."""

    part: str
    problem: str | None = None


# Questions compare by identity, so that an answer fits only the very question that it was given to.
@dataclass(frozen=True, eq=False)
class CheckSignature:
    badge: Badge


@dataclass(frozen=True, eq=False)
class CheckPin:
    badge: Badge
    pin: str = field(repr=False)


@dataclass(frozen=True, eq=False)
class CheckStanding:
    """Whether an earlier match still holds."""

    attempt: str


@dataclass(frozen=True, eq=False)
class PassOn:
    badge: Badge


Question = CheckSignature | CheckPin | CheckStanding | PassOn


class Outcome(Enum):
    READY = auto()
    WRITING = auto()
    ALIVE = auto()  # the daemon still answers, while it waits for a signature
    DELIVERED = auto()  # to the panel, which may still say yes or no
    YES = auto()
    NO = auto()
    RETRY = auto()
    PIN_ONLY = auto()
    NO_PEN = auto()
    UNTOLD = auto()  # the panel showed no light
    FAULT = auto()


@dataclass(frozen=True)
class Match:
    signer: str  # the same for two names that were enrolled from the same signatures
    attempt: str


@dataclass(frozen=True)
class Reply:
    question: Question
    outcome: Outcome
    match: Match | None = None


@dataclass(frozen=True)
class LogEvent:
    """For the daemon's log."""

    event: DoorEvent
    attempts: tuple[str, ...]
    time: float


Reading = Swipe | Key
Event = Reading | InputChange | Condition | Reply
