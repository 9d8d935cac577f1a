import os

import pytest

from edgesig.demo.kiosk import VirtualKiosk
from tests.support.bundles import amend_bundle, make_bundle
from tests.support.signers import ROSTER, SEEDS, Signers


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    return make_bundle(tmp_path_factory.mktemp("site"), SEEDS, roster=ROSTER)


@pytest.fixture(scope="session")
def learning_site(tmp_path_factory):
    return make_bundle(tmp_path_factory.mktemp("learning"), SEEDS, "fused", roster=ROSTER)


@pytest.fixture
def amend(site, tmp_path):
    """Gives the site's next bundle, each time with the changes so far."""
    return lambda changes, of=site, **settings: amend_bundle(
        of, changes, tmp_path / "next.bundle", **settings
    )


@pytest.fixture(scope="session")
def signers(site):
    return Signers(site)


@pytest.fixture(scope="session")
def shared_door(site):
    with VirtualKiosk(site.bundle, site.kiosk_key, terminals=[os.getuid()]) as door:
        yield door


@pytest.fixture
def door(shared_door):
    """A running daemon with default settings, for tests that leave it as they found it."""
    shared_door.admin("Unlock")
    yield shared_door
    assert "Traceback" not in shared_door.output


@pytest.fixture
def start_door(site):
    """Starts a daemon for one test alone."""
    doors = []

    def start(bundle=site.bundle, key=site.kiosk_key, **settings):
        doors.append(VirtualKiosk(bundle, key, **{"terminals": [os.getuid()]} | settings))
        return doors[-1].start()

    yield start
    outputs = [door.output for door in doors]
    for door in doors:
        door.close()
    assert "Traceback" not in "".join(outputs)
