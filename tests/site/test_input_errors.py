"""Access is only ever what the folder plainly grants, and a withdrawal waits for no unrelated fault."""

import json
import shutil

import pytest

from edgesig.demo.generated import GeneratedWriter
from edgesig.formats.signature_csv import write_csv
from tests.support.kiosks import run
from tests.support.sites import PEOPLE, ROSTER, SEEDS

BOTH = ["front", "lab"]


def test_publishing_tells_what_changes_for_whom(clinic):
    assert (clinic.admits("00417", "ann"), clinic.admits("carol")) == (BOTH, ["front"])
    clinic.edit("00417,*", "00600,front")
    clinic.hire("dana", "00504,lab")
    lines = [
        " ".join(line.split()) for line in clinic.publish().stdout.splitlines() if "installed" not in line
    ]
    assert lines == [
        "front: ann: badge 00417 withdrawn, badge 00600 added",
        "lab: ann: loses this door",
        "lab: dana: gains this door",
    ]
    assert (clinic.knows("00417"), clinic.knows("00600"), clinic.knows("dana")) == ([], ["front"], ["lab"])
    again = clinic.publish()
    assert again.stderr == "" and again.stdout.count("\n") == 2


@pytest.mark.parametrize("heading", ["Access", "Rooms", "dors", "May use", ""])
def test_doors_under_another_heading_open_nothing(unpublished, heading):
    unpublished.edit("doors", heading)
    assert f"the column '{heading}' is unknown" in unpublished.publish(exit_code=3).stderr
    assert unpublished.knows("carol") == []


@pytest.mark.parametrize("name", ["users.csv.csv", "users.xlsx", "staff.csv", "users (1).csv"])
def test_a_roster_under_another_name_opens_nothing(unpublished, name):
    (PEOPLE / "users.csv").rename(PEOPLE / name)
    assert f"there is {name}" in unpublished.publish(exit_code=3).stderr
    assert unpublished.knows("carol") == []
    assert name in run("export", PEOPLE, "-o", "lab.bundle", "--door", "lab", exit_code=3).stderr


def test_nor_in_an_export_for_one_door(unpublished):
    (PEOPLE / "site.toml").unlink()
    unpublished.write("users.csv", "user,badge,May use\nann,1,lab\nbob,2,front\n")
    assert (
        "'May use' is unknown"
        in run("export", PEOPLE, "-o", "lab.bundle", "--door", "lab", exit_code=3).stderr
    )


def test_a_roster_or_its_doors_that_go_missing_open_nothing(clinic):
    clinic.write("users.csv", "user,badge\ncarol,00503\n")
    assert "no longer lists doors" in clinic.publish(exit_code=3).stderr
    (PEOPLE / "users.csv").unlink()
    assert "it has gone" in clinic.publish(exit_code=3).stderr
    assert clinic.knows("carol") == ["front"]


def test_beside_a_rival_roster_access_only_narrows(clinic):
    clinic.write("users (conflicted copy).csv", ROSTER)
    clinic.edit("00503,front", "00503,lab")
    assert "conflicted copy" in clinic.publish(exit_code=3).stderr
    assert clinic.knows("carol") == []


@pytest.mark.parametrize(
    ("cell", "doors", "told"),
    [
        ('"all, not lab"', [], "list only the doors"),
        ('"all except front, lab"', [], "list only the doors"),
        ("*; -lab", [], "list only the doors"),
        ("front lab", [], "did you mean 'front; lab'"),
        ("front; lbb", ["front"], "no door 'lbb'; did you mean 'lab'"),
        ("front,lab", [], "5 values under 4 headings"),
    ],
)
def test_an_unclear_cell_grants_no_more_than_is_plain_and_holds_up_nobody(clinic, cell, doors, told):
    clinic.edit("00988,*", f"00988,{cell}")
    clinic.edit("00417", "00600")
    assert told in clinic.publish(exit_code=3).stderr
    assert (clinic.knows("bob"), clinic.knows("00417"), clinic.knows("00600")) == (doors, [], BOTH)
    assert told in clinic.run("status", exit_code=3).stderr


@pytest.mark.parametrize(("badge", "exit_code"), [("417", 0), ("417.0", 3)])
def test_a_badge_that_a_spreadsheet_changed_stays_as_it_was(clinic, badge, exit_code):
    clinic.edit("00417", badge)
    assert "withdrawn" not in clinic.publish(exit_code=exit_code).output
    assert clinic.knows("00417") == BOTH


@pytest.mark.parametrize("typed", ["Bob", "bbo"])
def test_a_misspelt_name_is_never_reported_as_done(clinic, typed):
    run("export", PEOPLE, "-o", "elsewhere/lab.bundle", "--door", "lab")
    socket = ["--socket", clinic.doors["lab"].socket]
    for command in (
        ["revoke", typed, *socket],
        ["revoke", typed, "--site", PEOPLE],
        ["forget", typed, PEOPLE, "--yes"],
        ["forget", typed, "--yes", *socket],
        ["forget", typed, "--yes", "--bundle", "elsewhere/lab.bundle"],
    ):
        assert "bob" in run(*command, exit_code=3).stderr
    assert clinic.knows("bob") == BOTH


