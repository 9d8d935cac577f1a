"""Runs a door and a site by the manual of 0.2.0, and then follows the changelog's steps for upgrading both.

It is too slow for `.ci/run`. Run it before a release, with `make test-upgrade`.
"""

import json
import shutil
from base64 import b64decode
from datetime import date, timedelta
from types import SimpleNamespace

import pytest

from edgesig.bundle.keys import load_site_key
from edgesig.demo.generated import write_enrolment_folder
from edgesig.names import first_person_id
from edgesig.protocol.records import RecordKind
from edgesig.site.learning import kept_by_site
from edgesig.site.opening import open_site
from tests.kiosk.door import GUEST, NO_MATCH, WRITERS, fingerprint_in
from tests.kiosk.lock import DOOR_TOML
from tests.kiosk.roots import VERSION
from tests.kiosk.workstation import LOGIN

pytestmark = pytest.mark.timeout(0)  # the machine has its own patience

# Alice signs, Bob gets locked, Carol is revoked, and Dana has only a PIN.
BADGES = {"alice": "8106606", "bob": "8106607", "carol": "8106608", "dana": "8106609"}
LAST_DAY = date.today() + timedelta(days=10)
ROSTER = f"""\
user,badge,doors,until
alice,{BADGES["alice"]},front,{LAST_DAY}
bob,{BADGES["bob"]},front,
carol,{BADGES["carol"]},front,
dana,{BADGES["dana"]},front,
"""
CHIP = 'chip = "/dev/gpiochip1"\n'  # release 0.2.0 does not find a Pi's header by itself
LOCKOUT = "lockout_failures = 3\nlockout_seconds = 86400\nlockout_max_seconds = 86400\n"
PASSPHRASE = "correct horse battery\n"
COLLECTED, UNCOLLECTED = 1001, 1002  # two of Alice's signatures, from before and after the last contact


@pytest.fixture(scope="module")
def old():
    """What the tests of release 0.2.0 note down for the later ones."""
    return SimpleNamespace()


def json_in(output):
    """A command's notes come before or after it."""
    return json.JSONDecoder().raw_decode(output, output.index("{"))[0]


def ask(door, method):
    """The first reply of an admin method. The commands do not show all that a door holds."""
    replies = door.run(f"python3 {GUEST}/call.py /run/edgesig/verifier.sock.admin io.edgesig.Admin.{method}")
    return json.loads(replies.splitlines()[0])["parameters"]


def at_door(door):
    status = door.status()
    return {
        "identity": {name: status[name] for name in ("fingerprint", "owner", "receipt_key")},
        "locks": [{"user": lock["user"], "failures": lock["failures"]} for lock in status["locks"]],
        "revoked": status["revoked"],
        "people": {person["user"]: person for person in ask(door, "People")["people"]},
        "learnt": ask(door, "Learnt")["inks"],
        "log": ask(door, "Log")["entries"],
    }


def at_site(door, workstation, folder="people"):
    """With the door out of reach, so that it cannot give back what the site has lost."""
    door.run("systemctl stop ssh")
    people = json_in(workstation.run(door, f"people {folder} --json"))["people"]
    status, output = workstation.attempt(door, f"log --site {folder} --json")
    door.run("systemctl start ssh")
    log = json_in(output)
    assert status == 3 and log["failed"] and not log["gaps"], output
    # By number, since the guest's clock is often set back. The site's own entries have none.
    entries = sorted(log["kiosks"]["front"]["entries"], key=lambda entry: entry["number"])
    return {
        # Release 0.2.0 shows no badge for someone who is revoked, and later ones do.
        "people": [person | {"badges": []} if person["state"] == "revoked" else person for person in people],
        "log": [entry for entry in entries if entry["number"]],
        "changes": [entry for entry in entries if not entry["number"]],
        "learnt": learnt_at_site(workstation, workstation.folder / folder),
    }


