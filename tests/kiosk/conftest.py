"""Each check_kiosk_*.py is one story on one machine: a test begins where the last one ended."""

import pytest

from tests.kiosk.door import Door
from tests.kiosk.lock import Lock
from tests.kiosk.workstation import Workstation


@pytest.fixture(scope="module")
def workstation(tmp_path_factory):
    return Workstation(tmp_path_factory.mktemp("workstation"))


@pytest.fixture(scope="module")
def door(tmp_path_factory, workstation):
    door = Door(tmp_path_factory.mktemp("kiosk"), workstation.login_key)
    yield door
    door.scrap()


@pytest.fixture(scope="module")
def lock(door):
    return Lock(door)
