"""Random weeks at a site, compared with an oracle after every command.

The oracle sees access as a set of rights, each a pair such as ("ann", "badge 17") or ("ann", "door lab").
No door gains a right that was not granted, a command that succeeds is true at every door, and nothing is
lost. `make fuzz` runs thousands of seeds; a failure shows its seed and the steps that led to it.
"""

import copy
import csv
import itertools
import random
import shutil
import tempfile
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from functools import partial
from pathlib import Path

import msgspec
import pytest
from hypothesis import settings

from edgesig.bundle.policy import DoorFiles, TemplatePart
from edgesig.durations import DAY
from edgesig.errors import EdgesigError
from edgesig.protocol.admin import Revoke
from edgesig.site import control, editing, erasure, pins, revoking
from edgesig.site.log.query import Timeline
from edgesig.site.model import RosterEntry
from edgesig.site.opening import open_site
from edgesig.site.operations import refresh
from edgesig.site.people import people_named
from edgesig.site.publishing import publish
from edgesig.site.status import site_status
from tests.support.simulation import Killed, Simulation
from tests.support.sites import KEY, add_person
from tests.support.stand_in_door import StandInDoor

DOORS = ("front", "lab")
STEPS = 14
LAST_DAYS = [str(date.today() + timedelta(days)) for days in (10, 100)]
CELLS = {"doors": ["front", "lab", "*"], "until": ["", *LAST_DAYS]}
SEEDS_IN_A_TEST = 10
TESTS = 1 if settings().derandomize else 300
MEMORY = Path("/dev/shm")  # a disk would spend most of the time on flushing


def end_of(last_day):
    return (datetime.fromisoformat(last_day) + timedelta(1)).timestamp() if last_day else None


def days_until(end):
    return {f"day {day}" for day in ("", *LAST_DAYS) if end is None or (day and end_of(day) <= end)}


@dataclass
class Staff:
    """One person, as their managers want them."""

    user: str
    badge: str
    signatures: str
    doors: str = "*"
    until: str = ""
    pin: str | None = None

    def rights(self):
        doors = DOORS if self.doors == "*" else [self.doors]
        credentials = {self.badge and f"badge {self.badge}", self.signatures, self.pin and f"pin {self.pin}"}
        return {
            *(f"door {door}" for door in doors),
            *days_until(end_of(self.until)),
            *filter(None, credentials),
        }


@dataclass
class Oracle:
    """What one copy of the folder should know. A withdrawal is a right, or (person, "all")."""

    staff: dict[str, Staff] = field(default_factory=dict)
    granted: set = field(default_factory=set)  # by any publication that may have been committed
    withdrawn: set = field(default_factory=set)
    published: set = field(default_factory=set)  # what the doors had when a publication last succeeded
    has_old_rows: bool = False  # in which typing the old value again changes nothing

    def wanted(self):
        return {(person, right) for person, own in self.staff.items() for right in own.rights()}


def without(rights, withdrawn):
    return {right for right in rights if right not in withdrawn and (right[0], "all") not in withdrawn}


