"""Exit 0 means every door. Any sync finishes what is pending, and none gives back what was withdrawn."""

import json
import re
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from edgesig.bundle import layout
from edgesig.bundle.keys import SiteKey
from edgesig.demo.kiosk import wait_until
from edgesig.matching import screening
from edgesig.protocol import admin
from edgesig.protocol.admin import Log, Revoke, Status
from edgesig.protocol.client import Client
from edgesig.protocol.errors import Locked, NotEnrolled
from edgesig.protocol.messages import Empty
from edgesig.protocol.verifier import VerifyPin
from edgesig.site import doors
from edgesig.site.database import DATABASE, Site
from edgesig.site.enrolling import EnrolmentSession, Mode
from edgesig.site.log.entries import LogEntry
from edgesig.site.log.store import CollectedLog
from edgesig.site.opening import open_site
from edgesig.site.publishing import publish
from tests.support.enrolling import EDGESIG, signatures
from tests.support.kiosks import run
from tests.support.sites import PEOPLE, new_kiosk, people, signature

BOTH = ["front", "lab"]
KILLED_AFTER_AN_INSTALL = """
import os, signal
from edgesig.protocol.client import Caller
def install(*arguments, real=Caller.install, **options):
    installed = real(*arguments, **options)
    return installed if installed.missing else os.kill(os.getpid(), signal.SIGKILL)
Caller.install = install
"""


def naming(user):
    return [
        p
        for p in PEOPLE.rglob("*")
        if user in p.name or (p.is_file() and user.encode() + b'"' in p.read_bytes())
    ]


@pytest.mark.parametrize("contact", ["status", "log", "unlock"])
def test_any_contact_finishes_what_a_door_is_owed(clinic, contact):
    clinic.disconnect("lab")
    assert "lab, where they may still get in" in clinic.run("revoke", "bob", exit_code=3).stderr
    clinic.edit("00417", "00600")
    assert "not yet: ann: badge 00417 withdrawn" in clinic.publish(exit_code=3).stdout
    owed = json.loads(clinic.run("status", "--json", exit_code=3).stdout)["owed"]
    assert owed == {"lab": ["ann: has changed", "bob: is revoked"]}
    clinic.connect("lab")
    clinic.run(contact)
    assert (clinic.knows("bob"), clinic.knows("00417"), clinic.knows("00600")) == ([], [], BOTH)


def test_status_shows_what_is_not_published_and_only_takes_away(clinic):
    clinic.edit("00503,front", "00503,*")
    assert "carol: gains this door, once published" in clinic.run("status").stdout
    clinic.edit("00988,*", "00988,front")
    assert "bob: loses this door" in clinic.run("status").stderr
    assert (clinic.knows("carol"), clinic.knows("bob")) == (["front"], ["front"])
    clinic.edit("00988,front", "00988,*")
    assert "bob: gains this door, once published" in clinic.run("status").stdout
    assert clinic.knows("bob") == ["front"]


@pytest.mark.parametrize(
    ("old", "new", "claim", "left", "publish"),
    [
        ("bob,00988,.*\n", "", "bob", [], ["--accept"]),
        (r"00988,\*", "00988,front", "bob", ["front"], ["--accept"]),
        ("00503,front", "00503,lab", "carol", [], []),
        ("00988", "00600", "00988", [], ["--accept"]),
    ],
)
def test_an_old_spreadsheet_gives_back_nothing_that_was_taken_without_a_publication(
    clinic, old, new, claim, left, publish
):
    sheet, had = clinic.read(), clinic.knows(claim)
    clinic.write("users.csv", re.sub(old, new, sheet))
    clinic.run("log")
    clinic.write("users.csv", sheet)
    assert re.search("loses this door|00988 withdrawn", clinic.run("log").stdout)
    assert clinic.knows(claim) == left
    clinic.publish(*publish)
    assert clinic.knows(claim) == had


def test_a_cell_that_was_unclear_for_a_while_takes_nothing_for_good(clinic):
    clinic.edit("00988", "9.88E+2")
    clinic.run("log")
    assert clinic.knows("00988") == []
    clinic.edit("9.88E+2", "00988")
    clinic.run("status")
    assert clinic.knows("00988") == BOTH


