"""The one way from ink to a verdict: cleaning, scoring, the replay check, and what a match leaves behind.

The library, the daemon, `score` and `evaluate` all come through here. It does no I/O.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

from edgesig.ink.cleaning import clean
from edgesig.ink.samples import Ink, InterruptedInk
from edgesig.matching import learning
from edgesig.matching.attempt import Attempt, ScoreCheck, Verdict, VerdictState, whole_attempt
from edgesig.matching.calibration import NO_EVIDENCE
from edgesig.matching.matcher import Matcher
from edgesig.matching.recipe import Recipe
from edgesig.matching.replay import MAX_HISTORY, History, originals_of
from edgesig.matching.template import TemplateArrays

REPLAY = "replay"  # the reason for which a copy is refused
INTERRUPTED = "a second touch hid part of the signature; keep other fingers off the screen"

Observer = Callable[[ScoreCheck], None]


@dataclass(frozen=True, eq=False)
class Enrollee:
    """All that is known of one person's signature. It never changes, so threads may share it."""

    recipe: Recipe
    template: TemplateArrays
    learnt: tuple[Ink, ...] = ()
    history: tuple[bytes, ...] = ()  # for the replay check: an entry for each earlier match, oldest first
    # Two threads may both prepare a matcher that is missing here, which wastes only time.
    _matchers: dict[frozenset[str], Matcher] = field(default_factory=dict, repr=False)

    @cached_property
    def originals(self) -> History:
        """The enrolled and the accepted signatures, of which copies are refused."""
        return originals_of(self.template, self.history)

    def matcher(self, channels: frozenset[str]) -> Matcher:
        if channels not in self._matchers:
            self._matchers[channels] = Matcher(self.recipe, self.template, channels, self.learnt)
        return self._matchers[channels]

    def judge(self, ink: Ink, observe: Observer | None = None, check_replay: bool = True) -> "Judgement":
        """Judges a whole signature. Only the fitting of recipes does without the replay check."""
        ink = clean(ink)
        matcher = self.matcher(ink.channels)
        if isinstance(ink, InterruptedInk):  # it is never scored, so the free try tells a forger nothing
            unscored = whole_attempt(matcher, ink[:0])
            return Judgement(Verdict(VerdictState.RETRY, reason=INTERRUPTED), ink, matcher, unscored)
        attempt = whole_attempt(matcher, ink, observe)
        assert attempt.verdict is not None
        verdict = self.verdict_of(attempt) if check_replay else attempt.verdict
        return Judgement(verdict, ink, matcher, attempt)

    def verdict_of(self, attempt: Attempt) -> Verdict:
        """The attempt's own verdict, unless its ink is a copy of a reference or of an earlier match.

        Refusals are checked too, or the time taken would tell that a copy had matched. A copy's score is
        lowered, so that it passes no threshold of the caller's either.
        """
        verdict = attempt.verdict
        assert verdict is not None
        if verdict.score is not None and attempt.is_copy_of(self.originals):
            return Verdict(VerdictState.NO_MATCH, min(verdict.score, NO_EVIDENCE), REPLAY)
        return verdict

    def after_match(self, judgement: "Judgement", learn: bool, failures: int) -> Self:
        """Remembers a match for the replay check and, if it is sure enough, learns it.

        `failures` counts the refusals since the match before.
        """
        ink, attempt = judgement.ink, judgement.attempt
        history = (*self.history, attempt.profile())[-MAX_HISTORY:]
        if learn and (
            learnt := learning.learn(
                self.recipe, self.template, self.learnt, ink, failures, clearance=attempt.clearance
            )
        ):
            return replace(self, learnt=tuple(learnt), history=history, _matchers={})
        return replace(self, history=history)


@dataclass(frozen=True, eq=False)
class Judgement:
    verdict: Verdict
    ink: Ink  # as it was cleaned
    matcher: Matcher
    attempt: Attempt
