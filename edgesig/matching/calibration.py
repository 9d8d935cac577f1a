"""From evidence to a log-likelihood ratio, and the thresholds on that."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

SECURITY_LEVELS = ("convenient", "balanced", "strict")
EARLY_MARGIN = 1.0  # a lift must clear the threshold by this much
NO_EVIDENCE = 0.0  # every threshold lies above this, and ink too short to match never does

Evidence = Mapping[str, Any]  # a number for each term, or an array of them for many signatures at once


def usual(measure: str) -> str:
    """The term for a measure's value among the references themselves."""
    return f"usual_{measure}"


@dataclass(frozen=True)
class Calibration:
    # Each is a linear log-likelihood ratio of the owner against that impostor: term to weight, and "bias".
    forger: Mapping[str, float]
    stranger: Mapping[str, float]
    # A term is clipped to its range, so an unusual enrolment earns no laxer threshold than an ordinary one.
    ranges: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    thresholds: Mapping[str, float] = field(
        default_factory=dict
    )  # by security level; without one, nothing matches

    def clipped(self, evidence: Evidence) -> Evidence:
        limited = {
            term: np.minimum(np.maximum(evidence[term], low), high)
            for term, (low, high) in self.ranges.items()
        }
        return {**evidence, **limited, "bias": 1.0}

    def score(self, evidence: Evidence) -> Any:
        """Against an impostor who is as likely a forger as a stranger."""
        terms = self.clipped(evidence)
        forger, stranger = (
            sum(weight * terms[term] for term, weight in weights.items())
            for weights in (self.forger, self.stranger)
        )
        return np.log(2) - np.logaddexp(-forger, -stranger)


def door_score(score: Any, at_lift: Any, too_short: Any) -> Any:
    """What one test is worth. A signature's score is the best of its tests, at each lift and at its end."""
    return np.where(too_short, np.minimum(score, NO_EVIDENCE), score - EARLY_MARGIN * at_lift)
