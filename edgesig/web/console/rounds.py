"""Keeps in touch with the doors: collects their logs, and gives them what they are still owed."""

import threading
import time

from edgesig.site.learning import near_misses
from edgesig.site.publishing import publish
from edgesig.site.results import Report
from edgesig.web.console.desk import Desk
from edgesig.web.console.jobs import fault_of

USUAL_SECONDS = 60
RETRY_SECONDS = 5  # while a door is down, or a change waits
SOONEST_SECONDS = 1  # when someone opens a page
REST = 5  # times as long as the last round took, since a round holds the site's lock


class Rounds:
    def __init__(self, desk: Desk) -> None:
        self.desk = desk
        self.near_misses: set[str] = set()  # refused attempts whose ink a door still holds
        self.fault: str | None = None
        self.is_wanted = False
        self._ended = self._rest = 0.0
        self._withdrawn: object = None
        self._stopping = threading.Event()

    def start(self) -> None:
        self.is_wanted = True
        threading.Thread(target=self._keep_going, daemon=True).start()

    def stop(self) -> None:
        self._stopping.set()

    def hurry(self) -> None:
        self.is_wanted |= self._has_rested(SOONEST_SECONDS)

    def make(self) -> Report[object]:
        report = near_misses(self.desk.folder, self.desk.key_path)
        self.near_misses = {ink.attempt for inks in report.answers.values() for ink in inks}
        return Report(dict.fromkeys(report.answers), report.faults, report.problems)

    def _keep_going(self) -> None:
        while not self._stopping.wait(0.1):
            if self.desk.running or not (self.is_wanted or self._has_rested(RETRY_SECONDS)):
                continue
            began = time.monotonic()
            try:
                if not (self.is_wanted or self._is_due()):
                    self._stopping.wait(SOONEST_SECONDS)
                    continue
                if self.desk.overview().doors:
                    self._withdraw()
                    self.fault = next((problem.text for problem in self.make().problems), None)
                    self.desk.overview()  # so that the next page need not
            except Exception as error:
                self.fault = fault_of(error)
            self._ended = time.monotonic()
            self._rest, self.is_wanted = min(REST * (self._ended - began), USUAL_SECONDS), False

    def _has_rested(self, seconds: float) -> bool:
        return time.monotonic() - self._ended >= max(seconds, self._rest)

    def _is_due(self) -> bool:
        view = self.desk.overview()
        is_behind = any(door.fault or door.owed for door in view.doors.values())
        return is_behind or self._losses() != self._withdrawn or self._has_rested(USUAL_SECONDS)

    def _losses(self) -> object:
        return [change for change in self.desk.overview().changes if change.narrows]

    def _withdraw(self) -> None:
        """What a spreadsheet takes away goes out at once. What it gives waits for a review."""
        if (losses := self._losses()) and losses != self._withdrawn:
            self._withdrawn = losses  # tried once: if it stays, Today says why
            publish(self.desk.folder, self.desk.key_path, may_widen=lambda change: False)
        self._withdrawn = self._losses()
