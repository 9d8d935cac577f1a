"""Which signatures enrol, and which are tried against them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from edgesig.errors import EdgesigError
from edgesig.ink.limits import MAX_REFERENCES, MIN_REFERENCES
from edgesig.ink.samples import Ink
from edgesig.matching.enrolment import usable_references
from edgesig.training.corpus import Writer

GENUINE, SKILLED, RANDOM = KINDS = range(3)  # of probe: the owner, a forger, another writer's own signature
KIND_NAMES = {GENUINE: "genuine", SKILLED: "skilled", RANDOM: "random"}


@dataclass(frozen=True)
class Protocol:
    references: int = 5
    choice: str = "first"  # or "random", which spans visits and so flatters
    repeats: int = 1  # of a random choice
    strangers: int = 30  # other writers tried against each
    learn: bool = False  # the probes come in order, and the template learns from them as at a door

    def check(self) -> None:
        """Refuses what a user may ask for, but cannot be done."""
        if self.choice not in ("first", "random"):
            raise EdgesigError(f"the references are 'first' or 'random', not {self.choice!r}")
        if not MIN_REFERENCES <= self.references <= MAX_REFERENCES:
            raise EdgesigError(f"from {MIN_REFERENCES} to {MAX_REFERENCES} signatures can enrol")
        if self.repeats < 1:
            raise EdgesigError("there must be at least one repeat")


@dataclass(frozen=True)
class Episode:
    """One enrolment and its probes."""

    writer: int
    repeat: int
    references: tuple[Ink, ...]
    probes: tuple[tuple[int, Ink], ...]  # with their kinds
    learn: bool = False

    def usable_references(self) -> list[Ink]:
        """Those that enrolment keeps. Raises `EnrolmentError` if it refuses the writer."""
        return usable_references({f"signature {n}": ink for n, ink in enumerate(self.references, 1)})[0]

    def learns_from(self, kind: int) -> bool:
        """Other writers leave no trace: so many failures would stop all learning, which no real door sees."""
        return self.learn and kind != RANDOM


def episodes(writers: Sequence[Writer], protocol: Protocol) -> Iterator[Episode]:
    """A writer with no signature to spare, as in an enrolment folder, has each left out in turn."""
    for repeat in range(protocol.repeats if protocol.choice == "random" else 1):
        for writer, person in enumerate(writers):
            random = np.random.default_rng([repeat, writer])
            others = [other for other in writers if other is not person and other.genuine]
            strangers = [
                others[index].genuine for index in random.permutation(len(others))[: protocol.strangers]
            ]
            impostors = [(SKILLED, ink) for ink in person.forged]
            impostors += [(RANDOM, own[random.integers(len(own))]) for own in strangers]
            count = len(person.genuine)
            if count > protocol.references or not count:
                order = random.permutation(count) if protocol.choice == "random" else range(count)
                choices = [sorted(order[: protocol.references])]
            else:
                choices = [[index for index in range(count) if index != spared] for spared in range(count)]
            for turn, chosen in enumerate(choices):
                owner = [(GENUINE, ink) for index, ink in enumerate(person.genuine) if index not in chosen]
                references = tuple(person.genuine[index] for index in chosen)
                probes = (*owner, *impostors[turn :: len(choices)])
                yield Episode(
                    writer, repeat, references, _mingled(probes) if protocol.learn else probes, protocol.learn
                )


def _mingled(probes: Sequence[tuple[int, Ink]]) -> tuple[tuple[int, Ink], ...]:
    """Each kind in its own order, spread evenly over the same span."""
    kinds = [[probe for probe in probes if probe[0] == kind] for kind in KINDS]
    timed = [((number + 0.5) / len(own), probe) for own in kinds for number, probe in enumerate(own)]
    return tuple(probe for _, probe in sorted(timed, key=lambda each: each[0]))