def learnt_at_site(workstation, folder):
    """Alice's learnt signatures. Only a sync gives them out, so this reads them where they are stored."""
    if workstation.release:
        inks = json.loads((folder / "alice/learnt/learnt.json").read_text())["inks"]
        return [{"id": ink["id"], "ink": b64decode(ink["ink"])} for ink in inks]
    (key_path,) = workstation.folder.glob(".config/edgesig/*.key")
    with open_site(folder) as site:
        records = kept_by_site(site, load_site_key(key_path), RecordKind.LEARNT, first_person_id("alice"))
    return [{"id": record.id, "ink": record.data} for record in records]


def assert_kept(before, after, where="everything"):
    """A later release may add fields to a record, and records to a list."""
    if isinstance(before, dict):
        for name, value in before.items():
            assert_kept(value, after[name], f"{where}.{name}")
    elif isinstance(before, list) and before and isinstance(before[0], dict):
        assert len(after) >= len(before), where
        for index, (old_item, new_item) in enumerate(zip(before, after, strict=False)):
            assert_kept(old_item, new_item, f"{where}[{index}]")
    else:
        assert after == before, where


def last_attempt(door):
    entry = [each for each in ask(door, "Log")["entries"] if each["action"] != "door"][-1]
    return entry["user"], entry["outcome"], entry["reason"]


def check_who_gets_in(door, lock, pin):
    for number in (COLLECTED, UNCOLLECTED):
        assert lock.visit("alice", BADGES["alice"], number=number) == "Stayed locked"
        assert last_attempt(door) == ("alice", "no_match", "replay")
    lock.opens("alice", BADGES["alice"])
    lock.opens("dana", BADGES["dana"], pin=pin)
    assert lock.visit("bob", BADGES["bob"]) == "No prompt"
    assert last_attempt(door) == ("bob", "locked", None)
    assert lock.visit("carol", BADGES["carol"]) == "No prompt"
    assert last_attempt(door) == ("carol", "not_enrolled", "revoked")


def test_a_door_is_installed_and_adopted_by_the_old_manual(door, workstation):
    door.boot_new_card("0.2.0")
    shown = door.run("SUDO_USER=pi apt-get install -y ./0.2.0.deb")
    door.run("echo 'pi ALL=(root) NOPASSWD: /usr/bin/edgesig relay' > /etc/sudoers.d/edgesig")
    workstation.release = "0.2.0"
    workstation.run(door, f"adopt front {LOGIN} people --fingerprint {fingerprint_in(shown)}")


def test_its_people_are_published(door, workstation, old):
    people = workstation.folder / "people"
    workstation.run(door, f"enroll alice people --kiosk {LOGIN}", signer="alice")
    write_enrolment_folder(people, {user: WRITERS[user] for user in ("bob", "carol")})
    (people / "users.csv").write_text(ROSTER)
    (people / "front.settings.toml").write_text(LOCKOUT)
    old.pin = json_in(workstation.run(door, "pin dana people --json"))["pin"]
    workstation.run(door, "publish people")


def test_it_is_wired_and_used(door, workstation, lock, old):
    lock.plug()
    door.run("mkdir -p /boot/firmware; echo '[pi5]' > /boot/firmware/config.txt")  # as on a Pi
    door.run("cat > /etc/edgesig/door.toml", CHIP + DOOR_TOML)
    lock.opens("alice", BADGES["alice"], number=COLLECTED)
    lock.opens("dana", BADGES["dana"], pin=old.pin)
    assert [door.verify("bob", "forged") for _ in range(3)] == [NO_MATCH] * 3
    workstation.run(door, "revoke carol --site people")
    workstation.run(door, "publish people")


