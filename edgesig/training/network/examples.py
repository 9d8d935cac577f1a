"""What the network trains on: the residuals of owners and forgers against small enrolments."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from edgesig.ink.alterations import mirrored
from edgesig.ink.limits import MIN_POINTS
from edgesig.ink.samples import Array, Ink, without_pressure
from edgesig.ink.trace import whole_writing
from edgesig.matching.comparison import Comparison
from edgesig.matching.enrolment import EnrolmentError, build_template, usable_references
from edgesig.matching.matcher import Matcher
from edgesig.matching.measures.network import residuals
from edgesig.matching.recipe import Recipe
from edgesig.matching.references import References
from edgesig.matching.signature import FramedSignature
from edgesig.training.corpus import Writer
from edgesig.training.parallel import run_all

REFERENCES = 5
PROBES = 12  # of each kind, for one enrolment
# Each is mirrored another way, so that the network learns no direction of writing.
ENROLMENTS = (
    ("first", True),
    ("last", False),
    ("random", True),
    ("random", False),
)  # and whether with pressure


@dataclass(frozen=True)
class Example:
    """The residuals of one enrolment's signatures."""

    references: list[Array]  # each against the rest
    genuine: list[Array]
    forged: list[Array]


def examples_of(recipe: Recipe, writers: Sequence[Writer]) -> list[Example]:
    """Where a writer has no forgeries, other writers' signatures stand in."""
    plain = recipe.changed(method="fused", network=None)
    strangers = [writer.genuine[0] for writer in writers if writer.genuine]
    work = [
        (
            number,
            writer.genuine,
            writer.forged or [ink for ink in strangers if ink not in writer.genuine][:PROBES],
        )
        for number, writer in enumerate(writers)
    ]
    return [example for found in run_all(partial(_of_writer, plain), work, "Aligning") for example in found]


def _of_writer(recipe: Recipe, writer: tuple[int, Sequence[Ink], Sequence[Ink]]) -> list[Example]:
    number, genuine, forged = writer
    random, examples = np.random.default_rng(number), []
    for turn, (choice, pressure) in enumerate(ENROLMENTS, number):
        order = {"first": genuine, "last": genuine[::-1], "random": _shuffled(genuine, random)}[choice]
        count = min(REFERENCES, len(order) - 1)
        parts = order[:count], _shuffled(order[count:], random)[:PROBES], _shuffled(forged, random)[:PROBES]
        inks = [[mirrored(ink, bool(turn & 1), bool(turn & 2)) for ink in part] for part in parts]
        if pressure == bool(number & 4) and recipe.features_of("no_pressure"):
            inks = [list(map(without_pressure, part)) for part in inks]
        try:
            example = _example(recipe, *inks)
        except EnrolmentError:
            continue
        if example.genuine and example.forged:
            examples.append(example)
    return examples


def _shuffled(inks: Sequence[Ink], random: np.random.Generator) -> list[Ink]:
    return [inks[index] for index in random.permutation(len(inks))]


def _example(recipe: Recipe, enrolled: list[Ink], genuine: list[Ink], forged: list[Ink]) -> Example:
    kept = usable_references({str(number): ink for number, ink in enumerate(enrolled)})[0]
    channels = frozenset.intersection(*(ink.channels for ink in (*kept, *genuine, *forged)))
    matcher = Matcher(recipe, build_template(recipe, kept), channels)
    references = matcher.own_standard.references

    def against(others: References, signature: FramedSignature) -> Array:
        return residuals(Comparison(others).upright(signature)[1]).astype(np.float16)

    def probes(inks: list[Ink]) -> list[Array]:
        writings = [whole_writing(ink, recipe.rules) for ink in inks]
        usable = [
            matcher.own_standard.points_of(each)
            for each in writings
            if each and len(each.points) >= MIN_POINTS
        ]
        return [against(references, FramedSignature(points, references.framing)) for points in usable]

    among = list(map(against, references.each_left_out(references.signatures), references.signatures))
    return Example(among, probes(genuine), probes(forged))
