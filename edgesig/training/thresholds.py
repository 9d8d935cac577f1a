"""Sets the threshold of each security level."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from edgesig.errors import EdgesigError
from edgesig.matching.calibration import NO_EVIDENCE, Calibration
from edgesig.matching.ink import Array
from edgesig.training.protocol import GENUINE, RANDOM, SKILLED
from edgesig.training.trials import Trials

STEP = 1e-3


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


def with_thresholds(calibration: Calibration, groups: Sequence[Trials]) -> Calibration:
    """The hardest group decides: a threshold fitted to easy forgers does not hold against good ones."""
    thresholds = {}
    scored = [(group.scores_by(calibration), group.probes["kind"]) for group in groups]
    genuine, strangers = (
        np.concatenate([s[kinds == kind] for s, kinds in scored]) for kind in (GENUINE, RANDOM)
    )
    forgeries = [scores[kinds == SKILLED] for scores, kinds in scored if (kinds == SKILLED).any()]
    if not len(genuine):
        raise EdgesigError("calibration needs writers with at least four usable signatures")
    for level, point in OPERATING_POINTS.items():
        bounds = [_admitting(scores, point.skilled_far) for scores in forgeries]
        bounds = bounds or [float(np.percentile(genuine, point.frr_without_forgeries, method="higher"))]
        thresholds[level] = round(max(*bounds, _admitting(strangers, point.random_far), NO_EVIDENCE + STEP), 4)
    return replace(calibration, thresholds=thresholds)


def _admitting(scores: Array, percent: float) -> float:
    """The lowest threshold that admits no more than this share."""
    if not len(scores):
        return -np.inf
    return float(np.sort(scores)[-1 - int(len(scores) * percent / 100)]) + STEP
