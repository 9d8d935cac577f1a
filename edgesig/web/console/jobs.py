"""Work at the doors. It runs beside the pages, so that a reload neither stops nor repeats it."""

import logging
import secrets
import threading
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from edgesig.errors import EdgesigError
from edgesig.site.overview import DoorState
from edgesig.site.results import Report, Tell, cause_of
from edgesig.web.console.words import listed

Work = Callable[[Tell], Report[Any]]


def fault_of(error: Exception) -> str:
    if isinstance(error, EdgesigError | OSError):
        return cause_of(error)
    logging.getLogger(__name__).error("the console's work failed", exc_info=error)
    return "edgesig itself is at fault; see the window in which the console was started"


@dataclass(frozen=True)
class Result:
    tone: str
    headline: str
    lines: list[str]


@dataclass
class Job:
    title: str  # what was asked for, such as "Shut out bob"
    user: str | None = None  # problems with other people are not this job's
    is_kept: bool = True  # the site writes down what a door that is down still needs of it
    id: str = field(default_factory=lambda: secrets.token_hex(4))
    step: str = ""
    finished: threading.Event = field(default_factory=threading.Event)
    report: Report[Any] = field(default_factory=Report)
    refusal: str | None = None
    owed_to: list[str] = field(default_factory=list)

    def run(self, work: Work, doors: Callable[[], Mapping[str, DoorState]]) -> None:
        try:
            self.report = work(self._tell)
            self.owed_to = _owing(self.report.faults, doors()) if self.is_kept else []
        except Exception as error:
            self.refusal = fault_of(error)
        self.finished.set()

    def result(self, doors: Mapping[str, DoorState]) -> Result:
        """As it stands now: a door that was down may have confirmed since."""
        if self.refusal:
            return Result("bad", "Not done", [self.refusal])
        faults, waiting = self.report.faults, _owing(self.owed_to, doors)
        problems = [each.text for each in self.report.problems if each.user in (None, self.user)]
        others = [door for door in faults if door not in self.owed_to]
        confirmed = sorted({*self.report.answers, *self.owed_to} - {*waiting, *others})
        lines = [f"Confirmed by {listed(confirmed)}."] if confirmed else []
        lines += [f"{door} has not confirmed: {faults[door]}" for door in waiting]
        if problems or (others and not self.is_kept):
            causes = [f"{door}: {faults[door]}" for door in others]
            return Result("bad", "Not finished", [*problems, *causes, *lines])
        if waiting:
            return Result("warn", f"Waiting for {listed(waiting)}", [*lines, "The console keeps trying."])
        lines += [f"{door} was not reached, but has nothing to change." for door in others]
        return Result("good", "Done", lines)

    def _tell(self, step: str) -> None:
        self.step = step


def _owing(names: Iterable[str], doors: Mapping[str, DoorState]) -> list[str]:
    return [name for name in names if name in doors and doors[name].owed]
