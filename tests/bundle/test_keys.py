import pytest

from edgesig.bundle.errors import BundleError
from edgesig.bundle.keys import SiteKey, load_kiosk_key, load_site_key


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_keys_survive_windows(tmp_path, key, encoding):
    for original in (key, key.kiosk_key("front")):
        (tmp_path / "key").write_bytes(original.to_text().replace("\n", " \r\n").encode(encoding))
        assert load_kiosk_key(tmp_path / "key") == original


def test_door_keys_derive_from_the_site_key_and_the_name_alone(key):
    rebuilt = SiteKey.from_master(key.master)
    assert rebuilt.kiosk_key("Front") == key.kiosk_key("front")
    assert len({key.kiosk_key(door).secret for door in (None, "front", "lab")}) == 3
    assert key.kiosk_key("lab").fingerprint == key.fingerprint != SiteKey.generate().fingerprint


def test_a_kiosk_key_cannot_sign(tmp_path, key):
    text = key.kiosk_key().to_text()
    assert key.master.hex() not in text
    (tmp_path / "key").write_text(text)
    with pytest.raises(BundleError, match="cannot sign"):
        load_site_key(tmp_path / "key")


def test_secrets_stay_out_of_logs(key):
    assert repr(key.master) not in repr(key) and repr(key.secret) not in repr(key)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: "", "not an edgesig key"),
        (lambda text: text[:-9], "truncated"),
        (lambda text: text.replace(":0001", ":0002"), "damaged"),
        (lambda text: text.replace("key-1:", "key-2:"), "needs a newer edgesig"),
    ],
)
def test_a_bad_key_is_refused_by_name(tmp_path, key, damage, cause):
    (tmp_path / "site.key").write_text(damage(key.to_text()))
    with pytest.raises(BundleError, match=rf"site\.key: .*{cause}"):
        load_kiosk_key(tmp_path / "site.key")
