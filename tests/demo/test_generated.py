from itertools import combinations

import numpy as np
import pytest

from edgesig.demo.generated import GeneratedWriter, write_enrolment_folder
from edgesig.formats.folders import scan_folder
from edgesig.formats.signatures import read_signature


def speed_profile(ink):
    speed = np.hypot(np.diff(ink.column("x")), np.diff(ink.column("y")))
    return np.interp(np.linspace(0, 1, 200), np.linspace(0, 1, len(speed)), speed)


def test_the_same_seed_and_number_give_the_same_ink():
    assert np.array_equal(GeneratedWriter(3).genuine(7).rows, GeneratedWriter(3).genuine(7).rows)
    assert np.array_equal(GeneratedWriter(3).forged(7).rows, GeneratedWriter(3).forged(7).rows)


@pytest.mark.parametrize("seed", range(10))
def test_signatures_are_lifelike_and_fit_a_pad(seed):
    writer = GeneratedWriter(seed)
    genuine = [writer.genuine(n) for n in range(6)]
    for ink in genuine:
        assert 2.5 < ink.column("t")[-1] < 4 and ink.column("t")[-1] < writer.forged(0).column("t")[-1]
        assert np.count_nonzero(ink.down[:-1] & ~ink.down[1:]) == 3
        assert np.array_equal(ink.column("pressure") > 0, ink.down)
        assert 0 < ink.column("x").min() < ink.column("x").max() < 150
        assert 0 < ink.column("y").min() < ink.column("y").max() < 100
    for one, other in combinations(map(speed_profile, genuine), 2):
        assert np.corrcoef(one, other)[0, 1] < 0.97


def test_an_enrolment_folder_reads_back(tmp_path):
    write_enrolment_folder(tmp_path, {"A/B": 1}, references=3, forgeries=2)
    (writer,) = scan_folder(tmp_path)
    assert (writer.name, len(writer.genuine), len(writer.forged)) == ("A/B", 3, 2)
    assert np.allclose(read_signature(writer.genuine[2]).rows, GeneratedWriter(1).genuine(2).rows, atol=0.01)
