"""Signatures altered as people and pens alter them."""

from functools import cache

import numpy as np

from edgesig.demo.generated import GeneratedWriter
from edgesig.formats.recipes import shipped_recipe
from edgesig.ink.samples import DOWN, PRESSURE, Ink, T, X, Y
from edgesig.matching.enrolment import enrol
from edgesig.matching.matcher import Matcher

OWNER = GeneratedWriter(1)


def named(inks):
    return {f"{number}.csv": ink for number, ink in enumerate(inks, 1)}


def matcher_of(references, recipe=None):
    recipe = recipe or shipped_recipe()
    return Matcher(recipe, enrol(recipe, named(references)).template, references[0].channels)


@cache
def owner_matcher(method="fused"):
    return matcher_of([OWNER.genuine(n) for n in range(5)], shipped_recipe(method))


def changed(ink, **columns):
    """Each keyword is a column's name, with a function of its values."""
    result = Ink(ink.rows.copy(), ink.channels)
    for name, change in columns.items():
        result.column(name)[:] = change(ink.column(name))
    return result


def drawn(x, y, seconds, pressure=0.5):
    """One stroke along a curve over 0 to 1, then a lift."""
    share = np.linspace(0, 1, round(seconds * 100) + 2)
    return Ink.from_columns(
        share * (seconds + 0.01),
        x(share),
        y(share),
        share < 1,
        pressure=(pressure + 0.1 * np.sin(9 * share)) * (share < 1),
    )


def dot(x=90.0, y=10.0):
    return drawn(lambda s: x + 0 * s, lambda s: y + 0 * s, 0.04)


def doodles(seconds):
    return [
        drawn(lambda s: 20 + 50 * s, lambda s: 30 + 0 * s, seconds),
        drawn(lambda s: 40 + 15 * np.cos(13 * s), lambda s: 40 + 15 * np.sin(13 * s), seconds),
        drawn(lambda s: 20 + 50 * s, lambda s: 30 + 20 * np.abs(10 * s % 1 - 0.5), seconds),
    ]


def joined(first, pause, second):
    later = second.rows.copy()
    later[:, T] += first.rows[-1, T] + pause - later[0, T]
    return Ink(np.vstack([first.rows, later]), first.channels & second.channels)


def hovering(ink, seconds):
    """The same ink, with the pen wandering in the air at its first lift."""
    lift = np.flatnonzero(ink.down[:-1] & ~ink.down[1:])[0] + 1
    air = np.tile(ink.rows[lift], (round(seconds * 100), 1))
    steps = np.arange(len(air))
    air[:, T] += steps / 100
    air[:, X] += 5 * np.sin(steps / 9)
    air[:, Y] += 3 * np.sin(steps / 5)
    air[:, [DOWN, PRESSURE]] = 0
    return joined(Ink(np.vstack([ink.rows[:lift], air]), ink.channels), 0.01, ink[lift:])
