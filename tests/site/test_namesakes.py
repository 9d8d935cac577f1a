"""A name can be freed for someone else, and a leaver can come back; neither passes for the other."""

import shutil

import pytest

from edgesig.site.doors import Doors
from tests.support.kiosks import run
from tests.support.sites import PEOPLE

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
    clinic.back_up(tmp_path / "backup")
    run("forget", "bob", PEOPLE, "--yes")
    shutil.copytree(tmp_path / "backup/bob", PEOPLE / "bob")
    clinic.edit("carol,", "bob,00988,*\ncarol,")
    clinic.run("revoke", "bob", "--lift")
    run("install", tmp_path / "backup/.bundles/lab.bundle", "--socket", "lab.sock", exit_code=3)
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
    unpublished.edit(",00", ",")
    assert "ann: the badge '00417' has become '417'" in run(*export).stderr
    unpublished.write("revoked.txt", "bob\n")
    (PEOPLE / "bob").rename(PEOPLE / "robert")
    assert "robert: has the signatures of bob" in run(*export, exit_code=3).stderr
