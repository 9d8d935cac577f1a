import numpy as np
import pytest
from hypothesis import given

from edgesig.errors import EdgesigError
from edgesig.formats.signatures import read_signature
from tests.support import formats
from tests.support.mutations import mutated

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")


@pytest.mark.parametrize("make", formats.EVERY_FORMAT)
def test_a_damaged_signature_is_sound_ink_or_a_named_refusal(tmp_path, make):
    path = tmp_path / "attempt"

    @given(mutated([make()]))
    def check(content):
        path.write_bytes(content)
        try:
            ink = read_signature(path)
        except EdgesigError as error:
            assert str(error).startswith(f"{path}: ")
        else:
            assert len(ink) and np.isfinite(ink.rows).all()
            assert (np.diff(ink.column("t")) >= 0).all()
            assert 0 <= ink.column("pressure").min() <= ink.column("pressure").max() <= 1

    check()


@pytest.mark.parametrize("character", ["\u4e00", "\U000e0000", "\U0010ffff"])
def test_any_character_among_whole_numbers_is_a_named_refusal(character):
    with pytest.raises(EdgesigError, match="not a full row of numbers"):
        read_signature(f"2\n10 20 30 1\n11 2{character} 40 1\n".encode())
