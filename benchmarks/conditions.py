"""The rows of `make accuracy`: what differs from the corpora as recorded."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

from edgesig.ink.alterations import at_rate
from edgesig.ink.samples import without_pressure
from edgesig.training.evaluation.protocol import Protocol, episodes
from tests.support.alterations import on_grid, paused, pressed, scaled, thinned, turned

FEW_STRANGERS = 2  # they are half of the work, so only the main run has all 30


def as_it_is(ink):
    return ink


# What is done to the references, and to the probes. A site's pad is the same at the desk and at the door.
CONDITIONS = {
    "as recorded": (as_it_is, as_it_is),
    "nothing": (as_it_is, as_it_is),  # on the same half of the signatures as the rest
    "half size": (as_it_is, partial(scaled, factor=0.5)),
    "unit ×10": (partial(scaled, factor=10),) * 2,
    "signed at 33 Hz": (as_it_is, partial(at_rate, rate=33)),
    "enrolled at 33 Hz": (partial(at_rate, rate=33), as_it_is),
    "signed at 400 Hz": (as_it_is, partial(at_rate, rate=400)),
    "thinned points": (as_it_is, partial(thinned, share=0.035)),
    "a pause of 2.5 s": (as_it_is, partial(paused, seconds=2.5)),
    "a rest of 1 s": (as_it_is, partial(paused, seconds=1, lifted=False)),
    "turned 20°": (as_it_is, partial(turned, degrees=20)),
    "a grid of 0.25 mm": (partial(on_grid, millimetres=0.25),) * 2,
    "half pressure": (as_it_is, partial(pressed, gain=0.5)),
}


class Run(NamedTuple):
    pressure: bool = True
    condition: str = "as recorded"
    references: int = 5
    choice: str = "first"
    learn: bool = False

    def __str__(self):
        parts = ["pressure" if self.pressure else "no pressure", f"{self.references} {self.choice}"]
        return ", ".join(
            parts + [self.condition] * (self.condition != "as recorded") + ["learning"] * self.learn
        )

    def episodes(self, writers):
        strangers = Protocol().strangers if self == MAIN else FEW_STRANGERS
        pen = as_it_is if self.pressure else without_pressure
        enrolled, signed = CONDITIONS[self.condition]
        # To save time, runs with altered ink or another number of references try every second signature.
        step = 1 if self.references == 5 and self.condition == "as recorded" else 2
        return [
            replace(
                episode,
                references=tuple(enrolled(pen(ink)) for ink in episode.references),
                probes=tuple((kind, signed(pen(ink))) for kind, ink in episode.probes[::step]),
            )
            for episode in episodes(
                writers, Protocol(self.references, self.choice, strangers=strangers, learn=self.learn)
            )
        ]


MAIN = Run()
# What weights and thresholds are fitted to, and what the two allowances are.
FITTED = [
    Run(pressure, references=references, choice=choice)
    for pressure in (True, False)
    for references, choice in ((5, "first"), (5, "random"), (3, "first"), (10, "first"))
]
ALLOWED_FOR = {
    "slow_pen": [Run(pressure, "enrolled at 33 Hz") for pressure in (True, False)],
    "learnt": [Run(pressure, learn=True) for pressure in (True, False)],
}
