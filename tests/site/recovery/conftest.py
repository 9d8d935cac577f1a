import os
from contextlib import ExitStack

import pytest

from edgesig.bundle.keys import SiteKey
from edgesig.demo.generated import write_enrolment_folder
from edgesig.demo.kiosk import VirtualKiosk
from edgesig.site.recovery import encryption, sealing


@pytest.fixture(autouse=True)
def in_tmp_path(workstation, tmp_path, monkeypatch):
    """Commands run in an empty folder, and `memory` stands for /dev/shm."""
    (tmp_path / "memory").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("EDGESIG_KEY", str(tmp_path / "config/site.key"))
    monkeypatch.setattr(sealing, "MEMORY", tmp_path / "memory")


@pytest.fixture
def quick_passphrases(monkeypatch):
    monkeypatch.setattr(encryption, "WORK_FACTOR", 4)


@pytest.fixture
def people(tmp_path):
    """A site that has never been published, with its KEY in the usual place."""
    write_enrolment_folder(tmp_path / "people", {"alice": 1, "bob": 2})
    (tmp_path / "people/users.csv").write_text("user,badge\nalice,00417\nbob,00988\n")
    (tmp_path / "config").mkdir()
    (tmp_path / "config/site.key").write_text(SiteKey.generate().to_text())
    return tmp_path / "people"


@pytest.fixture
def new_kiosk():
    with ExitStack() as stack:
        yield lambda **settings: stack.enter_context(VirtualKiosk(terminals=[os.getuid()], **settings))
