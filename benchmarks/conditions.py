"""The rows of `make accuracy`: what differs from the corpora as recorded."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from edgesig.ink.alterations import at_rate, on_grid, pressed, scaled, turned
from edgesig.ink.samples import Ink, without_pressure
from edgesig.training.evaluation.protocol import Episode


@dataclass(frozen=True)
class Condition:
    alter: Callable[[Ink], Ink]
    at_enrolment_too: bool  # a site's pad is the same at the desk and at the door; a habit is not

    def apply(self, episode: Episode) -> Episode:
        references = (
            tuple(map(self.alter, episode.references)) if self.at_enrolment_too else episode.references
        )
        return replace(
            episode, references=references, probes=tuple((k, self.alter(i)) for k, i in episode.probes)
        )


CONDITIONS = {
    "as recorded": Condition(lambda ink: ink, True),
    "no pressure": Condition(without_pressure, True),
    "60 Hz": Condition(lambda ink: at_rate(ink, 60), True),
    "200 Hz": Condition(lambda ink: at_rate(ink, 200), True),
    "coarse grid": Condition(lambda ink: on_grid(ink, 0.25), True),
    "half pressure": Condition(lambda ink: pressed(ink, 0.5), False),
    "larger": Condition(lambda ink: scaled(ink, 1.4), False),
    "smaller": Condition(lambda ink: scaled(ink, 0.7), False),
    "turned": Condition(lambda ink: turned(ink, 20), False),
}
