"""Work at the doors. It runs beside the pages, so that a reload neither stops nor repeats it."""

import logging
import secrets
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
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


class Reach(Enum):
    """Which doors must confirm a job."""

    CONCERNED = auto()  # those to which the site then owes something
    EVERY_DOOR = auto()  # also those that are not known to hold the person
    NOW = auto()  # every door at once, since the site does not keep it for later


@dataclass
class Job:
    title: str  # what was asked for, such as "Shut out bob"
    user: str | None = None  # other people's problems and debts are not this job's
    reach: Reach = Reach.CONCERNED
    id: str = field(default_factory=lambda: secrets.token_hex(4))
    step: str = ""
    finished: threading.Event = field(default_factory=threading.Event)
    report: Report[Any] = field(default_factory=Report)
    refusal: str | None = None
    is_seen: bool = False  # its result
    _awaited: list[str] = field(default_factory=list)

    def run(self, work: Work, doors: Callable[[], Mapping[str, DoorState]]) -> None:
        try:
            self.report = work(self._tell)
            self._awaited = [
                name
                for name, door in doors().items()
                if name in self.report.faults
                and self.reach is not Reach.NOW
                and (self.reach is Reach.EVERY_DOOR or door.status is None or self._is_owed_to(door))
            ]
        except Exception as error:
            self.refusal = fault_of(error)
        self.finished.set()

    def result(self, doors: Mapping[str, DoorState]) -> Result:
        """As it stands now: a door that was down may have confirmed since."""
        if self.refusal:
            return Result("bad", "Not done", [self.refusal])
        faults = {
            name: f"{name} is offline." if name in doors and not doors[name].answered else f"{name}: {fault}"
            for name, fault in self.report.faults.items()
        }
        awaited = [name for name in self._awaited if name in doors]
        waiting = [name for name in awaited if self._is_owed_to(doors[name]) or not doors[name].answered]
        others = [name for name in faults if name not in self._awaited]
        confirmed = sorted({*self.report.answers, *awaited} - {*waiting, *others})
        lines = [f"Confirmed by {listed(confirmed)}."] if confirmed else []
        problems = [each.text for each in self.report.problems if each.user in (None, self.user)]
        if problems or (others and self.reach is Reach.NOW):
            return Result(
                "bad", "Not finished", [*problems, *map(faults.__getitem__, waiting + others), *lines]
            )
        if waiting:
            lines += [*map(faults.__getitem__, waiting), "The console keeps trying."]
            return Result("warn", f"Waiting for {listed(waiting)}", [" ".join(lines)])
        return Result(
            "good", "Done", lines + [f"{faults[name]} This changes nothing there." for name in others]
        )

    def _is_owed_to(self, door: DoorState) -> bool:
        return self.user in door.owed_people if self.user else bool(door.owed)

    def _tell(self, step: str) -> None:
        self.step = step
