import csv
import io
import json
import shutil
import sqlite3
import time
from datetime import date
from pathlib import Path

import pytest
from edgesig.site.log.segments import LogEntry

from edgesig.bundle.keys import SiteKey
from edgesig.protocol.admin import Tally
from edgesig.site.log.query import Filter, ranked, read_log
from edgesig.site.log.store import DAY, SEGMENT_ENTRIES, CollectedLog
from tests.support.kiosks import run
from tests.support.sites import KEY, PEOPLE, new_kiosk

FORMULA = '=HYPERLINK("x")'
NOON = 1_800_014_400  # 2027-01-15 in UTC
KEY_PATH = Path("site.key")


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
    assert not any(
        b"match" in p.read_bytes() or b"carol" in p.read_bytes() for p in PEOPLE.glob(".site/log/*/*")
    )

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


@pytest.fixture
def log(monkeypatch):
    """Two doors' entries, an hour apart, collected one door after the other."""
    monkeypatch.setenv("TZ", "Asia/Kolkata")
    time.tzset()
    PEOPLE.mkdir()
    KEY_PATH.write_text(KEY.to_text())
    collected = CollectedLog(PEOPLE, KEY)
    for offset, door in enumerate(["front", "lab"]):
        hours = range(offset, 2 * SEGMENT_ENTRIES + 100, 2)
        collected.append(
            LogEntry(NOON + 3600 * h, door, "door", "verify", f"p{h % 7}", "match") for h in hours
        )
    collected.save()
    yield collected
    monkeypatch.undo()
    time.tzset()


def test_queries_go_by_local_time_over_all_segments(log):
    timeline = read_log(PEOPLE, KEY_PATH)
    assert [entry.time for entry in timeline.entries()] == [NOON + 3600 * h for h in range(len(timeline))]
    assert [entry.door for entry in timeline.entries(newest_first=True, offset=1, limit=2)] == [
        "front",
        "lab",
    ]
    assert timeline.per_day()[date(2027, 1, 15)] == {"match": 7}
    assert list(timeline.csv_lines())[1].startswith('"2027-01-15 17:30:00+05:30"')
    assert len(read_log(PEOPLE, KEY_PATH, Filter("p3", "lab", NOON, NOON + 3600 * 28, ("match", "x")))) == 2


@pytest.mark.parametrize("tampering", ["front", "end", "removal", "swap", "head"])
def test_any_edit_of_the_collected_log_shows_and_spares_the_rest(log, tampering):
    first, second = (log.folder / f"{link.name}.sealed" for link in log.head.chain[:2])
    path = log.folder / "head" if tampering == "head" else first
    content = bytearray(path.read_bytes())
    content[-1 if tampering == "end" else 30] ^= 1
    path.write_bytes(second.read_bytes() if tampering == "swap" else content)
    if tampering == "removal":
        path.unlink()
    timeline = read_log(PEOPLE, KEY_PATH, check_all=True)
    assert [gap.is_damage for gap in timeline.gaps] == [True]
    assert len(list(timeline.entries())) >= SEGMENT_ENTRIES + 100


def test_an_older_copy_of_the_log_shows(clinic):
    shutil.copytree(PEOPLE / ".site/log", "older")
    clinic.admits("ann")
    clinic.run("status")
    shutil.rmtree(PEOPLE / ".site/log")
    shutil.copytree("older", PEOPLE / ".site/log")
    assert "replaced by an older copy" in clinic.run("log", exit_code=3).stderr


def test_retention_needs_two_clocks_to_agree(clinic, monkeypatch):
    clinic.edit("[doors]", "log_days = 30\n[doors]", "site.toml")
    collected = CollectedLog(PEOPLE, KEY)
    for user, days in ("long ago", 31), ("lately", 29):
        collected.now = time.time() - days * DAY
        collected.append([LogEntry(collected.now, "lab", "door", "verify", user, "match")])
        collected.save()
    monkeypatch.setattr(time, "time", lambda real=time.time: real() + 100 * DAY)
    users = {row["user"] for row in rows(clinic)}
    assert "lately" in users and "long ago" not in users


def test_the_log_is_carried_over_to_a_new_key(log):
    Path("new.key").write_text((key := SiteKey.generate()).to_text())
    CollectedLog(PEOPLE, key).take_over(log)
    assert len(read_log(PEOPLE, Path("new.key"), check_all=True)) == 2 * SEGMENT_ENTRIES + 100
    assert not log.folder.exists()


def test_the_summary_adds_up_the_doors():
    tallies = [Tally("ann", 4, 2), Tally("bo", 4, 1), Tally("ann", 20, 0)]
    assert ranked(tallies) == [Tally("bo", 4, 1), Tally("ann", 24, 2)]
