import csv
import io
import json
import sqlite3
import time
from datetime import UTC, date, datetime
from pathlib import Path
from types import SimpleNamespace

import pytest

from edgesig.bundle.keys import SiteKey
from edgesig.bundle.schedule import Schedule
from edgesig.names import claim_digest
from edgesig.protocol import admin, chain
from edgesig.protocol.admin import Tally
from edgesig.protocol.tombstones import Withdrawn
from edgesig.site import model
from edgesig.site.database import Site
from edgesig.site.log.entries import LogEntry
from edgesig.site.log.query import Filter, Timeline, ranked
from edgesig.site.log.store import CollectedLog, log_keys
from edgesig.site.log.tables import DAY, PAGE
from edgesig.site.withdrawing import withdraw_person
from tests.support.kiosks import run
from tests.support.sites import KEY, PEOPLE, new_kiosk

FORMULA = '=HYPERLINK("x")'
NOON = 1_800_014_400  # 2027-01-15 in UTC
ENTRIES = 2 * PAGE + 100
ANN, BOB = "a" * 16, "b" * 16


def rows(clinic, *options, exit_code=0):
    text = clinic.run("log", "--csv", *options, exit_code=exit_code).stdout
    return list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff"))))


def test_one_timeline_outlives_a_dead_card(new_clinic, monkeypatch):
    clinic = new_clinic
    monkeypatch.setenv("SUDO_USER", "reception")
    clinic.admits("00417", "ann")
    clinic.admits("bob", "stranger")
    clinic.knows(FORMULA)
    clinic.run("revoke", "carol")

    clinic.disconnect("lab")
    (entry,) = rows(clinic, "--door", "Lab", "--outcome", "match", exit_code=3)
    assert (entry["user"], entry["badge"]) == ("ann", "00417")
    clinic.connect("lab")
    assert [row["outcome"] for row in rows(clinic, "--user", "00417")] == ["match"] * 2
    assert {row["user"] for row in rows(clinic, "--outcome", "not_enrolled")} == {f"'{FORMULA}"}
    assert {row["peer"] for row in rows(clinic, "--user", "carol") if row["action"] == "revoke"} == {
        "reception"
    }
    assert rows(clinic, "--until", "2020-01-01") == []
    assert len(rows(clinic, "--since", "2020-01-01", "-n", 3)) == 3
    assert "did you mean 'ann'" in clinic.run("log", "--user", "Ann").stderr
    both = rows(clinic, "--outcome", "match", "--outcome", "no_match", "--user", "ann", "--user", "bob")
    assert sorted(row["user"] for row in both) == ["ann", "ann", "bob", "bob"]
    summary = clinic.run("log", "--summary", "--door", "lab", "--user", "bob").stdout
    assert [line.split() for line in summary.splitlines()[1:]] == [["bob", "1", "1", "100%"]]
    assert clinic.run("log", "--summary").stdout.splitlines()[1].split() == ["bob", "2", "2", "100%"]
    assert "another key" in _with_other_key(clinic).stderr

    with new_kiosk("lab") as card:
        clinic.doors["lab"] = card
        clinic.connect("lab")
        assert "GAP: the door began a new log" in clinic.run("log").stdout
        answer = json.loads(clinic.run("log", "--json", "--outcome", "match").stdout)
    assert [entry["user"] for entry in answer["kiosks"]["lab"]["entries"]] == ["ann"]


def _with_other_key(clinic):
    Path("other.key").write_text(SiteKey.generate().to_text())
    return clinic.run("log", "--key", "other.key", exit_code=3)


def test_an_edit_at_a_door_shows(new_clinic):
    new_clinic.admits("ann", "stranger")
    with sqlite3.connect(new_clinic.doors["lab"].state / "state.db") as db:
        db.execute("UPDATE entries SET outcome = 'match' WHERE outcome = 'no_match'")
    db.close()
    assert "was changed at the door" in new_clinic.run("log", exit_code=3).stderr


def test_a_kiosk_alone_filters_and_keeps_its_json(clinic):
    clinic.admits("00417", "ann")
    socket = clinic.doors["lab"].socket
    (entry,) = json.loads(run("log", "--socket", socket, "--json", "--outcome", "match", "-n", 1).stdout)[
        "entries"
    ]
    assert entry["time"].endswith("+00:00") and (entry["user"], entry["reason"]) == ("ann", None)
    summary = json.loads(run("log", "--socket", socket, "--json", "--summary", "--user", "417").stdout)
    assert [tally["user"] for tally in summary["users"]] == ["ann"]


