"""Faults that a person can act on."""

from enum import StrEnum, auto


class Code(StrEnum):
    """Tells faults apart for programs, on the sockets too. Messages may be reworded; codes stay."""

    OTHER = auto()
    NO_KEY = auto()
    WRONG_KEY = auto()
    OWNED = auto()
    NO_BUNDLE = auto()
    BUNDLE_DAMAGED = auto()
    BUNDLE_OLDER = auto()  # than one that was in service
    BUNDLE_TOO_NEW = auto()  # its format needs a newer edgesig
    ADMITS_NOBODY = auto()
    STATE_DAMAGED = auto()
    STATE_UNWRITABLE = auto()
    STATE_TOO_NEW = auto()
    SQLITE_TOO_OLD = auto()
    NO_PEN = auto()
    PEN_LACKS_CHANNEL = auto()
    UNKNOWN_PERSON = auto()
    AMBIGUOUS_PERSON = auto()
    UNKNOWN_ATTEMPT = auto()
    CLOCK_BEHIND = auto()
    CLOCK_UNTRUSTED = auto()  # so people with weekly hours are kept out
    ERASURE_UNFINISHED = auto()
    FLOOD = auto()
    NO_CONTROLLER = auto()
    READER_FAULT = auto()
    PANEL_FAULT = auto()
    LOCK_STUCK = auto()


class EdgesigError(Exception):
    """Its message is one line that names the thing at fault and the cause."""

    code: str = Code.OTHER

    def __init__(self, message: object = "", code: str | None = None) -> None:
        super().__init__(message)
        if code:
            self.code = code
