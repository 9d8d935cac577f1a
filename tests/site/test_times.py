"""Dates, weekly hours and PINs, from the roster to real doors whose clocks the test sets."""

import json
import time
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from edgesig.durations import DAY
from edgesig.protocol.admin import Log
from edgesig.protocol.errors import NotEnrolled
from edgesig.protocol.verifier import VerifyPin
from tests.support.kiosks import run
from tests.support.sites import PEOPLE, Clinic, new_kiosk

BOTH = ["front", "lab"]
SHIFTED_CLOCK = """
import pathlib, time
time.time = lambda real=time.time: real() + float(pathlib.Path(__file__).with_name("shift").read_text())
"""


class Clocks:
    """Shifts the door's clock and the workstation's, by days."""

    def __init__(self, folder, monkeypatch):
        self.folder, self.workstation_days = folder, 0
        folder.mkdir()
        (folder / "sitecustomize.py").write_text(SHIFTED_CLOCK)
        self.set(0, 0)
        monkeypatch.setattr(time, "time", lambda real=time.time: real() + self.workstation_days * DAY)

    def set(self, door, workstation):
        self.workstation_days = workstation
        (self.folder / "next").write_text(str(door * DAY))
        (self.folder / "next").replace(self.folder / "shift")


@pytest.fixture
def clocks(tmp_path, monkeypatch):
    return Clocks(tmp_path / "clocks", monkeypatch)


@pytest.fixture
def one_box(clocks, built_once):
    kiosk = new_kiosk("front")
    try:
        yield Clinic({"front": kiosk.start(env={"PYTHONPATH": str(clocks.folder)})}, "log_days = 30")
    finally:
        kiosk.close()


def draw_pin(user, days=30):
    return json.loads(run("pin", user, PEOPLE, "--days", days, "--json").stdout)["pin"]


def opened_by(clinic, user, pin):
    def opens(kiosk):
        try:
            return kiosk.ask(VerifyPin(user, pin)).state == "match"
        except NotEnrolled:
            return False

    return [door for door, kiosk in clinic.doors.items() if opens(kiosk)]


def test_a_door_whose_date_is_behind_takes_no_pin_that_has_ended(one_box, clocks):
    pin = draw_pin("ann", days=1)
    one_box.publish()
    assert opened_by(one_box, "ann", pin) == ["front"]
    clocks.set(door=0, workstation=5)
    one_box.publish()
    assert opened_by(one_box, "ann", pin) == []


def test_setting_the_date_back_revives_nobody(one_box, clocks):
    one_box.write("users.csv", f"user,badge,until\nann,00417,{date.today() + timedelta(2)}\nbob,00988,\n")
    one_box.publish()
    assert one_box.knows("ann") == ["front"]
    for days in 5, 0:
        clocks.set(days, days)
        one_box.publish()
        assert (one_box.knows("ann"), one_box.knows("bob")) == ([], ["front"])


def test_setting_the_date_ahead_deletes_neither_log(one_box, clocks):
    one_box.publish()
    assert one_box.admits("ann") == ["front"]
    for days in 0, 400, 400, 0:
        clocks.set(days, days)
        one_box.publish()
    assert " match" in one_box.run("log", "--user", "ann").stdout
    assert "match" in [
        entry.outcome for page in one_box.doors["front"].follow(Log()) for entry in page.entries
    ]


def test_weekly_hours_follow_the_sites_zone_and_pause_on_its_holidays(unpublished):
    clinic, now = unpublished, datetime.now(ZoneInfo("Asia/Tokyo"))
    present, later = (
        f"{now + timedelta(hours=h - 1):%a %H:%M}-{now + timedelta(hours=h + 1):%H:%M}" for h in (0, 3)
    )
    rows = f"ann,00417,front,{present}\nann,,lab,{later}\nbob,00988,cleaners,\ncarol,00503,front,\n"
    clinic.write("users.csv", f"user,badge,doors,hours\n{rows}")
    group = f'[groups.cleaners]\ndoors = ["lab"]\nhours = "{present}"\n'
    clinic.write("site.toml", f'timezone = "Asia/Tokyo"\n{clinic.read("site.toml")}{group}')
    pin = draw_pin("ann")
    clinic.publish()
    assert clinic.admits("ann") == opened_by(clinic, "ann", pin) == ["front"]
    assert clinic.admits("bob") == ["lab"]
    assert "outside_hours" in clinic.run("log", "--user", "ann").stdout

    clinic.back_up()
    holidays = f"holidays = [{now.date()}, {now.date() + timedelta(1)}]"
    clinic.write("site.toml", f"{holidays}\n{clinic.read('site.toml')}")
    assert "holidays is now" in clinic.publish().stdout
    assert [clinic.knows(user) for user in ("ann", "bob", "carol")] == [[], [], ["front"]]

    clinic.restore()
    assert "this folder's holidays" in clinic.publish(exit_code=3).stdout
    assert clinic.knows("ann") == []


@pytest.mark.parametrize(("refusing", "opened"), [("Lab", ["front"]), ("*", [])])
def test_a_door_may_refuse_pins(unpublished, refusing, opened):
    clinic, pin = unpublished, draw_pin("ann")
    clinic.publish()
    assert opened_by(clinic, "ann", pin) == BOTH
    clinic.write("site.toml", f'refuse_pins = ["{refusing}"]\n{clinic.read("site.toml")}')
    assert "now refuses PINs" in clinic.publish().stdout
    assert (opened_by(clinic, "ann", pin), clinic.admits("ann")) == (opened, BOTH)
