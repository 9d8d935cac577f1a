"""A template's life at a door: attempts in order, with what the daemon learns from them."""

from collections.abc import Callable

from edgesig.ink.samples import Ink
from edgesig.matching.attempt import Check, State, Verdict, judge
from edgesig.matching.learning import learn
from edgesig.matching.matcher import Matcher
from edgesig.matching.recipe import Recipe
from edgesig.matching.template import Template


class Life:
    def __init__(self, recipe: Recipe, template: Template) -> None:
        self._recipe, self._template = recipe, template
        self.learnt: list[Ink] = []
        self._failures = 0
        self._matchers: dict[frozenset[str], Matcher] = {}

    def matcher(self, channels: frozenset[str]) -> Matcher:
        if channels not in self._matchers:
            self._matchers[channels] = Matcher(self._recipe, self._template, channels, self.learnt)
        return self._matchers[channels]

    def score(self, ink: Ink, observe: Callable[[Check], None] | None = None) -> Verdict:
        """Leaves no trace."""
        return judge(self.matcher(ink.channels), ink, observe)

    def attempt(self, ink: Ink, observe: Callable[[Check], None] | None = None) -> Verdict:
        """The door cannot tell whose hand it is, so a forgery that matches may be learnt too."""
        verdict = self.score(ink, observe)
        if verdict.state is State.MATCH:
            if learnt := learn(self._recipe, self._template, self.learnt, ink, self._failures):
                self.learnt, self._matchers = learnt, {}
            self._failures = 0
        self._failures += verdict.state is State.NO_MATCH
        return verdict
