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
