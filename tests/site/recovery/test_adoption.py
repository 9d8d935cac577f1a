import json
import resource
import shutil
import subprocess
from pathlib import Path

import pytest

from edgesig.demo.generated import GeneratedWriter, write_enrolment_folder
from edgesig.demo.kiosk import wait_until
from edgesig.protocol.admin import Adopt, Adopted, Learnt, Status
from edgesig.protocol.client import Client
from edgesig.protocol.errors import NotEnrolled
from edgesig.protocol.verifier import VerifyPin
from edgesig.site import doors
from edgesig.site.recovery import adoption, sealing
from edgesig.site.settings import read_settings
from tests.support.kiosks import LoopbackSsh, run

PASSPHRASE = "five plain words will do\n"
WIRING = '[[reader]]\nkind = "wiegand"\nd0 = 23\nd1 = 24\n[relay]\nline = 17\nactive = "high"\n'
SEEDS = {"alice": 1, "00417": 1, "bob": 2}

pytestmark = pytest.mark.usefixtures("quick_passphrases")


def host_of(kiosk):
    return f"unix:{kiosk.socket}"


def adopt(name, kiosk, *options, folder="people", **expected):
    return run("adopt", name, host_of(kiosk), folder, *options, **expected).output


def admits(kiosk, user, number=10):
    try:
        return kiosk.submit(user, GeneratedWriter(SEEDS[user]).genuine(number)) == "match"
    except NotEnrolled:
        return False


def learnt_at(kiosk):
    return {ink.attempt for reply in kiosk.follow(Learnt()) for ink in reply.inks if ink.in_use}


def test_a_new_site_through_ssh(new_kiosk, ssh):
    kiosk = new_kiosk()
    ssh.add("pi@front", kiosk)
    shown = kiosk.ask(Status()).fingerprint
    adopt_front = ["adopt", "Front", "pi@front", "people"]

    assert "not a fingerprint" in run(*adopt_front, "--fingerprint", shown[:4], exit_code=3).output
    refusal = run(*adopt_front, "--fingerprint", "0" * 16, exit_code=3).output
    assert "its fingerprint is not" in refusal and shown not in refusal
    assert kiosk.ask(Status()).owner is None
    assert not Path("people").exists() and not Path("config").exists()

    run(*adopt_front, input=f" {shown.upper().replace('-', ' ')}\n")
    assert read_settings(Path("people")).doors == {"front": "pi@front"}
    write_enrolment_folder(Path("people"), {"alice": 1})
    run("publish", "people")
    kiosk.restart()
    assert admits(kiosk, "alice")


@pytest.mark.system
def test_ssh_takes_a_new_cards_host_key_only_once_the_old_is_forgotten(
    people, new_kiosk, tmp_path, monkeypatch
):
    kiosk = new_kiosk()
    with LoopbackSsh(tmp_path / "ssh", monkeypatch) as ssh:
        ssh.add("front", kiosk)
        known_hosts = ssh.folder / "known_hosts"
        known_hosts.write_text(f"kiosk {(ssh.folder / 'user_key.pub').read_text()}")
        command = ["adopt", "front", "front", "people", "--fingerprint", kiosk.ask(Status()).fingerprint]

        assert "ssh-keygen -R" in run(*command, exit_code=3).output
        subprocess.run(["ssh-keygen", "-R", "kiosk", "-f", known_hosts], check=True)
        run(*command)
    assert admits(kiosk, "alice")


def test_what_would_leave_a_door_astray_is_refused(people, new_kiosk):
    front, spare = new_kiosk(), new_kiosk()
    adopt("front", front)
    adopt("front", front)

    assert "setup --disown" in adopt("front", front, "--key", "rival.key", folder="rival", exit_code=3)
    assert "does not know" in adopt("lab", front, folder="peple", exit_code=3)
    assert "given twice" in adopt("lab", front, exit_code=3)
    alias = ["adopt", "lab", f"unix:{front.admin_socket}", "people"]
    assert "already the door 'front'" in run(*alias, exit_code=3).output
    assert "is alive" in adopt("front", spare, exit_code=3)
    assert "could not name" in adopt("all", spare, exit_code=3)
    assert "no such key" in adopt("lab", spare, "--key", "typo.key", exit_code=3)

    assert spare.ask(Status()).owner is None and admits(front, "alice")
    assert read_settings(people).doors == {"front": host_of(front)}
    assert not any(map(Path.exists, map(Path, ["rival", "rival.key", "typo.key"])))


