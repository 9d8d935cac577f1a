"""Real daemons on what earlier releases stored, and on what later ones may."""

import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from itertools import pairwise

import msgspec
import pytest
from click.testing import CliRunner

from edgesig.bundle import layout
from edgesig.bundle.contents import recipe_part
from edgesig.bundle.keys import load_site_key
from edgesig.bundle.policy import Part
from edgesig.bundle.reader import OpenBundle
from edgesig.bundle.writer import write_bundle
from edgesig.cli.main import cli
from edgesig.daemon.config import DaemonSettings
from edgesig.daemon.state import schema
from edgesig.daemon.state.store import Store
from edgesig.demo.generated import GeneratedWriter
from edgesig.formats.signatures import read_signature
from edgesig.protocol import chain
from edgesig.protocol.admin import Forget, Learnt, Log, Records, Status, Summary, Tally, Unlock
from edgesig.protocol.verifier import VerifyPin
from tests.support.data import ROOT
from tests.support.signers import ODD_NAME, SEEDS, failures, log_of, refusal

FIXTURES = ROOT / "tests/fixtures"
RELEASED = FIXTURES / "bundles/v1"


def stored_state(tmp_path, version=1):
    return shutil.copytree(FIXTURES / f"state/v{version}", tmp_path / "state")


def dump(state):
    with closing(sqlite3.connect(state / "state.db")) as db:
        return [*db.execute("PRAGMA user_version"), *db.iterdump()]


def test_every_released_bundle_admits_its_owner(start_door):
    door = start_door(None, RELEASED / "site.key.front.kiosk")
    bundles = {}
    for path in RELEASED.glob("*.bundle"):
        with OpenBundle(path, load_site_key(RELEASED / "site.key")) as bundle:
            bundles[bundle.sequence] = path
    genuine, stranger = (read_signature(RELEASED / f"{name}.csv") for name in ("genuine", "stranger"))
    for _, path in sorted(bundles.items()):
        door.install(path)
        assert door.submit("007", stranger) == "no_match"
        door.ask(Unlock())
        door.submit("007", genuine)
        entry = log_of(door, limit=1)[0]
        assert entry["outcome"] == "match" or entry["reason"] == "replay", path.name  # from the second on
    assert len(bundles) == 8 and "match" in [entry["outcome"] for entry in log_of(door)]


@pytest.mark.parametrize("version", range(1, schema.VERSION + 1))
def test_the_state_of_every_version_serves(start_door, signers, tmp_path, version):
    door = start_door(state=stored_state(tmp_path, version), log_days=10**6)
    status = door.ask(Status())
    assert (status.problems, status.revoked, status.erased) == ([], ["bob"], 1)
    assert (status.formats.bundle, status.formats.state) == (layout.VERSION, schema.VERSION)
    assert door.ask(Summary()).users == [Tally("alice", 6, 5)]
    (page,) = door.follow(Log(after=0))
    assert [entry.action for entry in page.entries] == ["verify_ink"] * 6 + ["revoke", "forget"]
    assert all(map(chain.is_intact, page.entries))
    assert refusal(door.submit, "alice", signers.genuine("alice")).name == "Locked"


@pytest.mark.parametrize("version", range(3, schema.VERSION + 1))
def test_the_installed_policy_of_every_version_serves(start_door, tmp_path, version):
    (tmp_path / "key").write_text(load_site_key(RELEASED / "site.key").kiosk_key().to_text())
    door = start_door(None, tmp_path / "key", state=stored_state(tmp_path, version))
    assert door.submit(ODD_NAME, GeneratedWriter(SEEDS[ODD_NAME]).genuine(5)) == "match"


def test_the_released_replay_history_still_catches_its_copies(start_door, signers, tmp_path):
    """The released daemon accepted this very signature at its pad."""
    door, alice = start_door(state=stored_state(tmp_path, "1-history")), signers.writers["alice"]
    assert [door.sign("alice", alice.genuine(number)) for number in (5, 6)] == ["no_match", "match"]
    assert log_of(door, limit=2)[0]["reason"] == "replay"


