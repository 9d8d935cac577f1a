"""What the week in the browser does not reach: races, slips and a broken folder."""

import html
import re
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import date, timedelta

import msgspec
import pytest

from edgesig.daemon.admission import RefusalReason
from edgesig.demo.generated import GeneratedWriter, write_enrolment_folder
from edgesig.demo.kiosk import VirtualKiosk, wait_until
from edgesig.errors import EdgesigError
from edgesig.matching.enrolment import enrol
from edgesig.names import first_person_id
from edgesig.protocol.admin import Identify, Lock, Log, People, Status
from edgesig.protocol.adoption import fingerprint
from edgesig.protocol.errors import Locked
from edgesig.protocol.verifier import VerifyPin
from edgesig.site.log.entries import LogEntry
from edgesig.site.opening import open_site
from edgesig.site.publishing import publish
from edgesig.site.recovery.adoption import adopt
from edgesig.site.settings import read_settings, set_door
from edgesig.site.signature_files import save_references
from edgesig.web.console.app import console_app
from edgesig.web.console.chart import MAX_BARS, chart_of
from edgesig.web.console.desk import Desk
from edgesig.web.console.jobs import Job
from edgesig.web.console.words import explain
from tests.support.kiosks import StandInSsh

ALICE, BOB, CAROL = (f"id={first_person_id(name)}" for name in ("alice", "bob", "carol"))
ROSTER = "user,badge,doors,until,phone\nalice,0417,front,31 March 2099,555 0101\nbob,0502,,,555 0102\n"


class Console:
    def __init__(self, root):
        self.desk = Desk(root / "people", root / "site.key")
        self.roster = self.desk.folder / "users.csv"
        self.rounds = self.desk.rounds
        self.client = console_app(self.desk).test_client()

    def get(self, path):
        return self.client.get(path, base_url="http://127.0.0.1", follow_redirects=True).text

    def write(self, roster):
        self.roster.write_text(roster)
        self.rounds.make()

    def send(self, path, page=None, **changed):
        """The form of `page`, or of the page at `path`. Gives the page after any work has ended."""
        response = self.client.post(path, base_url="http://127.0.0.1", data=self.form(path, page, **changed))
        wait_until(lambda: not self.desk.running)
        return self.get(response.location) if response.location else response.text

    def form(self, path, page=None, **changed):
        """A keyword such as `badge_0` is the field badge-0."""
        fields = {}
        for tag in re.findall(r"<input [^>]*>", self.get(path) if page is None else page):
            found = {name: html.unescape(value) for name, value in re.findall(r'(\w+)="([^"]*)"', tag)}
            if found.get("type") not in ("checkbox", "radio") or " checked" in tag:
                fields.setdefault(found["name"], []).append(found["value"])
        return fields | {re.sub(r"_(?=\d)", "-", name): value for name, value in changed.items()}

    def confirm(self, path, **changed):
        return self.send(path, self.send(path, **changed))

    def change_door(self, name, **fields):
        with open_site(self.desk.folder) as site, site.transaction():
            site.update_door(name, **fields)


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
        ("/person?id=nobody", "This person is not here"),
        ("/doors/remove?door=lab", "There is no door called"),
        ("/elsewhere", "There is no such page"),
        ("/log?from=soon&page=x", "is not a date"),
    ],
)
def test_an_empty_site_says_what_to_do(console, path, advice):
    assert advice in console.get(path)


def test_a_broken_folder_is_named_and_not_written_over(console):
    (console.desk.folder / "site.toml").write_text("[doors\n")
    console.write(ROSTER)
    today = console.get("/")
    assert "needs correcting" in today
    assert str(console.desk.folder) not in today
    assert "Nothing was saved" in console.send("/people/hire", name="carol", doors_0="front")
    assert "Not finished" in console.send("/check", "")
    assert console.roster.read_text() == ROSTER
    (console.desk.folder / "site.toml").write_text("")
    assert "needs correcting" not in console.send("/check", "")


def test_an_edit_made_meanwhile_is_shown_and_kept(console):
    console.write(ROSTER)
    form = console.get(f"/person/edit?{ALICE}")
    console.roster.write_text(ROSTER.replace("0417", "0999"))
    page = console.send(f"/person/edit?{ALICE}", form, until_0="2090-01-01")
    assert "Someone else changed this person" in page
    assert 'value="0999"' in page
    assert "0999,front,31 March 2099" in console.roster.read_text()


