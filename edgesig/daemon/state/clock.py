"""Time as far as it can be trusted. A kiosk may lack a clock, or be given any date."""

import math
import time
from sqlite3 import Connection

AGREEMENT_SECONDS = 86_400


class Clock:
    """`running` counts the seconds that a daemon has run on this state. `latest_date` never goes back."""

    def __init__(self) -> None:
        self._running_offset = self._date_offset = -math.inf  # over the monotonic clock

    @property
    def running(self) -> float:
        return time.monotonic() + self._running_offset

    @property
    def latest_date(self) -> float:
        return max(time.time(), time.monotonic() + self._date_offset)

    def load(self, db: Connection) -> None:
        running, date = db.execute("SELECT total(seconds), total(latest_date) FROM clock").fetchone()
        self._running_offset = max(self._running_offset, running - time.monotonic())
        self._date_offset = max(self.latest_date, date) - time.monotonic()

    def save(self, db: Connection) -> None:
        db.execute("UPDATE clock SET seconds = ?, latest_date = ?", (self.running, self.latest_date))

    def meet_bundle(self, db: Connection, made: float) -> bool:
        """Whether it is new. Two machines that agree on the date outweigh any seen before."""
        if not db.execute("UPDATE clock SET bundle_made = ?1 WHERE bundle_made IS NOT ?1", (made,)).rowcount:
            return False
        date = max(self.latest_date, made)
        if abs(time.time() - made) < AGREEMENT_SECONDS:
            date = max(time.time(), made)
            db.execute("UPDATE clock SET confirmed_date = ?", (min(time.time(), made),))
        self._date_offset = date - time.monotonic()
        return True


def confirmed_date(db: Connection) -> float:
    return float(db.execute("SELECT total(confirmed_date) FROM clock").fetchone()[0])
