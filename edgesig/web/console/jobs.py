"""Work at the doors. It runs beside the pages, so that a reload neither stops nor repeats it."""

import secrets
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from edgesig.site.overview import DoorOverview, Overview
from edgesig.site.results import SiteReport, Tell
from edgesig.site.watching.rounds import fault_of
from edgesig.web.console.troubles import door_error
from edgesig.web.console.words import listed

Work = Callable[[Tell], SiteReport[Any]]
Lacks = Callable[[DoorOverview], bool]  # whether a door has yet to get what a job did


def is_pending(door: DoorOverview) -> bool:
    return door.is_pending


def is_never_awaited(door: DoorOverview) -> bool:
    return False


@dataclass(frozen=True)
class JobResult:
    tone: str
    headline: str
    lines: list[str]


@dataclass
class Job:
    title: str  # what was asked for, such as "Shut out bob"
    person: str | None = None  # the id of whom it is about
    lacks: Lacks | None = None  # None: a door lacks a change to that person, or without one any change
    id: str = field(default_factory=lambda: secrets.token_hex(4))
    step: str = ""
    finished: threading.Event = field(default_factory=threading.Event)
    report: SiteReport[Any] = field(default_factory=SiteReport)
    refusal: str | None = None
    details: str | None = None  # the door's own words for the refusal, for its installer
    is_seen: bool = False  # its result
    _awaited: list[str] = field(default_factory=list)

    def run(self, work: Work, overview: Callable[[], Overview]) -> None:
        try:
            self.report = work(self._tell)
            self._awaited = [name for name, door in overview().doors.items() if self._is_lacking_at(door)]
        except Exception as error:
            cause, plainly = fault_of(error), door_error(error)
            self.refusal, self.details = plainly or cause, plainly and cause
        self.finished.set()

    def result(self, view: Overview) -> JobResult:
        """As it stands now: a door that was down may have confirmed since."""
        if self.refusal:
            return JobResult("bad", "Not done", [self.refusal])
        doors = view.doors
        awaited = [name for name in self._awaited if name in doors]
        waiting = [name for name in awaited if self._is_lacking_at(doors[name])]
        answered = self.report.answers.keys() - self.report.faults.keys()
        confirmed = sorted({*answered, *awaited} - {*waiting})
        lines = [f"Confirmed by {listed(confirmed)}."] if confirmed else []
        lines += [
            f"{name} has not taken it yet." if doors[name].door.answered else f"{name} is offline."
            for name in waiting
        ]
        if self.report.problems:
            return JobResult("bad", "Not finished", [*(each.text for each in self.report.problems), *lines])
        if waiting:
            lines.append("The console keeps trying.")
            return JobResult("warn", f"Waiting for {listed(waiting)}", [" ".join(lines)])
        return JobResult("good", "Done", lines)

    def _is_lacking_at(self, door: DoorOverview) -> bool:
        if self.lacks:
            return self.lacks(door)
        return self.person in door.pending if self.person and door.door.status else door.is_pending

    def _tell(self, step: str) -> None:
        self.step = step
