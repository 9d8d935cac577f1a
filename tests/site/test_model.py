"""Random days at a site, against a small model: no door admits more than it does, unless `status` says so."""

import random
import shutil
import time
from dataclasses import dataclass

import pytest
from click.testing import CliRunner

from edgesig.cli.main import cli
from tests.support.sites import DOORS, PEOPLE

STEPS = 30
CELLS = {"*": {*DOORS}, "front": {"front"}, "lab": {"lab"}, "lab; front": {*DOORS}}
SLIPPED_CELLS = {'"all, not lab"': {"front"}, "lbb": {"lab"}, "front lab": {*DOORS}}  # and what was meant


@dataclass
class Row:
    badge: str
    cell: str
    until: str = ""


class Days:
    """The model is `rows` and `out`. Each action changes it, and does the same to the real site."""

    def __init__(self, clinic, seed, monkeypatch):
        self.clinic, self.random, self.monkeypatch = clinic, random.Random(seed), monkeypatch
        self.rows = {"ann": Row("00417", "*"), "bob": Row("00988", "*"), "carol": Row("00503", "front")}
        self.out, self.copies, self.down, self.heading = set(), {}, set(), "doors"
        self.claims = {claim: name for name, row in self.rows.items() for claim in (name, row.badge)}
        self.has_backup = False
        self.excused = 0
        self.real_time = time.time

    def run(self, *arguments):
        result = CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code in (0, 3), result.output
        return result

    def excess(self):
        return [
            (door, name)
            for claim, name in self.claims.items()
            for door in self.clinic.knows(claim)
            if not self.admits(door, claim, name)
        ]

    def admits(self, door, claim, name):
        if name in self.out or self.copies.get(name) in self.out or not (row := self.rows.get(name)):
            return False
        return (
            claim in (name, row.badge)
            and door in (CELLS | SLIPPED_CELLS)[row.cell]
            and "2020" not in row.until
        )

    def check(self):
        status = self.run("status", "--site", PEOPLE)
        for door, name in self.excess():
            is_said = any(
                text in status.output for text in (name, f"not done at {door}", "column", "older backup")
            )
            assert status.exit_code == 3 and (is_said or door in self.down), (door, name, status.output)
            self.excused += 1
            assert door in self.down or name not in self.out, "a withdrawal was held up"

    def someone(self):
        return self.random.choice(sorted(self.rows))

    def save(self):
        lines = [f"{name},{row.badge},{row.cell},{row.until}\n" for name, row in self.rows.items()]
        self.clinic.write("users.csv", "".join([f"user,badge,{self.heading},until\n", *lines]))

    def new_badge(self, name):
        self.claims[badge := f"0{len(self.claims) + 1000}"] = name
        return badge

    def hire(self):
        if "dana" not in self.claims:
            self.clinic.hire("dana")
            self.claims["dana"], self.rows["dana"] = "dana", Row(self.new_badge("dana"), "*")
            self.save()

    def edit(self):
        row = self.rows[name := self.someone()]
        row.badge = self.random.choice([row.badge, self.new_badge(name)])
        row.cell = self.random.choice([*CELLS])
        row.until = self.random.choice(["", "", "31/12/2090", "1 Jan 2020"])
        self.save()

    def slip(self):
        name, kind = self.someone(), self.random.randrange(4)
        if kind == 0:
            self.rows[name].cell = self.random.choice([*SLIPPED_CELLS])
        elif kind == 1:
            self.heading = "Access"
        elif kind == 2:
            self.clinic.write(f"{name}/scan.csv", "")
        elif "twin" not in self.claims:
            shutil.copytree(PEOPLE / name, PEOPLE / "twin")
            self.claims["twin"], self.copies["twin"], self.rows["twin"] = "twin", name, Row("", "*")
            self.copies[name] = "twin"
        self.save()

    def mend(self):
        self.heading = "doors"
        for row in self.rows.values():
            row.cell = row.cell if row.cell in CELLS else "front"
        for path in PEOPLE.glob("*/scan.csv"):
            path.unlink()
        self.save()

    def revoke(self):
        self.out.add(name := self.someone())
        if self.random.random() < 0.5:
            with (PEOPLE / "revoked.txt").open("a") as leavers:
                leavers.write(self.random.choice([f"{name.title()}\n", f"{name} # left\n"]))
        elif self.run("revoke", name, "--site", PEOPLE).exit_code == 0:
            assert self.clinic.knows(name) == []

    def forget(self):
        if len(self.rows) > 2:
            self.out.add(name := self.someone())
            del self.rows[name]
            if self.run("forget", name, PEOPLE, "--yes").exit_code == 0:
                assert self.clinic.knows(name) == []

    def outage(self):
        self.down ^= {door := self.random.choice(DOORS)}
        (self.clinic.disconnect if door in self.down else self.clinic.connect)(door)

    def jump(self):
        offset = self.random.choice([-400, 0, 400]) * 86_400
        self.monkeypatch.setattr(time, "time", lambda: self.real_time() + offset)

    def publish(self, *options):
        if self.run("publish", PEOPLE, *options).exit_code:
            return False
        assert self.excess() == []
        missing = [
            (d, n) for n in self.rows for d in DOORS if self.admits(d, n, n) and d not in self.clinic.knows(n)
        ]
        assert missing == []
        return True

    def restore(self):
        """Backs up the first time. Later it tries the backup out, and then goes back to the newest folder."""
        self.mend()
        for door in self.down:
            self.clinic.connect(door)
        self.down = set()
        self.run("publish", PEOPLE)
        if not self.has_backup:
            self.has_backup = True
            self.clinic.back_up()
            return
        self.clinic.back_up("newest")
        self.clinic.restore()
        self.run("publish", PEOPLE)
        assert self.excess() == []
        self.clinic.restore("newest")
        self.run("publish", PEOPLE, "--accept")


@pytest.mark.parametrize("seed", [1, 2])
def test_no_door_admits_more_than_the_model_unless_status_says_so(clinic, seed, monkeypatch):
    days = Days(clinic, seed, monkeypatch)
    actions = {"hire": 1, "edit": 4, "slip": 2, "mend": 2, "revoke": 1, "forget": 0.5}
    actions |= {"outage": 2, "jump": 1, "publish": 4, "restore": 2}
    for action in days.random.choices([*actions], [*actions.values()], k=STEPS):
        getattr(days, action)()
        if days.random.random() < 0.6:
            days.check()
    assert days.excused, "the days were too quiet to test anything"
