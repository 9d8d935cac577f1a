"""Times the scorer, fed as the daemon feeds it. All times are seconds of processor time."""

import time
from typing import NamedTuple

import numpy as np

from edgesig.ink.alterations import with_last_lift
from edgesig.ink.limits import BATCH_SECONDS
from edgesig.ink.samples import Ink
from edgesig.matching.attempt import Attempt
from edgesig.matching.matcher import Matcher
from edgesig.matching.recipe import Recipe
from edgesig.matching.template import TemplateArrays


class Timing(NamedTuple):
    claim: float  # from a template to being ready for ink
    writing: float  # over the whole signature
    left: float  # from the arrival of the last batch, which ends with the lift, to its score


def time_attempt(recipe: Recipe, template: TemplateArrays, ink: Ink) -> Timing:
    ink = with_last_lift(ink)
    last_lift = int(np.flatnonzero(ink.down)[-1]) + 1
    batches, start, times, down = [], 0, ink.column("t"), ink.down
    for index in range(1, last_lift):
        if times[index] - times[start] >= BATCH_SECONDS or (down[index - 1] and not down[index]):
            batches.append(ink[start : index + 1])
            start = index + 1

    claimed = time.process_time()
    matcher = Matcher(recipe, template, ink.channels)
    matcher.threshold = np.inf  # no early match may cut the work short
    attempt = Attempt(matcher)
    began = time.process_time()
    for batch in batches:
        attempt.feed(batch)
    ended = time.process_time()
    attempt.feed(ink[start : last_lift + 1])
    scored = time.process_time()
    return Timing(began - claimed, scored - began, scored - ended)
