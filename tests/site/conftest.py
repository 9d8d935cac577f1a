import pytest

from edgesig.daemon import config
from tests.support.kiosks import StandInSsh
from tests.support.sites import Clinic, clear, kiosks


@pytest.fixture(autouse=True)
def workstation(tmp_path, monkeypatch):
    """An empty current folder, with no key, settings or daemon of the real machine's in reach."""
    folder = tmp_path / "workstation"
    folder.mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.setenv("EDGESIG_KEY", str(folder / "site.key"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(config, "DEFAULT_CONFIG", tmp_path / "absent.toml")
    monkeypatch.setattr(config, "DEFAULT_SOCKET", tmp_path / "absent.sock")
    return folder


@pytest.fixture
def ssh(tmp_path, monkeypatch):
    return StandInSsh(tmp_path / "ssh", monkeypatch)


@pytest.fixture(scope="module")
def shared_kiosks():
    with kiosks() as started:
        yield started


@pytest.fixture
def unpublished(shared_kiosks):
    for door, kiosk in shared_kiosks.items():
        clear(door, kiosk)
    return Clinic(shared_kiosks)


@pytest.fixture
def clinic(unpublished):
    unpublished.publish()
    return unpublished


@pytest.fixture
def new_clinic():
    """On kiosks of its own, whose logs and learnt ink are empty."""
    with kiosks() as started:
        clinic = Clinic(started)
        clinic.publish()
        yield clinic
