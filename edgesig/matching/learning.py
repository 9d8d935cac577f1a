"""Which of an owner's signatures join their references. The enrolled ones always stay."""

import math
import zlib
from collections.abc import Sequence

import numpy as np
import safetensors.numpy

from edgesig.errors import EdgesigError
from edgesig.ink.samples import COLUMNS, DOWN, Ink, Y
from edgesig.matching.attempt import ScoreCheck, judge
from edgesig.matching.matcher import ConfirmedInk, Matcher
from edgesig.matching.recipe import Recipe
from edgesig.matching.template import TemplateArrays

MAX_LEARNT = 5
MAX_FAILURES = 2  # a match after more refusals than this may be a forger's lucky try
# On the score, from the threshold. A match must clear it by the margin, and must come within the anchor of it
# against the enrolled references alone, so that no chain of small steps leads away from them.
MARGIN = 2.0
ANCHOR = -0.7
NEAR_MISS = -6.0  # the anchor, where someone vouches for the signature
CONFIRMED = "confirmed"  # the array that marks such a signature when it is packed


def learn(
    recipe: Recipe,
    template: TemplateArrays,
    learnt: Sequence[Ink],
    ink: Ink,
    failures: int,
    vouched: bool = False,
) -> list[Ink] | None:
    """The learnt signatures with this one last and the oldest dropped, or None if it is not to be learnt.

    `failures` counts the refusals since the last match.
    """
    if not recipe.learns or (failures > MAX_FAILURES and not vouched):
        return None
    anchored = _clearance(Matcher(recipe, template, ink.channels), ink)
    if anchored < (NEAR_MISS if vouched else ANCHOR):
        return None
    is_sure = vouched or anchored >= MARGIN
    if not (is_sure or _clearance(Matcher(recipe, template, ink.channels, learnt), ink) >= MARGIN):
        return None
    kept = (ConfirmedInk if vouched else Ink)(ink.rows, ink.channels)
    return [*learnt, unpack_learnt(pack_learnt(kept))][-MAX_LEARNT:]


def is_near_miss(recipe: Recipe, template: TemplateArrays, ink: Ink) -> bool:
    """Whether it is so like the enrolment that it would be learnt, if someone vouched for it."""
    return recipe.learns and _clearance(Matcher(recipe, template, ink.channels), ink) >= NEAR_MISS


def _clearance(matcher: Matcher, ink: Ink) -> float:
    """Of the whole signature: what follows an early match is learnt too, so it has to be as good."""
    checks: list[ScoreCheck] = []
    judge(matcher, ink, checks.append)
    if not checks or checks[-1].too_short:
        return -math.inf
    return checks[-1].score - matcher.threshold


def pack_learnt(ink: Ink) -> bytes:
    """A column for each channel that it has, with time and position from the first sample."""
    rows = ink.rows.copy()
    rows[:, : Y + 1] -= rows[:1, : Y + 1]
    names = [*COLUMNS[: DOWN + 1], *ink.channels]
    columns = {name: rows[:, COLUMNS.index(name)].astype(np.float32) for name in names}
    if isinstance(ink, ConfirmedInk):
        columns[CONFIRMED] = np.ones(1, dtype=np.float32)
    return zlib.compress(safetensors.numpy.save(columns))


def unpack_learnt(packed: bytes) -> Ink:
    try:
        columns = safetensors.numpy.load(zlib.decompress(packed))
        kind = Ink if columns.pop(CONFIRMED, None) is None else ConfirmedInk
        return kind.from_columns(**columns)
    except (TypeError, ValueError, zlib.error, safetensors.SafetensorError) as error:
        raise EdgesigError("a learnt signature is damaged") from error
