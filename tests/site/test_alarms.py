"""Alarms, from a real daemon to `status`, the log and the addresses in `notify`."""

import json
import shlex
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import wait
from contextlib import closing, suppress
from pathlib import Path

import pytest

from edgesig.demo.generated import GeneratedWriter
from edgesig.demo.kiosk import wait_until
from edgesig.protocol.alarms import AlarmKind
from edgesig.protocol.client import present_login
from edgesig.protocol.errors import Locked, NotEnrolled
from edgesig.protocol.verifier import DoorEvent, LogDoor
from edgesig.site import alarms
from edgesig.site.database import DATABASE, Documents, StorageError
from edgesig.site.dates import local_time
from edgesig.site.opening import open_site
from edgesig.site.watching import notifying
from edgesig.site.watching.notifying import Notifier
from edgesig.site.watching.rounds import Rounds
from tests.support.kiosks import run
from tests.support.receivers import Mailbox, webhook
from tests.support.sites import PEOPLE, signature


def happens(clinic, door, *events):
    for event in events:
        clinic.doors[door].ask(LogDoor(DoorEvent(event)))


def open_alarms(clinic):
    status = json.loads(clinic.run("status", "--json", exit_code=3).stdout)
    return [text.rpartition(", ")[0] for door in status["kiosks"].values() for text in door["open_alarms"]]


def alarm_log(clinic):
    doors = json.loads(clinic.run("log", "--json").stdout)["kiosks"].values()
    entries = [entry for door in doors for entry in door["entries"] if entry["action"] == "alarm"]
    return [(entry["door"], entry["reason"], entry["outcome"], entry["peer"]) for entry in entries]


def test_a_forced_door_fails_the_status_until_someone_acknowledges_it(new_clinic):
    clinic = new_clinic
    clinic.run("status")
    happens(clinic, "lab", "forced", "held")
    assert open_alarms(clinic) == ["lab has been forced open"]
    happens(clinic, "lab", "closed")
    happens(clinic, "front", "held", "closed")  # between two looks
    assert open_alarms(clinic) == ["front was held open", "lab was forced open"]
    assert clinic.run("acknowledge", "Lab").stdout == "acknowledged: lab was forced open\n"
    assert open_alarms(clinic) == ["front was held open"]
    clinic.run("acknowledge")
    clinic.run("status")
    assert alarm_log(clinic)[3:] == [
        ("lab", "forced", "alarm", "edgesig"),
        ("lab", "forced", "all_clear", "edgesig"),
        ("lab", "forced", "acknowledged", present_login()),
    ]
    happens(clinic, "lab", "forced")
    clinic.run("status", exit_code=3)
    clinic.run("acknowledge")
    assert "lab has been forced open; it is acknowledged" in clinic.run("status").stdout


def known_alarms():
    with open_site(PEOPLE) as site, site.reading():
        return {alarm.kind: alarm for alarm in site.alarms.each()}


def test_alarms_that_are_collected_late_keep_their_own_times(new_clinic):
    clinic, day = new_clinic, 86_400
    clinic.run("status")
    for event, ago in [("forced", 3 * day), ("held", 2 * day), ("forced", day)]:
        clinic.doors["lab"].ask(LogDoor(DoorEvent(event), [], ago))
        clinic.doors["lab"].ask(LogDoor(DoorEvent.CLOSED, [], ago - 60))
    assert open_alarms(clinic) == ["lab was forced open", "lab was held open"]
    forced = known_alarms()["forced"]
    assert forced.count == 2 and 0 <= time.time() - day - forced.time < 3600
    assert 0 < forced.ended - forced.time < 120
    until = local_time(time.time() - day / 2)
    assert len(clinic.run("log", "--outcome", "alarm", "--until", until).stdout.splitlines()) == 1 + 3
    assert "did you mean" in clinic.run("acknowledge", "lba", exit_code=3).stderr
    clinic.run("acknowledge")
    for events in ["forced"], ["held", "closed"]:
        happens(clinic, "lab", *events)
        assert len(open_alarms(clinic)) == 1


def test_the_badge_of_someone_whose_row_is_gone_or_has_ended_is_a_leavers(new_clinic):
    clinic = new_clinic
    clinic.write("users.csv", "user,badge,doors,until\nann,00417,*,\ncarol,00503,front,2020-01-31\n")
    clinic.publish("--accept")
    assert clinic.admits("988", "bob") == clinic.admits("503", "carol") == []
    assert {*open_alarms(clinic)} == {
        f"a badge of {name}, who has left, was shown at {door}"
        for name in ("bob", "carol")
        for door in clinic.doors
    }


