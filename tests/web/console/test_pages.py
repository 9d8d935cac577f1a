"""What the week in the browser does not reach: races, slips and a broken folder."""

import html
import re
import threading
from dataclasses import replace
from datetime import date, datetime
from types import SimpleNamespace

import pytest
from edgesig.site.enrolments import save_references
from edgesig.site.register import RESTORED, read_register, write_register

from edgesig.demo.generated import GeneratedWriter, write_enrolment_folder
from edgesig.demo.kiosk import VirtualKiosk, wait_until
from edgesig.errors import EdgesigError
from edgesig.formats.signature_csv import write_csv
from edgesig.matching.enrolment import enrol
from edgesig.protocol.admin import Identify, Log, People, Status
from edgesig.protocol.adoption import fingerprint
from edgesig.protocol.verifier import VerifyPin
from edgesig.site.pins import draw_pin
from edgesig.site.publishing import publish
from edgesig.site.recovery.adoption import adopt
from edgesig.site.settings import set_door
from edgesig.web.console.app import console_app
from edgesig.web.console.chart import MAX_BARS, chart_of
from edgesig.web.console.desk import Desk
from edgesig.web.console.jobs import Job
from edgesig.web.console.rounds import Rounds
from tests.support.kiosks import StandInSsh

ROSTER = "user,badge,doors,until,team\nalice,0417,front,31 March 2099,Nursing\nbob,0502,,,Temps\n"


class Console:
    def __init__(self, root):
        self.desk = Desk(root / "people", root / "site.key")
        self.desk.folder.mkdir()
        self.roster = self.desk.folder / "users.csv"
        self.rounds = Rounds(self.desk)
        self.client = console_app(self.rounds).test_client()

    def get(self, path):
        return self.client.get(path, base_url="http://127.0.0.1", follow_redirects=True).text

    def send(self, path, page, **fields):
        """The form of `page`, with its hidden fields. Gives the page after any work has ended."""
        hidden = re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', page)
        data = {name: html.unescape(value) for name, value in hidden} | fields
        response = self.client.post(path, base_url="http://127.0.0.1", data=data)
        wait_until(lambda: not self.desk.running)
        return self.get(response.location) if response.location else response.text


@pytest.fixture
def console(tmp_path):
    return Console(tmp_path)


@pytest.fixture
def front(console):
    """A door that holds alice. bob is enrolled, and has no door."""
    folder, key_path = console.desk.folder, console.desk.key_path
    write_enrolment_folder(folder, {"alice": 1, "bob": 2})
    console.roster.write_text(ROSTER)
    with VirtualKiosk() as kiosk:
        adopt(folder, key_path, "front", f"unix:{kiosk.admin_socket}", fingerprint(kiosk.ask(Identify())))
        yield kiosk


def held_by(kiosk):
    return {each.user: each.badges for page in kiosk.follow(People()) for each in page.people}


@pytest.mark.parametrize(
    ("path", "advice"),
    [
        ("/", "Add a door"),
        ("/people", "Hire your first person"),
        ("/doors", "No doors yet"),
        ("/log", "Nothing has happened yet"),
        ("/backup", "nothing to back up"),
        ("/person?name=nobody", "Nobody here is called"),
        ("/doors/remove?door=lab", "There is no door called"),
        ("/elsewhere", "There is no such page"),
        ("/log?from=soon&page=x", "is not a date"),
    ],
)
def test_an_empty_site_says_what_to_do(console, path, advice):
    assert advice in console.get(path)


def test_a_broken_folder_is_named_and_not_written_over(console):
    console.roster.write_text("user,badge,Access\nalice,1,front\n")
    (console.desk.folder / "site.toml").write_text('[doors]\nfront = "front.example"\n')
    assert "needs correcting" in console.get("/")
    assert "Access" in console.send("/people/hire", "", name="carol", doors="front")
    assert console.roster.read_text() == "user,badge,Access\nalice,1,front\n"


def test_an_edit_made_meanwhile_is_shown_and_kept(console):
    console.roster.write_text(ROSTER)
    form = console.get("/person/edit?name=alice")
    console.roster.write_text(edited := ROSTER.replace("0417", "0999"))
    page = console.send("/person/edit?name=alice", form, badge="0417", doors="front", until="2030-01-01")
    assert "Someone else changed this person" in page
    assert 'value="0999"' in page
    assert console.roster.read_text() == edited