def test_a_date_that_a_date_field_would_drop_is_kept(console):
    console.write(ROSTER.replace("31 March 2099", "2099-03-31 17:00").replace(",,555", ",Easter,555"))
    for person, until in (ALICE, "2099-03-31 17:00"), (BOB, "Easter"):
        assert re.search(f'value="{until}"[^>]*type="text"', console.get(f"/person/edit?{person}"))


def test_a_renaming_keeps_the_person_and_what_was_left_alone(console, front):
    review = console.send(f"/person/edit?{ALICE}", name="Alice Reid", badge_0="0418")
    assert "renamed from alice" in review
    assert "alice,0417" in console.roster.read_text()
    assert "Confirmed by front" in console.send(f"/person/edit?{ALICE}", review)
    assert "Alice Reid,0418,front,31 March 2099,555 0101" in console.roster.read_text()
    assert held_by(front) == {"Alice Reid": ["0418"]}
    assert front.sign("0418", GeneratedWriter(1).genuine(6)) == "match"


def test_each_row_keeps_its_own_doors_dates_and_hours(console):
    (console.desk.folder / "site.toml").write_text(
        '[doors]\nfront = "unix:/none/a"\nlab = "unix:/none/b"\nstore = "unix:/none/c"\n'
        '[groups.cleaners]\ndoors = ["store"]\nhours = "Mon-Fri 18:00-20:00"\n'
    )
    console.write("user,badge,doors,until\nalice,0417,front,\nalice,,lab,2099-03-31\n")
    publish(console.desk.folder, console.desk.key_path)
    edit = f"/person/edit?{ALICE}"
    console.confirm(edit, until_1="2099-04-30", hours_1="Sat 09:00-12:00", doors_2="cleaners")
    page = re.sub(r"\s*(<[^>]*>\s*)+", " ", console.get(f"/person?{ALICE}"))
    assert "front Any time lab Until 30 Apr 2099, Sat 09:00-12:00 store Mon-Fri 18:00-20:00" in page
    console.send(edit, doors_1=[])  # its dates must go with it, and not pass to the other doors
    assert {door: each.end for door, each in alice_of(console).access.doors.items()} == {
        "front": None,
        "store": None,
    }
    assert "Tick the doors" in console.send(edit, until_2="2099-01-01")
    assert "are no hours" in console.send(edit, hours_0="9-5")


def alice_of(console):
    return console.desk.overview().people[first_person_id("alice")]


def test_a_namesake_an_erased_name_and_a_past_end_date_are_questioned(console, front):
    question = console.send("/people/hire", name="alice", badge_0="77")
    assert "There is already someone called" in question
    assert "Done: Hire alice" in console.send("/people/hire", question)
    people = console.desk.overview().people.values()
    assert [each.badges for each in people if each.name == "alice"] == [{"0417"}, {"77"}]
    assert held_by(front) == {"alice": ["0417"]}
    assert "Shut out alice (badge 0417)?" in console.get(f"/person/shut-out?{ALICE}")
    assert "alice (badge 77) is not enrolled yet" in console.get("/")
    assert "Shut out bob?" in console.get(f"/person/shut-out?{BOB}")

    console.send(f"/person/erase?{BOB}")
    question = console.send("/people/hire", name="bob", badge_0="78")
    assert "Someone of this name was erased" in question
    assert "Done: Hire bob" in console.send("/people/hire", question)
    write_enrolment_folder(console.desk.folder, {"bob": 7})
    console.rounds.make()
    console.send("/changes")
    assert front.sign("78", GeneratedWriter(7).genuine(6)) == "match"

    question = console.send("/people/hire", name="dana", until_0="2020-01-01")
    assert "1 Jan 2020, has passed" in question
    form = console.form("/people/hire", console.send("/people/hire", question, back=""))
    assert (form["name"], form["doors-0"], form["until-0"]) == (["dana"], ["front"], ["2020-01-01"])


def test_a_lost_badge_stops_alone_and_can_be_found(console, front):
    assert "Confirmed by front" in console.send(f"/person/lost-badge?{ALICE}")
    assert held_by(front) == {"alice": []}
    assert "was withdrawn" in console.send(f"/person/badge?{ALICE}", badge="417")
    console.send(f"/person/found-badge?{ALICE}&badge=0417", "")
    assert "Confirmed by front" in console.confirm(f"/person/badge?{ALICE}", badge="417")
    assert front.sign("0417", GeneratedWriter(1).genuine(6)) == "match"


