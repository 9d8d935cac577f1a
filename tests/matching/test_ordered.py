import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgesig.demo.generated import GeneratedWriter
from edgesig.errors import EdgesigError
from edgesig.formats.recipes import shipped_recipe
from edgesig.ink.alterations import at_rate, scaled, turned, with_last_lift
from edgesig.ink.points import positions
from edgesig.ink.samples import without_pressure
from edgesig.matching import ordered
from edgesig.matching.attempt import Attempt, VerdictState, judge
from edgesig.matching.building import build_template
from edgesig.matching.lines import reference_lines
from edgesig.matching.matcher import Matcher
from edgesig.matching.ordered import Decoder, OrderedMixture, totals_of
from edgesig.matching.template import pack_ordered, unpack_ordered
from tests.support.inks import OWNER, changed, owner_matcher

seeds = st.integers(0, 2**32 - 1)


def drawn(seed, features):
    random = np.random.default_rng(seed)
    components, frames = random.integers(1, 14), random.integers(1, 25)
    shape = (components, features + ordered.POSITION)
    totals = totals_of(random.integers(1, 9, components), random.normal(size=shape), random.random(shape))
    return OrderedMixture(totals), random.normal(size=(frames, features)).astype(np.float32)


def costs_of(mixture, frames):
    precisions = mixture.precisions[: frames.shape[1]].T
    return (np.abs(frames[:, None] - mixture.means) * precisions).sum(axis=2) + mixture.constants


def step_cost(step):
    return ordered.SKIP_COST * max(step - 1, 0) if 0 <= step <= 4 else np.inf


def cheapest(costs):
    count = costs.shape[1]
    row = 4 * ordered.SKIP_COST * np.arange(count)
    for frame in costs:
        row = frame + [min(row[j] + step_cost(k - j) for j in range(count)) for k in range(count)]
    return row[-1]


@given(seeds, st.integers(1, 15), st.integers(1, 25))
def test_the_path_is_the_cheapest_and_the_histogram_its_posteriors_in_any_chunks(seed, features, chunk):
    mixture, frames = drawn(seed, features)
    decoder = Decoder(mixture)
    for at in range(0, len(frames), chunk):
        decoder.push(frames[at : at + chunk])
    components, costs = decoder.path()[0], costs_of(mixture, frames)
    own = costs[np.arange(len(frames)), components]
    entry = min(4 * ordered.SKIP_COST * j + step_cost(components[0] - j) for j in range(len(mixture)))
    assert components[-1] == len(mixture) - 1
    assert entry + own.sum() + sum(map(step_cost, np.diff(components))) == pytest.approx(
        cheapest(costs), abs=1e-3
    )
    posteriors = np.exp(-ordered.SHARPNESS * own) / np.exp(-ordered.SHARPNESS * costs).sum(axis=1)
    expected = np.bincount(components, posteriors, len(mixture)) / len(frames)
    assert decoder.histogram(components) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("value", [np.nan, np.inf])
@pytest.mark.parametrize("row", [0, -1])
def test_frames_that_are_no_numbers_are_a_fault(value, row):
    mixture, frames = drawn(1, 5)
    frames[row, 2] = value
    with pytest.raises(EdgesigError, match="finite"):
        Decoder(mixture).push(frames)


@given(seeds)
def test_a_stored_mixture_is_nearly_the_same(seed):
    mixture = drawn(seed, 6)[0]
    stored = unpack_ordered(pack_ordered(mixture))
    assert stored.histogram == pytest.approx(mixture.histogram)
    assert stored.means == pytest.approx(mixture.means, abs=0.1)


@pytest.mark.parametrize(
    "alter",
    [
        without_pressure,
        lambda ink: scaled(ink, 0.1),
        lambda ink: at_rate(ink, 40),
        lambda ink: turned(ink, 20),
    ],
)
def test_compact_tells_the_owner_from_others_on_any_pad(alter):
    recipe, template = shipped_recipe("compact"), owner_matcher("compact").template
    inks = list(map(alter, [OWNER.genuine(6), OWNER.forged(0), GeneratedWriter(2).genuine(0)]))
    matcher = Matcher(recipe, template, inks[0].channels)
    assert [judge(matcher, ink).state for ink in inks] == [
        VerdictState.MATCH,
        VerdictState.NO_MATCH,
        VerdictState.NO_MATCH,
    ]


@pytest.mark.parametrize("method", ["fused", "compact"])
def test_ink_that_arrives_in_batches_gives_the_evidence_of_the_whole(method):
    matcher, ink, checks = owner_matcher(method), with_last_lift(OWNER.forged(0)), []
    judge(matcher, ink, checks.append)
    whole = checks[-1].evidence
    attempt = Attempt(matcher, observe=checks.append)
    for at in range(0, len(ink), 17):
        attempt.feed(ink[at : at + 17])
    attempt.finish()
    assert checks[-1].evidence == pytest.approx(whole, abs=1e-3)


def test_noise_earns_only_a_bounded_credit_for_varying_within_components():
    random, checks = np.random.default_rng(0), []
    shaky = changed(OWNER.forged(0), x=lambda x: x + random.normal(0, 0.5, len(x)))
    judge(owner_matcher("compact"), shaky, checks.append)
    assert checks[-1].evidence["flatness"] == pytest.approx(checks[-1].evidence["usual_flatness"] - 0.2)


def test_compact_keeps_no_ink_and_its_mixture_does_not_grow_with_the_references():
    few = owner_matcher("compact").template
    many = build_template(shipped_recipe("compact"), [OWNER.genuine(number) for number in range(20)])
    assert "ink" not in many
    assert many["ordered_moments"].size == pytest.approx(few["ordered_moments"].size, rel=0.1)


def test_enrolling_loads_neither_scipy_nor_scikit_learn():
    script = (
        "import sys; from tests.support.inks import owner_matcher; owner_matcher(); owner_matcher('compact');"
        "sys.exit('sklearn' in sys.modules or 'scipy' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_template_gives_its_references_to_draw_or_else_its_mean_line():
    lines = reference_lines(owner_matcher().template)
    (mean,) = reference_lines(owner_matcher("compact").template)
    aspects = [
        np.ptp(path.real) / np.ptp(path.imag) for path in (positions(line.rows) for line in (*lines, mean))
    ]
    assert len(lines) == 5
    assert aspects[-1] == pytest.approx(np.mean(aspects[:-1]), rel=0.15)
    assert reference_lines(owner_matcher("gmm-hist2").template) == []