class Door:
    """A door's chained log, without the daemon."""

    def __init__(self):
        self.entries, self.questions = [], 0

    def add(self, user, outcome="match", **fields):
        last = self.entries[-1] if self.entries else SimpleNamespace(number=0, hash="")
        moment = datetime.fromtimestamp(NOON + last.number, UTC).isoformat()
        entry = admin.Entry(moment, "door", "verify", user, outcome, None, **fields)
        self.entries.append(chain.chained(entry, last.number + 1, last.hash))

    def ask(self, _):
        return SimpleNamespace(log=admin.LogHead("id", self.entries[-1].number, self.entries[-1].hash))

    def follow(self, request):
        self.questions += 1
        yield from (admin.Entries([entry]) for entry in self.entries if entry.number > request.after)

    def collect(self, log):
        log.collect(self, "lab", self.ask(None))


@pytest.fixture
def site():
    with Site(PEOPLE) as site:
        with site.transaction():
            ann = model.Access(("00417",), {"front": Schedule()})
            site.people.put(ANN, model.Person(ANN, model.RosterEntry("ann"), ann, former_badges=("5",)))
            bob = model.Access(("988",), {"lab": Schedule(end=NOON)})
            site.people.put(BOB, model.Person(BOB, model.RosterEntry("robert"), bob, former_names=("bob",)))
        yield site


def found(site, key=KEY, **conditions):
    return list(Timeline(site, key, Filter(**conditions)).entries())


def checked(site, key=KEY):
    (timeline := Timeline(site, key)).check()
    return timeline


def test_a_number_that_the_door_did_not_know_gets_its_person_and_the_true_reason(site):
    door = Door()
    for claim in "417", "5", "988", "1234":
        door.add(claim, "not_enrolled")
    door.collect(CollectedLog(site, KEY))
    assert [(entry.user, entry.badge, entry.reason) for entry in found(site)] == [
        ("ann", "417", "no access to this door"),
        ("ann", "5", "this badge was withdrawn"),
        ("robert", "988", "access has ended"),
        ("1234", None, None),
    ]
    assert [len(found(site, users=(user,))) for user in ("ann", ANN, "00417", "1234")] == [2, 2, 1, 1]


def test_a_person_is_found_and_counted_under_each_of_their_names(site):
    door = Door()
    door.add("bob")
    door.add("robert", "no_match", person=BOB)
    door.add("ann", partner="robert", person=ANN, partner_person=BOB)
    door.collect(CollectedLog(site, KEY))
    assert len(found(site, users=("bob",))) == len(found(site, users=("robert",))) == 3
    assert Timeline(site, KEY).tallies() == [Tally(BOB, 2, 1), Tally(ANN, 1, 0)]


def test_collecting_takes_each_entry_once_and_tells_what_is_missing(site):
    door, log = Door(), CollectedLog(site, KEY)
    for user in "abcd":
        door.add(user)
    del door.entries[0]
    door.collect(log)
    door.collect(log)
    assert door.questions == 1
    assert [gap.is_damage for gap in checked(site).gaps] == [False]
    door.entries.pop()
    door.collect(log)
    assert [entry.user for entry in found(site)] == ["b", "c", "d"]
    assert any("gone back" in gap.text and gap.is_damage for gap in checked(site).gaps)


def test_an_erasure_shows_that_someone_was_there_and_spares_the_others(site):
    log = CollectedLog(site, KEY)
    log.append(
        [
            LogEntry(NOON, "lab", "door", "open", "ann", "opened", badge="417", partner="bob", number=1),
            LogEntry(NOON, "lab", "door", "open", "bob", "opened", partner="ann", number=2),
            LogEntry(NOON, "lab", "door", "check", "0099", "not_enrolled", number=3),
            LogEntry(NOON, "lab", "door", "verify", "ann", "match", person="c" * 16, number=4),
        ]
    )
    with site.transaction():
        site.audit(["lab"], "publish", site.people[ANN], "badge 417 added")
    for _ in range(2):
        log.erase(ANN, [claim_digest("ann"), claim_digest("99")])
    shown = sorted(found(site), key=lambda entry: entry.number)
    assert [e.who for e in shown] == ["(erased)", "(erased) and bob", "bob and (erased)", "(erased)", "ann"]
    assert "417" not in str(shown) and not found(site, users=(ANN,)) and not checked(site).gaps


@pytest.fixture
def log(site, monkeypatch):
    """Two doors' entries, an hour apart, collected one door after the other."""
    monkeypatch.setenv("TZ", "Asia/Kolkata")
    time.tzset()
    collected = CollectedLog(site, KEY)
    for offset, door in enumerate(["front", "lab"]):
        collected.append(
            LogEntry(NOON + 3600 * h, door, "door", "verify", f"person{h % 7}", "match", number=h + 1)
            for h in range(offset, ENTRIES, 2)
        )
    yield collected
    monkeypatch.undo()
    time.tzset()


