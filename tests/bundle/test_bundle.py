import subprocess
import sys
from dataclasses import dataclass

import numpy as np
import pytest
from msgspec import msgpack
from msgspec.structs import replace

from edgesig.bundle.contents import pack_template, template_in
from edgesig.bundle.keys import SiteKey
from edgesig.bundle.policy import Part, TemplatePart, digest_of, grant_name
from edgesig.bundle.reader import BundleError, OpenBundle, erase_users
from edgesig.bundle.writer import write_bundle
from edgesig.formats.recipes import shipped_recipe
from edgesig.names import first_person_id


def names_in(bundle):
    return [grant.name for grant in bundle.grants()]


def authenticate(path, key):
    with OpenBundle(path, key) as bundle:
        bundle.authenticate()


def test_a_kiosk_reads_what_was_written(path, key):
    with OpenBundle(path, key.kiosk_key()) as bundle:
        assert names_in(bundle) == ["Zoë Müller", "bob/b", "carol"]
        assert (bundle.sequence, bundle.door) == (1, None)
        assert bundle.recipe.to_json(compact=True) == shipped_recipe("dtw").to_json(compact=True)
        assert bundle.template("bob/b")["ink"].tolist() == [1, 2, 3]


@pytest.mark.parametrize(
    ("asked", "user"),
    [("007", "Zoë Müller"), ("7", "bob/b"), ("0008", "Zoë Müller"), ("Zoe\u0308 Mu\u0308ller", "Zoë Müller")]
    + [(unknown, None) for unknown in ("07", "Carol", "", "\udcff", "x" * 999)],
    ids=ascii,
)
def test_names_and_badges_resolve(path, key, asked, user):
    with OpenBundle(path, key) as bundle:
        assert getattr(bundle.find(asked), "name", None) == user


def test_templates_keep_shape_type_and_order_of_values():
    template = {"scalar": np.array(1.5, np.float32), "turned": np.arange(6, dtype=np.int16).reshape(2, 3).T}
    unpacked = template_in(Part.of(TemplatePart(pack_template(template))).content)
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
            OpenBundle(path, wrong)


def test_a_bundle_made_with_only_the_kiosk_key_is_refused(write, key):
    @dataclass(frozen=True)
    class Impostor(SiteKey):
        def kiosk_key(self, door=None):
            return key.kiosk_key()

    path = write({"mallory": ()}, key=Impostor(key.public, key.door_id, key.secret, master=bytes(32)))
    with pytest.raises(BundleError, match="changed"):
        OpenBundle(path, key.kiosk_key())


def test_a_part_that_the_policy_does_not_name_counts_for_nothing(path, key):
    with OpenBundle(path, key) as bundle:
        extra = Part.of(replace(bundle.find("carol"), badges=("999",)))
        write_bundle(path, key, bundle.policy, 2, [extra, *bundle.parts()])
    with OpenBundle(path, key) as bundle:
        assert (bundle.find("999"), bundle.find("carol").badges) == (None, ())


def test_a_restriction_from_a_later_release_is_refused(path, key):
    with OpenBundle(path, key) as bundle:
        grant = bundle.find("carol")
        content = msgpack.encode(msgpack.decode(Part.of(grant).content) | {"only_with_escort": True})
        policy = replace(bundle.policy, grants=grant_name(grant.person, digest_of(content)))
        write_bundle(path, key, policy, 2, [Part(digest_of(content), content), *bundle.parts()])
    with pytest.raises(BundleError, match="needs a newer edgesig") as caught:
        authenticate(path, key)
    assert caught.value.code == "bundle_too_new"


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


def test_an_open_bundle_outlives_its_replacement(path, key, write):
    with OpenBundle(path, key) as bundle:
        write({"dee": ()}, sequence=2)
        assert bundle.template("carol")["ink"][0] == 2


def test_a_kiosk_erases_one_person_and_keeps_the_rest(path, key):
    assert erase_users(path, key.kiosk_key(), ["Zoë Müller"])
    assert not erase_users(path, key.kiosk_key(), ["Zoë Müller"])
    with OpenBundle(path, key) as bundle:
        assert (names_in(bundle), bundle.sequence) == (["bob/b", "carol"], 1)
        assert len(list(bundle.parts())) == 5  # two grants, two templates and the recipe
        assert bundle.template("carol")["ink"][0] == 2


def test_everyone_can_be_erased(path, key):
    for claim in ("carol", "007", first_person_id("bob/b")):
        erase_users(path, key.kiosk_key(), [claim])
    with OpenBundle(path, key) as bundle:
        assert (names_in(bundle), bundle.find("carol")) == ([], None)


def test_a_site_writes_and_reads_bundles_without_numpy():
    program = "import sys, edgesig.bundle.reader, edgesig.bundle.writer; sys.exit('numpy' in sys.modules)"
    subprocess.run([sys.executable, "-c", program], check=True)
