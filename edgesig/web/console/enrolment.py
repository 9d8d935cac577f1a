"""One person signing at a door's pad. It goes on whether or not a page is watching."""

import threading
from collections.abc import Callable
from typing import Any

import msgspec

from edgesig.protocol.admin import Sample
from edgesig.protocol.client import Caller
from edgesig.protocol.errors import NoAnswer, PenUnavailable
from edgesig.protocol.samples import wire_samples
from edgesig.site.capture import DaemonsPen, UnusableInk
from edgesig.site.doors import connect
from edgesig.site.enrolling import EnrolmentSession, SignatureOutcome
from edgesig.site.ssh import ANSWER_SECONDS
from edgesig.site.watching.rounds import fault_of
from edgesig.web.console.jobs import Job
from edgesig.web.console.troubles import door_error

WAIT_SECONDS = 60  # for each signature; the door's own controller cannot use the pad meanwhile


class ConsoleEnrolment:
    def __init__(self, sitting: EnrolmentSession, door: str, host: str, save: Callable[[], Job]) -> None:
        """`save` is called when the trial has matched, or with advice against it only on `keep`."""
        self.sitting, self.door, self.host = sitting, door, host
        self.fault: str | None = None
        self.job: Job | None = None
        self.is_signing = True
        self.version = 0
        self._save = save
        self._admin: Caller | None = None
        self._is_ready = self._is_cancelled = False
        self._ink: list[Sample] = []
        self._remark = ""
        self._lock = threading.RLock()
        threading.Thread(target=self._run, daemon=True).start()

    def news(self) -> dict[str, Any]:
        with self._lock:
            return {
                "version": self.version,
                "over": not self.is_signing,
                "ink": msgspec.to_builtins(self._ink),
                "kept": [msgspec.to_builtins(wire_samples(ink.samples())) for ink in self.sitting.kept],
                "words": self.words(),
            }

    def words(self) -> dict[str, str]:
        prompt = "Sign now" if self._is_ready else "One moment…"
        return {"step": self.sitting.step, "prompt": prompt, "remark": self._remark}

    def redo(self) -> None:
        with self._lock:
            if self.is_signing and not self.sitting.passed:
                self.sitting.redo()
                self._ink, self._remark = [], ""
                self.version += 1

    def keep(self) -> None:
        with self._lock:
            if self.sitting.passed and not (self.job or self._is_cancelled):
                self.job = self._save()

    def cancel(self) -> None:
        with self._lock:
            self._is_cancelled, admin = True, self._admin
        if admin:
            admin.close()  # which frees the pad

    def _run(self) -> None:
        try:
            with connect(self.host, patience=ANSWER_SECONDS + WAIT_SECONDS) as admin:
                with self._lock:
                    self._admin = admin
                while not (self.sitting.passed or self._is_cancelled):
                    self._take_one(DaemonsPen(admin, WAIT_SECONDS))
            if not self.sitting.advice:
                self.keep()
        except Exception as error:
            self.fault = None if self._is_cancelled else self._explained(error)
        with self._lock:
            self.is_signing, self._admin = False, None
            self.version += 1

    def _explained(self, error: Exception) -> str:
        if isinstance(error, PenUnavailable):
            return f"The pad at {self.door} is not plugged in. Plug it in, or choose another."
        if isinstance(error, NoAnswer):
            return f"{self.door} does not answer. Check its power and network, or choose another pad."
        return door_error(error) or fault_of(error)

    def _take_one(self, pen: DaemonsPen) -> None:
        written: list[Sample] = []

        def on_ink(samples: list[Sample]) -> None:
            with self._lock:
                written.extend(samples)
                self._ink = written  # the last signature stays in view until the next begins
                self.version += 1

        try:
            ink = pen.capture(lambda: self._set_ready(True), on_ink)
            self._set_ready(False)
            with self._lock:
                progress = self.sitting.add_signature(ink)
                remarks = (
                    progress.remarks[1:] if progress.outcome is SignatureOutcome.KEPT else progress.remarks
                )
                self._remark = " ".join(remarks)
        except UnusableInk as spoilt:
            self._remark = self.sitting.reject_signature(str(spoilt))
        self._set_ready(False)

    def _set_ready(self, is_ready: bool) -> None:
        with self._lock:
            self._is_ready = is_ready
            self.version += 1
