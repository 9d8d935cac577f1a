"""A site that release 0.1.0 set up, with that release's own daemon still at one door."""

import re
import shutil
import subprocess
import sys

import pytest

from edgesig.demo.generated import write_enrolment_folder
from edgesig.protocol.errors import NotEnrolled
from edgesig.protocol.verifier import Verify
from tests.support.checkout import CHECKOUT
from tests.support.kiosks import run
from tests.support.sites import DOORS, PEOPLE, Clinic, new_kiosk

pytestmark = pytest.mark.system

RELEASED = "0ea5ede"


@pytest.fixture
def released(tmp_path):
    (folder := tmp_path / "released").mkdir()
    archive = subprocess.check_output(
        ["git", "archive", RELEASED, "edgesig", "firmware_io", "models"], cwd=CHECKOUT
    )
    subprocess.run(["tar", "-x"], input=archive, cwd=folder, check=True)
    shutil.move(folder / "models", folder / "edgesig")
    return folder


def knows(kiosk, claim):
    try:
        return bool(kiosk.follow(Verify(claim, timeout=0)))
    except NotEnrolled:
        return False


def test_an_old_door_is_named_goes_on_serving_and_gets_every_withdrawal(released, ssh):
    front, lab = kiosks = [new_kiosk(door) for door in DOORS]
    try:
        clinic = Clinic(dict(zip(DOORS, kiosks, strict=True)))
        clinic.hire("dana", "00504,*")
        clinic.hire("stranger", "00505,*")
        clinic.write("site.toml", 'method = "dtw"\n[doors]\nfront = "front"\nlab = "lab"\n')
        for door, kiosk in clinic.doors.items():
            kiosk.start(cwd=released)
            ssh.add_script(
                door, f"cd {released}; exec {sys.executable} -m edgesig relay --socket {kiosk.socket}"
            )
        for command in (["publish"], ["revoke", "stranger", "--site"]):
            subprocess.run(
                [sys.executable, "-m", "edgesig", *command, PEOPLE.absolute()], cwd=released, check=True
            )
        front.restart()

        told = clinic.publish(exit_code=3)
        assert "lab: runs an older edgesig" in told.stderr and "front: installed: 4 users" in told.stdout
        assert re.findall(r"^(\w+): +OUTDATED", clinic.run("status", exit_code=3).stdout, re.M) == ["lab"]
        assert [knows(lab, claim) for claim in ("00417", "bob", "dana", "stranger")] == [True] * 3 + [False]

        roster = (PEOPLE / "users.csv").read_text()
        clinic.write("users.csv", roster.replace("doors", "doors,until").replace("504,*", "504,*,2090-12-31"))
        clinic.edit("00417", "00600")
        clinic.edit("00988,*", "00988,front")
        assert "lab: shut out until it has a new bundle: ann, bob" in clinic.publish(exit_code=3).stderr
        assert [knows(lab, claim) for claim in ("00417", "bob", "dana")] == [False, False, True]
        for answer, is_known in ("--same-person", True), ("--namesake", False):
            clinic.run("revoke", "dana")
            clinic.run("revoke", "dana", "--lift", answer)
            clinic.run("status", exit_code=3)
            assert not knows(lab, "dana")
            if not is_known:
                shutil.rmtree(PEOPLE / "dana")
                write_enrolment_folder(PEOPLE, {"dana": 9})
            clinic.publish(exit_code=3)
            assert knows(lab, "dana") == is_known
        run("forget", "dana", PEOPLE, "--yes")
        assert not knows(lab, "dana")
        refusals = clinic.run("log", "--door", "lab", "--user", "bob").stdout

        lab.restart()
        clinic.publish()
        assert (
            clinic.run("log", "--door", "lab", "--user", "bob").stdout.count("verify")
            == refusals.count("verify")
            > 0
        )
        assert (clinic.admits("00600", "ann"), clinic.admits("bob")) == (["front", "lab"], ["front"])
        assert (PEOPLE / "revoked.txt").read_text() == "stranger\n"
    finally:
        for kiosk in kiosks:
            kiosk.close()
