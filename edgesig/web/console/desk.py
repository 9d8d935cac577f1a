"""What the pages share: the site as last seen, and the work in hand."""

import threading
import time
from pathlib import Path
from typing import Any

from edgesig.site.log.query import Filter, Timeline, log_stamp, read_log
from edgesig.site.overview import Overview, fingerprint, overview
from edgesig.site.pins import DrawnPin
from edgesig.site.publishing import publish
from edgesig.site.results import Problem, Report, Tell
from edgesig.site.roster_edit import Details, read_details
from edgesig.web.console.enrolment import Enrolment
from edgesig.web.console.jobs import Job, Work

FRESH_SECONDS = 60  # dates pass, though no file changes
KEPT_JOBS = 20


class Desk:
    def __init__(self, folder: Path, key_path: Path) -> None:
        self.folder, self.key_path = folder, key_path
        self.jobs: list[Job] = []
        self.drawn_pins: dict[str, DrawnPin] = {}  # by job, until they are shown
        self.enrolments: dict[str, Enrolment] = {}  # by person, until they are saved or given up
        self.downloaded_backup: bytes | None = None  # its date, until someone says that they have the file
        self._seen: tuple[object, Overview] | None = None
        self._has_new_signatures = False
        self._folders_stamp: object = None
        self._log: tuple[object, Timeline] | None = None
        self._lock, self._log_lock = threading.Lock(), threading.Lock()

    def overview(self) -> Overview:
        with self._lock:
            stamp = fingerprint(self.folder), time.time() // FRESH_SECONDS
            if self._seen is None or self._seen[0] != stamp:
                self._seen = stamp, overview(self.folder, self._has_new_signatures)
            return self._seen[1]

    def read_signatures(self) -> Overview:
        """Slow in a large site, so `overview` does the same only while that shows more."""
        view = overview(self.folder, read_signatures=True)
        shows_more = view.changes != overview(self.folder).changes
        with self._lock:
            if shows_more or self._has_new_signatures:
                self._has_new_signatures, self._seen = shows_more, None
        return view

    def notice_signatures(self) -> None:
        """Reads them only if a file has come or gone in someone's folder."""
        stamp = {path.name: path.lstat().st_mtime_ns for path in self.folder.glob("[!.]*/")}
        if self._has_new_signatures or stamp != self._folders_stamp:
            self.read_signatures()
            self._folders_stamp = stamp

    def log(self, wanted: Filter) -> Timeline | None:
        """None before the first door, which brings the key."""
        if not (self.key_path.exists() or self.overview().doors):
            return None
        with self._log_lock:
            stamp = log_stamp(self.folder)
            if self._log is None or self._log[0] != stamp:
                self._log = stamp, read_log(self.folder, self.key_path)
            return self._log[1].where(wanted)

    @property
    def running(self) -> list[Job]:
        return [job for job in self.jobs if not job.finished.is_set()]

    def start(self, job: Job, work: Work) -> Job:
        """Each has a thread, so that a revocation waits for nothing. The site's lock keeps them apart."""
        with self._lock:
            recent = self.jobs[-KEPT_JOBS:]
            self.jobs = [*(each for each in self.running if each not in recent), *recent, job]
        threading.Thread(target=job.run, args=(work, lambda: self.overview().doors), daemon=True).start()
        return job

    def publish_for(self, user: str, shown: Details | None, tell: Tell) -> Report[Any]:
        """Only `user` gains anything, and only if their row is still the one that the page showed."""
        if not self.overview().doors:
            return Report()
        is_as_shown = read_details(self.folder, user) == shown
        report = publish(
            self.folder, self.key_path, tell, may_widen=lambda change: is_as_shown and change.user == user
        )
        if not is_as_shown:
            report.problems.append(
                Problem(f"{user} was changed elsewhere meanwhile; review that on Today", user)
            )
        return report
