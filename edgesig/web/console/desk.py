"""What the pages share: the site's database, and the work in hand."""

import threading
import time
from collections.abc import Collection
from pathlib import Path
from typing import Any

from edgesig.bundle.keys import SiteKey
from edgesig.errors import EdgesigError
from edgesig.private import private_folder
from edgesig.site.database import Site
from edgesig.site.keys import site_key
from edgesig.site.log.query import Filter, Timeline
from edgesig.site.model import Access
from edgesig.site.opening import open_site
from edgesig.site.operations import check_doors, refresh
from edgesig.site.overview import Overview, overview
from edgesig.site.pins import DrawnPin
from edgesig.site.publishing import publish
from edgesig.site.results import Change, Problem, SiteReport, Tell, quiet
from edgesig.site.settings import SiteToml, read_settings
from edgesig.web.console.backup import Backup
from edgesig.web.console.enrolment import ConsoleEnrolment
from edgesig.web.console.jobs import Job, Work
from edgesig.web.console.standing import proposed_access

FRESH_SECONDS = 60  # dates pass, though the database stays the same
KEPT_JOBS = 20


class Desk:
    def __init__(self, folder: Path, key_path: Path) -> None:
        """The folder is made if need be."""
        self.folder, self.key_path = folder, key_path
        self.jobs: list[Job] = []
        self.drawn_pins: dict[str, DrawnPin] = {}  # by job, until a browser has shown them
        self.enrolments: dict[str, ConsoleEnrolment] = {}  # by person, until they are saved or given up
        self.backup: Backup | None = None  # until someone says that they have the file
        self.held_changes: list[Change] = []  # what accepting a folder that may be outdated would do
        self._site = open_site(folder if folder.is_dir() else private_folder(folder), may_create=True)
        self._inode = self._site.path.stat().st_ino
        self._seen: tuple[object, Overview] | None = None
        self._lock = threading.Lock()

    @property
    def site(self) -> Site:
        """For reading. It is opened again if a copy of the folder has taken its place."""
        with self._lock:
            if (inode := self._site.path.stat().st_ino) != self._inode:
                self._site, self._inode, self._seen = open_site(self.folder), inode, None
            return self._site

    def overview(self) -> Overview:
        with (site := self.site).reading():
            stamp = site.version, site.doors.version, site.state, time.time() // FRESH_SECONDS
            if (seen := self._seen) is None or seen[0] != stamp:
                self._seen = seen = stamp, overview(site)
            return seen[1]

    def settings(self) -> SiteToml:
        """As site.toml has them now, which is how an edit will be read."""
        try:
            return read_settings(self.folder)
        except EdgesigError:  # Today tells what is wrong with it
            return self.overview().state.settings

    def key(self) -> SiteKey | None:
        """None before the first door, which brings the key."""
        key = site_key(self.site, self.key_path)
        if key is None and self.overview().state.key:
            raise EdgesigError(
                "The site's key is missing, so the log cannot be read and nobody can gain access. "
                "If it is kept on a memory stick, plug that in"
            )
        return key

    def log(self, wanted: Filter) -> Timeline | None:
        return Timeline(self.site, key, wanted) if (key := self.key()) else None

    @property
    def running(self) -> list[Job]:
        return [job for job in self.jobs if not job.finished.is_set()]

    def start(self, job: Job, work: Work) -> Job:
        """Each has a thread, so that a revocation waits for nothing."""
        with self._lock:
            recent = self.jobs[-KEPT_JOBS:]
            self.jobs = [*(each for each in self.running if each not in recent), *recent, job]
        threading.Thread(target=job.run, args=(work, self.overview), daemon=True).start()
        return job

    def read_files(self) -> Overview:
        with open_site(self.folder) as site:
            refresh(site)
        return self.overview()

    def sync(self) -> SiteReport[Any]:
        """What the files take away goes out at once. What they give waits for `publish`."""
        view = self.overview()
        is_new = view.state.scoring is None or not all(each.door.is_published for each in view.doors.values())
        if is_new and self.key_path.exists():  # as after an upgrade; a sync alone would send them nothing
            self.publish((), quiet)
        report = check_doors(self.folder, self.key_path)
        self.held_changes = report.changes if report.needs_accept else []
        return report

    def publish(self, confirmed: Collection[Change], tell: Tell, accept: bool = False) -> SiteReport[Any]:
        """The report has only the problems that stand in the way of these changes. Today lists the rest."""
        if not self.overview().doors:
            return SiteReport()
        report = publish(self.folder, self.key_path, tell, accept, confirmed)
        self.held_changes = self.held_changes if report.needs_accept else []
        view, people = self.overview(), {change.person for change in confirmed}
        is_held_up = any(change.widens and change.person in people for change in view.proposed)
        report.problems = [
            each
            for each in report.problems
            if each not in view.state.problems
            or (each.person in people if each.person else is_held_up and each.stops_all_gains)
        ]
        if is_held_up and not report.problems:
            report.problems.append(Problem("There are other changes than were shown. Review them on Today."))
        return report

    def publish_for(self, person: str, shown: Access, tell: Tell) -> SiteReport[Any]:
        """Only `person` gains anything, and only within the doors and badges that a page showed."""
        view = self.read_files()
        wanted = proposed_access(view.people[person])
        allowed = wanted.within(shown)
        if (allowed.doors, allowed.badges) != (wanted.doors, wanted.badges):
            return SiteReport(problems=[Problem("Their access was changed meanwhile. Review it on Today.")])
        report = self.publish([change for change in view.proposed if change.person == person], tell)
        own = (each for each in self.overview().state.problems if each.person == person)
        report.problems = [*dict.fromkeys([*report.problems, *own])]
        return report
