"""What an auditor asks: the report, and the log's filters."""

import csv
import time
from datetime import datetime
from pathlib import Path

from edgesig.protocol.samples import wire_samples
from edgesig.protocol.verifier import DoorEvent, LogDoor, VerifyInk
from edgesig.site.dates import local_time
from edgesig.site.log.entries import LogEntry
from edgesig.site.log.store import CollectedLog
from edgesig.site.opening import open_site
from tests.support.kiosks import run
from tests.support.sites import KEY, PEOPLE, signature


def rows(clinic, section, *options, exit_code=0):
    text = clinic.run("report", "--csv", *options, exit_code=exit_code).stdout.removeprefix("\ufeff")
    return [row for row in csv.DictReader(text.splitlines()) if row["section"] == section]


def cells(found, *columns):
    return [tuple(row[column] for column in columns) for row in found]


def next_second():
    """A moment that lies after all that has happened, and before all that follows."""
    time.sleep(1.01 - time.time() % 1)
    return local_time(time.time())


def test_the_report_says_who_could_open_what_in_a_period_and_who_granted_it(clinic, monkeypatch):
    before_changes = next_second()
    monkeypatch.setenv("SUDO_USER", "manager")
    clinic.edit("00503,front", "00503,*")
    clinic.edit("00417", "00418")
    clinic.publish()
    monkeypatch.setenv("SUDO_USER", "temp")
    clinic.run("revoke", "bob")
    after_changes = next_second()

    def at_lab(*period):
        found = rows(clinic, "access", "--door", "lab", *period)
        return [(row["who"], row["by"] == "manager", bool(row["until"])) for row in found]

    ann, bob, carol = ("ann", False, False), ("bob", False, True), ("carol", True, False)
    assert at_lab() == [ann, bob, carol]
    assert at_lab("--until", before_changes) == [ann, bob]
    assert at_lab("--since", after_changes) == [ann, carol]
    assert at_lab("--until", "2020-01-01") == []


def test_a_pin_is_credited_to_whoever_gave_it(clinic, monkeypatch):
    monkeypatch.setenv("SUDO_USER", "deputy")
    run("pin", "carol", PEOPLE)
    clinic.publish()
    found = [row for row in rows(clinic, "access") if row["who"] == "carol"]
    assert [("PIN" in row["what"], row["by"] == "deputy") for row in found] == [(False, False), (True, True)]


def test_access_lasts_in_the_report_until_an_offline_door_has_heard(clinic):
    clinic.disconnect("lab")
    clinic.run("revoke", "bob", exit_code=3)
    found = [row for row in rows(clinic, "access", exit_code=3) if row["who"] == "bob"]
    assert [(row["door"], bool(row["until"])) for row in found] == [("front", True), ("lab", False)]
    assert cells(rows(clinic, "gap", "--since", next_second(), exit_code=3), "door") == [("lab",)]
    log = csv.DictReader(clinic.run("log", "--csv", "--user", "bob", exit_code=3).stdout.splitlines())
    assert {(row["door"], row["outcome"]) for row in log if row["action"] == "revoke"} >= {("lab", "waiting")}


def test_dates_and_hours_are_in_the_report(clinic):
    clinic.write(
        "users.csv", "user,badge,doors,from,hours\nann,,lab,2099-01-01,Mon-Fri 08:00-18:00\nbob,,lab,,"
    )
    clinic.publish("--accept")
    found = rows(clinic, "access", "--door", "lab", "--since", "2099-01-01")
    assert cells(found, "who", "what") == [
        ("ann", "By signature, from 1 Jan 2099, Mon-Fri 08:00-18:00"),
        ("bob", "By signature, at any time"),
    ]
    found = rows(clinic, "access", "--door", "lab", "--since", next_second(), "--until", "2098-12-31")
    assert cells(found, "who") == [("bob",)]