def test_the_badge_of_someone_who_has_lost_every_door_is_a_leavers_but_a_new_hires_is_not(new_clinic):
    clinic = new_clinic
    clinic.edit("00988,*", "00988,")
    clinic.hire("dana", "00504,*")
    clinic.run("status")
    assert clinic.admits("988", "bob") == clinic.admits("504", "dana") == []
    assert {*open_alarms(clinic)} == {f"a badge of bob, who has left, was shown at {d}" for d in clinic.doors}


def test_a_kiosk_with_another_doors_key_is_out_of_order(new_clinic):
    clinic = new_clinic
    clinic.disconnect("lab")
    Path("lab.sock").symlink_to(clinic.doors["front"].admin_socket)
    clinic.run("status", exit_code=3)
    assert known_alarms()["out_of_order"].door == "lab"


def test_a_door_is_offline_although_the_sites_clock_was_set_back(new_clinic, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda real=time.time: real() + 3600)
        new_clinic.run("status")
    new_clinic.disconnect("lab")
    new_clinic.run("status", exit_code=3)
    assert known_alarms()["offline"].door == "lab"


def test_replays_and_withdrawn_badges_are_alarms_but_a_leavers_name_is_none(new_clinic):
    clinic, front = new_clinic, new_clinic.doors["front"]
    clinic.run("revoke", "carol")
    clinic.run("lost", "00988")
    assert clinic.admits("carol") == clinic.admits("4711", "stranger") == clinic.knows("503") == []
    clinic.run("status")
    ink = signature("ann")
    assert [front.submit("ann", ink), front.submit("ann", ink)] == ["match", "no_match"]
    for badge in "503", "988":
        with pytest.raises(NotEnrolled):
            front.submit(badge, ink)
    assert open_alarms(clinic) == [
        "a copy of a signature of ann was tried at front",
        "a badge of carol, who has left, was shown at front",
        "a lost or replaced badge of bob was shown at front",
    ]
    run("forget", "carol", PEOPLE, "--yes")
    assert open_alarms(clinic)[1] == "a badge of (erased), who has left, was shown at front"
    assert b"carol" not in (PEOPLE / DATABASE).read_bytes()


def test_a_final_lock_is_one_alarm_for_all_doors_and_an_unlock_ends_it(new_clinic):
    clinic, lab = new_clinic, new_clinic.doors["lab"]
    lab.configure(final_lock_failures=2)
    lab.restart()
    with suppress(Locked):
        for number in range(3):
            lab.submit("bob", GeneratedWriter(9).genuine(number))
    assert open_alarms(clinic) == open_alarms(clinic) == ["bob is locked after many refusals"]
    clinic.run("unlock", "bob")
    clinic.run("status")


def test_a_door_that_is_offline_or_out_of_order_fails_the_status_only_while_it_is(new_clinic):
    clinic, lab = new_clinic, new_clinic.doors["lab"]
    clinic.disconnect("front")
    clinic.run("status", exit_code=3)
    clinic.connect("front")
    clinic.run("status")
    (wiring := lab.config.with_name("door.toml")).write_text('[relay]\nline = 17\nactive = "high"\n')
    wait_until(lambda: lab.admin("Status")["problems"], "the daemon to miss its controller")
    assert "the door controller is not running" in clinic.run("status", exit_code=3).stdout
    wiring.write_text("# no door here\n")
    clinic.run("status")
    assert [entry[:3] for entry in alarm_log(clinic)] == [
        ("front", "offline", "alarm"),
        ("front", "offline", "all_clear"),
        ("lab", "out_of_order", "alarm"),
        ("lab", "out_of_order", "all_clear"),
    ]


def test_a_broken_chain_is_an_alarm_once(new_clinic):
    clinic, lab = new_clinic, new_clinic.doors["lab"]
    clinic.run("status")
    happens(clinic, "lab", "exit")
    with closing(sqlite3.connect(lab.state / "state.db")) as db, db:
        db.execute("UPDATE entries SET outcome = 'opened' WHERE outcome = 'exit'")
    assert open_alarms(clinic) == ["the log of lab has been changed"]
    clinic.run("acknowledge")
    clinic.run("status")
    with closing(sqlite3.connect(PEOPLE / DATABASE)) as db, db:
        db.execute("DELETE FROM log_entries WHERE number = 1")
    Rounds(PEOPLE, Path("site.key")).make()
    assert "the log of the site has been changed" in clinic.run("status", exit_code=3).stderr