def test_a_retired_doors_kiosk_can_be_another(people, new_kiosk):
    adopt("front", kiosk := new_kiosk())
    run("retire", "front", "people")
    adopt("side", kiosk)
    assert admits(kiosk, "alice")


def test_repeating_the_kiosks_public_keys_is_not_enough(people, new_kiosk, monkeypatch):
    kiosk, ask = new_kiosk(), Client.ask
    monkeypatch.setattr(
        Client, "ask", lambda self, call: Adopted("") if type(call) is Adopt else ask(self, call)
    )
    assert "does not hold" in adopt("front", kiosk, exit_code=3)
    assert not read_settings(people).doors


def test_a_dead_door_comes_back_whole(people, new_kiosk):
    dead = new_kiosk(lockout_failures=3)
    (dead.folder / "door.toml").write_text(WIRING)
    adopt("front", dead)
    pin = json.loads(run("pin", "alice", "people", "--json").stdout)["pin"]
    run("revoke", "bob", "--site", "people")
    run("publish", "people")
    assert all(admits(dead, "alice", number) for number in range(10, 14))
    learnt = wait_until(lambda: learnt_at(dead))
    run("publish", "people")
    dead.kill()

    card = new_kiosk()
    (people / "front.settings.toml").write_text(
        (people / "front.settings.toml").read_text().replace(dead.pad.spec, card.pad.spec)
    )
    assert "does not answer" in adopt("front", card)

    assert (
        "lockout_failures = 3" in card.config.read_text() and str(dead.state) not in card.config.read_text()
    )
    assert (card.folder / "door.toml").read_text() == WIRING
    assert learnt <= learnt_at(card)
    assert card.ask(VerifyPin("alice", pin)).state == "match"
    assert admits(card, "00417", 20) and not admits(card, "bob")
    assert run("log", "--site", "people").output.count(" match") >= 5


def test_settings_and_wiring_follow_an_edit_on_either_side(people, new_kiosk):
    kiosk = new_kiosk()
    adopt("front", kiosk)
    ours, theirs = people / "front.wiring.toml", kiosk.folder / "door.toml"

    ours.write_bytes(WIRING.replace("\n", "\r\n").encode("utf-8-sig"))
    run("publish", "people")
    assert theirs.read_text() == WIRING

    theirs.write_text(moved := WIRING.replace("17", "18"))
    run("publish", "people")
    assert ours.read_text() == moved

    ours.write_text(WIRING.replace("high", "hihg"))
    assert "front.wiring.toml: relay.active" in run("publish", "people", exit_code=3).output
    assert theirs.read_text() == moved

    ours.write_text("")
    assert "it is empty" in run("publish", "people", exit_code=3).output
    assert theirs.read_text() == moved

    ours.write_text(WIRING)
    theirs.write_text(again := WIRING.replace("17", "19"))
    assert "changed both" in run("publish", "people", exit_code=3).output
    ours.unlink()
    run("publish", "people")
    assert ours.read_text() == theirs.read_text() == again

    with (people / "front.settings.toml").open("a") as settings:
        settings.write("lockout_failure = 3\n")
    assert "did you mean lockout_failures" in run("publish", "people", exit_code=3).output


def test_a_stolen_key_is_replaced(people, new_kiosk):
    kiosk = new_kiosk()
    adopt("front", kiosk)
    run("revoke", "bob", "--site", "people")
    before = kiosk.ask(Status()).owner
    kiosk.stop()
    (kiosk.state / "key.kiosk").unlink()
    kiosk.start()

    assert "name a new file" in adopt("front", kiosk, "--new-key", exit_code=3)
    adopt("front", kiosk, "--key", "new.key", "--new-key")

    assert kiosk.ask(Status()).owner not in (None, before)
    assert admits(kiosk, "alice") and not admits(kiosk, "bob")
    assert "another site" in run("backup", "people", "site.backup", input=PASSPHRASE, exit_code=3).output


def lose_the_workstation_and_restore():
    shutil.rmtree("people")
    shutil.rmtree("config")
    run("restore", "site.backup", "people", input=PASSPHRASE)


def test_the_latest_backup_needs_no_confirming(people, new_kiosk):
    adopt("front", kiosk := new_kiosk())
    run("backup", "people", "site.backup", input=PASSPHRASE)
    lose_the_workstation_and_restore()
    run("publish", "people")
    assert admits(kiosk, "bob")


