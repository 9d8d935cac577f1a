"""What the collected log holds. Times are in seconds since 1970."""

from datetime import datetime

import msgspec

from edgesig.protocol.admin import Entry

ERASED = "(erased)"


class LogEntry(msgspec.Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    """`time` is by the door's clock, and `peer` is the login or program that asked.

    It is stored by position, so a new field goes at the end.
    """

    time: float
    door: str
    peer: str
    action: str
    user: str | None  # the name that they had then, or a claim that was nobody's
    outcome: str
    reason: str | None = None
    badge: str | None = None
    partner: str | None = None  # the second person of an opening
    attempt: str | None = None
    reference: str | None = None
    receipt: str | None = None
    erased: bool = False
    number: int = 0  # in the door's log; 0 for the site's own entries
    person: str | None = None  # the ids of `user` and `partner`
    partner_person: str | None = None
    partner_erased: bool = False

    @property
    def shown_user(self) -> str | None:
        return self.user or (ERASED if self.erased else None)

    @property
    def shown_partner(self) -> str | None:
        return ERASED if self.partner_erased else self.partner

    @property
    def who(self) -> str:
        """Everyone who was there, as in "(erased) and ann"."""
        return " and ".join(filter(None, [self.shown_user, self.shown_partner]))

    @property
    def is_scored(self) -> bool:
        return self.action in ("verify", "verify_ink") and self.outcome in ("match", "no_match")


class Gap(msgspec.Struct, frozen=True):
    door: str | None  # None: in the collected log itself
    time: float
    text: str
    is_damage: bool = False  # something was changed, rather than lost in the ordinary way


_FROM_DOOR = [name for name in LogEntry.__struct_fields__[1:] if name in Entry.__struct_fields__]


def log_entry(door: str, entry: Entry) -> LogEntry:
    shared = {name: getattr(entry, name) for name in _FROM_DOOR}
    return LogEntry(datetime.fromisoformat(entry.time).timestamp(), door, **shared)
