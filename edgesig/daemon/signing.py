"""One signature held against one person: the scorer's attempt, the replay check and the ink's channels."""

import math
from collections.abc import Sequence

from edgesig.bundle.contents import Person
from edgesig.errors import Code, EdgesigError
from edgesig.formats.pressure import without_pseudo_pressure
from edgesig.ink.samples import Ink
from edgesig.matching.attempt import Attempt, State
from edgesig.matching.matcher import Matcher
from edgesig.matching.recipe import Recipe


class Signing:
    """Does no I/O. `accepted` are the replay profiles of earlier matches."""

    def __init__(
        self,
        recipe: Recipe,
        person: Person,
        learnt: Sequence[Ink],
        accepted: Sequence[bytes],
        channels: frozenset[str],
        live: bool,
    ) -> None:
        self.recipe, self.template, self.learnt = recipe, person.template(), learnt
        self._accepted, self._live = accepted, live
        self._scorable = self._channels_checked = False
        self._begin(channels)

    @property
    def scorable(self) -> bool:
        return self._scorable or self.attempt.scorable

    def feed(self, ink: Ink) -> None:
        """An empty batch ends the signature."""
        if len(ink):
            self.attempt.feed(ink.with_channels(self._channels) if self._channels != ink.channels else ink)
        else:
            self.attempt.finish()
        if self._live and self._is_judged and not self._channels_checked:
            self._channels_checked = True
            self._judge_again_without_pseudo_pressure()

    def is_replay(self) -> bool:
        """Refusals are checked too, or the time taken would tell that a copy had matched."""
        if not self._is_judged:
            return False
        return self.attempt.is_copy_of([*self._reference_profiles, *self._accepted])

    @property
    def _is_judged(self) -> bool:
        return self.attempt.verdict is not None and self.attempt.verdict.state is not State.RETRY

    def _begin(self, channels: frozenset[str]) -> None:
        matcher = Matcher(self.recipe, self.template, channels, self.learnt)
        if not math.isfinite(matcher.threshold):
            raise EdgesigError(
                "the bundle can admit nobody on such a pen, for lack of a threshold; export it again",
                Code.ADMITS_NOBODY,
            )
        self._channels, self._reference_profiles = channels, matcher.reference_profiles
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
