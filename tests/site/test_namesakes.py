"""A name can be freed for someone else, and a leaver can come back; neither passes for the other."""

import json
import shutil

import pytest

from edgesig.protocol.admin import Revoke
from edgesig.protocol.verifier import VerifyPin
from edgesig.site.doors import Doors
from edgesig.site.editing import Edit, NameTaken, save
from edgesig.site.model import RosterEntry
from tests.support.kiosks import run
from tests.support.sites import PEOPLE, ROSTER, add_person, people

BOTH = ["front", "lab"]


def enrol_namesake(clinic):
    shutil.rmtree(PEOPLE / "bob")
    clinic.hire("bob", writer="dana")


def test_a_namesake_never_lets_the_leaver_in(clinic):
    clinic.run("revoke", "bob")
    clinic.run("revoke", "bob", "--lift")
    assert clinic.knows("bob") == []
    shutil.move(PEOPLE / "bob", PEOPLE / "old")
    clinic.hire("bob", writer="dana")
    clinic.edit("carol,", "old,,*\ncarol,")
    clinic.publish(exit_code=3)
    assert (clinic.admits("bob", "bob"), clinic.knows("old"), clinic.admits("bob", "dana")) == ([], [], BOTH)


def test_a_leaver_returns_only_by_lifting(clinic):
    clinic.run("revoke", "00988")
    (PEOPLE / "revoked.txt").unlink()
    assert "bob: is back in revoked.txt" in clinic.publish().stderr
    clinic.disconnect("lab")
    clinic.run("revoke", "bob", "--lift", exit_code=3)
    clinic.connect("lab")
    clinic.publish()
    assert clinic.knows("bob") == []
    clinic.run("revoke", "bob", "--lift")
    clinic.publish()
    assert clinic.admits("bob") == BOTH


def test_a_namesake_may_be_enrolled_before_the_name_is_freed(clinic):
    clinic.run("revoke", "bob")
    enrol_namesake(clinic)
    clinic.edit("00988", "00700")
    clinic.run("revoke", "bob", "--lift")
    clinic.publish()
    assert (clinic.admits("00700", "bob"), clinic.admits("00700", "dana")) == ([], BOTH)


@pytest.mark.parametrize("is_edited_first", [True, False])
def test_under_a_new_badge_the_leavers_signatures_need_a_plain_word(clinic, is_edited_first):
    clinic.run("revoke", "bob")
    steps = [lambda: clinic.run("revoke", "bob", "--lift"), lambda: clinic.edit("00988", "00700")]
    for step in reversed(steps) if is_edited_first else steps:
        step()
    assert "--same-person" in clinic.publish(exit_code=3).stderr
    run("export", PEOPLE, "-o", "by-hand.bundle", exit_code=3)
    assert clinic.knows("bob") == []
    clinic.run("revoke", "bob", "--lift", "--same-person")
    clinic.publish()
    assert clinic.admits("00700", "bob") == BOTH


def test_a_namesakes_files_beside_the_leavers_admit_neither(clinic):
    clinic.run("revoke", "bob")
    clinic.run("revoke", "bob", "--lift")
    clinic.hire("dana")
    for path in (PEOPLE / "dana").iterdir():
        path.rename(PEOPLE / "bob" / f"new{path.name}")
    (PEOPLE / "dana").rmdir()
    assert "the bob who left" in clinic.publish(exit_code=3).stderr
    assert clinic.knows("bob") == []


def test_a_terminal_is_asked_who_it_is(clinic, monkeypatch):
    clinic.run("revoke", "bob")
    monkeypatch.setattr("edgesig.cli.admin.doors_of", lambda *_, **__: Doors({}, may_ask=True))
    run("revoke", "bob", "--lift", "--site", PEOPLE, input="\nn\n")
    clinic.publish(exit_code=3)
    assert clinic.knows("bob") == []


def test_no_copy_brings_back_someone_erased_once_the_name_is_freed(clinic, tmp_path):
    run("export", PEOPLE, "-o", tmp_path / "old/lab.bundle", "--door", "lab")
    clinic.back_up(tmp_path / "backup")
    run("forget", "bob", PEOPLE, "--yes")
    shutil.copytree(tmp_path / "backup/bob", PEOPLE / "bob")
    clinic.edit("carol,", "bob,00988,*\ncarol,")
    clinic.run("revoke", "bob", "--lift")
    run("install", tmp_path / "old/lab.bundle", "--socket", "lab.sock", exit_code=3)
    assert "someone who was erased" in clinic.publish(exit_code=3).stderr
    assert clinic.knows("bob") == []
    enrol_namesake(clinic)
    clinic.publish()
    assert (clinic.admits("bob", "bob"), clinic.admits("bob", "dana")) == ([], BOTH)