@pytest.mark.parametrize("setting", ["hold_log = true", "learning = false", "holidays = [2090-12-25]"])
def test_an_older_copy_does_not_bring_back_its_settings_unasked(clinic, setting):
    clinic.back_up()
    clinic.edit("[doors]", f"{setting}\n[doors]", "site.toml")
    clinic.publish()
    rules = clinic.doors["lab"].ask(Status()).bundle.rules
    clinic.restore()
    assert "older backup" in clinic.run("status", exit_code=3).stdout
    assert clinic.doors["lab"].ask(Status()).bundle.rules == rules
    clinic.publish("--accept")
    assert clinic.doors["lab"].ask(Status()).bundle.rules != rules


def test_a_door_that_is_added_during_a_lockdown_of_all_is_locked_down(unpublished):
    clinic = unpublished
    clinic.edit("lab =", "# lab =", "site.toml")
    clinic.publish()
    clinic.run("lockdown")
    clinic.edit("# lab =", "lab =", "site.toml")
    assert "lab: is locked down" in clinic.publish().stderr
    assert clinic.doors["lab"].ask(Status()).lockdown
    clinic.run("lockdown", "--lift")
    assert clinic.knows("ann") == BOTH


def test_a_door_that_is_commented_out_is_still_told_and_named(clinic):
    clinic.edit("lab =", "# lab =", "site.toml")
    assert "lab: is not in site.toml" in clinic.run("revoke", "bob").stderr
    clinic.edit("00417", "00600")
    assert "lab: is not in site.toml" in clinic.publish(exit_code=3).stderr
    assert (clinic.knows("bob"), clinic.knows("00417")) == ([], [])
    clinic.edit("# lab =", "lab =", "site.toml")
    clinic.publish()
    assert clinic.knows("00600") == BOTH


def test_a_retired_door_is_emptied_first(clinic):
    clinic.edit("[doors]", 'refuse_pins = ["lab"]\n[doors]', "site.toml")
    clinic.disconnect("lab")
    assert "add --gone" in run("retire", "lab", PEOPLE, exit_code=3).stderr
    clinic.connect("lab")
    assert "lab: refused PINs" in run("retire", "Lab", PEOPLE).stderr
    assert clinic.knows("ann") == ["front"]
    assert "lab" not in clinic.publish().output + (PEOPLE / "site.toml").read_text()


def test_an_erasure_waits_for_a_door_and_then_leaves_no_name(clinic):
    clinic.disconnect("lab")
    assert "lab, which may still hold bob" in run("forget", "00988", PEOPLE, "--yes", exit_code=3).stderr
    assert "someone is erased" in clinic.run("status", exit_code=3).stdout
    assert "nobody" not in clinic.run("revoke", "bob", exit_code=3).stderr
    clinic.connect("lab")
    clinic.publish()
    assert clinic.knows("bob") == naming("bob") == []


def test_an_erasure_takes_the_entries_under_old_badges_and_names(new_clinic):
    clinic = new_clinic
    assert clinic.admits("00988", "bob") == BOTH
    shutil.move(PEOPLE / "bob", PEOPLE / "robert")
    clinic.edit("bob,00988", "robert,00777")
    clinic.publish()
    assert clinic.admits("00988", "bob") == clinic.admits("bob") == []
    assert clinic.admits("ann") == BOTH
    run("forget", "robert", PEOPLE, "--yes")
    logs = [clinic.run("log", "--csv").stdout, *(str(kiosk.follow(Log())) for kiosk in clinic.doors.values())]
    for log in logs:
        assert "ann" in log and not any(
            text in log for text in ("bob", "robert", "'00988", '"00988', " 00988", "'00777")
        )


def test_a_site_may_hold_its_records_through_an_erasure(clinic):
    clinic.edit("[doors]", "hold_log = true\n[doors]", "site.toml")
    clinic.admits("bob")
    assert "kept: the log's entries of bob" in run("forget", "bob", PEOPLE, "--yes").stdout
    assert "match" in clinic.run("log", "--user", "bob").stdout
    assert not (PEOPLE / "bob").exists()


def test_a_backup_brings_back_nobody_who_was_erased(clinic):
    clinic.back_up()
    run("forget", "bob", PEOPLE, "--yes")
    clinic.restore()
    assert "bob: was erased at" in clinic.publish().stderr
    assert clinic.knows("bob") == []


