"""How often others get in by drawing the same plain figure, and how often enrolment refuses it."""

import numpy as np

from benchmarks.pages import markdown
from edgesig.formats.recipes import shipped_recipe
from edgesig.matching.attempt import VerdictState, judge
from edgesig.matching.building import build_template
from edgesig.matching.enrolment import EnrolmentError, usable_references
from edgesig.matching.matcher import Matcher
from tests.support.marks import MARKS, drawn_mark

OWNERS, OTHERS, HASTES = range(6), range(10, 20), (0.5, 1, 2)


def is_refused(inks):
    try:
        usable_references({str(number): ink for number, ink in enumerate(inks)})
    except EnrolmentError:
        return True
    return False


def row(recipe, name):
    admitted, refused = {frozenset(["pressure"]): [], frozenset(): []}, []
    for owner in OWNERS:
        haste = HASTES[owner % len(HASTES)]
        inks = [drawn_mark(name, owner, number, haste) for number in range(5)]
        refused.append(is_refused(inks))
        template, tries = (
            build_template(recipe, inks),
            [drawn_mark(name, other, 0, haste) for other in OTHERS],
        )
        for channels, verdicts in admitted.items():
            matcher = Matcher(recipe, template, channels)
            verdicts += [
                judge(matcher, ink.with_channels(channels)).state is VerdictState.MATCH for ink in tries
            ]
    return [name.capitalize(), *(f"{100 * np.mean(each):.0f}%" for each in [*admitted.values(), refused])]


def table():
    header = [
        "Generated mark",
        "Others admitted, were it enrolled",
        "Without pressure",
        "Refused at enrolment",
    ]
    return [header, *(row(shipped_recipe(), name) for name in MARKS)]


if __name__ == "__main__":
    print(markdown(table()))
