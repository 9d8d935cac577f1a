"""One signature held against one person, from a live pen or handed over whole."""

import math
from collections.abc import Sequence

from edgesig.errors import Code, EdgesigError
from edgesig.ink.pressure import without_pseudo_pressure
from edgesig.ink.samples import Ink
from edgesig.library.core import REPLAY, Enrollee
from edgesig.matching.attempt import Attempt, Verdict, VerdictState
from edgesig.matching.recipe import Recipe
from edgesig.matching.template import TemplateArrays


class Signing:
    """Does no I/O. `accepted` is the replay history of earlier matches."""

    def __init__(
        self,
        recipe: Recipe,
        template: TemplateArrays,
        learnt: Sequence[Ink],
        accepted: Sequence[bytes],
        channels: frozenset[str],
        live: bool,
    ) -> None:
        self.verdict: Verdict | None = None  # after the replay check, unlike the attempt's own
        self._enrollee = Enrollee(recipe, template, tuple(learnt), tuple(accepted))
        self._live, self._scorable = live, False
        self._begin(channels)
        _ = self._enrollee.originals  # opens the history now, while nobody waits for a verdict

    @property
    def scorable(self) -> bool:
        return self._scorable or self.attempt.scorable

    @property
    def is_replay(self) -> bool:
        return self.verdict is not None and self.verdict.reason == REPLAY

    def judge_whole(self, ink: Ink) -> None:
        self._scorable = True  # so that a fault in scoring is no free try
        judgement = self._enrollee.judge(ink)
        self.verdict, self.attempt, self._scorable = judgement.verdict, judgement.attempt, False

    def feed(self, ink: Ink) -> None:
        """Takes a live pen's samples. An empty batch ends the signature."""
        if len(ink):
            self.attempt.feed(ink.with_channels(self._channels) if self._channels != ink.channels else ink)
        else:
            self.attempt.finish()
        if self.attempt.verdict and not self.verdict:
            if self.attempt.verdict.state is not VerdictState.RETRY:
                self._judge_again_without_pseudo_pressure()
            if self.attempt.verdict:
                self.verdict = self._enrollee.verdict_of(self.attempt)

    def _begin(self, channels: frozenset[str]) -> None:
        matcher = self._enrollee.matcher(channels)
        if not math.isfinite(matcher.threshold):
            raise EdgesigError(
                "the bundle can admit nobody on such a pen, for lack of a threshold; export it again",
                Code.ADMITS_NOBODY,
            )
        self._channels = channels
        self.attempt = Attempt(matcher, live=self._live)

    def _judge_again_without_pseudo_pressure(self) -> None:
        """A pen may declare pressure that it does not measure, which only its ink shows."""
        first = self.attempt
        ink = without_pseudo_pressure(first.ink())
        if ink.channels != self._channels:
            self._scorable = True
            self._begin(ink.channels)
            self.attempt.feed(ink)
            if first.ended:
                self.attempt.finish()