def test_all_that_a_released_kiosk_had_installed_and_learnt_is_kept(start_door, tmp_path):
    """0.2.0 wrote this state. Alice matched three times, of which one was unlearnt, and was refused three
    times, with an unlock before the last. Bob was revoked and left out. The badge 099 was revoked while it
    was nobody's, and dee got it later.
    """
    state = stored_state(tmp_path, "2-installed")
    before = {path: path.read_bytes() for path in [state / "bundle", *state.glob("ledger/[ds]*")]}
    door = start_door(None, None, state=state, log_days=10**6)
    assert {path: path.read_bytes() for path in before} == before  # for the way back
    inks = [each for page in door.follow(Learnt("0042", ink=True)) for each in page.inks]
    assert [(each.state, bool(each.ink)) for each in inks[:3]] == [*[("learnt", True)] * 2, ("undone", False)]
    records = [record for page in door.follow(Records()) for record in page.records]
    assert sorted(record.ended for record in records if record.kind == "failure") == [False, True, True]
    assert [bool(record.data) for record in records if record.kind == "near_miss"] == [True]

    assert door.submit("alice", read_signature(state / "accepted.csv")) == "no_match"
    assert door.ask(VerifyPin("88", "1")).user == "dee"
    assert {refusal(door.ask, VerifyPin(badge, "1")).name for badge in ("99", "77")} == {"NotEnrolled"}
    assert [(entry["user"], entry["reason"]) for entry in log_of(door, limit=4)] == [
        ("alice", "replay"),
        ("dee", None),
        ("dee", "badge_withdrawn"),
        ("bob", "revoked"),
    ]
    assert door.ask(Forget("alice")).remaining == []
    door.restart()
    entries = [entry for page in door.follow(Log(after=0)) for entry in page.entries]
    assert all(map(chain.is_intact, entries)) and all(a.hash == b.previous for a, b in pairwise(entries))
    assert "alice" not in {entry.user for entry in entries} and door.ask(Status()).bundle.users == 1


def test_a_migration_that_fails_changes_nothing(tmp_path, monkeypatch):
    def fill_the_disk(*arguments):
        raise OSError(28, "No space left on device")

    state = stored_state(tmp_path)
    before = dump(state)
    monkeypatch.setattr(schema, "_streaks_to_records", fill_the_disk)
    with closing(Store(state, DaemonSettings())) as store:
        assert store.problem.code == "state_unwritable"
    assert dump(state) == before


def test_a_check_changes_nothing_and_finds_a_newer_state(site, tmp_path):
    state = stored_state(tmp_path)
    before = dump(state)
    flags = ["serve", "--check", f"--state={state}", f"--bundle={site.bundle}", f"--key={site.kiosk_key}"]
    assert CliRunner().invoke(cli, flags).exit_code == 0
    assert dump(state) == before and not (state / "identity.key").exists()
    with closing(sqlite3.connect(state / "state.db")) as db:
        db.execute(f"PRAGMA user_version = {schema.VERSION + 1}")
    refused = CliRunner().invoke(cli, flags)
    assert refused.exit_code == 3 and f"{state}/state.db: state version" in refused.stderr


def test_a_bundle_that_is_too_new_or_can_admit_nobody_is_loud(
    start_door, site, signers, tmp_path, monkeypatch
):
    door, key = start_door(bundle=None), load_site_key(site.key)
    door.install(site.bundle)
    with OpenBundle(site.bundle, key) as bundle:
        policy, parts, sequence = bundle.policy, list(bundle.parts()), bundle.sequence + 1
        recipe = Part.of(recipe_part(replace(bundle.recipe, calibrations={})))
    useless = msgspec.structs.replace(policy, recipe=recipe.digest)
    write_bundle(tmp_path / "useless", key, useless, sequence, [*parts, recipe])
    monkeypatch.setattr(layout, "VERSION", layout.VERSION + 1)
    write_bundle(tmp_path / "later", key, policy, sequence, parts)

    faults = {"useless": "admits_nobody", "later": "bundle_too_new"}
    assert {name: refusal(door.install, tmp_path / name).code for name in faults} == faults
    assert door.submit("bob", signers.genuine("bob")) == "match"
    (door.state / "policy.db").unlink()
    for name, code in faults.items():
        shutil.copy(tmp_path / name, door.state / "bundle")
        door.restart()
        assert [fault.code for fault in door.ask(Status()).faults] == [code]
        assert refusal(door.submit, "bob", signers.genuine("bob")).code == code
    assert failures(door) == []
