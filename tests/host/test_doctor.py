import json
import shutil
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from edgesig.cli.main import cli
from edgesig.demo.kiosk import VirtualKiosk, wait_until
from edgesig.protocol.admin import Status
from tests.support.bundles import make_bundle


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    return make_bundle(tmp_path_factory.mktemp("site"), {"ann": 1})


@pytest.fixture
def door(site, tmp_path):
    with VirtualKiosk(shutil.copy(site.bundle, tmp_path), shutil.copy(site.kiosk_key, tmp_path)) as door:
        yield door


def faults(door, *flags):
    """What doctor finds wrong, as {subject: what it says}."""
    result = CliRunner().invoke(cli, ["doctor", "--json", "--config", str(door.config), *map(str, flags)])
    findings = json.loads(result.stdout)["findings"]
    found = {each["subject"]: f"{each['text']} {each['remedy']}" for each in findings if each["remedy"]}
    assert result.exit_code == (3 if found else 0)
    return found


def test_a_sound_kiosk_passes_and_an_unplugged_pen_is_the_only_fault(door):
    result = CliRunner().invoke(cli, ["doctor", "--config", str(door.config)])
    subjects = ["socket", "key", "bundle", "pen", "permissions"]
    assert [line.split()[:2] for line in result.stdout.splitlines()] == [["ok", each] for each in subjects]
    assert result.exit_code == 0

    door.pad.unplug()
    found = wait_until(lambda: faults(door))
    assert found.keys() == {"pen"} and "plug it in" in found["pen"]


def test_damage_that_the_daemon_has_not_met_yet_is_found(door, tmp_path):
    with (tmp_path / "site.bundle").open("r+b") as bundle:
        bundle.seek(1000)
        bundle.write(b"damage")
    door.socket.chmod(0o666)
    found = faults(door)
    assert found.keys() == {"bundle", "permissions"}
    assert "edgesig install" in found["bundle"] and f"chmod 660 {door.socket}" in found["permissions"]


def test_with_the_daemon_down_the_rest_is_still_checked(door, site, tmp_path):
    door.stop()
    assert faults(door).keys() == {"socket"}
    assert "thief" in faults(door, "--key", site.key)["key"]
    assert "no key yet" in faults(door, "--key", tmp_path / "missing")["key"]
    assert "not an edgesig key" in faults(door, "--key", site.bundle)["key"]
    assert (
        "wrong key" in faults(door, "--bundle", make_bundle(tmp_path / "other", {"bo": 2}).bundle)["bundle"]
    )
    assert "no such device" in faults(door, "--pen", f"isdv4:{tmp_path}/missing")["pen"]
    (tmp_path / site.kiosk_key.name).chmod(0o644)
    assert "chmod 600" in faults(door)["permissions"]


def test_a_new_kiosk_with_damaged_state_hears_of_both(site):
    with VirtualKiosk(key=site.kiosk_key) as door:
        door.stop()
        (door.state / "state.db").write_bytes(b"damage" * 1000)
        found = faults(door.start())
    assert found.keys() == {"bundle", "daemon"}
    assert "no bundle yet" in found["bundle"] and "edgesig recover" in found["daemon"]


def test_a_kiosk_without_an_owner_shows_its_fingerprint():
    with VirtualKiosk() as door:
        found = faults(door)
        assert door.ask(Status()).fingerprint in found["key"] and "edgesig adopt" in found["key"]


def test_a_counter_without_a_pad_is_in_order(site):
    with VirtualKiosk(site.bundle, site.kiosk_key, pen="none") as door:
        assert faults(door) == {}
        door.stop()
        assert faults(door).keys() == {"socket"}


def test_wrong_or_readable_wiring_is_found(door):
    wiring = door.config.with_name("door.toml")
    wiring.write_text("[relai]\nline = 17\n")
    wiring.chmod(0o644)
    found = faults(door)
    assert found.keys() == {"door", "permissions"} and "relai" in found["door"]


def test_a_signature_pad_that_cannot_be_used_is_named(door, monkeypatch):
    pads = [SimpleNamespace(name="STU-541", problem="it speaks only TLS"), SimpleNamespace(problem=None)]
    monkeypatch.setattr("edgesig.host.checkup.list_pads", lambda: pads)
    assert faults(door).keys() == {"pad"} and "STU-541: it speaks only TLS" in faults(door)["pad"]