def test_an_unknown_column_is_explained_with_a_button(console, front):
    console.write("user,badge,doors,Employment\nalice,0417,front,Ended\nbob,0502,front,Staff\n")
    assert "What does the column “Employment” mean?" in console.get("/")
    assert "last day" not in console.get("/column?heading=Employment")
    assert "Tick at least one" in console.send("/column?heading=Employment", meaning="statuses")
    today = console.send("/column?heading=Employment", meaning="statuses", admits="Staff")
    assert "What does the column" not in today
    assert read_settings(console.desk.folder).columns == {"Employment": ["Staff"]}
    assert held_by(front) == {}
    console.send("/changes")
    assert held_by(front) == {"bob": ["0502"]}


def test_a_doors_rules_wait_for_a_review(console, front):
    settings = console.desk.folder / "site.toml"
    settings.write_text(f"learning = false\n{settings.read_text()}")
    console.confirm(f"/person/badge?{ALICE}", badge="0418")
    assert front.ask(Status()).bundle.learning
    assert "learning is now false" in console.get("/changes")
    assert "Confirmed by front" in console.send("/changes")
    assert not front.ask(Status()).bundle.learning

    own = console.desk.folder / "front.settings.toml"
    own.write_text(f"lockout_failures = 7\n{own.read_text()}")
    console.rounds.make()
    assert "lockout_failures" not in front.config.read_text()
    assert "lockout_failures = 7" in console.get("/changes")
    console.send("/changes")
    assert "lockout_failures = 7" in front.config.read_text()


def test_a_confirmation_counts_only_for_what_it_showed(console, front):
    console.write(ROSTER.replace("31 March 2099", "30 April 2099"))
    review = console.get("/changes")
    console.roster.write_text(ROSTER.replace("0502,", "0502,front"))
    assert "gains front" in console.send("/changes", review)
    assert "has no door" in console.get(f"/person/pin?{BOB}")
    console.send(f"/person/pin?{BOB}")
    assert held_by(front) == {"alice": ["0417"]}

    console.send(f"/person/shut-out?{ALICE}")
    form = console.get(f"/person/admit?{ALICE}")
    console.roster.write_text(ROSTER.replace("31 March 2099", ""))
    assert "Not finished" in console.send(f"/person/admit?{ALICE}", form)
    assert front.ask(Status()).revoked == ["alice"]


def test_a_spreadsheet_takes_away_at_once_and_gives_only_after_a_review(console, front):
    console.write(ROSTER.replace("0417,front", "0417,").replace("0502,", "0502,front"))
    assert held_by(front) == {}
    today = console.get("/")
    assert "bob: gains front" in today
    assert "alice has no door" in today
    assert "People with access</dt><dd>0" in today


def test_a_spreadsheet_that_is_put_back_gives_back_only_after_a_review(console, front):
    console.write(ROSTER.replace("0417", "0418"))
    console.write(ROSTER)
    assert held_by(front) == {"alice": []}
    assert "Confirmed by front" in console.send("/changes")
    assert held_by(front) == {"alice": ["0417"]}


def test_signatures_from_a_command_go_out_only_after_their_own_review(console, front):
    save_references(console.desk.folder, "alice", [GeneratedWriter(5).genuine(n) for n in range(5)], True)
    assert "Confirmed by front" in console.confirm(f"/person/edit?{BOB}", doors_0="front")
    assert held_by(front) == {"bob": ["0502"]}
    assert "alice: new signatures" in console.get("/")
    assert "Confirmed by front" in console.send("/changes")
    assert front.sign("0417", GeneratedWriter(5).genuine(6)) == "match"


def test_an_older_folder_is_reviewed_before_it_counts(console, front, tmp_path):
    folder = console.desk.folder
    shutil.copytree(folder, tmp_path / "copy")
    console.send(f"/person/edit?{ALICE}", doors_0=[])
    shutil.rmtree(folder)
    (tmp_path / "copy").rename(folder)
    console.rounds.make()
    assert "knows of later changes" in console.get("/")
    review = console.get("/changes")
    assert "may bring back access" in review
    assert "gains front" in review
    assert held_by(front) == {}
    assert "Review changes" not in console.send("/changes", review)
    assert held_by(front) == {"alice": ["0417"]}


def test_a_form_that_is_sent_twice_at_once_acts_once(console, front):
    path = f"/person/pin?{ALICE}"
    form, app = console.form(path), console.client.application
    with ThreadPoolExecutor() as threads:
        sent = threads.map(
            lambda _: app.test_client().post(path, base_url="http://127.0.0.1", data=form), "12"
        )
        (location,) = {response.location for response in sent}
    wait_until(lambda: not console.desk.running)
    (pin,) = re.findall(r">(\d{8})<", console.get(location))
    assert len(console.desk.jobs) == 1
    assert front.ask(VerifyPin("alice", pin)).state == "match"