def test_a_date_that_a_date_field_would_drop_is_kept(console):
    console.roster.write_text(
        ROSTER.replace("31 March 2099", "2099-03-31 17:00").replace(",,Temps", ",Easter,Temps")
    )
    for name, until in ("alice", "2099-03-31 17:00"), ("bob", "Easter"):
        assert re.search(f'value="{until}"[^>]*type="text"', console.get(f"/person/edit?name={name}"))


def test_what_was_left_alone_stays_as_typed(console, front):
    form = console.get("/person/edit?name=alice")
    review = console.send("/person/edit?name=alice", form, badge="0418", doors="front", until="2099-03-31")
    assert console.roster.read_text() == ROSTER
    assert "Confirmed by front" in console.send("/person/edit?name=alice", review)
    assert console.roster.read_text() == ROSTER.replace("0417", "0418")
    assert held_by(front) == {"alice": ["0418"]}


def test_a_confirmation_counts_only_for_what_it_showed(console, front):
    console.roster.write_text(ROSTER.replace("0417", "0418"))
    review = console.get("/changes")
    console.roster.write_text(ROSTER.replace("0502,", "0502,front"))
    assert "gains front" in console.send("/changes", review)
    assert held_by(front) == {"alice": ["0417"]}

    console.roster.write_text(ROSTER)
    form = console.get("/person/pin?name=bob")
    assert "has no door yet" in form
    console.roster.write_text(ROSTER.replace("0502,", "0502,front"))
    assert "Not finished" in console.send("/person/pin?name=bob", form, days=1)
    assert "bob" not in held_by(front)


def test_a_spreadsheet_takes_away_at_once_and_gives_only_after_a_review(console, front):
    console.roster.write_text(ROSTER.replace("0417,front", "0417,").replace("0502,", "0502,front"))
    console.rounds.start()
    try:
        wait_until(lambda: held_by(front) == {})
    finally:
        console.rounds.stop()
    assert "bob: gains front" in console.get("/")


def replace_signatures(console, user):
    inks = [GeneratedWriter(5).genuine(number) for number in range(5)]
    save_references(console.desk.folder, user, inks, replace=True)


def test_signatures_from_a_command_are_shown_for_review(console, front):
    console.roster.write_text(ROSTER.replace("0417", "0418"))
    review = console.get("/changes")
    replace_signatures(console, "alice")
    assert "Not done" in console.send("/changes", review)
    assert "new signatures at front" in console.get("/person/pin?name=alice")
    assert "Confirmed by front" in console.send("/changes", console.get("/changes"))
    assert front.sign("0418", GeneratedWriter(5).genuine(6)) == "match"

    console.desk.notice_signatures()
    write_csv(GeneratedWriter(5).genuine(7), console.desk.folder / "alice/copied.csv")
    console.desk.notice_signatures()
    assert "alice: new signatures" in console.get("/")


def test_another_persons_change_carries_no_unreviewed_pin_or_signature(console, front):
    drawn = draw_pin(console.desk.folder, "alice")
    replace_signatures(console, "alice")
    form = console.get("/person/edit?name=bob")
    review = console.send("/person/edit?name=bob", form, badge="0502", doors="front")
    assert "Confirmed by front" in console.send("/person/edit?name=bob", review)
    assert held_by(front) == {"bob": ["0502"]}
    console.desk.notice_signatures()
    assert "Confirmed by front" in console.send("/changes", console.get("/changes"))
    assert front.ask(VerifyPin("alice", drawn.pin)).state == "match"


def test_a_renewal_after_the_end_date_is_applied(console, front, monkeypatch):
    console.roster.write_text(ROSTER.replace("31 March 2099", "2098-03-31"))
    publish(console.desk.folder, console.desk.key_path)
    console.roster.write_text(ROSTER)
    monkeypatch.setattr("edgesig.site.overview.time", SimpleNamespace(time=datetime(2098, 6, 1).timestamp))
    assert "Confirmed by front" in console.send("/changes", console.get("/changes"))
    assert (
        read_register(console.desk.folder).doors["front"].holds["alice"].period.end
        > datetime(2099, 3, 31).timestamp()
    )


def test_a_backup_counts_once_someone_has_the_file(console, front, monkeypatch):
    monkeypatch.setattr("edgesig.site.recovery.encryption.SCRYPT_COST", 16)
    assert "Download a backup first" in console.send("/backup/saved", "")
    form = {"passphrase": "correct horse", "again": "correct horse"}
    assert console.client.post("/backup", base_url="http://127.0.0.1", data=form).data.startswith(b"EDGESITE")
    assert "No recent backup" in console.get("/")
    assert "The last one was made" in console.send("/backup/saved", "")
    assert "No recent backup" not in console.get("/")


