import json
from pathlib import Path

import pytest

from edgesig.demo.generated import write_enrolment_folder
from tests.support.kiosks import run

PEOPLE = Path("people")


@pytest.fixture
def published(ssh):
    """A site whose one door has never answered."""
    write_enrolment_folder(PEOPLE, {"ann": 1, "bo": 2})
    (PEOPLE / "users.csv").write_text("user,badge,doors\nann,01,*\nbo,02,*\n")
    (PEOPLE / "site.toml").write_text('method = "dtw"\r\n[doors]\r\nFront = "pi"\r\n', "utf-8-sig")
    assert "front: not reached" in run("publish", PEOPLE, exit_code=3).stderr


def leavers():
    listed = json.loads(run("people", PEOPLE, "--json").stdout)["people"]
    return {person["user"] for person in listed if person["state"] == "revoked"}


def users_in(bundle):
    return json.loads(run("inspect", bundle, "--json").stdout)["users"]


def test_a_leaver_is_noted_though_no_door_answers(published):
    run("revoke", "02", "--site", PEOPLE, exit_code=3)
    assert leavers() == {"bo"}
    run("export", PEOPLE, "-o", "by-hand.bundle", "--method", "dtw")
    assert users_in("by-hand.bundle") == ["ann"]
    run("revoke", "bo", "--lift", "--site", PEOPLE, exit_code=3)
    assert leavers() == {"bo"}


def test_a_misspelt_leaver_is_a_fault(published):
    assert "nobody in people" in run("revoke", "Bo", "--site", PEOPLE, exit_code=3).stderr
    assert leavers() == set()


@pytest.mark.parametrize("command", ["publish", "status --site", "log --site", "revoke bo --site"])
def test_the_wrong_folder_is_refused_and_left_alone(command):
    assert "site.toml" in run(*command.split(), ".", exit_code=3).stderr
    assert list(Path().iterdir()) == []