def test_a_site_that_refuses_pins_everywhere_shows_it_at_each_door(console, front):
    assert "Refused" not in console.get("/doors") and "front" in console.get(f"/person/pin?{ALICE}")
    settings = console.desk.folder / "site.toml"
    settings.write_text('refuse_pins = ["*"]\n' + settings.read_text())
    console.desk.publish(console.desk.read_files().proposed, print)
    assert "Refused" in console.get("/doors") and "front" not in console.get(f"/person/pin?{ALICE}")


def test_a_temps_pin_ends_with_their_last_day(console, front):
    last = date.today() + timedelta(3)
    console.send(f"/person/edit?{ALICE}", until_0=str(last))
    assert f"It lasts until {last.day} {last:%b %Y}." in console.send(f"/person/pin?{ALICE}", days=30)


def test_a_backup_counts_once_someone_has_the_file(console, front):
    console.send("/backup", passphrase="correct horse", again="correct horse")
    console.send("/backup/ready")
    assert "No recent backup" in console.get("/")
    with console.client.get("/backup/file", base_url="http://127.0.0.1") as download:
        assert download.data.startswith(b"age-encryption")
    assert "The last one was made" in console.send("/backup/ready")
    assert "No recent backup" not in console.get("/")


def test_waiting_becomes_done_only_when_the_door_has_confirmed(console, front):
    front.stop()
    assert "Done: Unlock alice" in console.send(f"/person/unlock?{ALICE}", "")  # she was not locked there
    assert "Waiting for front" in console.send(f"/person/shut-out?{ALICE}")
    shut_out = f"/person?{ALICE}&job={console.desk.jobs[-1].id}"
    assert "Waiting for front" in console.send(f"/person/shut-out?{BOB}")  # though it does not hold him
    assert "stays shut out" in console.send(f"/person/admit?{ALICE}")
    assert "does not answer" in enrolment_fault(console)
    assert ".sock" not in console.get("/") + console.get(shut_out)
    front.start()
    assert "Waiting for front" in console.get(shut_out)
    console.rounds.make()
    assert "Done: Shut out alice" in console.get(shut_out)


def test_an_unlock_is_not_finished_while_the_locked_door_is_offline(console, front):
    with pytest.raises(Locked):
        for number in range(20):
            front.sign("alice", GeneratedWriter(9).genuine(number))
    console.rounds.make()
    front.stop()
    assert "Unlock them again when it is back" in console.send(f"/person/unlock?{ALICE}", "")
    front.start()
    assert "Done: Unlock alice" in console.send(f"/person/unlock?{ALICE}", "")
    assert front.sign("alice", GeneratedWriter(1).genuine(6)) == "match"


def test_a_lockdown_is_not_done_at_a_door_that_was_only_locked_down_when_last_heard(console, front):
    assert "Done: Lock down" in console.send("/doors/lockdown")
    front.stop()
    assert "Waiting for front" in console.send("/doors/lockdown")


def test_today_names_the_door_that_a_lockdown_has_not_reached(console, front):
    front.stop()
    console.send("/doors/lockdown")
    today = console.get("/")
    assert "front has not heard of its lockdown" in today and "Nobody can enter" not in today
    front.start()
    console.rounds.make()
    today = console.get("/")
    assert "front is locked down" in today and "has not heard" not in today


def test_a_doors_errors_are_told_in_plain_words(console, front):
    def opening():
        page = console.send("/doors/open?door=front", reason="a parcel")
        return re.search(r"Not done: Open front.*?</div>", page, re.DOTALL)[0]

    assert "Its controller has stopped" in opening()
    front.stop()
    assert "does not answer" in (notice := opening()) and ".sock" not in notice
    kiosk = {"host": f"unix:{front.folder}/absent.sock", "fingerprint": "3f9a-07c2-5be1-d480"}
    plainly, details = console.send("/doors/add", name="lab", **kiosk).split("Details for the installer")
    assert "does not answer" in plainly and "absent.sock: no such socket" in details


def test_a_form_from_before_someone_was_shut_out_is_refused(console, front):
    typed = {"edit": {"until_0": "2090-01-01"}, "badge": {"badge": "88"}, "enrol": {"door": "front"}}
    forms = {name: console.get(f"/person/{name}?{ALICE}") for name in typed}
    console.send(f"/person/shut-out?{ALICE}")
    roster = console.roster.read_text()
    for name, form in forms.items():
        assert "must be admitted again first" in console.send(f"/person/{name}?{ALICE}", form, **typed[name])
    assert console.roster.read_text() == roster