def test_the_old_release_holds_all_that_the_upgrade_must_keep(door, workstation, lock, old):
    workstation.run(door, "backup people site.backup", stdin=PASSPHRASE)  # the changelog's first step
    old.site = at_site(door, workstation)
    lock.opens("alice", BADGES["alice"], number=UNCOLLECTED)
    door.machine.wait_for("edgesig log -n 1 | grep never_opened")
    old.door = at_door(door)

    assert door.status()["version"] == "0.2.0"
    assert (old.door["locks"], old.door["revoked"]) == ([{"user": "bob", "failures": 3}], ["carol"])
    assert old.door["people"]["alice"]["valid_until"] and old.door["people"]["dana"]["pin"]
    assert (len(old.site["learnt"]), len(old.door["learnt"])) == (1, 2)
    assert [person["state"] for person in old.site["people"]] == ["active", "active", "revoked", "active"]
    assert "unlocked" in [entry["outcome"] for entry in old.site["log"]]
    assert door.failing_subjects() == {}


def test_a_workstation_that_is_upgraded_first_leaves_the_door_as_it_is(door, workstation, old):
    shutil.copytree(workstation.folder / "people", workstation.folder / "early")
    workstation.release = None
    sequence = door.status()["sequence"]
    status, output = workstation.attempt(door, "publish early")
    assert status == 3 and "must be upgraded" in output, output
    assert door.status()["sequence"] == sequence
    assert at_door(door) == old.door


def test_the_package_upgrades_the_door_and_nothing_is_lost(door, lock, old):
    shown = door.run("SUDO_USER=pi apt-get install -y ./edgesig.deb")
    assert door.status()["version"] == VERSION
    assert_kept(old.door, at_door(door))
    assert door.run("cat /etc/edgesig/door.toml") == (CHIP + DOOR_TOML).strip()
    assert "sudo reboot" in shown
    lock.opens("alice", BADGES["alice"])


def test_after_the_reboot_it_admits_the_same_people_by_its_old_bundle(door, lock, old):
    door.run("sed -i '/^chip = /d' /etc/edgesig/door.toml")  # as the changelog asks on a Pi
    door.restart_after("systemctl reboot")
    lock.plug()
    check_who_gets_in(door, lock, old.pin)
    assert door.failing_subjects() == {}


def test_the_new_workstation_finds_all_of_the_site(door, workstation, old):
    assert_kept(old.site, at_site(door, workstation))


def test_the_first_publish_loses_nothing_and_collects_the_rest(door, workstation, old):
    sequence = door.status()["sequence"]
    workstation.run(door, "publish people")
    alarms = workstation.run(door, "acknowledge --site people")
    assert "a copy of a signature" in alarms and "carol, who has left" in alarms and "log" not in alarms
    workstation.run(door, "status --site people")
    assert door.status()["sequence"] > sequence
    assert_kept(old.door, at_door(door))

    site = at_site(door, workstation)
    assert_kept(old.site, site)
    with_ink = {learnt["id"] for learnt in site["learnt"] if learnt["ink"]}
    assert {learnt["attempt"] for learnt in old.door["learnt"]} <= with_ink
    numbers = [entry["number"] for entry in site["log"]]
    assert numbers == [*range(1, len(numbers) + 1)] and len(numbers) > len(old.door["log"])
    assert (workstation.folder / "people/front.wiring.toml").read_text() == DOOR_TOML


def test_it_admits_the_same_people_by_the_new_bundle(door, lock, old):
    check_who_gets_in(door, lock, old.pin)
    # By now four people have been admitted since the reboot, and none has gone through.
    assert door.failing_subjects().keys() == {"lock"} and "may be stuck" in door.failing_subjects()["lock"]


def test_the_backup_from_before_the_upgrade_restores(door, workstation, old):
    workstation.run(door, "restore site.backup restored", stdin=PASSPHRASE)
    assert_kept(old.site, at_site(door, workstation, "restored"))


def test_the_end_date_still_ends_access(door, lock):
    door.run(f"date -s {LAST_DAY + timedelta(days=2)}")
    assert lock.visit("alice", BADGES["alice"]) == "No prompt"
    assert last_attempt(door) == ("alice", "not_enrolled", "expired")
