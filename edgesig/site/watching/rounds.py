"""Syncs with the doors from time to time: collects their logs, and gives them what they still lack."""

import logging
import threading
import time
from collections.abc import Callable
from math import inf
from pathlib import Path

from edgesig.errors import EdgesigError
from edgesig.protocol.admin import KioskStatus
from edgesig.site.keys import site_key
from edgesig.site.log.store import CollectedLog
from edgesig.site.opening import open_site
from edgesig.site.operations import check_doors
from edgesig.site.publishing import publish
from edgesig.site.results import Change, SiteReport, cause_of

# Seconds between rounds:
USUAL = 60.0
WATCHED = 15.0  # while a page is open
RETRY = 5.0  # while a door is behind
SOONEST = 1.0  # when someone opens a page, or a door has news
REST = 5  # but at least so many times the computing of the last one, so that pages stay quick
TICK_SECONDS = 0.25
LOG_CHECK_SECONDS = 3600


def fault_of(error: Exception) -> str:
    if isinstance(error, EdgesigError | OSError):
        return cause_of(error)
    logging.getLogger(__name__).error("the work failed", exc_info=error)
    return "edgesig itself is at fault; see what it has printed"


class Rounds:
    def __init__(self, folder: Path, key_path: Path, is_busy: Callable[[], object] = lambda: False) -> None:
        """No round begins while `is_busy`."""
        self._folder, self._key_path, self._is_busy = folder, key_path, is_busy
        self.fault: str | None = None
        self.held_changes: list[Change] = []  # what accepting a folder that may be outdated would do
        self._pause, self._ended, self._rest, self._log_checked = SOONEST, -inf, 0.0, -inf
        self._is_out = False

    @property
    def has_news_soon(self) -> bool:
        return self._is_out or self._pause <= SOONEST

    def hurry(self, pause: float = SOONEST) -> None:
        self._pause = min(self._pause, pause)

    def sync(self) -> SiteReport[KioskStatus]:
        """What the files take away goes out at once. What they give waits for `publish`."""
        self._publish_if_new()
        report = check_doors(self._folder, self._key_path)
        self.held_changes = report.changes if report.needs_accept else []
        return report

    def make(self) -> None:
        try:
            self._check_log_if_due()
            self.fault = next((problem.text for problem in self.sync().problems), None)
            with open_site(self._folder) as site, site.reading():
                if any(door.fault and door.answered for door in site.doors.each()):
                    self.hurry(RETRY)
        except Exception as error:
            self.fault = fault_of(error)

    def run(self, stopping: threading.Event) -> None:
        while not stopping.wait(TICK_SECONDS):
            if self._is_busy() or time.monotonic() - self._ended < max(self._pause, self._rest):
                continue
            self._pause, self._is_out, computed = USUAL, True, time.process_time()
            self.make()
            self._ended, self._is_out = time.monotonic(), False
            self._rest = min(REST * (time.process_time() - computed), USUAL)

    def _publish_if_new(self) -> None:
        """As after an upgrade, when a sync alone would send the doors nothing. Nobody gains access by it."""
        with open_site(self._folder) as site, site.reading():
            is_new = any(not (site.state.scoring and door.is_published) for door in site.doors.each())
        if is_new and self._key_path.exists():
            publish(self._folder, self._key_path, confirmed=())

    def _check_log_if_due(self) -> None:
        """The sync that follows raises the alarm."""
        if time.monotonic() >= self._log_checked + LOG_CHECK_SECONDS:
            self._log_checked = time.monotonic()
            with open_site(self._folder) as site:
                if key := site_key(site, self._key_path):
                    CollectedLog(site, key).check()
