"""Who may open what. `access.read_access` fills it from a folder."""

from dataclasses import dataclass, field
from functools import reduce
from operator import and_

from edgesig.bundle.pins import Pin
from edgesig.errors import Code, EdgesigError
from edgesig.names import user_name
from edgesig.site.dates import ALWAYS, Period
from edgesig.site.grants import Grant
from edgesig.site.leavers import Staff
from edgesig.site.likely import did_you_mean
from edgesig.site.results import Problem
from edgesig.site.settings import Site

ANY_DOOR = "*"


@dataclass
class Person:
    name: str
    enrolled: bool = False  # they have a folder
    badges: tuple[str, ...] = ()
    doors: dict[str, Period] = field(default_factory=dict)  # `ANY_DOOR` stands for all, later ones too
    period: Period = ALWAYS  # the narrowest of their dates
    pin: Pin | None = None
    enrolment: str | None = None  # as last published, until their signatures are read
    left: bool = False
    withheld: bool = False  # kept out until a problem is mended

    def period_at(self, door: str | None) -> Period | None:
        """None if the door is not theirs. A bundle for no door in particular holds everyone."""
        if self.left or self.withheld:
            return None
        if door is None:
            return self.period
        periods = [self.doors[name] for name in (door, ANY_DOOR) if name in self.doors]
        return reduce(and_, periods) if periods else None


@dataclass
class Access:
    site: Site
    people: dict[str, Person] = field(default_factory=dict)  # in natural order
    leavers: set[str] = field(default_factory=set)  # also those of whom nothing else is left
    problems: list[Problem] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    staff: Staff = field(default_factory=lambda: Staff({}))
    has_doors: bool = False
    is_readable: bool = (
        True  # False: the roster or site.toml is unclear as a whole, so only leavers are known
    )
    may_widen: bool = True  # False: another file may be the real roster

    @property
    def withheld(self) -> set[str]:
        return {name for name, person in self.people.items() if person.withheld}

    def grants(self, door: str | None, now: float) -> dict[str, Grant]:
        """Those whose dates have passed are left out, so that a kiosk with a wrong date cannot admit them."""
        grants = {}
        for name, person in self.people.items():
            if (period := person.period_at(door)) is None or period.has_ended(now):
                continue
            if person.enrolment is not None or person.pin:
                grants[name] = Grant(
                    person.badges, period, person.enrolment, person.pin.id if person.pin else None
                )
        return grants

    def person_named(self, claim: str) -> str:
        """By their exact name or badge."""
        if name := self.staff.named(user_name(claim)):
            return name
        hint = did_you_mean(self.staff.spellings.likely(claim)) or "; nothing was changed"
        raise EdgesigError(
            f"{claim}: nobody in {self.site.folder} has that name or badge{hint}", Code.UNKNOWN_PERSON
        )

    def refuse(self, text: str, user: str | None = None, withhold: bool = False, hint: str = "") -> None:
        self.problems.append(Problem(text, user, hint))
        if withhold and user in self.people:
            self.people[user].withheld = True
