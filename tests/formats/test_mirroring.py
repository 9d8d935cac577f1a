import pytest

from edgesig.formats.mirroring import mirrored
from edgesig.ink.samples import Ink


@pytest.mark.parametrize(("axis", "expected"), [("x", (-1, 2, 150)), ("y", (1, -2, 330))])
def test_the_pen_s_lean_is_mirrored_with_its_place(axis, expected):
    (sample,) = mirrored(Ink.from_columns([0], 1, 2, True, azimuth=30), axis).samples()
    assert (sample.x, sample.y, sample.azimuth) == expected
