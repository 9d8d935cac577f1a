import json

import pytest
from numpy.testing import assert_allclose

from tests.support import formats

SAMPLES = formats.samples()


@pytest.mark.parametrize(
    "saved",
    [
        json.dumps(SAMPLES, indent=2, sort_keys=True),
        json.dumps(SAMPLES).encode("utf-16"),
        json.dumps([sample | {"t": sample["t"] + 1000, "azimuth": None} for sample in SAMPLES]),
    ],
    ids=["indented and sorted", "UTF-16", "a later clock and a null"],
)
def test_samples_read_as_the_same_ink_in_csv(read, saved):
    assert_allclose(read(saved).rows, read(formats.csv()).rows)


def test_pressure_may_be_left_out_in_the_air(read):
    ink = read(json.dumps([*SAMPLES, {"t": 1, "x": 2, "y": 3, "down": False}]))
    assert ink.samples()[-1] == (1, 2, 3, False, 0, None, None)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"pressure": None}, "only some have pressure"),
        ({"pressure": 300}, "pressure must be from 0 to 1"),
        ({"presure": 0.5}, "unknown field `presure` - at `$[1]`"),
        ({"down": 1}, "at `$[1].down`"),
        ({"x": 1e300}, "above the limit"),
    ],
)
def test_a_faulty_sample_is_refused_with_its_cause(refusal, change, cause):
    assert cause in refusal(json.dumps([SAMPLES[0], SAMPLES[1] | change, *SAMPLES[2:]]))