class Week:
    def __init__(self, seed, root, simulation):
        self.chance, self.world, self.numbers = random.Random(seed), simulation, itertools.count(1000)
        self.root, self.folder, self.key = root, root / "people", root / "site.key"
        self.oracle, self.backup, self.spreadsheet = Oracle(), None, None
        self.backup_sequences, self.backup_wirings = {}, {}
        self.withdrawn_at = {door: set() for door in DOORS}
        self.maybe_withdrawn = set()  # anywhere, by anything
        self.ever_left, self.erased = set(), set()
        self.wirings = {door: {None} for door in DOORS}  # those that may be the latest
        self.locked_down = set()  # doors that have confirmed it, and that nobody has tried to lift since
        self.was_restored = self.is_unreadable = False
        self.steps = []
        self.folder.mkdir()
        self.key.write_text(KEY.to_text())
        (self.folder / "site.toml").write_text('[doors]\nfront = "front"\nlab = "lab"\n')
        (self.folder / "users.csv").write_text("user,badge,doors,until\n")
        simulation.doors = {door: StandInDoor(door, KEY) for door in DOORS}

    def live(self):
        for _ in range(3):
            self.hire()
        assert self.publish(may_fail=False).done
        for step in self.chance.choices(list(WEIGHTS), list(WEIGHTS.values()), k=STEPS):
            self.steps.append(step.__name__)
            step(self)
        self.mend_everything()
        self.check_records()

    # What the doors hold, and the checks on it

    def rights_at(self, door):
        door, rights = self.world.doors[door], set()
        for grant in door.admitted():
            own = {
                f"door {door.name}",
                *days_until(grant.schedule.end),
                *(f"badge {b}" for b in grant.badges),
            }
            if grant.template:
                own.add(msgspec.msgpack.decode(door.parts[grant.template], type=TemplatePart).packed.decode())
            if grant.pin:
                own.add(f"pin {grant.pin.id}")
            rights |= {(grant.name.split()[0], right) for right in own}
        return rights

    def is_locked_down(self, door):
        return bool(self.world.doors[door].tombstones.lockdowns(door))

    def wanted_at(self, door):
        now, rights = self.world.now + self.world.clock_error, set()
        for person, own in self.oracle.staff.items():
            if own.doors in (door, "*") and not (own.until and end_of(own.until) <= now):
                rights |= {(person, right) for right in own.rights() - {f"door {other}" for other in DOORS}}
                rights.add((person, f"door {door}"))
        return rights

    def run(self, command, may_fail=True, syncs=True, accept=False):
        """Gives the command's result, or None if it was refused, killed or met a fault on the way."""
        world, oracle, before = self.world, self.oracle, {door: self.rights_at(door) for door in DOORS}
        blank = [door for door in DOORS if world.doors[door].policy is None]
        faults = ["kill", "kill", "full disk", "lost connection", *[None] * 8] if may_fail else [None]
        world.fault, world.countdown = self.chance.choice(faults), self.chance.randrange(28 if syncs else 3)
        self.steps.append(f"  {command.func.__name__}{command.args[1:]} {world.fault} {world.countdown}")
        result = None
        try:
            result = command()
        except (Killed, EdgesigError, OSError) as error:
            self.steps.append(f"    {error!r}")
        else:
            self.steps.append(f"    {getattr(result, 'faults', '')} {getattr(result, 'problems', '')}")
        has_met_fault, world.fault = world.fault and world.countdown < 0, None
        if has_met_fault and not getattr(result, "done", True):
            result = None
        if syncs and result:
            self.share_withdrawals()
        allowed = oracle.granted if self.is_unreadable else oracle.granted & oracle.wanted()
        for door in DOORS:
            held = self.rights_at(door)
            assert held - before[door] <= without(allowed, oracle.withdrawn), f"{door} gained too much"
            assert held == without(held, self.withdrawn_at[door]), f"{door} admits what was withdrawn"
            assert door not in self.locked_down or self.is_locked_down(door), f"{door} has lost its lockdown"
        if not accept and any(world.doors[door].policy for door in world.offline):
            assert not any(map(self.rights_at, blank)), "a new card was filled unasked"
        return result

    def insist(self, command, syncs=True):
        """As a user does, who runs a command again after it has failed."""
        return self.run(command, syncs=syncs) or self.run(command, may_fail=False, syncs=syncs)

    def share_withdrawals(self):
        places = [
            self.oracle.withdrawn,
            *(self.withdrawn_at[d] for d in DOORS if d not in self.world.offline),
        ]
        for place in places:
            place.update(*places)

    def note_withdrawn(self, *rights):
        self.oracle.withdrawn.update(rights)
        self.share_withdrawals()
        for door in DOORS:
            held = self.rights_at(door)
            assert held == without(held, self.withdrawn_at[door]), f"{door} admits what was withdrawn"

    def check_is_published(self):
        oracle, held = self.oracle, {door: self.rights_at(door) for door in DOORS}
        assert not self.world.offline, "exit 0 with a door down"
        for door in DOORS:
            wanted = self.wanted_at(door)
            unsure = {
                (p, "all") for p, own in oracle.staff.items() if (p, own.signatures) in self.maybe_withdrawn
            }
            assert held[door] <= without(wanted, oracle.withdrawn), f"exit 0, but {door} has too much"
            lacking = without(wanted, self.maybe_withdrawn | unsure) - held[door]
            assert not lacking, f"exit 0, but {door} lacks {lacking}"
            names = {grant.name for grant in self.world.doors[door].admitted()}
            assert names <= {own.user for own in oracle.staff.values()}, f"exit 0, but {door} has an old name"
            path, wiring = self.folder / f"{door}.wiring.toml", self.world.doors[door].files.wiring
            assert wiring in self.wirings[door], f"exit 0, but {door} has lost its wiring"
            assert self.has_met_full_disk() or wiring == (path.read_text() if path.exists() else None)
            self.wirings[door] -= {None} if path.exists() else set()
        replaced = {
            right for right in oracle.published - oracle.wanted() if right[1].startswith(("badge", "ink"))
        }
        self.note_withdrawn(*without(replaced, {(person, "all") for person in self.ever_left}))
        oracle.granted, oracle.published = oracle.wanted(), set().union(*held.values())
        oracle.has_old_rows = False

    def has_met_full_disk(self):
        """Then a file may be behind the database until the next command."""
        return "full disk" in self.steps[-2]

    def check_records(self):
        with open_site(self.folder) as site:
            entries = list(Timeline(site, KEY).entries())
        collected = [entry.attempt for entry in entries if entry.attempt]
        assert len(collected) == len({*collected}), "an entry was collected twice"
        audited = {(entry.door, entry.person) for entry in entries if entry.action == "publish"}
        records = [record for door in self.world.doors.values() for record in door.records.values()]
        for name, door in self.world.doors.items():
            kept = {entry.attempt for entry in door.log if entry.user.split()[0] not in self.erased}
            assert kept <= {*collected}, "a log entry was lost"
            assert {(name, person) for person in door.grants} <= audited, "a grant has no audit entry"
            shared = {record.id for record in records if record.person in door.grants}
            assert self.was_restored or shared <= door.records.keys(), "a door lacks another's record"

    # The folder's files

    def rows(self):
        with (self.folder / "users.csv").open(newline="") as stream:
            return list(csv.DictReader(stream, restval=""))

    def save_rows(self, rows):
        self.spreadsheet = None  # saving that later would rightly undo these rows
        with (self.folder / "users.csv").open("w", newline="") as stream:
            writer = csv.DictWriter(
                stream, {"user": "", "badge": "", "doors": "", "until": "", **(rows[0] if rows else {})}
            )
            writer.writeheader()
            writer.writerows(rows)

    def type_cell(self, person, column, cell, rows=None):
        """Gives what the cell held, or None if they have no row."""
        rows = rows or self.rows()
        for row in (row for row in rows if row["user"].split()[0] == person):
            old, row[column] = row[column], cell
            self.save_rows(rows)
            return old
        return None

    def write_signatures(self, person, user):
        folder = next(self.folder.glob(f"{person} *"), self.folder / user)
        folder.mkdir(exist_ok=True)
        signatures = f"ink {next(self.numbers)}"
        for number in range(3):
            (folder / f"{number}.csv").write_text(signatures + " " * number)
        return signatures

    # Steps

    def someone(self, has_left=False):
        people = [p for p in self.oracle.staff if ((p, "all") in self.maybe_withdrawn) == has_left]
        return self.chance.choice(people) if people else None

    def claim_of(self, person):
        own = self.oracle.staff[person]
        has_badge = (person, f"badge {own.badge}") not in self.maybe_withdrawn
        return self.chance.choice([own.user, own.badge if has_badge else own.user])

    def new_cell(self, person):
        column = self.chance.choice(["user", "badge", "doors", "doors", "until"])
        if column in CELLS:
            return column, self.chance.choice(CELLS[column])
        return column, f"{person} {next(self.numbers)}" if column == "user" else str(next(self.numbers))

    def want(self, person, **cells):
        before = self.oracle.wanted()
        vars(self.oracle.staff[person]).update(cells)
        dropped = before - self.oracle.wanted()
        self.maybe_withdrawn |= {right for right in dropped if not right[1].startswith(("door", "day"))}
        self.steps.append(f"  {person}: {cells}")

    def new_staff(self):
        person = f"p{next(self.numbers)}"
        user, doors = f"{person} first", self.chance.choice(CELLS["doors"])
        return person, Staff(user, str(next(self.numbers)), self.write_signatures(person, user), doors)

    def hire(self):
        person, own = self.new_staff()
        self.save_rows([*self.rows(), {"user": own.user, "badge": own.badge, "doors": own.doors}])
        self.oracle.staff[person] = own
        self.steps.append(f"  {own}")

    def hire_at_the_console(self):
        person, own = self.new_staff()
        assert self.insist(partial(add_person, self.folder, own.user, own.badge, [own.doors]), syncs=False)
        self.oracle.staff[person] = own
        self.read_files()

    def edit_roster(self):
        if (person := self.someone()) and not self.oracle.has_old_rows:
            column, cell = self.new_cell(person)
            if column == "user" and not any(row.get("id") for row in self.rows() if person in row["user"]):
                return  # nothing would show that it is the same person
            if self.type_cell(person, column, cell) not in (None, cell):
                self.want(person, **{column: cell})

    def edit_at_the_console(self):
        def edit(folder, column, cell):
            with open_site(folder) as site:
                refresh(site)
                (known,) = people_named(site, self.oracle.staff[person].user) or people_named(site, cell)
            cells = {"user": known.latest_entry.name, **known.latest_entry.rows[0], column: cell}
            entry = RosterEntry(cells.pop("user"), (cells,))
            return editing.save(folder, editing.Edit(entry, known.id, known.latest_entry))

        if person := self.someone():
            column, cell = self.new_cell(person)
            if self.insist(partial(edit, self.folder, column, cell), syncs=False):
                self.want(person, **{column: cell})

    def read_files(self):
        with open_site(self.folder) as site:
            refresh(site)

    def enrol_again(self):
        if person := self.someone():
            self.want(person, signatures=self.write_signatures(person, self.oracle.staff[person].user))

    def save_an_old_spreadsheet(self):
        if not self.spreadsheet:
            return
        rows, person = self.spreadsheet, self.someone()
        self.save_rows(rows)
        self.oracle.has_old_rows = True
        column, cell = self.new_cell(person)
        if person and self.type_cell(person, column, cell, rows) not in (None, cell):
            self.want(person, **{column: cell})

    def make_a_typing_error(self):
        """It lasts for one publication, and must leave nothing behind."""
        if not (person := self.someone()) or self.oracle.has_old_rows:
            return
        column, cell = self.chance.choice(
            [("until", "01/02/2090"), ("badge", "1.2E+11"), ("doors", "lbb"), ("", "")]
        )
        self.is_unreadable = True  # so the site cannot know what the true cell takes away
        if not column:
            text = (path := self.folder / "site.toml").read_text()
            path.write_text(text + "[")
            self.publish()
            path.write_text(text)
        elif (old := self.type_cell(person, column, cell)) is not None:
            self.publish()
            self.type_cell(person, column, old)
        self.is_unreadable = False

    def publish(self, may_fail=True, accept=False):
        self.oracle.granted |= self.oracle.wanted()
        report = self.run(partial(publish, self.folder, self.key, accept=accept), may_fail, accept=accept)
        if report and report.done:
            self.check_is_published()
            self.spreadsheet = self.spreadsheet or (None if self.has_met_full_disk() else self.rows())
        return report

    def publish_and_accept(self):
        self.publish(accept=True)

    def look_at_the_doors(self):
        report = self.run(partial(site_status, self.folder, self.key))
        for door in DOORS if report and report.done else ():
            assert self.rights_at(door) <= self.wanted_at(door), f"exit 0, but {door} has too much"
        if report and report.done and not self.has_met_full_disk():  # only a publication gives these back
            lost = self.oracle.granted - self.oracle.wanted()
            self.oracle.granted -= {right for right in lost if right[1].startswith(("door", "day", "badge"))}

    def change_pin(self):
        if not (person := self.someone()):
            return
        own = self.oracle.staff[person]
        old, is_removed = (person, f"pin {own.pin}"), own.pin and self.chance.random() < 0.5
        command, days = (pins.remove_pin, []) if is_removed else (pins.draw_pin, [3000])
        if self.insist(partial(command, self.folder, self.claim_of(person), *days), syncs=False):
            self.want(person, pin=None if is_removed else self.world.pins[-1])
            self.oracle.withdrawn.add(old)
            self.oracle.granted.add((person, f"pin {own.pin}"))
            if own.until:  # it ends with their last day, even if that is put off
                self.maybe_withdrawn.add((person, f"pin {own.pin}"))

    def lose_a_badge(self):
        if (person := self.someone()) and (badge := self.oracle.staff[person].badge):
            self.maybe_withdrawn.add(right := (person, f"badge {badge}"))
            if report := self.insist(partial(revoking.report_lost, self.folder, self.key, badge)):
                assert not (report.done and self.world.offline), "exit 0 with a door down"
                self.note_withdrawn(right)

    def may_have_left(self, person):
        self.ever_left.add(person)
        self.maybe_withdrawn |= {(person, "all"), (person, f"pin {self.oracle.staff[person].pin}")}

    def revoke(self):
        if person := self.someone(has_left=self.chance.random() < 0.3):
            self.may_have_left(person)
            if report := self.insist(partial(revoking.revoke, self.folder, self.key, self.claim_of(person))):
                assert not (report.done and self.world.offline), "exit 0 with a door down"
                self.note_withdrawn((person, "all"), (person, f"pin {self.oracle.staff[person].pin}"))

    def revoke_at_a_door(self):
        if not (person := self.someone()):
            return
        door = self.world.doors[self.chance.choice(DOORS)]
        held = [grant for grant in door.grants.values() if grant.name.startswith(person)]
        self.may_have_left(person)
        self.steps.append(f"  {person} at {door.name}")
        door.answer(Revoke(held[0].name if held else self.claim_of(person)))
        self.withdrawn_at[door.name].add((person, "all"))
        if not held:  # the site must hear of it while the claim is still theirs
            self.world.offline.discard(door.name)
            self.insist(partial(site_status, self.folder, self.key))

    def admit_again(self):
        if (person := self.someone(has_left=True)) and person not in self.erased:
            claim = self.oracle.staff[person].user
            report = self.insist(
                partial(revoking.admit_again, self.folder, self.key, claim, same_person=True)
            )
            if report and report.done and all(answer.changed for answer in report.answers.values()):
                copies = [self.oracle, *filter(None, [self.backup])]
                for place in (
                    self.maybe_withdrawn,
                    *self.withdrawn_at.values(),
                    *(c.withdrawn for c in copies),
                ):
                    place.discard((person, "all"))

    def erase(self):
        def forget(folder, claim):
            return erasure.erase(erasure.plan_erasure(folder, self.key, claim))

        if person := self.someone(has_left=self.chance.random() < 0.3):
            self.may_have_left(person)
            self.erased.add(person)
            if self.insist(partial(forget, self.folder, self.oracle.staff[person].user)):
                self.note_withdrawn((person, "all"))
                del self.oracle.staff[person]
                assert not [*self.folder.glob(f"{person} *")] and person not in str(self.rows())

    def lock_down_or_lift(self):
        door = self.chance.choice(DOORS)
        is_lift = self.is_locked_down(door) and self.chance.random() < 0.5
        self.locked_down -= {door} if is_lift else set()
        command = control.lift_lockdown if is_lift else control.lock_down
        report = self.run(partial(command, self.folder, self.key, [door], None))
        if report and report.done:
            assert self.is_locked_down(door) != is_lift, f"exit 0, but {door} has not heard"
            self.locked_down |= set() if is_lift else {door}

    def sign(self):
        door = self.world.doors[self.chance.choice(DOORS)]
        for grant in door.admitted():
            door.note_match(grant)

    def change_wiring(self):
        door, text = self.chance.choice(DOORS), f"# wiring {next(self.numbers)}\n"
        if self.chance.random() < 0.5:
            (self.folder / f"{door}.wiring.toml").write_text(text)
            self.wirings[door] = {text}
        else:
            self.world.doors[door].files = DoorFiles(wiring=text)
            self.wirings[door].add(text)
        self.steps.append(f"  {door} {text!r} {self.wirings[door]}")

    def change_the_network(self):
        self.world.offline ^= {self.chance.choice(DOORS)}
        self.steps.append(f"  offline: {self.world.offline}")

    def fill_or_free_a_card(self):
        self.world.doors[self.chance.choice(DOORS)].is_full ^= True

    def replace_a_card(self):
        door = self.chance.choice(DOORS)
        self.world.doors[door], self.withdrawn_at[door] = StandInDoor(door, KEY), set()
        self.locked_down.discard(door)
        self.steps.append(f"  {door}")

    def hide_or_find_the_key(self):
        self.key.unlink() if self.key.exists() else self.key.write_text(KEY.to_text())

    def change_the_date(self):
        self.world.now += self.chance.choice([0, 20]) * DAY
        self.world.clock_error = self.chance.choice([0, -5, -400, 400]) * DAY

    def back_up_or_restore(self):
        """By plain copying, so the folder cannot tell that it is old."""
        kept = self.root / "copies" / "people"
        if self.backup is None:
            self.read_files()
            shutil.copytree(self.folder, kept)
            self.backup = copy.deepcopy(self.oracle)
            self.backup_sequences = {door: self.world.doors[door].sequence for door in DOORS}
            self.backup_wirings = copy.deepcopy(self.wirings)
            return
        shutil.rmtree(self.folder)
        shutil.copytree(kept, self.folder)
        self.oracle, self.spreadsheet, self.was_restored = copy.deepcopy(self.backup), None, True
        self.oracle.published = set()
        self.maybe_withdrawn |= {(person, "all") for person in self.ever_left}
        for door in DOORS:
            self.wirings[door] |= {*self.backup_wirings[door], self.world.doors[door].files.wiring}
        later = [
            door for door in DOORS if self.world.doors[door].sequence not in (0, self.backup_sequences[door])
        ]
        before = {door: self.rights_at(door) for door in later}
        self.publish()
        for door in later:
            assert self.rights_at(door) <= before[door], f"an older copy gave {door} something back"

    def mend_everything(self):
        self.steps.append("mend_everything")
        self.world.offline, self.world.clock_error = set(), 0
        self.key.write_text(KEY.to_text())
        for door in self.world.doors.values():
            door.is_full = False
        for _ in range(3):  # what the doors report may call for new credentials, or for another --accept
            if self.publish(may_fail=False, accept=True).done:
                return
            for person, own in self.oracle.staff.items():
                if (person, f"badge {own.badge}") in self.maybe_withdrawn:
                    self.type_cell(person, "badge", badge := str(next(self.numbers)))
                    self.want(person, badge=badge)
                if (person, own.signatures) in self.maybe_withdrawn:
                    self.want(person, signatures=self.write_signatures(person, own.user))
        raise AssertionError("the site cannot be published again")


