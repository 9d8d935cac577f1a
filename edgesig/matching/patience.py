"""How long the pen may stay away before a signature is over. It never depends on the score."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from edgesig.ink.limits import PATIENT_SECONDS, QUIET_SECONDS
from edgesig.ink.points import pauses
from edgesig.ink.samples import Array, T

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
    def of(cls, lengths: Array, references: Sequence[Array]) -> Self:
        """References that keep no times tell nothing of their writer's pauses."""
        gaps = [pauses(points) for points in references if points[-1, T]]
        longest = max((each.max() for each in gaps), default=QUIET_SECONDS)
        seconds = min(max(PAUSE_FACTOR * longest + PAUSE_MARGIN_SECONDS, LEAST_SECONDS), QUIET_SECONDS)
        strokes = min(map(np.count_nonzero, gaps), default=0)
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