def test_queries_go_by_local_time(site, log):
    timeline = Timeline(site, KEY)
    assert [entry.time for entry in timeline.entries()] == [NOON + 3600 * h for h in range(ENTRIES)]
    assert [e.door for e in timeline.entries(newest_first=True, offset=1, limit=2)] == ["front", "lab"]
    assert [e.number for e in timeline.entries(offset=ENTRIES - 4, door="front")] == [
        ENTRIES - 3,
        ENTRIES - 1,
    ]
    days = timeline.per_day()
    assert days[date(2027, 1, 15)] == {"match": 7} and sum(day["match"] for day in days.values()) == ENTRIES
    assert list(timeline.csv_lines())[1].startswith('"2027-01-15 17:30:00+05:30"')
    assert timeline.doors == ["front", "lab"]
    wanted = Filter(("person3",), ("lab",), NOON, NOON + 3600 * 28, ("match", "x"))
    assert len(Timeline(site, KEY, wanted)) == 2


def test_the_database_shows_nothing_of_an_entry_but_its_time(site, log):
    assert not any(text in site.path.read_bytes() for text in (b"person3", b"match", b"verify"))


@pytest.mark.parametrize(
    "edit",
    [
        "UPDATE log_entries SET sealed = randomblob(60) WHERE number = 5",
        "UPDATE log_entries SET sealed = (SELECT sealed FROM log_entries WHERE number = 6) WHERE number = 5",
        "UPDATE log_entries SET person = 1 WHERE number = 5",
        "UPDATE log_entries SET time = 1 WHERE number = 5",
        "DELETE FROM log_entries WHERE number = 5",
        f"DELETE FROM log_entries WHERE number = {ENTRIES}",
        "UPDATE log_heads SET sealed = randomblob(60)",
        "DELETE FROM log_heads",
    ],
)
def test_any_edit_of_the_collected_log_shows_for_good_and_spares_the_rest(site, log, edit):
    site.db.execute(edit)
    assert [gap.is_damage for gap in checked(site).gaps] == [True]
    log.append([LogEntry(NOON, "lab", "door", "verify", "ann", "match")])
    log.erase(BOB, [claim_digest("person1")])
    assert [gap.is_damage for gap in checked(site).gaps] == [True]
    assert len(found(site)) >= ENTRIES


def test_an_entry_cannot_be_moved_out_of_a_period_unseen(site, log):
    site.db.execute("UPDATE log_entries SET time = 1 WHERE number = 5")
    (timeline := Timeline(site, KEY, Filter(since=NOON + 3600 * 8, before=NOON + 3600 * 9))).check()
    assert (len(timeline), [gap.is_damage for gap in timeline.gaps]) == (0, [True])


def test_an_older_copy_of_the_log_shows(site, log):
    (older,) = site.db.execute("SELECT sealed FROM log_heads")
    log.append([LogEntry(NOON, "lab", "door", "verify", "ann", "match")])
    site.db.execute("UPDATE log_heads SET sealed = ?", older)
    site.db.execute("DELETE FROM log_entries WHERE number > ?", [ENTRIES])
    assert ["replaced by an older copy" in gap.text for gap in checked(site).gaps] == [True]


def test_retention_goes_by_the_doors_dates(clinic, monkeypatch):
    clinic.edit("[doors]", "log_days = 30\n[doors]", "site.toml")
    with Site(PEOPLE) as site:
        for user, days in ("long ago", 31), ("lately", 29):
            then = time.time() - days * DAY
            CollectedLog(site, KEY).append([LogEntry(then, "lab", "door", "verify", user, "match")], then)
    clinic.publish()
    monkeypatch.setattr(time, "time", lambda real=time.time: real() + 100 * DAY)
    users = {row["user"] for row in rows(clinic)}
    assert "lately" in users and "long ago" not in users


def test_each_key_reads_its_own_log_until_it_is_carried_over(site, log):
    newer = CollectedLog(site, key := SiteKey.generate())
    newer.append([*found(site)[-3:], LogEntry(NOON, "lab", "door", "verify", "robert", "match")])
    log.append([LogEntry(NOON, "lab", "door", "verify", "ann", "match")])
    assert [(len(each), each.gaps) for each in (checked(site), checked(site, key))] == [
        (ENTRIES + 1, []),
        (4, []),
    ]
    with site.transaction():
        withdraw_person(site, site.people[ANN], Withdrawn.ERASED)
        site.people.remove(ANN)
        (erasure,) = site.withdrawals.each()
        site.withdrawals.put(erasure.tombstone.id, model.Withdrawal(erasure.tombstone, is_log_erased=True))
    newer.take_over(KEY)
    assert (len(checked(site, key)), checked(site, key).gaps) == (ENTRIES + 2, [])
    assert log_keys(site) == {key.fingerprint} and not found(site, key, users=("ann",))


def test_the_summary_adds_up_the_doors():
    tallies = [Tally("ann", 4, 2), Tally("bo", 4, 1), Tally("ann", 20, 0)]
    assert ranked(tallies) == [Tally("bo", 4, 1), Tally("ann", 24, 2)]
