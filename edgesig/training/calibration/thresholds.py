"""What each security level aims at."""

from dataclasses import dataclass

import numpy as np

from edgesig.ink.samples import Array
from edgesig.matching.calibration import NO_EVIDENCE

STEP = 1e-3  # a threshold lies this far above the last score that it must refuse


@dataclass(frozen=True)
class OperatingPoint:
    """In percent."""

    skilled_far: float
    random_far: float
    frr_without_forgeries: float  # strangers are far easier to refuse than forgers, so they cannot stand in


OPERATING_POINTS = {
    "convenient": OperatingPoint(15, 0.5, 6),
    "balanced": OperatingPoint(7, 0.1, 12),
    "strict": OperatingPoint(2, 0.02, 25),
}


def admitting(scores: Array, percent: float) -> float:
    """The lowest threshold that admits no more than this share of the scores."""
    highest_refused = np.sort(scores)[-1 - int(len(scores) * percent / 100)] if len(scores) else -np.inf
    return max(float(highest_refused), NO_EVIDENCE) + STEP
