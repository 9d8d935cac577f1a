"""One signature, from first ink to verdict. Files and pens both go through it."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from edgesig.errors import EdgesigError
from edgesig.ink import scans
from edgesig.ink.limits import (
    BATCH_SECONDS,
    MAX_PAUSE_SECONDS,
    MAX_POINTS,
    MAX_SECONDS,
    MIN_POINTS,
    QUIET_SECONDS,
    RATE,
)
from edgesig.ink.points import pauses
from edgesig.ink.samples import Array, Ink, T
from edgesig.ink.trace import Trace, Writing, writing_of
from edgesig.matching.calibration import Evidence, door_score
from edgesig.matching.comparison import Comparison
from edgesig.matching.matcher import Matcher
from edgesig.matching.replay import V1_REST_POINTS, History, history_entry

# As shares of the shortest reference's ink time:
SLIP_SHARE = 0.35  # less is not scored
MATCH_SHARE = 0.6  # less never matches
LIFT_SHARE = 0.8  # less is tested only at its end
HOPELESS_SHARE = 3.0  # of the longest's; past it, only the end is tested

# In ink that was handed over whole, a lift counts only if no more than a flourish follows it.
FLOURISH_SHARE = 0.2
FLOURISH_STROKES = 2


class VerdictState(StrEnum):
    MATCH = "match"
    NO_MATCH = "no_match"
    RETRY = "retry"


@dataclass(frozen=True)
class Verdict:
    state: VerdictState
    score: float | None = None
    reason: str | None = None


@dataclass(frozen=True)
class ScoreCheck:
    """One test of the ink so far."""

    evidence: Evidence
    score: float
    at_lift: bool
    too_short: bool


class Attempt:
    """Does no I/O and reads no clock.

    A `live` attempt ends when the pen stays away, and matches at the first lift that scores well enough.
    Any other judges all the ink that it was fed, at `finish`.
    """

    def __init__(
        self, matcher: Matcher, live: bool = True, observe: Callable[[ScoreCheck], None] | None = None
    ) -> None:
        self.verdict: Verdict | None = None
        self.scorable = False  # once true, the attempt is no longer free
        self._matcher, self._live, self._observe = matcher, live, observe
        self._trace = Trace(matcher.recipe.rules, matcher.patience)
        self._comparison = Comparison(matcher.own_standard.references)
        self._best = -math.inf
        self._judged = Writing()  # the ink of the verdict, which more may follow
        self._evidence: Evidence = {}
        self._score = -math.inf  # of that ink

    @property
    def started(self) -> bool:
        return self._trace.began is not None

    @property
    def ended(self) -> bool:
        """Whether the signature is over. After an early match it may go on."""
        return self._trace.ended

    @property
    def deadline(self) -> float | None:
        return None if self.ended else self._trace.deadline

    @property
    def nearly_whole(self) -> bool:
        """Whether a lift may be tested within the next batch of ink. It never depends on the score."""
        return (
            len(self._trace.writing.points) + 1.2 * BATCH_SECONDS * RATE
            >= LIFT_SHARE * self._matcher.shortest
        )

    def feed(self, ink: Ink) -> None:
        if not self._live:
            self._trace.add(ink)
            return
        for _ in self._trace.follow(ink):
            self._lift()
        if self.ended:
            self.finish()
        elif not self.verdict and self._trace.down:
            writing = self._note_progress()
            # A thinned stream's resolution is known only at its end.
            if (
                len(writing.points) < HOPELESS_SHARE * self._matcher.longest
                and not writing.resolution.spacing
            ):
                self._comparison_for(writing).catch_up(self._matcher.standard(writing).points_of(writing))

    def advance(self, now: float) -> None:
        """Nothing more was written up to `now`."""
        if self.deadline is not None and now >= self.deadline:
            self.finish()

    def finish(self) -> None:
        self._trace.ended = True
        if self.verdict:
            return
        writing = self._note_progress()
        if reason := self._why_not_judged(writing):
            self.verdict = Verdict(VerdictState.RETRY, reason=reason)
            return
        if not self._live:
            for earlier in self._before_flourish(writing):
                self._test(earlier, at_lift=True)
        self._test(writing, at_lift=False)
        self.verdict = Verdict(
            VerdictState.MATCH if self._best >= self._matcher.threshold else VerdictState.NO_MATCH, self._best
        )

    def ink(self) -> Ink:
        """All that was written, with times from first contact."""
        return self._trace.ink()

    def profile(self) -> bytes:
        return history_entry(self._judged.points)

    def is_copy_of(self, history: History) -> bool:
        """Whether the ink of the verdict is a replay of a signature in this history."""
        points, _, start = self._judged

        def with_rests() -> Array:
            rows = self._trace.rows
            judged = rows[rows[:, T] <= start + points[-1, T] + V1_REST_POINTS / RATE]
            return writing_of(judged, self._matcher.recipe.rules._replace(rest_points=V1_REST_POINTS)).points

        return history.has_original_of(points, with_rests)

    def _note_progress(self) -> Writing:
        writing = self._trace.writing
        self.scorable |= len(writing.points) >= max(MIN_POINTS, SLIP_SHARE * self._matcher.shortest)
        return writing

    def _worth_a_test(self, writing: Writing) -> bool:
        least = max(MIN_POINTS, LIFT_SHARE * self._matcher.shortest)
        points = writing.points
        return least <= len(points) < HOPELESS_SHARE * self._matcher.longest and _has_a_line(points)

    def _lift(self) -> None:
        if self.verdict:
            return
        writing = self._note_progress()
        if self._worth_a_test(writing):
            self._test(writing, at_lift=True)
            if self._best >= self._matcher.threshold:
                self.verdict = Verdict(VerdictState.MATCH, self._best)

    def _before_flourish(self, whole: Writing) -> list[Writing]:
        rows = self._trace.rows
        found: list[Writing] = []
        for lift in scans.lifts_before(rows, whole.start + whole.points[-1, T])[::-1][:FLOURISH_STROKES]:
            written = int(whole.points[:, T].searchsorted(rows[lift, T] - whole.start))
            if written < max(len(whole.points) / (1 + FLOURISH_SHARE), LIFT_SHARE * self._matcher.shortest):
                break
            if pauses(whole.points[written - 1 :]).max() > QUIET_SECONDS:
                break
            if self._worth_a_test(writing := writing_of(rows[: lift + 1], self._matcher.recipe.rules)):
                found.insert(0, writing)
        return found

    def _comparison_for(self, writing: Writing) -> Comparison:
        references = self._matcher.standard(writing).references
        if references is not self._comparison.references:
            self._comparison = Comparison(references)
        return self._comparison

    def _test(self, writing: Writing, at_lift: bool) -> None:
        matcher = self._matcher
        if not np.array_equal(writing.points, self._judged.points):
            evidence = matcher.standard(writing).evidence(writing, self._comparison_for(writing))
            score, ceiling = float(matcher.calibration.score(evidence)), matcher.ceiling(writing)
            if not math.isfinite(score + sum(evidence.values())) or math.isnan(ceiling):
                raise EdgesigError("the score is not a finite number; check the bundle")
            self._judged, self._evidence, self._score = writing, evidence, min(score, ceiling)
        check = ScoreCheck(
            self._evidence, self._score, at_lift, len(writing.points) < MATCH_SHARE * matcher.shortest
        )
        self._best = max(self._best, float(door_score(check.score, at_lift, check.too_short)))
        if self._observe:
            self._observe(check)

    def _why_not_judged(self, writing: Writing) -> str | None:
        if not self.started:
            return "there is no ink"
        if self._trace.overran or len(writing.points) >= MAX_POINTS:
            return f"the signature lasted over {MAX_SECONDS:g} seconds"
        if not _has_a_line(writing.points):
            return "only a dot was written"
        if not self.scorable or len(writing.points) < MIN_POINTS:
            return "the ink is too short to be a signature"
        if pauses(writing.points).max() > MAX_PAUSE_SECONDS:
            return f"the ink has a pause of over {MAX_PAUSE_SECONDS:g} seconds; sign in one go"
        return None


def _has_a_line(points: Array) -> bool:
    """A fast pen's briefest strokes are one point each, and have no speed to measure."""
    return bool(np.count_nonzero(pauses(points)) < len(points) - 1)


def judge(matcher: Matcher, ink: Ink, observe: Callable[[ScoreCheck], None] | None = None) -> Verdict:
    """The verdict on all of this ink, with a score that does not depend on the threshold."""
    attempt = Attempt(matcher, live=False, observe=observe)
    attempt.feed(ink)
    attempt.finish()
    assert attempt.verdict is not None
    return attempt.verdict