class Site:
    """A site without doors, on a clock of the test's own, whose alarms the test raises itself."""

    def __init__(self, monkeypatch, *urls):
        PEOPLE.mkdir()
        self.set_addresses(*urls)
        self.notifier, self.now = Notifier(PEOPLE), time.time()
        monkeypatch.setattr(time, "time", lambda: self.now)
        monkeypatch.setattr(notifying, "RETRY_SECONDS", (0,))

    def set_addresses(self, *urls):
        (PEOPLE / "site.toml").write_text(f"notify = {json.dumps(urls)}\n")

    def change(self, function, kind, door="lab"):
        with open_site(PEOPLE) as site, site.transaction():
            function(site, AlarmKind(kind), door)

    def wait(self, seconds):
        self.send()
        self.now += seconds
        self.send()

    def send(self):
        """One try at each address, and the run that records it."""
        for _ in range(2):
            self.notifier.run()
            wait([each.outcome for each in self.notifier._deliveries.values()])

    @property
    def faults(self):
        with open_site(PEOPLE) as site, site.reading():
            return site.state.notify_faults


@pytest.fixture
def hook():
    with webhook() as server:
        yield server


def titles(hook):
    return [message["title"].removeprefix("people: ") for message in hook.messages]


def test_one_fault_sends_one_message_and_one_all_clear(hook, monkeypatch):
    site = Site(monkeypatch, hook.url)
    for _ in range(20):
        site.change(alarms.raise_alarm, "offline")
        site.wait(60)
    site.change(alarms.end_alarm, "offline")
    site.wait(3600)
    site.wait(3600)
    assert titles(hook) == ["ALARM: lab is offline", "All clear: lab was offline"]
    assert [message["type"] for message in hook.messages] == ["failure", "success"]


def test_a_door_that_keeps_coming_and_going_sends_no_flood(hook, monkeypatch):
    site = Site(monkeypatch, hook.url)
    for _ in range(50):
        for change in alarms.raise_alarm, alarms.end_alarm:
            site.change(change, "offline")
            site.wait(20)
    assert [title.partition(":")[0] for title in titles(hook)] == ["ALARM", "All clear", "ALARM"]
    site.wait(900)
    assert titles(hook)[3:] == ["All clear: lab was offline"]


def test_a_badge_that_is_tried_again_is_told_again_only_after_an_hour(hook, monkeypatch):
    site = Site(monkeypatch, hook.url)
    for _ in range(8):
        site.change(alarms.raise_alarm, "lost_badge")
        site.wait(601)
    run("acknowledge", "--site", PEOPLE)
    site.wait(900)
    assert [title.partition(":")[0] for title in titles(hook)] == ["ALARM", "ALARM", "All clear"]


def test_many_doors_at_once_make_one_message(hook, monkeypatch):
    site = Site(monkeypatch, hook.url)
    for number in range(30):
        site.change(alarms.raise_alarm, "offline", f"door{number}")
    site.wait(1)
    assert titles(hook) == ["ALARM: door0 is offline, and 29 more"]
    assert len(hook.messages[0]["message"].splitlines()) == 30


def test_a_failed_delivery_is_shown_and_retried_after_a_restart_and_holds_up_no_other(hook, monkeypatch):
    with webhook() as broken:
        site, broken.status = Site(monkeypatch, broken.url, hook.url), 503
        site.change(alarms.raise_alarm, "tamper")
        site.wait(1)
        assert site.faults == ("address 1 of notify did not take the message",) and len(broken.refusals) > 1
        site.notifier._lock.release()  # as the end of its process would
        site.notifier, broken.status = Notifier(PEOPLE), 200
        site.wait(1)
        assert titles(broken) == titles(hook) == ["ALARM: lab is being tampered with"]
        assert site.faults == ()


def test_a_mistyped_address_keeps_the_message_until_it_is_corrected(hook, monkeypatch):
    site = Site(monkeypatch, hook.url.replace("json", "jsno"))
    site.change(alarms.raise_alarm, "forced")
    site.wait(1)
    assert site.faults == ("address 1 of notify is not a URL that Apprise knows",)
    failed = run("watch", PEOPLE, "--test", exit_code=3).output
    assert "address 1 of notify" in failed and "secret" not in failed
    site.set_addresses(hook.url)
    site.wait(1)
    run("watch", PEOPLE, "--test")
    assert titles(hook) == ["ALARM: lab has been forced open", "a test"] and site.faults == ()


