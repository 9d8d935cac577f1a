import tracemalloc
from dataclasses import dataclass

import numpy as np
import pytest

from edgesig.bundle import layout
from edgesig.bundle.contents import Person, pack_template
from edgesig.bundle.keys import SiteKey
from edgesig.bundle.reader import Bundle, BundleError, erase_users
from edgesig.formats.recipes import shipped_recipe


def authenticate(path, key):
    with Bundle(path, key) as bundle:
        bundle.authenticate()


def test_a_kiosk_reads_what_was_written(path, key):
    with Bundle(path, key.kiosk_key()) as bundle:
        assert (list(bundle.users()), bundle.user_count) == (["Zoë Müller", "bob/b", "carol"], 3)
        assert (bundle.sequence, bundle.door) == (1, None)
        assert bundle.recipe.to_json() == shipped_recipe("dtw").to_json()
        assert bundle.template("bob/b")["ink"].tolist() == [1, 2, 3]


@pytest.mark.parametrize(
    ("asked", "user"),
    [("007", "Zoë Müller"), ("7", "bob/b"), ("Zoe\u0308 Mu\u0308ller", "Zoë Müller")]
    + [(unknown, None) for unknown in ("07", "Carol", "", "\udcff", "x" * 999)],
    ids=ascii,
)
def test_names_and_badges_resolve(path, key, asked, user):
    with Bundle(path, key) as bundle:
        assert bundle.resolve(asked) == user


def test_templates_keep_shape_type_and_order_of_values():
    template = {"scalar": np.array(1.5, np.float32), "turned": np.arange(6, dtype=np.int16).reshape(2, 3).T}
    unpacked = Person("al", pack_template(template)).template()
    for name, array in template.items():
        np.testing.assert_array_equal(unpacked[name], array, strict=True)


def test_nothing_is_in_clear(write):
    content = write({"Margaret": ("90210555",)}, door="pharmacy").read_bytes()
    assert not any(word in content for word in (b"Margaret", b"90210555", b"pharmacy", b"method"))


def test_keys_open_only_their_own_site_and_door(write, key):
    path = write({"al": ()}, door="front")
    authenticate(path, key)
    authenticate(path, key.kiosk_key("front"))
    for wrong in (key.kiosk_key("lab"), key.kiosk_key(), SiteKey.generate()):
        with pytest.raises(BundleError, match=r"front\.bundle: wrong key"):
            Bundle(path, wrong)


def test_a_bundle_made_with_only_the_kiosk_key_is_refused(write, key):
    @dataclass(frozen=True)
    class Impostor(SiteKey):
        def kiosk_key(self, door=None):
            return key.kiosk_key()

    path = write({"mallory": ()}, key=Impostor(key.public, key.door_id, key.secret, master=bytes(32)))
    with pytest.raises(BundleError, match="changed"):
        Bundle(path, key.kiosk_key())


def test_a_rewritten_directory_cannot_lend_one_person_anothers_name(path, key):
    with Bundle(path, key) as bundle, path.with_suffix(".new").open("wb") as stream:
        bundle._directory = layout.Directory.of(bundle._directory.lengths, [("carol", 0)])
        bundle.copy_without([], stream)
    with Bundle(path.with_suffix(".new"), key) as bundle:
        assert bundle.resolve("carol") is None


@pytest.mark.parametrize("erased", [None, "bob/b"])
def test_any_changed_missing_or_added_byte_is_refused(path, key, erased):
    key = key.kiosk_key()
    if erased:
        erase_users(path, key, [erased])
    content = path.read_bytes()
    # Every byte of the header and of the last parts; the sealed ones between are alike throughout.
    places = {*range(100), *range(0, len(content), 29), *range(len(content) - 300, len(content))}
    flipped = [content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :] for at in places]
    cut = [content[:at] for at in range(0, len(content), 97)]
    padded = [content[:at] + b"\0" + content[at:] for at in (*range(0, len(content), 97), len(content))]
    for damaged in flipped + cut + padded:
        path.write_bytes(damaged)
        with pytest.raises(BundleError, match=path.name):
            authenticate(path, key)


def test_a_damaged_record_stops_only_its_own_user(path, key):
    content = bytearray(path.read_bytes())
    content[layout.HEADER.size + 20] ^= 1
    path.write_bytes(content)
    with Bundle(path, key) as bundle:
        assert bundle.template("carol")["ink"][0] == 2
        with pytest.raises(BundleError, match="damaged"):
            bundle.template("Zoë Müller")


def test_an_open_bundle_outlives_its_replacement(path, key, write):
    with Bundle(path, key) as bundle:
        write({"dee": ()}, sequence=2)
        assert bundle.template("carol")["ink"][0] == 2


def test_a_kiosk_erases_one_person_and_keeps_the_rest(path, key):
    with Bundle(path, key) as bundle:
        record = path.read_bytes()[layout.HEADER.size :][: bundle._directory.lengths[0]]
    assert erase_users(path, key.kiosk_key(), ["Zoë Müller"])
    assert not erase_users(path, key.kiosk_key(), ["Zoë Müller"])
    assert record[:32] not in path.read_bytes()
    with Bundle(path, key) as bundle:
        assert (list(bundle.users()), bundle.user_count, bundle.sequence) == (["bob/b", "carol"], 2, 1)
        assert [bundle.resolve(alias) for alias in ("Zoë Müller", "007", "7")] == [None, None, "bob/b"]
        assert len(bundle._directory.lookup) == 3  # not even a hash of the name or a badge is left
        assert bundle.template("carol")["ink"][0] == 2


def test_everyone_can_be_erased(path, key):
    for user in ("carol", "Zoë Müller", "bob/b"):
        erase_users(path, key.kiosk_key(), [user])
    with Bundle(path, key) as bundle:
        assert (list(bundle.users()), bundle.resolve("carol")) == ([], None)


def test_ten_thousand_users_cost_little_memory(write, key):
    path = write({f"user {n}": (f"{n:06}",) for n in range(10_000)})
    tracemalloc.start()
    try:
        with Bundle(path, key) as bundle:
            assert bundle.resolve("009999") == "user 9999"
        assert tracemalloc.get_traced_memory()[1] < 2_000_000
    finally:
        tracemalloc.stop()
