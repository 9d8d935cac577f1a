"""Time as far as it can be trusted. A kiosk may lack a hardware clock, or be given any date."""

import ctypes
import math
import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from sqlite3 import Connection

AGREEMENT_SECONDS = 300
STEP_SECONDS = 30  # a clock that moves so far against the running time has been set
TIME_ERROR = 5  # from timex.h: the clock is not synchronised
TIMEX_BYTES = 512  # more than struct timex takes on any machine
HARDWARE_CLOCK = Path("/sys/class/rtc/rtc0/since_epoch")


class Clock:
    """Each date is kept as its lead over the monotonic clock, so it advances while the daemon runs."""

    def __init__(self) -> None:
        self._running_lead = self._own_lead = self._site_lead = -math.inf
        self._steady_lead: float | None = None  # None until the state has been read
        self._agreed_boot = ""  # the boot in which the clock was last confirmed
        self._disputed_lead: float | None = None  # the clock's, while it disagrees with the site's date

    @property
    def running(self) -> float:
        """The seconds that a daemon has run on this state."""
        return time.monotonic() + self._running_lead

    @property
    def latest_date(self) -> float:
        """What end dates follow: the latest that the clock has shown or, if that is later, the site's."""
        self._own_lead = max(self._own_lead, _lead())
        return time.monotonic() + max(self._own_lead, self._site_lead)

    @property
    def steady_date(self) -> float | None:
        """What the log's expiry follows. Only a date on which two machines agree makes it jump."""
        return None if self._steady_lead is None else time.monotonic() + self._steady_lead

    def doubt(self) -> str | None:
        """Why the time of day cannot be trusted, if it cannot."""
        if self.latest_date > time.time() + AGREEMENT_SECONDS:
            return "it is behind a date that this kiosk has seen or been told"
        if self._is_disputed():
            return "it differs from the site's by more than 5 minutes"
        if self._agreed_boot != boot_id():
            if not (is_synchronised() or agrees_with_hardware_clock()):
                return (
                    "the kiosk has restarted, and neither a hardware clock nor the network has confirmed it"
                )
            self._agreed_boot = boot_id()  # so that a network which fails later shuts nobody out
        return None

    def hear(self, date: float, independent: bool = False, overrule: bool = False) -> None:
        """Takes the site's date, as `SetDate` describes."""
        self._site_lead = date - time.monotonic()
        agrees = abs(date - time.time()) <= AGREEMENT_SECONDS
        self._disputed_lead = None if agrees else _lead()
        if agrees:
            self._agreed_boot = boot_id()
        if overrule or (agrees and independent):
            self._own_lead = _lead()
        if agrees and independent:
            self._steady_lead = min(_lead(), self._site_lead)

    def meet_policy(self, db: Connection, made: float) -> bool:
        """Takes a new policy's date as the earliest that it can be, and tells whether it was new."""
        if not db.execute("UPDATE clock SET bundle_made = ?1 WHERE bundle_made IS NOT ?1", (made,)).rowcount:
            return False
        # A bundle may have been on its way for days, so it sets no date back and disputes nothing.
        self._site_lead = max(self._site_lead, made - time.monotonic())
        if abs(made - time.time()) <= AGREEMENT_SECONDS:
            self._agreed_boot, self._disputed_lead = boot_id(), None
        return True

    def load(self, db: Connection) -> None:
        """Once a run. After that, the database only follows the memory."""
        if self._steady_lead is not None:
            return
        ((running, own, site, steady, self._agreed_boot, disputed_lead, boot),) = db.execute(
            "SELECT seconds, latest_date, site_date, steady_date, agreed_boot, disputed_lead, boot FROM clock"
        )
        now = time.monotonic()
        self._running_lead = running - now
        self._site_lead = max(self._site_lead, site - now)
        self._own_lead = max(self._own_lead, own - now)
        self._steady_lead = _lead() if steady is None else steady - now
        if boot == boot_id():
            self._disputed_lead = disputed_lead
        elif disputed_lead is not None and not is_synchronised():  # a restart by itself mends no clock
            self._disputed_lead = _lead()

    def save(self, db: Connection) -> None:
        now = time.monotonic()
        dates = now + max(self._own_lead, _lead()), now + self._site_lead, self.steady_date
        disputed_lead = self._disputed_lead if self._is_disputed() else None
        db.execute(
            "UPDATE clock SET seconds = ?, latest_date = ?, site_date = ?, steady_date = ?, agreed_boot = ?,"
            " disputed_lead = ?, boot = ?",
            (self.running, *dates, self._agreed_boot, disputed_lead, boot_id()),
        )

    def _is_disputed(self) -> bool:
        return self._disputed_lead is not None and abs(_lead() - self._disputed_lead) < STEP_SECONDS


def _lead() -> float:
    return time.time() - time.monotonic()


@cache
def boot_id() -> str:
    with suppress(OSError):
        return Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    return f"unknown at {time.time()}"  # so that every start counts as a reboot


def agrees_with_hardware_clock() -> bool:
    """To have one is not enough: without a battery, as on most Raspberry Pi 5s, it starts again from 1970."""
    with suppress(OSError, ValueError):
        return abs(int(HARDWARE_CLOCK.read_text()) - time.time()) <= AGREEMENT_SECONDS
    return False


def is_synchronised() -> bool:
    """Asks the kernel or, where a sandbox forbids that, looks for the mark of systemd-timesyncd."""
    state = ctypes.CDLL(None).adjtimex(ctypes.create_string_buffer(TIMEX_BYTES))  # zeros ask for no change
    return Path("/run/systemd/timesync/synchronized").exists() if state < 0 else bool(state != TIME_ERROR)
