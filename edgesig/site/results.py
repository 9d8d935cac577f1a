"""What the site's operations give back."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from edgesig.errors import EdgesigError

T = TypeVar("T")

Tell = Callable[[str], None]  # takes lines of progress


def quiet(line: str) -> None:
    """A `Tell` for callers that show no progress."""


@dataclass(frozen=True)
class Problem:
    """Something unclear or broken in the folder. The text names it, and what was probably meant."""

    text: str
    person: str | None = None  # their id
    hint: str = ""  # the cure on the command line, which a page leaves out
    column: str | None = None  # the heading of a column whose meaning the site has yet to give
    stops_all_gains: bool = False
    needs_accept: bool = False  # accepting settles it

    def __str__(self) -> str:
        return "; ".join(filter(None, [self.text, self.hint]))


@dataclass(frozen=True)
class Change:
    """One difference in what a door gives a person or, without `person`, in the door's own rules."""

    door: str
    user: str | None
    text: str  # such as "gains this door" or "badge 0417 withdrawn"
    widens: bool
    narrows: bool
    person: str | None = None  # their id

    def __str__(self) -> str:
        return f"{self.user}: {self.text}" if self.user else self.text


class Refusal(EdgesigError):
    """Its `hint` is as a `Problem`'s."""

    def __init__(self, message: str | None, hint: str = "") -> None:
        super().__init__(message)
        self.hint = hint


@dataclass
class SiteReport(Generic[T]):
    answers: dict[str, T] = field(default_factory=dict)  # by door
    faults: dict[str, str] = field(default_factory=dict)  # by door: why it is not done there
    problems: list[Problem] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # each once
    needs_accept: bool = False  # nothing was published, and `changes` are what accepting would do

    @property
    def done(self) -> bool:
        """Whether it is true at every door."""
        return not (self.faults or self.problems)

    def note(self, line: str) -> None:
        if line not in self.notes:
            self.notes.append(line)

    def fail(self, door: str, cause: str) -> None:
        self.faults[door] = "; ".join(dict.fromkeys(filter(None, [self.faults.get(door), cause])))


def hint_of(error: Exception) -> str:
    return error.hint if isinstance(error, Refusal) else ""


def cause_of(error: EdgesigError | OSError) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return str(error)