@pytest.mark.parametrize(
    ("name", "text", "exit_code"),
    [
        ("revoked.txt", "Bob\n", 0),
        ("revoked.txt", "bob, carol\n", 0),
        ("revoked.txt", "# leavers\nbob # left\n", 0),
        ("revoked.txt", "988\n", 0),
        ("Revoked.txt", "bob\n", 0),
        ("revoked.txt", "bob left in May\n", 3),
        ("revoked.txt", "bbo\n", 3),
        ("revoked.txt.txt", "bob\n", 3),
        ("revoked (Ann's conflicted copy 2027-01-02).txt", "bob\n", 3),
        ("revoked.sync-conflict-20270102-ABCDEFG.txt", "bob\n", 3),
    ],
)
def test_a_leaver_is_out_however_the_list_was_typed(clinic, name, text, exit_code):
    clinic.write(name, text)
    clinic.publish(exit_code=exit_code)
    assert (clinic.knows("bob"), clinic.knows("ann")) == ([], BOTH)
    assert clinic.knows("carol") == ([] if "carol" in text else ["front"])


def test_someone_who_was_only_suspected_comes_back_when_the_line_is_mended(clinic):
    clinic.write("revoked.txt", "bbo\n")
    clinic.run("status", exit_code=3)
    assert clinic.knows("bob") == []
    clinic.write("revoked.txt", "")
    clinic.publish()
    assert clinic.admits("bob") == BOTH


@pytest.mark.parametrize("move", [shutil.move, shutil.copytree])
def test_a_leavers_signatures_open_nothing_under_another_name(clinic, move):
    clinic.run("revoke", "bob")
    move(PEOPLE / "bob", PEOPLE / "robert")
    clinic.edit("carol,", "robert,00700,*\ncarol,")
    assert "robert: has the signatures of bob" in clinic.publish(exit_code=3).stderr
    assert clinic.knows("robert") == []


@pytest.mark.parametrize("command", [["revoke"], ["forget", "--yes"]])
def test_nor_if_only_a_door_was_told(clinic, command):
    run(*command, "bob", "--socket", clinic.doors["lab"].socket)
    shutil.move(PEOPLE / "bob", PEOPLE / "robert")
    clinic.edit("bob,", "robert,")
    assert "robert: was" in clinic.publish().stderr
    assert clinic.knows("robert") == clinic.knows("00988") == []


def test_a_copy_of_someones_folder_opens_nothing(clinic):
    shutil.copytree(PEOPLE / "bob", PEOPLE / "bob2")
    (PEOPLE / "bob2/1.csv").unlink()
    clinic.edit("carol,", "bob2,,*\ncarol,")
    assert "bob2: has the signatures of bob" in clinic.publish(exit_code=3).stderr
    assert (clinic.knows("bob2"), clinic.knows("bob")) == ([], BOTH)


@pytest.mark.parametrize("content", ["", "Dear Carol,\n"])
def test_a_foreign_file_holds_up_nobody(clinic, content):
    clinic.write("carol/6.csv", content)
    clinic.edit("00417", "00600")
    assert clinic.publish(exit_code=3).stderr.count("6.csv") == 1
    assert (clinic.knows("00417"), clinic.admits("carol")) == ([], ["front"])
    assert "6.csv" in clinic.run("status", exit_code=3).stderr
    (PEOPLE / "carol/6.csv").unlink()
    clinic.publish()
    clinic.run("status")


@pytest.mark.parametrize("names", [("{}.csv", "scan{}.csv"), ("0002v0{}.fpg", "0005v0{}.fpg")])
def test_a_strangers_signatures_gain_them_nothing(clinic, names):
    own, strangers = names
    for number in range(5):
        write_csv(
            GeneratedWriter(SEEDS["stranger"]).genuine(number), PEOPLE / "bob" / strangers.format(number)
        )
        (PEOPLE / f"bob/{number + 1}.csv").rename(PEOPLE / "bob" / own.format(number + 1))
    assert "bob: " in clinic.publish(exit_code=3).stderr
    assert (clinic.admits("bob", "stranger"), clinic.admits("bob")) == ([], BOTH)


@pytest.mark.parametrize(("name", "text"), [("users.csv", "who,what\n"), ("site.toml", "[doors\n")])
def test_a_revocation_passes_a_broken_file(clinic, name, text):
    clinic.write(name, text)
    assert name in clinic.run("revoke", "bob").stderr
    assert clinic.knows("bob") == []


def test_a_withdrawal_passes_a_missing_key_and_the_rest_follows(clinic):
    clinic.edit("00988,*", "00900,*")
    told = clinic.publish("--key", "mislaid.key", exit_code=3).stderr
    assert "no such key, but the doors are in service" in told
    assert (clinic.knows("00988"), clinic.knows("00900"), clinic.knows("bob")) == ([], [], BOTH)
    clinic.publish()
    assert (clinic.knows("00988"), clinic.admits("00900", "bob")) == ([], BOTH)


def test_dates(clinic):
    clinic.write(
        "users.csv",
        "user,badge,doors,From,Until\nann,00417,*,,31 Dec 2020\nbob,00988,*,1.2.2090,\n"
        "carol,00503,front,,12/31/2090\ncarol,,lab,,01/02/2090\n",
    )
    assert "may be 2090-01-02 or 2090-02-01" in clinic.publish(exit_code=3).stderr
    assert [clinic.knows(user) for user in ("ann", "bob", "carol")] == [[], [], []]
    clinic.edit("01/02/2090", "2090-02-01")
    clinic.publish()
    assert clinic.knows("carol") == BOTH
    people = json.loads(run("people", PEOPLE, "--json").stdout)["people"]
    assert [(p["user"], p["state"], p["doors"], p["from"], p["until"]) for p in people] == [
        ("ann", "ended", [], None, "2020-12-31"),
        ("bob", "not yet", BOTH, "2090-02-01", None),
        ("carol", "active", BOTH, None, "2090-12-31"),
    ]
    assert "front until 2090-12-31; lab until 2090-02-01" in run("people", PEOPLE).stdout
