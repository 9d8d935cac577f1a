import json
import shutil
import zipfile
from pathlib import Path

import pytest

from edgesig.demo.kiosk import VirtualKiosk
from edgesig.private import private_folder
from edgesig.training.journal import journal_folder
from tests.support.bundles import make_bundle
from tests.support.enrolling import signatures
from tests.support.kiosks import run

NAME = "Wilhelmina"
PEOPLE = Path("people")


@pytest.fixture
def site(workstation):
    return make_bundle(workstation, {"ann": 1, NAME: 2}, roster=f"user,badge\nann,01\n{NAME},02\n{NAME},03\n")


def users_in(bundle):
    return json.loads(run("inspect", bundle, "--json").stdout)["users"]


def traces(root):
    return [p for p in root.rglob("*") if NAME in p.name or (p.is_file() and NAME.encode() in p.read_bytes())]


@pytest.mark.parametrize("answer", ["n\n", "\n", ""])
def test_nothing_is_erased_without_a_yes(site, answer):
    before = traces(Path())
    assert f"This erases {NAME}" in run("forget", "02", PEOPLE, input=answer, exit_code=3).stdout
    assert traces(Path()) == before and NAME in users_in(site.bundle)


def test_every_copy_goes_and_nobody_elses(site, tmp_path):
    (stick := tmp_path / "stick").mkdir()
    shutil.copy(site.bundle, stick / "old.dat")
    shutil.copy(site.bundle, ".site.bundle.x1.partial")
    shutil.copy(PEOPLE / "users.csv", PEOPLE / ".users.csv.x1.partial")
    shutil.copytree(PEOPLE / NAME, PEOPLE / ".incoming" / NAME)
    (PEOPLE / "revoked.txt").write_text(f"gone\n{NAME}\n")
    (private_folder(journal_folder()) / "run.journal").touch()
    with VirtualKiosk(Path(shutil.copy(site.bundle, tmp_path)), site.kiosk_key) as door:
        assert door.sign(NAME, signatures(2, first=9)[0]) == "match"
        assert traces(door.folder)
        run("forget", "03", PEOPLE, "--bundle", stick, "--socket", door.socket, input="y\n")
        assert traces(door.folder) == traces(Path()) == []
        assert door.sign("01", signatures(1, first=9)[0]) == "match"
    assert users_in(site.bundle) == users_in(stick / "old.dat") == ["ann"]
    assert not [*Path().rglob("*.partial"), *journal_folder().iterdir()]
    assert (PEOPLE / "users.csv").read_text() == "user,badge\nann,01\n"
    assert (PEOPLE / "revoked.txt").read_text() == "gone\n"
    assert "Nothing was found" in run("forget", NAME, PEOPLE).stdout


def test_each_copy_out_of_reach_is_listed_and_the_rest_is_erased(site, ssh, tmp_path):
    other = make_bundle(tmp_path / "other", {NAME: 2})
    shutil.copy(other.bundle, "other.bundle")
    (PEOPLE / NAME / "9.csv").symlink_to(other.people / NAME / "1.csv")
    with zipfile.ZipFile(PEOPLE / "users.xlsx", "w", zipfile.ZIP_DEFLATED) as spreadsheet:
        spreadsheet.writestr("xl/sharedStrings.xml", f"<t>{NAME}</t>")
    (PEOPLE / "users (copy).csv").write_text(f"user,badge\n{NAME}x,9\n")
    result = run("forget", NAME, PEOPLE, "--yes", "--kiosk", "lab", "--bundle", "absent", exit_code=3)
    listed = [line.split(": ")[1] for line in result.stderr.splitlines()[:-1]]
    assert [Path(place).name for place in listed] == ["1.csv", "users.xlsx", "absent", "other.bundle", "lab"]
    assert not (PEOPLE / NAME).exists() and users_in(site.bundle) == ["ann"]


def test_an_unreadable_roster_is_listed(site):
    (PEOPLE / "users.csv").write_text(f"who,what\n{NAME},02\n")
    assert "users.csv" in run("forget", NAME, PEOPLE, "--yes", exit_code=3).stderr
    assert not (PEOPLE / NAME).exists()


@pytest.mark.parametrize("name", ["..", ".", "*", "../people"])
def test_a_name_is_no_path_or_pattern(site, name):
    before = sorted(Path().rglob("*"))
    assert "Nothing was found" in run("forget", name, PEOPLE, "--yes").stdout
    assert sorted(Path().rglob("*")) == before


def test_a_name_like_someones_needs_exact(site):
    assert "did you mean 'ann'" in run("forget", "an", PEOPLE, "--yes", exit_code=3).stderr
    assert "Nothing was found" in run("forget", "an", PEOPLE, "--yes", "--exact").stdout


def test_a_copy_of_their_folder_is_listed(site):
    shutil.copytree(PEOPLE / NAME, PEOPLE / "old")
    assert "old: holds their signatures too" in run("forget", NAME, PEOPLE, "--yes", exit_code=3).stderr


def test_what_was_not_looked_at_is_told(site):
    assert "the enrolment folder (give DIR); kiosks" in run("forget", NAME, "--yes").stdout
    assert "give DIR, --bundle or --kiosk" in run("forget", NAME, exit_code=2).stderr
    assert "no such folder" in run("forget", NAME, "peeple", exit_code=3).stderr
