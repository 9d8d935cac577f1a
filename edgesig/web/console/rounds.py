"""Keeps in touch with the doors: collects their logs, and gives them what they are still owed."""

import threading
import time
from typing import Any

from edgesig.site.grants import Change
from edgesig.site.learning import near_misses
from edgesig.site.log.query import Filter
from edgesig.site.publishing import publish
from edgesig.site.results import Report
from edgesig.web.console.desk import Desk
from edgesig.web.console.jobs import fault_of

# Seconds between rounds:
USUAL = 60.0
WATCHED = 15.0  # while a page is open
RETRY = 5.0  # while a door is down or behind
SOONEST = 1.0  # when someone opens a page, or the folder takes access away
REST = 5  # but at least so many times as long as the last one took, since a round holds the site's lock
TICK_SECONDS = 0.25
REPLACEMENTS = ("new signatures", "new PIN")  # no cause to publish, which would leave the person with neither


class Rounds:
    def __init__(self, desk: Desk) -> None:
        self.desk = desk
        self.near_misses: set[str] = set()  # refused attempts whose ink a door still holds
        self.fault: str | None = None
        self._pause, self._ended, self._rest = SOONEST, -USUAL, 0.0
        self._is_out = False
        self._tried: list[Change] = []
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._keep_going, daemon=True)

    @property
    def has_news_soon(self) -> bool:
        return self._is_out or self._pause <= SOONEST

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._thread.join(RETRY)

    def hurry(self, pause: float) -> None:
        self._pause = min(self._pause, pause)

    def make(self) -> Report[Any]:
        report = near_misses(self.desk.folder, self.desk.key_path)
        self.near_misses = {ink.attempt for inks in report.answers.values() for ink in inks}
        return report

    def _keep_going(self) -> None:
        while not self._stopping.wait(TICK_SECONDS):
            began = time.monotonic()
            if self.desk.running or began - self._ended < max(SOONEST, self._rest):
                continue
            try:
                if began - self._ended < self._due_after():
                    continue
                self._pause, self._is_out = USUAL, True
                self._go_round()
            except Exception as error:
                self.fault = fault_of(error)
            self._ended, self._is_out = time.monotonic(), False
            self._rest = min(REST * (self._ended - began), USUAL)

    def _due_after(self) -> float:
        if self._losses() != self._tried:
            return SOONEST
        is_behind = any(door.fault or door.owed for door in self.desk.overview().doors.values())
        return min(self._pause, RETRY if is_behind else USUAL)

    def _go_round(self) -> None:
        """What a spreadsheet takes away goes out at once. What it gives waits for a review."""
        desk, problems = self.desk, []
        tried, self._tried = self._tried, self._losses()  # only once: if they stay, Today says why
        if self._tried and self._tried != tried:
            publish(desk.folder, desk.key_path, may_widen=lambda change: False)
        if desk.overview().doors:
            problems = self.make().problems
            desk.notice_signatures()
            desk.log(Filter())  # reads what has changed, so that the next page need not
        self.fault = problems[0].text if problems else None

    def _losses(self) -> list[Change]:
        return [
            each for each in self.desk.overview().changes if each.narrows and each.text not in REPLACEMENTS
        ]
