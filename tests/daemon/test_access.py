"""Dates, slips of typing, badges as readers give them, and replays from other doors."""

import time

import pytest

from edgesig.bundle.schedule import Schedule
from edgesig.durations import DAY
from edgesig.protocol.admin import Forget, People, Records, Remember, Revoke, SetDate, Status
from edgesig.protocol.verifier import Check
from tests.support.signers import log_of, refusal, restart_on


@pytest.mark.parametrize("method", [Revoke, Forget])
@pytest.mark.parametrize(("typed", "meant"), [("Bob", "bob"), ("42.0", "alice"), ("Álice", "alice")])
def test_a_near_miss_of_a_name_is_refused_with_the_likely_meaning(door, method, typed, meant):
    error = refusal(door.ask, method(typed))
    assert error.code == "ambiguous_person" and f"did you mean {meant}?" in str(error)
    status = door.ask(Status())
    assert (status.revoked, status.erased) == ([], 0)


def test_access_begins_and_ends_by_itself_and_a_date_set_back_does_not_revive_it(start_door, amend):
    now = time.time()
    door = start_door(
        amend(
            {
                "alice": {"schedule": Schedule(end=now + 5 * DAY)},
                "bob": {"schedule": Schedule(start=now + 5 * DAY)},
            }
        )
    )

    def why_not(user):
        assert refusal(door.ask, Check(user)).name == "NotEnrolled"
        return log_of(door, limit=1)[0]["reason"]

    door.ask(Check("alice"))
    assert why_not("bob") == "not_yet"
    restart_on(door, days=6)
    door.ask(Check("bob"))
    assert why_not("0042") == "expired"

    restart_on(door, days=0)
    assert (why_not("alice"), why_not("bob")) == ("expired", "not_yet")
    assert [warning.code for warning in door.ask(Status()).warnings] == ["clock_behind"]
    door.ask(SetDate(time.time()))  # on one box, the site's date is only this clock again
    door.install(amend({}))
    assert why_not("alice") == "expired"
    door.ask(
        SetDate(time.time(), independent=True)
    )  # the workstation agrees with the kiosk's date, so the later one was wrong
    door.ask(Check("alice"))
    assert door.ask(Status()).warnings == []


def test_a_badge_is_found_however_the_roster_spells_it(start_door, amend):
    door = start_door(amend({"alice": {"badges": ("0042", "007", "04a1ff")}, "bob": {"badges": ("07",)}}))
    for badge in ("42", "0000000042", "0x2A", "0,42", "04A1FF", "007"):
        assert door.ask(Check(badge)).user == door.ask(Check(badge, swiped=True)).user == "alice"
    assert door.ask(Check("07")).user == "bob"
    for request in (
        Check("7", swiped=True),
        Check("ALICE", swiped=True),
        Check("", swiped=True),
    ):
        assert refusal(door.ask, request).name == "NotEnrolled"
    assert {person.user: person.badges for person in door.follow(People())[0].people}["bob"] == ["07"]


def test_a_signature_accepted_at_one_door_is_a_replay_at_another(door, start_door, signers):
    other, ink = start_door(), signers.genuine("alice")
    assert other.submit("alice", ink) == "match"
    page, last = other.follow(Records())
    door.ask(Remember(page.records))
    assert door.submit("alice", ink) == "no_match"
    assert other.follow(Records(last.number)) == [last] and last.records == []
