"""One signature, from first ink to verdict. Files and pens both go through it."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum

from edgesig.errors import EdgesigError
from edgesig.ink.limits import MAX_SECONDS, MIN_EXTENT_MM, MIN_POINTS
from edgesig.ink.resampling import Resampler, extent
from edgesig.ink.samples import Ink
from edgesig.ink.strokes import Strokes, checked_rows
from edgesig.matching.calibration import Evidence, door_score
from edgesig.matching.comparison import Comparison
from edgesig.matching.matcher import Matcher
from edgesig.matching.replay import speed_profile

# As shares of the shortest reference's ink time:
SLIP_SHARE = 0.35  # less is not scored
MATCH_SHARE = 0.8  # less never matches


class State(StrEnum):
    MATCH = "match"
    NO_MATCH = "no_match"
    RETRY = "retry"


@dataclass(frozen=True)
class Verdict:
    state: State
    score: float | None = None
    reason: str | None = None


@dataclass(frozen=True)
class Reading:
    """One test of the ink so far."""

    evidence: Evidence
    at_lift: bool
    too_short: bool


class Attempt:
    """Does no I/O and reads no clock. With `early`, the first lift that scores well enough is a match.

    Without it the verdict is the same, but waits for the signature's end.
    """

    def __init__(
        self, matcher: Matcher, early: bool = True, observe: Callable[[Reading], None] | None = None
    ) -> None:
        self.verdict: Verdict | None = None
        self.scorable = False  # once true, the attempt is no longer free
        self._matcher, self._early, self._observe = matcher, early, observe
        self._strokes = Strokes(matcher.recipe.air)
        self._resampler = Resampler()
        self._comparison = Comparison(matcher.gallery)
        self._best = -math.inf
        self._tested: tuple[int, Evidence] = (0, {})

    @property
    def started(self) -> bool:
        return self._strokes.began is not None

    @property
    def deadline(self) -> float | None:
        return None if self.verdict else self._strokes.deadline

    def feed(self, ink: Ink) -> None:
        if self.verdict:
            return
        for row in checked_rows(ink):
            if self._strokes.add(row):
                self._lift()
            elif self._strokes.ended:
                self.finish()
            if self.verdict:
                return
        self._collect()
        self._comparison.catch_up(self._resampler.points)

    def advance(self, now: float) -> None:
        """Nothing more was written up to `now`."""
        if self.deadline is not None and now >= self.deadline:
            self._strokes.ended = True
            self.finish()

    def finish(self) -> None:
        if self.verdict:
            return
        self._strokes.finish()
        self._collect()
        if self.scorable and not self._strokes.overran:
            self._test(at_lift=False)
        if self._best >= self._matcher.threshold:
            self.verdict = Verdict(State.MATCH, self._best)
        elif self._strokes.overran:
            self.verdict = Verdict(State.RETRY, reason=f"the signature lasted over {MAX_SECONDS:g} seconds")
        elif self.scorable:
            self.verdict = Verdict(State.NO_MATCH, self._best)
        else:
            self.verdict = Verdict(State.RETRY, reason=self._why_unscorable())

    def profile(self) -> bytes:
        return speed_profile(self._resampler.points)

    def _collect(self) -> None:
        self._resampler.extend(self._strokes.take())
        points = self._resampler.points
        if not self.scorable and len(points) >= max(MIN_POINTS, SLIP_SHARE * self._matcher.shortest):
            self.scorable = extent(points) >= MIN_EXTENT_MM

    @property
    def _too_short(self) -> bool:
        return len(self._resampler.points) < MATCH_SHARE * self._matcher.shortest

    def _lift(self) -> None:
        self._collect()
        if self.scorable and not self._too_short:
            self._test(at_lift=True)
            if self._early and self._best >= self._matcher.threshold:
                self.verdict = Verdict(State.MATCH, self._best)

    def _test(self, at_lift: bool) -> None:
        points = self._resampler.points
        if self._tested[0] != len(points):
            self._tested = len(points), self._matcher.evidence(self._comparison, points)
        reading = Reading(self._tested[1], at_lift, self._too_short)
        score = self._matcher.calibration.score(reading.evidence)
        if not all(map(math.isfinite, [score, *reading.evidence.values()])):
            raise EdgesigError("the score is not a finite number; check the bundle")
        self._best = max(self._best, float(door_score(score, at_lift, reading.too_short)))
        if self._observe:
            self._observe(reading)

    def _why_unscorable(self) -> str:
        points = self._resampler.points
        if not self.started:
            return "there is no ink"
        if not len(points) or extent(points) < MIN_EXTENT_MM:
            return "only a dot was written"
        return "the ink is too short to be a signature"


def judge(matcher: Matcher, ink: Ink, observe: Callable[[Reading], None] | None = None) -> Verdict:
    """The door's verdict on a whole signature, with a score that does not depend on the threshold."""
    attempt = Attempt(matcher, early=False, observe=observe)
    attempt.feed(ink)
    attempt.finish()
    assert attempt.verdict is not None
    return attempt.verdict
