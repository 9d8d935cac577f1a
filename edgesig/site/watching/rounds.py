"""Keeps in touch with the doors: collects their logs, and gives them what they still lack."""

import threading
import time

from edgesig.web.console.desk import Desk
from edgesig.web.console.jobs import fault_of

# Seconds between rounds:
USUAL = 60.0
WATCHED = 15.0  # while a page is open
RETRY = 5.0  # while a door is down or behind
SOONEST = 1.0  # when someone opens a page
REST = 5  # but at least so many times the computing of the last one, so that pages stay quick
TICK_SECONDS = 0.25


class Rounds:
    def __init__(self, desk: Desk) -> None:
        self.desk = desk
        self.fault: str | None = None
        self._pause, self._ended, self._rest = SOONEST, -USUAL, 0.0
        self._is_out = False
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

    def make(self) -> None:
        try:
            self.fault = next((problem.text for problem in self.desk.sync().problems), None)
            if any(each.is_pending or each.door.fault for each in self.desk.overview().doors.values()):
                self.hurry(RETRY)
        except Exception as error:
            self.fault = fault_of(error)

    def _keep_going(self) -> None:
        while not self._stopping.wait(TICK_SECONDS):
            if self.desk.running or time.monotonic() - self._ended < max(self._pause, self._rest):
                continue
            self._pause, self._is_out, computed = USUAL, True, time.process_time()
            self.make()
            self._ended, self._is_out = time.monotonic(), False
            self._rest = min(REST * (time.process_time() - computed), USUAL)