def test_revocations_at_once_are_all_kept(clinic):
    users = ["ann", "bob", "carol"]
    commands = [subprocess.Popen([*EDGESIG, "revoke", user, "--site", PEOPLE]) for user in users]
    assert [command.wait() for command in commands] == [0, 0, 0]
    assert sorted((PEOPLE / "revoked.txt").read_text().split()) == users


def test_a_slow_publication_cannot_undo_a_later_one(clinic):
    is_slow, may_end = threading.Event(), threading.Event()

    def dawdle(line):
        is_slow.set()
        may_end.wait()

    clinic.hire("dana", "00504,*")
    slow = threading.Thread(target=publish, args=(PEOPLE, Path("site.key"), dawdle))
    slow.start()
    is_slow.wait()
    clinic.edit("00988,*", "00988,front")
    later = subprocess.Popen([*EDGESIG, "publish", PEOPLE])
    may_end.set()
    slow.join()
    assert later.wait() == 0
    assert (clinic.knows("bob"), clinic.knows("dana")) == (["front"], BOTH)


def test_a_revocation_does_not_wait_for_a_publication_that_is_building(clinic):
    def revoke_meanwhile(line):
        clinic.run("revoke", "bob")
        known.append(clinic.knows("bob"))

    known = []
    clinic.hire("dana", "00504,*")
    assert publish(PEOPLE, Path("site.key"), revoke_meanwhile).done
    assert (known, clinic.knows("bob"), clinic.knows("dana")) == ([[]], [], BOTH)


@pytest.mark.parametrize("left_out", [None, ".*"])
def test_an_older_backup_is_refused_until_it_is_accepted(clinic, left_out):
    shutil.copytree(PEOPLE, "backup", ignore=left_out and shutil.ignore_patterns(left_out))
    clinic.edit("00417", "00600")
    clinic.hire("dana", "00504,*")
    clinic.publish()
    clinic.run("revoke", "bob")
    clinic.restore()
    for _ in range(2):
        refused = clinic.publish(exit_code=3)
        assert "older than what the doors have" in refused.stderr
        assert "with --accept: dana: loses this door" in refused.stdout
    assert "older backup" in clinic.run("status", exit_code=3).stdout
    assert (clinic.knows("00417"), clinic.knows("dana")) == ([], BOTH)
    clinic.publish("--accept")
    assert [clinic.knows(claim) for claim in ("ann", "dana", "bob")] == [BOTH, [], []]
    assert clinic.knows("00417") == []


def test_a_backup_that_lacks_only_a_revocation_learns_it(clinic):
    clinic.back_up()
    clinic.run("revoke", "bob")
    clinic.publish()
    clinic.restore()
    assert "bob: was revoked at" in clinic.publish().stderr
    assert clinic.knows("bob") == []


def test_an_older_roster_alone_brings_back_no_replaced_badge(clinic):
    clinic.edit("00417", "00600")
    clinic.publish()
    clinic.edit("00600", "00417")
    assert "'00417' was replaced" in clinic.publish(exit_code=3).stderr
    assert clinic.knows("00417") == []
    clinic.publish("--accept")
    clinic.publish()
    assert clinic.knows("00417") == BOTH


@pytest.mark.parametrize("lost", [[], [".site"]])
def test_a_date_a_year_ahead_does_no_lasting_harm(clinic, monkeypatch, lost):
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda real=time.time: real() + 365 * 86_400)
        clinic.edit("00417", "00600")
        clinic.publish()
    for name in lost:
        shutil.rmtree(PEOPLE / name)
    clinic.publish()
    clinic.edit("00600", "00601")
    clinic.publish()
    assert clinic.knows("00601") == BOTH


def test_a_signature_accepted_at_one_door_is_a_replay_at_the_others(clinic):
    ink = signature("ann")
    assert clinic.doors["front"].submit("ann", ink) == "match"
    clinic.publish()
    assert clinic.doors["lab"].submit("ann", ink) == "no_match"


def test_a_revocation_at_one_door_reaches_all_and_a_door_that_lost_one_gets_it_back(clinic):
    clinic.doors["lab"].ask(Revoke("bob"))
    assert "bob: was revoked at lab" in clinic.run("status").stderr
    clinic.doors["front"].ask(Revoke("bob", lift=True))
    assert "BEHIND:  bob" in clinic.run("status").stdout
    assert clinic.knows("bob") == []


