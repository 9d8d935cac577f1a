"""Installs the arm64 package on Debian 13, in a whole emulated machine. It is too slow for `.ci/run`."""

import pytest

from tests.kiosk.door import MATCH, NO_MATCH, SEEDS, Door, fingerprint_in
from tests.support.bundles import make_bundle

pytestmark = pytest.mark.timeout(0)  # the machine has its own patience


def test_the_package_installs_and_tells_a_signature_from_a_forgery(tmp_path, workstation, request):
    door = Door(tmp_path, workstation.login_key, "arm64")
    request.addfinalizer(door.scrap)
    door.boot_new_card("bare")
    assert door.run("uname -m; . /etc/os-release; echo $VERSION_ID").split() == ["aarch64", "13"]
    assert fingerprint_in(door.run("SUDO_USER=pi apt-get install -y ./edgesig.deb"))

    site = make_bundle(tmp_path / "site", SEEDS)
    for path in (site.bundle, site.kiosk_key):
        door.machine.put(path)
    door.run(f"edgesig setup --key {site.kiosk_key.name} --bundle {site.bundle.name}")
    assert door.verify("alice") == MATCH
    assert door.verify("alice", "forged") == NO_MATCH
    assert door.failing_subjects() == {}
    assert "edgesig relay 1" in door.run("runuser -u pi -- edgesig relay")
