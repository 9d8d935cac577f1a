"""A template's life at a door: attempts in order, with what the daemon learns from them."""

from edgesig.ink.samples import Ink
from edgesig.library.core import Enrollee, Judgement, Observer
from edgesig.matching.attempt import Verdict, VerdictState
from edgesig.matching.recipe import Recipe
from edgesig.matching.template import TemplateArrays


class Life:
    """Fitting a recipe needs only the evidence, so it does without the replay check."""

    def __init__(self, recipe: Recipe, template: TemplateArrays, check_replay: bool = False) -> None:
        self._enrollee = Enrollee(recipe, template)
        self._check_replay = check_replay
        self._failures = 0

    @property
    def learnt(self) -> tuple[Ink, ...]:
        return self._enrollee.learnt

    def judge(self, ink: Ink, learn: bool, observe: Observer | None = None) -> Judgement:
        """The door cannot tell whose hand it is, so a forgery that matches may be learnt too."""
        judgement = self._enrollee.judge(ink, observe, self._check_replay)
        if learn and judgement.verdict.state is VerdictState.MATCH:
            self._enrollee = self._enrollee.after_match(judgement, learn=True, failures=self._failures)
            self._failures = 0
        elif learn and judgement.verdict.state is VerdictState.NO_MATCH:
            self._failures += 1
        return judgement

    def score(self, ink: Ink, observe: Observer | None = None) -> Verdict:
        """Leaves no trace."""
        return self.judge(ink, False, observe).verdict

    def attempt(self, ink: Ink, observe: Observer | None = None) -> Verdict:
        return self.judge(ink, True, observe).verdict
