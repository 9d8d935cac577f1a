"""Weekly hours, and the clock that they rest on."""

import time
from contextlib import closing
from datetime import datetime, timedelta
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import pytest

from edgesig.bundle.pins import hash_pin
from edgesig.bundle.policy import Grant, SiteSettings
from edgesig.bundle.schedule import MINUTES_IN_A_DAY, MINUTES_IN_A_WEEK, Schedule
from edgesig.daemon.admission import Admission
from edgesig.daemon.config import DaemonSettings
from edgesig.daemon.state import clock
from edgesig.daemon.state.store import Store
from edgesig.protocol.admin import SetDate, Status
from edgesig.protocol.tombstones import Tombstones
from edgesig.protocol.verifier import Check, Stands, VerifyPin
from tests.support.kiosks import run
from tests.support.signers import log_of, refusal, restart_on

ZONE = "Europe/Berlin"
EVENINGS = tuple((day * MINUTES_IN_A_DAY + 18 * 60, day * MINUTES_IN_A_DAY + 20 * 60) for day in range(5))


@pytest.mark.parametrize(
    ("moment", "reason"),
    [
        ("2027-03-26 17:00Z", None),  # a Friday, in winter time
        ("2027-03-26 16:59Z", "outside_hours"),
        ("2027-03-26 19:00Z", "outside_hours"),
        ("2027-03-27 17:30Z", "outside_hours"),
        ("2027-03-29 16:30Z", "holiday"),
        ("2027-03-30 16:00Z", None),  # in summer time
        ("2027-03-30 18:30Z", "outside_hours"),
    ],
)
def test_hours_follow_the_sites_time_zone_and_holidays(monkeypatch, moment, reason):
    monkeypatch.setattr(time, "time", datetime.fromisoformat(moment).timestamp)
    settings = SiteSettings(timezone=ZONE, holidays=(datetime(2027, 3, 29).date(),))
    policy = SimpleNamespace(settings=settings, narrowing=SimpleNamespace(remainder=lambda grant: grant))
    trusted = clock.Clock()
    trusted.hear(time.time())
    grant = Grant("0" * 16, "cleaner", schedule=Schedule(hours=EVENINGS), enrolment="e")
    assert Admission(policy, Tombstones(), trusted).decide(grant, None) == (reason or grant)


def test_a_door_enforces_hours_for_pins_and_signatures_and_says_when_it_cannot(start_door, amend, signers):
    always, never = Schedule(hours=((0, MINUTES_IN_A_WEEK),)), Schedule(hours=())
    door = start_door(
        amend({"dee": {"schedule": always, "pin": hash_pin("1")}, "bob": {"schedule": never}}, timezone=ZONE)
    )

    def why_not(call, *arguments):
        assert refusal(call, *arguments).name == "NotEnrolled"
        return log_of(door, limit=1)[0]["reason"]

    assert why_not(door.submit, "bob", signers.genuine("bob")) == "outside_hours"
    attempt = door.ask(VerifyPin("dee", "1")).attempt
    assert door.ask(Stands(attempt)).stands

    door.ask(SetDate(time.time() - 600, independent=True))
    assert why_not(door.ask, VerifyPin("dee", "1")) == "clock" and not door.ask(Stands(attempt)).stands
    assert [warning.code for warning in door.ask(Status()).warnings] == ["clock_untrusted"]
    assert door.ask(Check("alice")).user == "alice"

    today = datetime.now(ZoneInfo(ZONE)).date()
    door.install(amend({}, holidays=(today, today + timedelta(1))))
    assert why_not(door.ask, VerifyPin("dee", "1")) == "holiday"
    door.install(amend({}, timezone="Nowhere/Land"))
    assert why_not(door.ask, VerifyPin("dee", "1")) == "clock"