def test_a_restored_folder_is_reviewed_before_it_counts(console, front):
    (console.desk.folder / RESTORED).touch()
    assert "It comes from a backup" in console.get("/")
    review = console.get("/changes")
    assert "may bring back access" in review
    assert "Review changes" not in console.send("/changes", review)


def test_waiting_becomes_done_only_when_the_door_has_confirmed(console, front):
    front.stop()
    assert "Waiting for front" in console.send("/person/shut-out?name=alice", "")
    shut_out = f"/person?name=alice&job={console.desk.jobs[-1].id}"
    assert "Waiting for front" in console.send("/person/shut-out?name=bob", "")  # though it does not hold him
    assert "Not finished: Unlock bob" in console.send("/person/unlock?name=bob", "")
    assert "stays shut out" in console.send(
        "/person/admit?name=alice", console.get("/person/admit?name=alice")
    )
    front.start()
    assert "Waiting for front" in console.get(shut_out)
    publish(console.desk.folder, console.desk.key_path)
    assert "Done: Shut out alice" in console.get(shut_out)


def test_today_names_a_wrong_clock_and_a_pin_that_runs_out(console, front):
    folder = console.desk.folder
    assert "wrong clock" not in console.get("/")
    draw_pin(folder, "alice", days=2)
    publish(folder, console.desk.key_path)
    register = read_register(folder)
    register.doors["front"].last_contact -= 3600
    write_register(folder, register)
    today = console.get("/")
    assert "Its clock is 60 minutes ahead" in today
    assert "The PIN of alice runs out" in today


def test_doubtful_signatures_are_saved_only_on_request(console, front, monkeypatch):
    def doubting(*arguments):
        return replace(enrol(*arguments), advice=["the signature is too simple"])

    monkeypatch.setattr("edgesig.site.sitting.enrol", doubting)
    console.roster.write_text(f"{ROSTER}carol,,front,,\n")
    console.send("/person/enrol?name=carol", console.get("/person/enrol?name=carol"), door="front")
    enrolment = console.desk.enrolments["carol"]
    for number in range(6):
        wait_until(
            lambda n=number: len(enrolment.news()["kept"]) == n and enrolment.words()["prompt"] == "Sign now"
        )
        front.play(GeneratedWriter(3).genuine(number))
    wait_until(lambda: not enrolment.is_signing)
    assert "too simple" in console.get("/person/enrol?name=carol")
    assert not (console.desk.folder / "carol").exists()
    assert "Done: Enrol carol" in console.send("/person/enrol/keep?name=carol", "")
    assert "carol" in held_by(front)


def test_cancelling_an_enrolment_over_ssh_frees_the_pad(console, front, tmp_path, monkeypatch):
    StandInSsh(tmp_path / "ssh", monkeypatch).add("front.example", front)
    set_door(console.desk.folder, "front", "front.example")
    form = console.get("/person/enrol?name=alice")
    console.send("/person/enrol?name=alice", form, door="front", mode="add")
    wait_until(lambda: front.ask(Status()).pen.busy)
    assert "alice is being enrolled at front" in console.send("/person/enrol?name=bob", form, door="front")
    enrolment = console.desk.enrolments["alice"]
    console.send("/person/enrol/cancel?name=alice", "")
    wait_until(lambda: not (enrolment.is_signing or front.ask(Status()).pen.busy))
    assert [entry.outcome for page in front.follow(Log()) for entry in page.entries][-1] != "timeout"
    assert (enrolment.fault, enrolment.job) == (None, None)


def test_a_failure_that_nobody_watched_stays_until_it_is_dismissed(console):
    def work(tell):
        tell("reading")
        may_fail.wait()
        raise EdgesigError("the disk is full")

    may_fail = threading.Event()
    job = console.desk.start(Job("Long work"), work)
    wait_until(lambda: "Reading…" in console.get("/people"))
    may_fail.set()
    job.finished.wait()
    assert all("the disk is full" in console.get(path) for path in ("/", "/log"))
    assert "the disk is full" not in console.send(f"/dismiss?job={job.id}", "")


def test_a_chart_of_years_keeps_its_counts_in_few_bars():
    days = {date(2020 + n // 12, n % 12 + 1, 1): {"match": 7, "locked": 2, "done": 1} for n in range(60)}
    chart = chart_of(days, min(days), max(days))
    assert chart.totals == {"admitted": 420, "refused": 120}
    assert chart.bar_width >= 100 / MAX_BARS * 0.7
    assert all(0 <= bar.left <= 100 - chart.bar_width and bar.blocks[-1].top >= 0 for bar in chart.bars)