def test_a_new_card_gets_everything_and_the_old_receipt_key_stays(clinic):
    clinic.run("revoke", "bob")
    with new_kiosk("lab") as card:
        clinic.doors["lab"] = card
        clinic.connect("lab")
        with open_site(PEOPLE) as site, site.transaction():
            site.update_state(is_restored=True)
        assert "--accept" in clinic.publish(exit_code=3).stderr
        clinic.publish("--accept")
        assert (clinic.admits("ann"), card.ask(Status()).revoked) == (BOTH, ["bob"])
        key = card.ask(Status()).receipt_key
    kept = [json.loads(path.read_text()) for path in (PEOPLE / ".site/receipt-keys").glob("lab-*")]
    assert len(kept) == 2 and key in kept


def test_a_damaged_database_holds_up_no_revocation(clinic):
    clinic.write(DATABASE, "no database at all")
    assert "only the doors were told" in clinic.run("revoke", "bob", exit_code=3).stderr
    assert clinic.knows("bob") == []


def test_a_pin_is_shown_once_reaches_its_doors_and_ends_with_a_revocation(clinic):
    def opens(pin):
        try:
            return clinic.doors["lab"].ask(VerifyPin("00504", pin)).state == "match"
        except NotEnrolled:
            return False

    assert "did you mean 'bob'" in run("pin", "Bob", PEOPLE, exit_code=3).stderr
    clinic.edit("carol,", "dana,00504,lab\ncarol,")
    drawn = json.loads(run("pin", "dana", PEOPLE, "--days", "3", "--json").stdout)
    assert drawn.keys() == {"user", "pin", "until"} and not opens(drawn["pin"])
    clinic.publish()
    assert opens(drawn["pin"])
    assert not any(drawn["pin"].encode() in path.read_bytes() for path in PEOPLE.rglob("*.db"))
    run("pin", "dana", PEOPLE, "--remove")
    clinic.publish()
    assert not opens(drawn["pin"])

    pin = json.loads(run("pin", "00504", PEOPLE, "--json").stdout)["pin"]
    clinic.publish()
    clinic.run("revoke", "dana")
    clinic.run("revoke", "dana", "--lift")
    clinic.publish()
    assert not opens(pin)


def test_an_older_backup_is_not_exported_over_a_newer_bundle(clinic):
    clinic.back_up()
    clinic.edit("00417", "00600")
    run("export", PEOPLE, "-o", "lab.bundle", "--door", "lab", "--method", "dtw")
    clinic.publish()
    clinic.restore()
    assert "may be an older copy" in run("export", PEOPLE, "-o", "lab.bundle", exit_code=3).stderr
    clinic.run("status", exit_code=3)
    assert "a door has a later bundle" in run("export", PEOPLE, "-o", "new.bundle", exit_code=3).stderr


def test_a_restored_site_exports_nothing_until_it_has_asked_its_doors(clinic):
    with open_site(PEOPLE) as site, site.transaction():
        site.update_state(is_restored=True)
    export = "export", PEOPLE, "-o", "lab.bundle", "--door", "lab", "--method", "dtw"
    assert "was restored" in run(*export, exit_code=3).stderr
    clinic.publish()
    run(*export)


def test_a_grant_that_is_taken_back_before_it_arrives_never_does(clinic):
    clinic.disconnect("lab")
    clinic.edit("00503,front", "00503,*")
    clinic.publish(exit_code=3)
    clinic.edit("00503,*", "00503,front")
    clinic.connect("lab")
    clinic.run("log")
    assert clinic.knows("carol") == ["front"]


def test_a_stale_copy_fills_no_new_card_while_a_door_that_knows_better_is_down(clinic):
    clinic.back_up()
    clinic.run("revoke", "bob")
    clinic.restore()
    clinic.disconnect("front")
    with new_kiosk("lab") as card:
        clinic.doors["lab"] = card
        clinic.connect("lab")
        assert "--accept" in clinic.publish(exit_code=3).stderr
        assert card.ask(Status()).bundle is None
        clinic.connect("front")
        clinic.publish("--accept")
        assert (clinic.knows("bob"), clinic.knows("ann")) == ([], BOTH)


