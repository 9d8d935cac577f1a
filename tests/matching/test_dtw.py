import numpy as np
import pytest
from dtaidistance import dtw as peer
from dtaidistance.innerdistance import InnerDistBase
from hypothesis import given
from hypothesis import strategies as st

from edgesig.matching import dtw, kernel
from edgesig.matching.dtw import Tracks, Warp

seeds = st.integers(0, 2**32 - 1)


def drawn(seed, features, references):
    random = np.random.default_rng(seed)
    lengths = random.integers(1, 30, references + 1)
    probe, *rest = (random.normal(size=(length, features)).astype(np.float32) for length in lengths)
    return probe, rest, random.uniform(0.1, 1, features)


def naive(probe, reference, weights):
    totals = np.full((len(probe) + 1, len(reference) + 1), np.inf)
    totals[0, 0] = 0
    for i, j in np.ndindex(len(probe), len(reference)):
        before = min(totals[i, j], totals[i, j + 1], totals[i + 1, j])
        totals[i + 1, j + 1] = before + weights @ np.abs(probe[i] - reference[j])
    return totals[-1, -1]


def pairs(firsts, lasts):
    return [
        (i, j)
        for i, (first, last) in enumerate(zip(firsts, lasts, strict=True))
        for j in range(first, last + 1)
    ]


def test_the_kernel_is_compiled():
    assert not kernel.__file__.endswith(".py")


@given(seeds, st.integers(1, 15), st.integers(1, 7), st.integers(1, 30), st.sampled_from([1, 4, 100]))
def test_costs_and_paths_are_the_naive_recurrences_in_any_chunks_and_blocks(
    seed, features, count, chunk, block
):
    probe, references, weights = drawn(seed, features, count)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(dtw, "STEP_BYTES", 0)
        patch.setattr(dtw, "MIN_BLOCK", block)
        warp = Warp(Tracks(references, weights))
    for at in range(0, len(probe), chunk):
        warp.push(probe[at : at + chunk])
        warp.paths()
    for reference, cost, *path in zip(references, warp.costs(), *warp.paths(), strict=True):
        steps = pairs(*path)
        assert cost == pytest.approx(naive(probe, reference, weights), abs=1e-3)
        assert (steps[0], steps[-1]) == ((0, 0), (len(probe) - 1, len(reference) - 1))
        assert {tuple(step) for step in np.diff(steps, axis=0)} <= {(0, 1), (1, 0), (1, 1)}
        assert sum(weights @ np.abs(probe[i] - reference[j]) for i, j in steps) == pytest.approx(
            cost, abs=1e-3
        )


@given(seeds)
def test_costs_agree_with_dtaidistance(seed):
    probe, references, weights = drawn(seed, 3, 2)

    class Manhattan(InnerDistBase):
        inner_dist = staticmethod(lambda a, b: weights @ np.abs(a - b))
        result = inner_val = staticmethod(lambda value: value)

    warp = Warp(Tracks(references, weights))
    warp.push(probe)
    expected = [peer.distance(probe, reference, inner_dist=Manhattan) for reference in references]
    assert warp.costs() == pytest.approx(expected, abs=1e-3)


@given(seeds)
def test_values_are_averaged_onto_each_reference(seed):
    probe, references, weights = drawn(seed, 2, 3)
    warp = Warp(Tracks(references, weights))
    warp.push(probe)
    expected = [
        np.mean([probe[i] for i, matched in pairs(*path) if matched == j], axis=0)
        for reference, *path in zip(references, *warp.paths(), strict=True)
        for j in range(len(reference))
    ]
    np.testing.assert_allclose(warp.paths().onto_references(probe), expected, atol=1e-5)


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_frames_that_are_no_numbers_are_a_fault(value):
    probe, references, weights = drawn(0, 4, 3)
    probe[0, 0] = value
    with pytest.raises(dtw.EdgesigError, match="finite"):
        Warp(Tracks(references, weights)).push(probe)
    with pytest.raises(dtw.EdgesigError, match="finite"):
        Tracks([probe], weights)