@pytest.mark.parametrize("text", ["notify = oops", ""])
def test_a_site_file_in_the_middle_of_an_edit_loses_no_message(hook, monkeypatch, text):
    site, hook.status = Site(monkeypatch, hook.url), 503
    site.change(alarms.raise_alarm, "forced")
    site.wait(1)
    (PEOPLE / "site.toml").write_text(text)
    site.wait(1)
    hook.status = 200
    site.wait(1)
    assert len(hook.messages) == bool(text)
    site.set_addresses(hook.url)
    site.wait(1)
    assert titles(hook) == ["ALARM: lab has been forced open"]


def test_a_full_disk_is_told_once_and_repeats_no_message(hook, monkeypatch):
    def full_disk(*_):
        raise sqlite3.OperationalError("database or disk is full")

    site = Site(monkeypatch, hook.url)
    site.change(alarms.raise_alarm, "forced")
    site.notifier.run()
    with monkeypatch.context() as patch:
        patch.setattr(Documents, "put", full_disk)
        for _ in range(3):
            with pytest.raises(StorageError):
                site.send()
        wait_until(lambda: len(hook.messages) == 2)
    site.wait(1)
    assert sorted(titles(hook)) == [
        "ALARM: lab has been forced open",
        "ALARM: the doors' alarms cannot be recorded or sent",
    ]


def test_an_address_that_hangs_delays_no_other(hook, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        site = Site(monkeypatch, f"json://127.0.0.1:{silent.getsockname()[1]}/?rto=600", hook.url)
        for count, kind in enumerate(["forced", "tamper"], 1):
            site.change(alarms.raise_alarm, kind)
            wait_until(lambda count=count: site.notifier.run() or len(hook.messages) == count)
        assert site.faults == ()


def test_a_mail_shows_a_doors_name_as_text(monkeypatch):
    with Mailbox() as mailbox:
        site = Site(monkeypatch, mailbox.url)
        site.change(alarms.raise_alarm, "forced", "<b>büro</b>")
        site.wait(1)
    (mail,) = mailbox.messages
    assert mail["Subject"] == "people: ALARM: <b>büro</b> has been forced open"
    assert mail.get_content_type() == "text/plain" and "<b>büro</b>" in mail.get_content()


def test_watch_tells_of_an_alarm_while_another_door_hangs_and_delivers_what_is_pending(new_clinic, hook):
    clinic = new_clinic
    clinic.write("site.toml", f'notify = ["{hook.url}"]\n{clinic.read("site.toml")}')
    clinic.disconnect("lab")
    clinic.run("revoke", "bob", exit_code=3)
    clinic.connect("lab")
    with subprocess.Popen([sys.executable, "-m", "edgesig", "watch", PEOPLE]) as watch:
        try:
            wait_until(lambda: not clinic.knows("bob"), "the revocation")
            wait_until(lambda: "All clear: lab was offline" in titles(hook))
            clinic.doors["lab"].process.send_signal(signal.SIGSTOP)
            happens(clinic, "front", "forced")
            wait_until(lambda: any("front has been forced open" in each["message"] for each in hook.messages))
        finally:
            clinic.doors["lab"].process.send_signal(signal.SIGCONT)
            watch.terminate()
    assert watch.returncode == 0


def test_watch_needs_the_key(clinic):
    assert "not the site's key" in run("watch", PEOPLE, "--key", "other.key", exit_code=3).output


@pytest.mark.system
def test_systemd_reads_the_unit_whatever_the_folder_is_called(clinic):
    shutil.copytree(PEOPLE, folder := Path('100% "odd" $HOME'))
    (unit := Path("edgesig-watch.service").absolute()).write_text(run("watch", folder, "--unit").stdout)
    verify = subprocess.run(
        ["systemd-analyze", "verify", unit],
        env={"SYSTEMD_LOG_LEVEL": "debug"},
        capture_output=True,
        text=True,
    )
    assert verify.returncode == 0, verify.stderr
    (line,) = (line for line in verify.stdout.splitlines() if "Command Line:" in line)
    assert shlex.split(line)[-3].replace("\\$", "$") == str(folder.absolute()).replace("$", "$$")
