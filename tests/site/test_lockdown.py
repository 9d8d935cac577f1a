"""`lockdown` and `open`, at real daemons."""

import json
import sqlite3
from contextlib import closing

from edgesig.protocol.admin import Status
from edgesig.protocol.client import present_login
from edgesig.protocol.samples import wire_samples
from edgesig.protocol.verifier import Stands, VerifyInk
from edgesig.site import control, database
from tests.support.kiosks import run
from tests.support.sites import PEOPLE, signature


def logged(clinic, action):
    doors = json.loads(clinic.run("log", "--json").stdout)["kiosks"].values()
    return [entry for door in doors for entry in door["entries"] if entry["action"] == action]


def test_a_lockdown_refuses_everyone_through_restarts_and_publishing_until_it_is_lifted(new_clinic):
    clinic, front = new_clinic, new_clinic.doors["front"]
    first = front.ask(VerifyInk("ann", wire_samples(signature("ann").samples())))
    assert clinic.run("lockdown", "--reason", "a drill").stdout.count("locked down") == 2
    assert not front.ask(Stands(first.attempt)).stands
    front.restart()
    clinic.hire("dana", "7,*")
    clinic.publish()
    assert clinic.knows("ann") == clinic.knows("dana") == clinic.admits("bob") == []
    assert {entry["reason"] for entry in logged(clinic, "verify_ink")[1:]} == {"lockdown"}
    assert (present_login(), "a drill") in [
        (each["peer"], each["reason"]) for each in logged(clinic, "lockdown")
    ]
    assert "LOCKDOWN" in clinic.run("status").stdout
    clinic.run("lockdown", "--lift", "lab")
    assert clinic.admits("ann") == ["lab"]
    clinic.run("lockdown", "--lift")
    assert clinic.admits("dana") == ["front", "lab"]


def test_one_door_can_be_locked_down_and_a_mistyped_one_is_refused(clinic):
    assert "did you mean" in clinic.run("lockdown", "lba", exit_code=3).output.lower()
    clinic.disconnect("front")
    clinic.run("lockdown", "LAB")
    assert clinic.knows("ann") == ["front"]


def test_a_door_that_is_not_reached_is_named_and_hears_at_the_next_contact(clinic):
    for options, before in (["lockdown"], ["lab"]), (["lockdown", "--lift"], ["front"]):
        clinic.disconnect("lab")
        assert "not done at lab" in clinic.run(*options, exit_code=3).stderr
        assert clinic.knows("ann") == before
        clinic.connect("lab")
        clinic.run("status")
        assert clinic.knows("ann") == ([] if before == ["lab"] else ["front", "lab"])


def test_a_lockdown_needs_neither_key_nor_clear_files_but_lifting_needs_the_key(clinic):
    clinic.write("users.csv", "nonsense\n")
    clinic.run("lockdown", "--key", "absent.key")
    assert "key" in clinic.run("lockdown", "--lift", "--key", "absent.key", exit_code=3).stderr
    assert all(kiosk.ask(Status()).lockdown for kiosk in clinic.doors.values())


def test_a_lockdown_reaches_the_doors_while_the_site_cannot_be_written(clinic, monkeypatch):
    monkeypatch.setattr(database, "WAIT_SECONDS", 0)
    with closing(sqlite3.connect(PEOPLE / database.DATABASE)) as other:
        other.execute("BEGIN IMMEDIATE")
        assert "only the doors were told" in clinic.run("lockdown", exit_code=3).stderr
    assert clinic.knows("ann") == []
    clinic.run("lockdown", "--lift")
    assert clinic.knows("ann") == ["front", "lab"]


def test_no_sync_and_no_older_copy_lifts_a_lockdown(clinic):
    clinic.run("lockdown")
    clinic.run("lockdown", "--lift")
    clinic.back_up()
    run("lockdown", "--socket", clinic.doors["lab"].socket)
    clinic.publish()
    assert clinic.knows("ann") == ["front"]
    clinic.run("lockdown")
    clinic.restore()
    clinic.publish("--accept")
    assert clinic.knows("ann") == []


def test_an_older_copy_says_that_it_brings_back_a_lockdown(clinic):
    clinic.run("lockdown", "lab")
    clinic.back_up()
    clinic.run("lockdown", "--lift")
    clinic.restore()
    assert "is locked down again" in clinic.publish(exit_code=3).stdout
    clinic.publish("--accept")
    assert clinic.knows("ann") == ["front"]
    assert "older copy" in clinic.run("report", "--csv").stdout


def test_a_door_that_has_not_heard_of_its_lockdown_is_not_opened(clinic):
    clinic.disconnect("lab")
    clinic.run("lockdown", exit_code=3)
    clinic.connect("lab")
    assert "it is locked down" in clinic.run("open", "lab", exit_code=3).stderr


def test_a_kiosk_alone_can_be_locked_down_and_opened_again(clinic):
    run("lockdown", "--socket", clinic.doors["lab"].socket)
    assert clinic.knows("ann") == ["front"]
    run("lockdown", "--lift", "--socket", clinic.doors["lab"].socket)
    assert clinic.knows("ann") == ["front", "lab"]


def test_an_opening_goes_only_to_the_door_that_was_named_and_is_never_kept_for_later(new_clinic, monkeypatch):
    clinic = new_clinic
    assert "no door 'lba'" in clinic.run("open", "lba", exit_code=3).stderr
    assert "serves lab" in run("open", "front", "--socket", clinic.doors["lab"].socket, exit_code=3).stderr
    clinic.disconnect("lab")
    assert "lab: no opening" in clinic.run("open", "lab", exit_code=3).stderr
    clinic.connect("lab")
    with monkeypatch.context() as patch:
        clock = iter([0, control.OPEN_WITHIN_SECONDS + 1])
        patch.setattr(control, "monotonic", lambda: next(clock))
        assert "took too long" in clinic.run("open", "lab", exit_code=3).stderr
    assert logged(clinic, "open") == []
    assert "no door controller" in clinic.run("open", "lab", "--reason", "a\nparcel", exit_code=3).stderr
    (entry,) = logged(clinic, "open")
    assert (entry["peer"], entry["outcome"]) == (present_login(), "refused")
    assert entry["reason"].startswith("a parcel")
