import json
from pathlib import Path

import pytest

from edgesig.demo.generated import write_enrolment_folder
from edgesig.errors import EdgesigError
from edgesig.site.leavers import read_leavers
from edgesig.site.settings import read_site
from tests.support.daemon import Daemon
from tests.support.kiosks import run

PEOPLE = Path("people")
BUNDLE = PEOPLE / ".bundles/front.bundle"


@pytest.fixture
def published(ssh):
    """A site whose one door has never answered."""
    write_enrolment_folder(PEOPLE, {"ann": 1, "bo": 2})
    (PEOPLE / "users.csv").write_text("user,badge,doors\nann,01,*\nbo,02,*\n")
    (PEOPLE / "site.toml").write_text('method = "dtw"\r\n[doors]\r\nFront = "pi"\r\n', "utf-8-sig")
    assert "front: not reached" in run("publish", PEOPLE, exit_code=3).stderr


@pytest.fixture
def door(published, ssh):
    with Daemon(key=Path("site.key.front.kiosk").absolute()) as daemon:
        ssh.add("pi", daemon)
        run("install", BUNDLE, "--socket", daemon.socket)
        yield daemon


def users_in(bundle):
    return json.loads(run("inspect", bundle, "--json").stdout)["users"]


def test_a_leaver_is_noted_though_no_door_answers(published):
    run("revoke", "02", "--site", PEOPLE, exit_code=3)
    assert read_leavers(PEOPLE) == {"bo"}
    assert users_in(BUNDLE) == ["ann"]
    run("export", PEOPLE, "-o", "by-hand.bundle", "--method", "dtw")
    assert users_in("by-hand.bundle") == ["ann"]
    run("revoke", "bo", "--lift", "--site", PEOPLE, exit_code=3)
    assert read_leavers(PEOPLE) == {"bo"}


def test_without_the_key_a_leavers_bundle_is_deleted(published):
    run("revoke", "bo", "--site", PEOPLE, "--key", "absent.key", exit_code=3)
    assert not BUNDLE.exists()


def test_a_misspelt_leaver_is_a_fault(published):
    assert "nobody in people" in run("revoke", "Bo", "--site", PEOPLE, exit_code=3).stderr
    assert read_leavers(PEOPLE) == set()


def test_a_broken_export_holds_up_no_revocation_and_a_leaver_can_return(door):
    (PEOPLE / "revoked.txt").write_text("bo\n")
    (PEOPLE / "ann/6.csv").write_text("rubbish")
    assert "6.csv" in run("publish", PEOPLE, exit_code=3).stderr
    assert door.admin("Status")["revoked"] == ["bo"]

    (PEOPLE / "ann/6.csv").unlink()
    run("revoke", "bo", "--lift", "--site", PEOPLE)
    door.admin("Revoke", user="a lost badge")
    assert "2 users" in run("publish", PEOPLE).stdout
    assert door.admin("Status")["revoked"] == ["a lost badge"]
    assert read_leavers(PEOPLE) == set()

    told = run("publish", PEOPLE, "--key", "mislaid.key", exit_code=3).stderr
    assert "no such key, but the doors are in service" in told
    assert not Path("mislaid.key").exists()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "names no door"),
        ("[doors]\nfront = pi", "not TOML"),
        ("[doors]\nfront = 1", "text in quotes"),
        ('[doors]\nfront = "a"\nFront = "b"', "given twice"),
        ('[doors]\nfront = "a"\nlab = "a"', "given twice"),
        ('[doors]\nfront = "a"\nsecurity = "strict"', "above"),
        ('securty = "strict"\n[doors]\nfront = "a"', "unknown setting securty"),
    ],
)
def test_a_faulty_site_file_is_explained(text, cause):
    Path("site.toml").write_text(text)
    with pytest.raises(EdgesigError, match=f"site.toml: .*{cause}"):
        read_site(Path())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_leavers_as_an_editor_saves_them(encoding):
    Path("revoked.txt").write_bytes("zoe\u0308 \r\n\r\nbo".encode(encoding))
    assert read_leavers(Path()) == {"zoë", "bo"}
    Path("revoked.txt").write_bytes("zoë\n".encode("cp1252") * 2)
    with pytest.raises(EdgesigError, match="not UTF-8"):
        read_leavers(Path())