def test_trusting_the_clock_cures_a_date_that_was_once_far_ahead(start_door, amend, tmp_path):
    bundle = amend({"bob": {"schedule": Schedule(end=time.time() + 86_400)}})
    door = start_door(bundle)
    restart_on(door, days=400)
    door.restart()
    (tmp_path / "bad").write_text("no bundle")
    run("install", tmp_path / "bad", "--trust-clock", "--socket", door.socket, exit_code=3)
    run("install", bundle, "--socket", door.socket)
    assert refusal(door.ask, Check("bob")).name == "NotEnrolled"
    run("install", bundle, "--trust-clock", "--socket", door.socket)
    door.restart()
    assert door.ask(Check("bob")).user == "bob" and not door.ask(Status()).warnings


class Machine:
    """A kiosk without a hardware clock or a network, whose date the test sets."""

    def __init__(self, folder, monkeypatch):
        self.folder, self.date, self.uptime, self.boots, self.synchronised = folder, 2e9, 50.0, 0, False
        monkeypatch.setattr(time, "time", lambda: self.date)
        monkeypatch.setattr(time, "monotonic", lambda: self.uptime)
        monkeypatch.setattr(clock, "boot_id", lambda: str(self.boots))
        monkeypatch.setattr(clock, "HARDWARE_CLOCK", folder / "since_epoch")
        monkeypatch.setattr(clock, "is_synchronised", lambda: self.synchronised)
        self.store = Store(folder, DaemonSettings())
        self.clock.hear(self.date)

    @property
    def clock(self):
        return self.store.clock

    def restart(self, reboot=False):
        self.close()
        if reboot:
            self.boots, self.uptime = self.boots + 1, 7.0
        self.store = Store(self.folder, DaemonSettings())

    def close(self):
        self.store.close()


@pytest.fixture
def machine(tmp_path, monkeypatch):
    with closing(Machine(tmp_path, monkeypatch)) as machine:
        yield machine


def test_a_step_forward_is_trusted_and_a_step_back_is_not(machine):
    machine.date += 86_400
    machine.restart()
    assert machine.clock.doubt() is None
    machine.date -= 3600
    machine.clock.hear(machine.date)
    assert "behind" in machine.clock.doubt()
    machine.clock.hear(machine.date, overrule=True)
    assert machine.clock.doubt() is None


def test_a_reboot_needs_the_site_the_network_or_a_hardware_clock_to_confirm_the_date(machine):
    def reboot():
        machine.restart(reboot=True)
        assert "restarted" in machine.clock.doubt()

    reboot()
    for machine.synchronised in (True, False):  # once is enough
        assert machine.clock.doubt() is None
    reboot()
    machine.clock.hear(machine.date + 10)
    assert machine.clock.doubt() is None
    clock.HARDWARE_CLOCK.write_text("7\n")  # it has no battery
    reboot()
    clock.HARDWARE_CLOCK.write_text(f"{machine.date:.0f}\n")
    assert machine.clock.doubt() is None


def test_a_bundle_that_was_days_on_its_way_sets_no_date_back(machine):
    today = machine.date + 5 * 86_400
    machine.clock.hear(today, independent=True)
    for made in (today - 3 * 86_400, machine.date):
        machine.store.start(lambda db, _, made=made: machine.clock.meet_policy(db, made)).result()
        assert machine.clock.latest_date == today and machine.clock.doubt()


def test_a_disagreement_lasts_until_the_clock_is_stepped(machine):
    clock.HARDWARE_CLOCK.write_text(f"{machine.date:.0f}\n")
    machine.clock.hear(machine.date - 600, independent=True)
    for reboot in (False, True):
        machine.restart(reboot)
        assert "differs" in machine.clock.doubt()
    machine.date += 60
    assert machine.clock.doubt() is None


def test_only_two_machines_move_the_steady_date(machine):
    start = machine.clock.steady_date
    machine.date += 400 * 86_400
    machine.uptime += 5
    machine.clock.hear(machine.date, overrule=True)
    machine.restart(reboot=True)
    assert machine.clock.steady_date == start + 5
    machine.clock.hear(machine.date, independent=True)
    assert machine.clock.steady_date == machine.date