def test_entries_refusals_and_alarms_are_listed_and_the_erased_leave_a_mark(new_clinic):
    clinic, lab = new_clinic, new_clinic.doors["lab"]
    assert lab.submit("bob", signature("bob")) == "match"  # alone
    attempts = [
        lab.ask(VerifyInk(name, wire_samples(signature(name).samples()))).attempt for name in ("ann", "bob")
    ]
    lab.ask(LogDoor(DoorEvent.UNLOCKED, attempts))
    lab.ask(LogDoor(DoorEvent.FORCED))
    assert clinic.knows("00503") == ["front"]
    clinic.run("lockdown", "lab", "--reason", "=1+1 <script>")
    run("forget", "ann", PEOPLE, "--yes")
    assert cells(rows(clinic, "entry"), "door", "who", "what") == [
        ("lab", "bob", "By signature, no release is logged"),
        ("lab", "(erased)", "By signature, lock released for (erased) and bob"),
        ("lab", "bob", "By signature, lock released for (erased) and bob"),
    ]
    assert cells(rows(clinic, "refusal"), "door", "who", "what") == [
        ("lab", "carol (00503)", "No access to this door")
    ]
    assert {"Door forced", "Alarm: Forced open", "Locked down: =1+1 <script>"} <= {
        row["what"] for row in rows(clinic, "alarm")
    }
    clinic.run("report", "-o", "report.html")
    page = Path("report.html").read_text()
    assert "(erased) and bob" in page and "&lt;script&gt;" in page and ">ann<" not in page
    assert Path("report.html").stat().st_mode & 0o077 == 0


def test_the_report_says_that_older_entries_have_expired(clinic):
    with open_site(PEOPLE) as site:
        CollectedLog(site, KEY).expire(time.time())
    assert ["has been deleted" in row["what"] for row in rows(clinic, "gap")].count(True) == 1
    assert rows(clinic, "gap", "--since", next_second()) == []


def test_working_hours_are_those_of_the_sites_time_zone(clinic):
    clinic.write("site.toml", f'timezone = "Pacific/Kiritimati"\n{clinic.read("site.toml")}')
    clinic.publish()
    with open_site(PEOPLE) as site:
        at = datetime.fromisoformat("2026-03-02 08:30+14:00").timestamp()
        CollectedLog(site, KEY).append([LogEntry(at, "lab", "door", "verify", "ann", "match")])
    for hours, is_listed in ("Mon 08:00-09:00", False), ("Mon 09:00-10:00", True):
        assert ("ann" in clinic.run("log", "--until", "2026-03-31", "--outside", hours).stdout) == is_listed


def test_a_removed_door_stays_in_the_report(clinic):
    run("retire", "lab", PEOPLE)
    assert all(row["until"] for row in rows(clinic, "access", "--door", "lab"))
    assert cells(rows(clinic, "access", "--door", "lab"), "who") == [("ann",), ("bob",)]
    assert "did you mean" in clinic.run("report", "--door", "lba", exit_code=3).stderr.lower()


def test_the_log_and_its_summary_can_leave_out_working_hours(clinic):
    moments = [
        "2026-03-02 07:59",
        "2026-03-02 08:00",
        "2026-03-06 17:59",
        "2026-03-06 18:00",
        "2026-03-07 12:00",
    ]
    with open_site(PEOPLE) as site:
        times = (datetime.fromisoformat(moment).timestamp() for moment in moments)
        CollectedLog(site, KEY).append(LogEntry(at, "lab", "door", "verify", "ann", "match") for at in times)
    options = "--until", "2026-03-31", "--outside", "Mon-Fri 08:00-18:00"
    assert [line[:16] for line in clinic.run("log", *options).stdout.splitlines()[1:]] == [
        moments[0],
        *moments[3:],
    ]
    assert clinic.run("log", "--summary", *options).stdout.splitlines()[1].split()[:2] == ["ann", "3"]
    assert "are no hours" in clinic.run("log", "--outside", "nights", exit_code=3).stderr
    at_kiosk = ["log", "--socket", clinic.doors["lab"].socket, "--outside"]
    assert (
        len(run(*at_kiosk, "always").stdout.splitlines()) == 1 < len(run(*at_kiosk, "").stdout.splitlines())
    )
