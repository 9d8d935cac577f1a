import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.support import formats

STROKES = json.loads(formats.signature_pad())
RUBBING = {"points": [{"time": 1523730549000 + 16 * n, "x": n, "y": 9, "pressure": 0.5} for n in range(9)]}


@pytest.mark.parametrize(
    "eraser",
    [
        {"compositeOperation": "destination-out"},
        {"penColor": "rgb(255, 255, 255)"},
        {"penColor": "rgba(0,0,0,0)"},
        {"color": "#FFF"},
    ],
)
def test_an_eraser_s_stroke_is_left_out(read, eraser):
    assert_array_equal(read(json.dumps([*STROKES, RUBBING | eraser])).rows, read(json.dumps(STROKES)).rows)


def test_white_ink_counts_where_there_is_no_other(read):
    assert read(json.dumps([stroke | {"penColor": "white"} for stroke in STROKES])).down.sum() == formats.N


def test_erasing_alone_is_refused(refusal):
    assert "only an eraser" in refusal(json.dumps([RUBBING | {"compositeOperation": "destination-out"}]))


def test_points_thinned_by_distance_are_one_stroke_with_its_whole_time(read):
    ms = np.cumsum([0, 16, 140, 16, 32, 400, 16, 16, 90, 16, 250, 16])
    ink = read(json.dumps([[{"time": int(t), "x": 5 * n, "y": 0} for n, t in enumerate(ms)]]))
    assert ink.down.tolist() == [True] * len(ms) + [False]
    assert_allclose(ink.column("t")[:-1], ms / 1000)