def test_a_damaged_door_is_repaired_with_a_button(console, front):
    front.stop()
    for path in front.state.glob("*.db*"):
        path.write_bytes(b"damaged" * 1000)
    front.start()
    console.rounds.make()
    assert "front has damaged records" in console.get("/")
    assert "Done: Repair front" in console.send("/doors/repair?door=front", "")
    assert front.sign("alice", GeneratedWriter(1).genuine(6)) == "match"


def enrolment_fault(console):
    console.write(f"{console.roster.read_text()}carol,,front\n")
    page = console.send(f"/person/enrol?{CAROL}", door="front")
    wait_until(lambda: not any(each.is_signing for each in console.desk.enrolments.values()))
    return page + console.get(f"/person/enrol?{CAROL}")


def test_today_names_a_wrong_clock_a_final_lock_and_a_pin_that_runs_out(console, front):
    assert "wrong clock" not in console.get("/")
    console.send(f"/person/pin?{ALICE}", days=2)
    door = console.desk.overview().doors["front"].door
    locked = msgspec.structs.replace(
        door.status, locks=[Lock("alice", 99, 0, first_person_id("alice"), True)]
    )
    console.change_door("front", last_contact=door.last_contact - 3600, status=locked)
    today = console.get("/")
    assert "It is 60 minutes ahead" in today
    assert "The PIN of alice runs out" in today
    assert "It lasts until you unlock them" in today
    assert "Done: Unlock alice" in console.send(f"/person/unlock?{ALICE}", "")
    assert "is locked" not in console.get("/")


@pytest.mark.parametrize("typed", ["Ann", "obrien", "o'brien", "O’BRIEN ann", "soren", "ann-soren"])
def test_people_and_their_entries_are_found_however_the_name_is_typed(console, typed):
    (console.desk.folder / "site.toml").write_text('[doors]\nfront = "unix:/none/a"\n')
    console.write("user,badge,doors\nAnn Søren O’Brien,1,front\nbob,2,front\n")
    publish(console.desk.folder, console.desk.key_path)
    for path in "/people?search=", "/log?person=":
        assert {*re.findall(r'class="name"[^>]*><bdi>(.*?)<', console.get(path + typed))} == {
            "Ann Søren O’Brien"
        }


def test_doubtful_signatures_are_saved_only_on_request(console, front, monkeypatch):
    def doubting(*arguments):
        return replace(enrol(*arguments), advice=["the signature is too simple"])

    monkeypatch.setattr("edgesig.site.enrolling.enrol", doubting)
    console.write(f"{ROSTER}carol,,front,,\n")
    console.send(f"/person/enrol?{CAROL}", door="front")
    enrolment = console.desk.enrolments[first_person_id("carol")]
    for number in range(6):
        wait_until(
            lambda n=number: len(enrolment.news()["kept"]) == n and enrolment.words()["prompt"] == "Sign now"
        )
        front.play(GeneratedWriter(3).genuine(number))
    wait_until(lambda: not enrolment.is_signing)
    assert "too simple" in console.get(f"/person/enrol?{CAROL}")
    assert not (console.desk.folder / "carol").exists()
    assert "Done: Enrol carol" in console.send(f"/person/enrol/keep?{CAROL}", "")
    assert "carol" in held_by(front)


def test_cancelling_an_enrolment_over_ssh_frees_the_pad(console, front, tmp_path, monkeypatch):
    StandInSsh(tmp_path / "ssh", monkeypatch).add("front.example", front)
    set_door(console.desk.folder, "front", "front.example")
    console.rounds.make()
    console.send(f"/person/enrol?{ALICE}", door="front")
    wait_until(lambda: front.ask(Status()).pen.busy)
    assert "alice is being enrolled at front" in console.send(f"/person/enrol?{BOB}", door="front")
    enrolment = console.desk.enrolments[first_person_id("alice")]
    console.send(f"/person/enrol/cancel?{ALICE}", "")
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


def test_every_reason_for_which_a_door_turns_someone_away_has_plain_words():
    for reason in RefusalReason:
        text = explain(LogEntry(0, "front", "edgesig-door", "verify", "alice", "not_enrolled", reason))
        assert text.lower() != reason


def test_a_chart_of_years_keeps_its_counts_in_few_bars():
    days = {date(2020 + n // 12, n % 12 + 1, 1): {"match": 7, "locked": 2, "done": 1} for n in range(60)}
    chart = chart_of(days, min(days), max(days))
    assert chart.totals == {"admitted": 420, "refused": 120}
    assert chart.bar_width >= 100 / MAX_BARS * 0.7
    assert all(0 <= bar.left <= 100 - chart.bar_width and bar.blocks[-1].top >= 0 for bar in chart.bars)
