import pytest
from hypothesis import assume, given

from edgesig.bundle.keys import load_kiosk_key
from edgesig.bundle.reader import BundleError, OpenBundle
from tests.support.mutations import mutated


def test_a_damaged_bundle_is_refused_by_name(path, key):
    original = path.read_bytes()

    @given(mutated([original]))
    def check(content):
        assume(content != original)
        path.write_bytes(content)
        with pytest.raises(BundleError, match=path.name), OpenBundle(path, key) as bundle:
            bundle.authenticate()

    check()


def test_a_damaged_key_is_the_same_key_or_is_refused_by_name(tmp_path, key):
    path, keys = tmp_path / "site.key", [key, key.kiosk_key()]

    @given(mutated([original.to_text().encode() for original in keys]))
    def check(content):
        path.write_bytes(content)
        try:
            assert load_kiosk_key(path) in keys
        except BundleError as error:
            assert str(error).startswith(f"{path}: ")

    check()
