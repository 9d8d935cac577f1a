"""From evidence to a log-likelihood ratio, and the thresholds on that."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from edgesig.ink.samples import Array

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

    @cached_property
    def terms(self) -> list[str]:
        return [term for term in {**self.forger, **self.stranger, **self.ranges} if term != "bias"]

    @cached_property
    def _limits(self) -> Array:
        return np.array([self.ranges.get(term, (-math.inf, math.inf)) for term in self.terms]).T

    @cached_property
    def _weights(self) -> Array:
        """(terms, 2), and then a row of the biases."""
        return np.array([[self.forger.get(t, 0), self.stranger.get(t, 0)] for t in (*self.terms, "bias")])

    def clipped(self, evidence: Evidence) -> Array:
        """The value of each of `terms`, or a row of them for each signature."""
        values = np.array([evidence[term] for term in self.terms]).T
        return np.asarray(np.minimum(np.maximum(values, self._limits[0]), self._limits[1]))

    def score(self, evidence: Evidence) -> Any:
        """Against an impostor who is as likely a forger as a stranger."""
        forger, stranger = (self.clipped(evidence) @ self._weights[:-1] + self._weights[-1]).T
        return math.log(2) - np.logaddexp(-forger, -stranger)


def door_score(score: Any, at_lift: Any, too_short: Any) -> Any:
    """What one test is worth. A signature's score is the best of its tests, at each lift and at its end."""
    return np.where(too_short, np.minimum(score, NO_EVIDENCE), score - EARLY_MARGIN * at_lift)
