"""Whether a person may come in now: their grant, less what has been withdrawn, at this date and hour."""

import time
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum, auto

from edgesig.bundle.policy import Grant
from edgesig.daemon.policy.installed import InstalledPolicy
from edgesig.daemon.state.clock import Clock
from edgesig.names import badge_name, user_name
from edgesig.protocol.tombstones import Tombstones


class RefusalReason(StrEnum):
    """The log's reason for `NotEnrolled`."""

    REVOKED = auto()
    SUSPENDED = auto()  # by a narrowing
    BADGE_WITHDRAWN = auto()
    EXPIRED = auto()
    NOT_YET = auto()
    OUTSIDE_HOURS = auto()
    HOLIDAY = auto()
    CLOCK = auto()


@dataclass(frozen=True)
class Admission:
    """The rules as they stand at one moment."""

    policy: InstalledPolicy
    tombstones: Tombstones
    clock: Clock

    def decide(self, signed: Grant, badge: str | None) -> Grant | RefusalReason:
        """What is left of a signed grant for someone who shows `badge`, or why nothing is."""
        if (grant := self.tombstones.remainder(signed)) is None:
            return RefusalReason.REVOKED
        if (grant := self.policy.narrowing.remainder(grant)) is None or not (grant.enrolment or grant.pin):
            return RefusalReason.SUSPENDED
        if badge and (
            badge_name(badge) not in grant.numbers or self.tombstones.against_badge(badge, grant.person)
        ):
            return RefusalReason.BADGE_WITHDRAWN
        if grant.schedule.has_ended(self.clock.latest_date):
            return RefusalReason.EXPIRED
        if not grant.schedule.has_begun(time.time()):
            return RefusalReason.NOT_YET
        return grant if grant.schedule.hours is None else self._within_hours(grant)

    def clock_doubt(self) -> str | None:
        """Why people with weekly hours are kept out, if they are."""
        if self._local_time() is None:
            return f"this kiosk does not know the site's time zone ({self.policy.settings.timezone})"
        return self.clock.doubt()

    def _within_hours(self, grant: Grant) -> Grant | RefusalReason:
        now = self._local_time()
        if now is None or self.clock.doubt():
            return RefusalReason.CLOCK
        if now.date() in self.policy.settings.holidays:
            return RefusalReason.HOLIDAY
        return grant if grant.schedule.is_within_hours(now) else RefusalReason.OUTSIDE_HOURS

    def _local_time(self) -> datetime | None:
        from zoneinfo import ZoneInfo  # a door without weekly hours does without its memory

        try:
            return datetime.fromtimestamp(time.time(), ZoneInfo(self.policy.settings.timezone or ""))
        except (KeyError, ValueError, OSError):
            return None


def badge_behind(claim: str, grant: Grant) -> str | None:
    """The badge that `claim` is, as the roster spells it. A name that is all digits serves as one too."""
    if user_name(claim) == grant.person or (number := badge_name(claim)) not in grant.numbers:
        return None
    return next(each for each in (*grant.badges, grant.name) if badge_name(each) == number)
