"""A template's lines, for drawing beside a signature. They are for the eye, and are never scored."""

import numpy as np

from edgesig.ink.limits import RATE
from edgesig.ink.points import pauses
from edgesig.ink.samples import Array, Ink, X, Y
from edgesig.matching.template import TemplateArrays, unpack_ink, unpack_ordered

JUMP_STEPS = 4  # a step of the mean line that is this many times its mean step is drawn as a lift


def reference_lines(template: TemplateArrays) -> list[Ink]:
    """Each enrolled signature, or the mean line if the template keeps no ink. The papers' methods have none.

    The mean line has a radius of about 1, and no line keeps its times.
    """
    if "ink" in template:
        return [_drawn(points[:, [X, Y]], pauses(points) > 0) for points in unpack_ink(template)]
    if "ordered_counts" not in template:
        return []
    line = unpack_ordered(template).line
    steps = np.hypot(*np.diff(line, axis=0).T)
    return [_drawn(line, steps > JUMP_STEPS * steps.mean())]


def _drawn(line: Array, lifts: Array) -> Ink:
    """`lifts` marks the steps that are made in the air."""
    after = np.flatnonzero(lifts) + 1
    x, y = np.insert(line, after, line[after], axis=0).T
    down = np.insert(np.ones(len(line)), after, 0)
    return Ink.from_columns(np.arange(len(down)) / RATE, x, y, down)
