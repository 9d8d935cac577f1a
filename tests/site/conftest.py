import pytest

from edgesig.bundle.contents import recipe_part
from edgesig.daemon import config
from edgesig.site import templates
from tests.support.kiosks import StandInSsh
from tests.support.sites import Clinic, clear, kiosks

_templates = {}


@pytest.fixture(autouse=True)
def workstation(tmp_path, monkeypatch):
    """An empty current folder, with no key, settings or daemon of the real machine's in reach."""
    folder = tmp_path / "workstation"
    folder.mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.setenv("EDGESIG_KEY", str(folder / "site.key"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    (settings := tmp_path / "no-daemon.toml").write_text(f'socket = "{tmp_path / "absent.sock"}"\n')
    monkeypatch.setattr(config, "DEFAULT_CONFIG", settings)
    return folder


@pytest.fixture
def ssh(tmp_path, monkeypatch):
    return StandInSsh(tmp_path / "ssh", monkeypatch)


@pytest.fixture
def built_once(monkeypatch):
    """A template that an earlier test has built from the same files and recipe is not built again."""
    enrol = templates._enrol

    def remembered(folder, recipe, files):
        key = recipe_part(recipe).json, *files.items()
        _templates[key] = _templates.get(key) or enrol(folder, recipe, files)
        return _templates[key]

    monkeypatch.setattr(templates, "_enrol", remembered)


@pytest.fixture(scope="module")
def shared_kiosks():
    with kiosks() as started:
        yield started


@pytest.fixture
def unpublished(shared_kiosks, built_once):
    for door, kiosk in shared_kiosks.items():
        clear(door, kiosk)
    return Clinic(shared_kiosks)


@pytest.fixture
def clinic(unpublished):
    unpublished.publish()
    unpublished.run("acknowledge")  # what other tests did at these kiosks
    return unpublished


@pytest.fixture
def new_clinic(built_once):
    """On kiosks of its own, whose logs and learnt ink are empty."""
    with kiosks() as started:
        clinic = Clinic(started)
        clinic.publish()
        yield clinic