def test_lifting_someone_who_never_left_gives_no_lost_badge_back(clinic):
    clinic.edit("00988", "00700")
    clinic.publish("--key", "mislaid.key", exit_code=3)
    clinic.run("revoke", "bob", "--lift")
    assert clinic.knows("00988") == []


def test_a_plain_folder_is_compared_with_the_bundle_that_it_replaces(unpublished):
    (PEOPLE / "site.toml").unlink()
    export = ["export", PEOPLE, "-o", "site.bundle", "--method", "dtw"]
    run(*export)
    unpublished.write("revoked.txt", "bob\n")
    (PEOPLE / "bob").rename(PEOPLE / "robert")
    unpublished.edit("bob,", "robert,")
    assert "robert: has the signatures of bob" in run(*export, exit_code=3).stderr


def rename(clinic, how):
    if how != "row":
        (PEOPLE / "bob").rename(PEOPLE / "robert")
    if how == "export":
        clinic.write("users.csv", ROSTER)
    if how != "folder":
        clinic.edit("bob,", "robert,")


@pytest.mark.parametrize("how", ["row", "both", "export"])
def test_a_renamed_person_stays_the_same_person(clinic, how):
    before = people()["bob"].id
    rename(clinic, how)
    assert "robert: renamed from bob" in clinic.publish().stdout
    assert (people()["robert"].id, clinic.knows("bob"), clinic.admits("robert", "bob")) == (before, [], BOTH)
    assert (PEOPLE / "robert").is_dir() and not (PEOPLE / "bob").exists()


@pytest.mark.parametrize("how", ["row", "folder", "both", "export"])
@pytest.mark.parametrize(
    "command", [["revoke", "00988", "--site", PEOPLE], ["forget", "988", PEOPLE, "--yes"]]
)
def test_an_unpublished_renaming_hides_nobody(clinic, how, command):
    rename(clinic, how)
    run(*command)
    clinic.publish()
    assert clinic.knows("bob") == clinic.knows("robert") == clinic.knows("00988") == []


def test_a_revocation_under_the_old_name_follows_a_renaming(clinic):
    rename(clinic, "both")
    clinic.disconnect("lab")
    clinic.publish(exit_code=3)
    clinic.doors["lab"].ask(Revoke("00988"))
    clinic.connect("lab")
    clinic.publish()
    assert clinic.knows("robert") == clinic.knows("00988") == []


@pytest.mark.parametrize("has_ids", [True, False])
def test_a_new_person_on_a_leavers_row_or_badge_gets_nothing_of_theirs(clinic, has_ids):
    clinic.write("users.csv", clinic.read() if has_ids else ROSTER)
    clinic.edit("bob,00988", "dana,00700" if has_ids else "dana,00988")
    assert "--accept" in clinic.publish(exit_code=3).stderr
    assert clinic.knows("bob") == clinic.knows("dana") == []
    clinic.hire("dana")
    clinic.publish()
    assert (clinic.admits("dana", "bob"), clinic.admits("dana"), clinic.knows("bob")) == ([], BOTH, [])


def test_two_people_share_a_name(clinic):
    entry = RosterEntry("bob", ({"badge": "00700", "doors": "front"},))
    with pytest.raises(NameTaken):
        save(PEOPLE, Edit(entry))
    second, _ = save(PEOPLE, Edit(entry, is_namesake=True))
    pin = json.loads(run("pin", "00700", PEOPLE, "--json").stdout)["pin"]
    clinic.publish()
    assert clinic.doors["front"].ask(VerifyPin("00700", pin)).person == second
    assert (clinic.admits("00988", "bob"), clinic.knows("bob")) == (BOTH, ["lab"])
    assert "give the id" in clinic.run("revoke", "bob", exit_code=3).stderr
    clinic.run("revoke", f"p{second}")
    clinic.publish()
    assert clinic.admits("00988", "bob") == BOTH


def test_a_similar_name_locks_nobody_out(clinic):
    clinic.hire("José García", "00504,*", "dana")
    clinic.publish()
    add_person(PEOPLE, "Jose Garcia", "00505")
    clinic.publish()
    assert clinic.admits("00504", "dana") == BOTH


def test_a_leaver_comes_back_without_a_badge_that_was_reissued(clinic):
    clinic.run("revoke", "bob")
    clinic.hire("dana", "00988,*")
    clinic.publish()
    clinic.run("revoke", "bob", "--lift", "--same-person")
    assert "comes back without '00988'" in clinic.publish().stderr
    assert (clinic.admits("00988", "dana"), clinic.admits("bob")) == (BOTH, BOTH)
    clinic.publish()


def test_a_leaver_may_come_back_under_a_new_name(clinic):
    clinic.run("revoke", "bob")
    clinic.run("revoke", "bob", "--lift", "--same-person")
    clinic.edit("bob,", "robert,")
    clinic.publish()
    assert clinic.admits("robert", "bob") == BOTH
