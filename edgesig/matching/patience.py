"""How long the pen may stay away before a signature is over. It never depends on the score."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from edgesig.ink.limits import PATIENT_SECONDS, QUIET_SECONDS
from edgesig.ink.points import pauses
from edgesig.ink.samples import Array
from edgesig.matching.traits import Traits

UNFINISHED_SHARE = 0.9  # of the shortest reference's ink
PAUSE_FACTOR, PAUSE_MARGIN_SECONDS = 1.5, 0.35  # on the longest pause in the references
LEAST_SECONDS = 0.6


@dataclass(frozen=True)
class Patience:
    unfinished: float  # in points
    whole: float
    strokes: int
    when_whole: float  # seconds

    @classmethod
    def of(cls, lengths: Array, references: Sequence[Traits]) -> Self:
        """A template that keeps no traits tells nothing of its writer's pauses."""
        longest = max((each.longest_pause for each in references), default=QUIET_SECONDS)
        seconds = min(max(PAUSE_FACTOR * longest + PAUSE_MARGIN_SECONDS, LEAST_SECONDS), QUIET_SECONDS)
        strokes = min((each.pause_count for each in references), default=0)
        return cls(UNFINISHED_SHARE * lengths.min(), lengths.min(), int(strokes), float(seconds))

    def __call__(self, points: Array) -> float:
        if not len(points):
            return QUIET_SECONDS
        if len(points) < self.unfinished:
            return PATIENT_SECONDS
        gaps = pauses(points)
        if len(points) < self.whole or np.count_nonzero(gaps) < self.strokes:
            return QUIET_SECONDS
        return float(
            min(max(self.when_whole, PAUSE_FACTOR * gaps.max() + PAUSE_MARGIN_SECONDS), QUIET_SECONDS)
        )