def test_accepting_an_old_backup_gives_back_no_badge_pin_or_signatures(clinic):
    pin = json.loads(run("pin", "ann", PEOPLE, "--json").stdout)["pin"]
    clinic.publish()
    clinic.back_up()
    run("pin", "ann", PEOPLE, "--remove")
    run("lost", "988", "--site", PEOPLE)
    clinic.hire("carol", writer="dana")
    clinic.publish()
    clinic.restore()
    clinic.publish("--accept")
    clinic.publish("--accept")
    assert clinic.doors["lab"].ask(VerifyPin("ann", pin)).state == "no_match"
    assert (clinic.knows("00988"), clinic.knows("bob"), clinic.knows("carol")) == ([], BOTH, [])


def test_a_backup_from_before_a_door_does_not_forget_it(unpublished):
    clinic = unpublished
    clinic.edit('lab = "unix:lab.sock"\n', "", "site.toml")
    clinic.publish()
    clinic.back_up()
    clinic.write("site.toml", clinic.read("site.toml") + 'lab = "unix:lab.sock"\n')
    clinic.publish()
    clinic.restore()
    assert "lab" in clinic.publish("--accept", exit_code=3).stderr
    assert "does not know" in clinic.run("revoke", "bob", exit_code=3).stderr
    clinic.write("site.toml", clinic.read("site.toml") + 'lab = "unix:lab.sock"\n')
    clinic.publish("--accept")
    assert (clinic.knows("bob"), clinic.knows("ann")) == ([], BOTH)


def test_a_lost_badge_stops_and_its_owner_does_not(clinic):
    assert "ann keeps all else" in run("lost", "417", "--site", PEOPLE).stdout
    assert (clinic.knows("00417"), clinic.admits("ann"), "417" in clinic.read().split(",p")[1]) == (
        [],
        BOTH,
        False,
    )
    clinic.edit("carol,00503", "carol,417")
    assert "was withdrawn" in clinic.publish("--accept", exit_code=3).stderr
    run("lost", "00417", "--found", "--site", PEOPLE)
    clinic.publish()
    assert clinic.admits("00417", "carol") == ["front"]


def test_a_badge_revoked_at_a_door_that_lacks_its_owner_spreads(clinic):
    run("revoke", "00503", "--socket", clinic.doors["lab"].socket)
    assert "carol: was revoked at lab" in clinic.run("status").stderr
    assert clinic.knows("carol") == []
    clinic.hire("dana", "00503,*")
    clinic.publish()
    assert clinic.admits("00503", "dana") == BOTH


def test_a_change_that_cannot_be_committed_changes_nothing(clinic, monkeypatch):
    def full_disk(*_):
        raise sqlite3.OperationalError("database or disk is full")

    pin = json.loads(run("pin", "ann", PEOPLE, "--json").stdout)["pin"]
    clinic.publish()
    clinic.edit("00417", "00600")
    with monkeypatch.context() as patch:
        patch.setattr(Site, "audit", full_disk)
        assert "disk is full" in clinic.publish(exit_code=3).stderr
    assert clinic.knows("00600") == []
    clinic.publish()
    assert clinic.doors["lab"].ask(VerifyPin("00600", pin)).state == "match"
    assert clinic.run("log", "--user", "ann").stdout.count("badge 00600 added") == len(BOTH)


def test_a_door_that_never_answers_holds_up_no_other(clinic, monkeypatch):
    monkeypatch.setattr(doors, "GREETING_SECONDS", 60)
    clinic.disconnect("lab")
    clinic.edit("00417", "00600")
    with socket.socket(socket.AF_UNIX) as hung:
        hung.bind("lab.sock")
        hung.listen()
        command = threading.Thread(target=publish, args=(PEOPLE, Path("site.key")))
        command.start()
        wait_until(lambda: clinic.knows("00600") == ["front"])
        assert command.is_alive()
    command.join()


def test_failures_at_all_doors_add_up_to_a_lock_that_only_staff_lift(clinic):
    def refuse(kiosk):
        for _ in range(2):
            assert kiosk.submit("ann", signature("stranger")) == "no_match"

    for kiosk in clinic.doors.values():
        kiosk.configure(final_lock_failures=4)
        kiosk.restart()
        refuse(kiosk)
    try:
        clinic.run("log")
        for kiosk in clinic.doors.values():
            with pytest.raises(Locked):
                kiosk.submit("ann", signature("ann"))
        clinic.disconnect("lab")
        clinic.run("unlock", "ann", exit_code=3)
        clinic.connect("lab")
        clinic.run("log")
        assert clinic.admits("ann") == BOTH
    finally:
        for kiosk in clinic.doors.values():
            kiosk.configure(final_lock_failures=15)
            kiosk.restart()