def test_an_older_backup_brings_back_no_leaver_badge_or_pin(people, new_kiosk):
    adopt("front", kiosk := new_kiosk())
    pin = json.loads(run("pin", "alice", "people", "--json").stdout)["pin"]
    run("publish", "people")
    run("backup", "people", "site.backup", input=PASSPHRASE)
    run("revoke", "bob", "--site", "people")
    run("pin", "alice", "people", "--remove")
    (people / "users.csv").write_text("user,badge\nalice,00555\n")
    run("publish", "people")

    lose_the_workstation_and_restore()
    assert "--accept" in run("publish", "people", exit_code=3).output

    assert not admits(kiosk, "00417") and not admits(kiosk, "bob")
    assert kiosk.ask(VerifyPin("alice", pin)).state == "no_match"
    run("publish", "people", "--accept")
    assert not admits(kiosk, "bob")


def test_one_box_is_sealed_and_trusts_no_backup_by_itself(people, new_kiosk, tmp_path):
    dead, shop = new_kiosk(), {"folder": "shop.sealed", "input": PASSPHRASE}
    adopt("shop", dead, **shop)
    with sealing.opened(Path("shop.sealed"), PASSPHRASE) as (folder, key_path):
        secrets = [key_path.read_bytes().split(b":")[-1], next((people / "bob").iterdir()).read_bytes()[-60:]]
        for user in "alice", "bob":
            shutil.move(people / user, folder)
    run("publish", "shop.sealed", input=PASSPHRASE)
    assert admits(dead, "bob") and dead.ask(Status()).bundle.method == "fused"
    files = [
        path.read_bytes() for root in (tmp_path, dead.folder) for path in root.rglob("*") if path.is_file()
    ]
    assert not any(secret in content for secret in secrets for content in files)

    run("backup", "shop.sealed", "shop.backup", input=2 * PASSPHRASE)
    run("revoke", "bob", "--site", "shop.sealed", input=PASSPHRASE)
    dead.kill()
    Path("shop.sealed").unlink()
    run("restore", "shop.backup", "shop.sealed", input=PASSPHRASE)
    card = new_kiosk()

    assert "bob" in adopt("shop", card, exit_code=3, **shop)
    assert card.ask(Status()).bundle is None or card.ask(Status()).bundle.users == 0
    run("revoke", "bob", "--site", "shop.sealed", input=PASSPHRASE)
    run("publish", "shop.sealed", "--accept", input=PASSPHRASE)
    assert admits(card, "alice") and not admits(card, "bob")


def test_a_plain_site_on_the_kiosk_itself_needs_a_stick(new_kiosk, tmp_path, monkeypatch):
    kiosk, stick = new_kiosk(), tmp_path / "media/stick"
    monkeypatch.setattr(doors, "admin_socket", lambda _: kiosk.admin_socket)
    monkeypatch.setattr(adoption, "STICKS", [stick.parent])
    on_stick = ["adopt", "shop", "local", stick / "people", "--key", stick / "site.key"]

    assert "readable on this kiosk" in run(*on_stick, exit_code=3).output
    monkeypatch.setattr(Path, "is_mount", lambda path: path == stick)
    assert "readable on this kiosk" in run(*on_stick[:4], exit_code=3).output
    run(*on_stick)
    assert kiosk.ask(Status()).owner
    assert "--disown" in run("adopt", "shop", "local", "shop.sealed", input=PASSPHRASE, exit_code=3).output
    assert not Path("shop.sealed").exists()


def test_wiring_that_was_changed_on_the_kiosk_outlasts_its_card(people, new_kiosk):
    adopt("front", dead := new_kiosk())
    (dead.folder / "door.toml").write_text(WIRING)
    run("status", "--site", "people")
    dead.kill()
    card = new_kiosk()
    settings = people / "front.settings.toml"
    settings.write_text(settings.read_text().replace(dead.pad.spec, card.pad.spec))
    adopt("front", card)
    assert (card.folder / "door.toml").read_text() == WIRING


def test_wiring_that_a_full_card_refuses_is_whole_there_and_follows_later(people, new_kiosk):
    adopt("front", kiosk := new_kiosk())
    ours, theirs = people / "front.wiring.toml", kiosk.folder / "door.toml"
    ours.write_text(WIRING)
    run("publish", "people")
    ours.write_text(longer := "# moved to the other side\n" * 200 + WIRING.replace("17", "18"))
    limits = resource.prlimit(kiosk.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(kiosk.process.pid, resource.RLIMIT_FSIZE, (1024, limits[1]))
    run("publish", "people", exit_code=3)
    assert (ours.read_text(), theirs.read_text()) == (longer, WIRING)
    resource.prlimit(kiosk.process.pid, resource.RLIMIT_FSIZE, limits)
    kiosk.restart()
    run("publish", "people")
    assert ours.read_text() == theirs.read_text() == longer