WEIGHTS = {
    Week.hire: 2,
    Week.hire_at_the_console: 1,
    Week.edit_roster: 7,
    Week.edit_at_the_console: 3,
    Week.enrol_again: 1,
    Week.save_an_old_spreadsheet: 3,
    Week.make_a_typing_error: 1,
    Week.publish: 7,
    Week.publish_and_accept: 2,
    Week.look_at_the_doors: 2,
    Week.change_pin: 2,
    Week.lose_a_badge: 1,
    Week.revoke: 2,
    Week.revoke_at_a_door: 1,
    Week.admit_again: 3,
    Week.erase: 1,
    Week.lock_down_or_lift: 3,
    Week.sign: 2,
    Week.change_wiring: 2,
    Week.change_the_network: 3,
    Week.fill_or_free_a_card: 1,
    Week.replace_a_card: 1,
    Week.hide_or_find_the_key: 1,
    Week.change_the_date: 1,
    Week.back_up_or_restore: 5,
}


def live_a_week(seed):
    place = MEMORY if MEMORY.is_dir() else None
    with pytest.MonkeyPatch.context() as patch, tempfile.TemporaryDirectory(dir=place) as root:
        week = Week(seed, Path(root), Simulation(patch))
        try:
            week.live()
        except Exception as error:
            error.add_note("\n".join([f"seed {seed}", *week.steps]))
            raise


@pytest.mark.parametrize("first", range(0, TESTS * SEEDS_IN_A_TEST, SEEDS_IN_A_TEST))
def test_the_doors_follow_the_oracle(first):
    for seed in range(first, first + SEEDS_IN_A_TEST):
        live_a_week(seed)