def test_a_sync_with_nothing_new_sends_nothing(clinic, monkeypatch):
    assert clinic.admits("ann") == BOTH
    clinic.publish()
    clinic.publish()
    asked, write = [], Client._write
    monkeypatch.setattr(Client, "_write", lambda self, data: asked.append(data) or write(self, data))
    clinic.publish()
    assert {json.loads(call[:-1])["method"].rpartition(".")[2] for call in asked} == {
        "Introduce",
        "Status",
        "SetDate",
    }


def test_an_older_copy_revokes_someone_whom_a_later_one_has_admitted_again(clinic):
    clinic.run("revoke", "bob")
    clinic.back_up()
    clinic.run("revoke", "bob", "--lift")
    clinic.publish()
    clinic.restore()
    assert clinic.knows("bob") == BOTH
    clinic.run("revoke", "bob")
    assert clinic.knows("bob") == []


def test_an_erasure_names_a_log_that_it_could_not_reach(clinic):
    with open_site(PEOPLE) as site:
        entry = LogEntry(time.time(), "lab", "door", "verify", "bob", "match", None)
        CollectedLog(site, earlier := SiteKey.generate()).append([entry])
    told = run("forget", "bob", PEOPLE, "--yes", exit_code=3).stderr
    assert f"under an earlier key ({earlier.fingerprint})" in told


def test_signatures_that_are_too_variable_wait_for_an_answer(clinic, monkeypatch):
    monkeypatch.setattr(screening, "VARIABLE_DISTANCE", 0.01)
    clinic.edit("carol,", "eve,00505,*\nfay,00506,*\ncarol,")
    for seed, user in (11, "eve"), (12, "fay"):
        session = EnrolmentSession(PEOPLE, user, Mode.NEW)
        for ink in signatures(seed):
            session.add_signature(ink)
        assert session.is_too_variable
        session.save(accept_variable=user == "fay")
    assert "eve: their signatures are too variable" in clinic.publish(exit_code=3).stderr
    assert (clinic.knows("eve"), clinic.knows("fay")) == ([], BOTH)
    clinic.publish("--accept")
    clinic.publish()
    assert clinic.knows("eve") == BOTH


def test_a_publication_that_is_killed_as_a_door_takes_it_has_been_logged(clinic):
    program = f"{KILLED_AFTER_AN_INSTALL}\nfrom edgesig.cli.main import main\nmain()"
    clinic.edit("00503,front", "00503,*")
    assert subprocess.run([sys.executable, "-c", program, "publish", PEOPLE]).returncode == -signal.SIGKILL
    assert clinic.knows("carol") == BOTH
    entries = clinic.run("log", "--user", "carol", "--door", "lab").stdout
    assert entries.count("gains this door") == 1
    clinic.run("status")


def test_an_id_revoked_at_a_door_that_lacks_its_owner_spreads(clinic):
    clinic.doors["lab"].ask(Revoke(people()["carol"].id))
    assert "carol: was revoked at lab" in clinic.run("status").stderr
    assert clinic.knows("carol") == []


def test_a_door_that_takes_no_policy_still_hears_what_the_others_accepted(clinic):
    clinic.edit("lab =", "# lab =", "site.toml")
    clinic.edit("00988", "00600")
    assert clinic.doors["front"].submit("ann", ink := signature("ann")) == "match"
    clinic.publish(exit_code=3)
    assert clinic.doors["lab"].submit("ann", ink) == "no_match"


@pytest.mark.parametrize("lack", ["the policy's format", "a method"])
def test_a_door_that_must_be_upgraded_is_named_and_goes_on_serving(clinic, monkeypatch, lack):
    class Unheard(admin.AdminMethod[Empty], frozen=True):
        pass

    with monkeypatch.context() as newer:
        if lack == "a method":
            newer.setattr(Client, "introduce", lambda client: client.ask(Unheard()))
        else:
            newer.setattr(layout, "VERSION", layout.VERSION + 1)
        for command in ["status"], ["revoke", "bob"]:
            output = clinic.run(*command, exit_code=3).output
            assert all(
                re.search(f"{door}: runs an older edgesig.* must be upgraded", output) for door in BOTH
            )
    assert clinic.admits("ann") == clinic.knows("bob") == BOTH
    clinic.run("status")
    assert clinic.knows("bob") == []
