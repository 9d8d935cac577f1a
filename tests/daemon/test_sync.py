"""The door's side of one sync: policies in parts, narrowing, tombstones, and the files that a site keeps."""

import resource
import shutil
import sqlite3
from contextlib import closing, contextmanager

import pytest
from msgspec.structs import replace

from edgesig.bundle.keys import load_site_key
from edgesig.bundle.pins import hash_pin
from edgesig.bundle.policy import DoorFiles, Part
from edgesig.bundle.reader import OpenBundle
from edgesig.bundle.schedule import Schedule
from edgesig.bundle.writer import bundle_chunks
from edgesig.daemon import overwriting
from edgesig.daemon.door_files import portable
from edgesig.demo.kiosk import wait_until
from edgesig.names import claim_digest
from edgesig.protocol import admin
from edgesig.protocol.admin import Forget, People, Revoke, Status
from edgesig.protocol.samples import wire_samples
from edgesig.protocol.tombstones import Tombstone, Tombstones, Withdrawn
from edgesig.protocol.varlink import ADMIN
from edgesig.protocol.verifier import Check, Stands, Verify, VerifyInk, VerifyPin
from tests.support.bundles import with_grants
from tests.support.signers import log_of, refusal


@pytest.fixture
def door(start_door, site):
    door = start_door(bundle=None)
    door.install(site.bundle)
    return door


@pytest.fixture
def alice(signers):
    return signers.grants["alice"]


@pytest.fixture
def bob(signers):
    return signers.grants["bob"]


@pytest.fixture
def send(door, site):
    """Sends the next policy with these grants, and of its parts only those given."""
    key = load_site_key(site.key)
    with OpenBundle(site.bundle, key) as bundle:
        policy, parts = bundle.policy, {part.digest: part for part in bundle.parts()}

    def send(grants, digests=(), **fields):
        parts.update({part.digest: part for part in map(Part.of, grants)})
        wanted, sequence = replace(with_grants(policy, grants), **fields), door.ask(Status()).sequence + 1
        with door.client(ADMIN) as client:
            return client.install(
                bundle_chunks(key, wanted, sequence, map(parts.get, digests)), "it", whole=True
            )

    return send


def narrow(door, grants):
    with door.client(ADMIN) as client:
        client.narrow([replace(grant, name="", template=None) for grant in grants])


def why_not(door, claim):
    assert refusal(door.ask, Check(claim)).name == "NotEnrolled"
    entry = log_of(door, limit=1)[0]
    return entry["user"], entry["reason"]


def tombstones_of(door):
    return [each for page in door.follow(admin.Withdrawals()) for each in page.tombstones]


@contextmanager
def full_disk(door):
    resource.prlimit(door.process.pid, resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
    yield
    resource.prlimit(door.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)


def test_a_policy_is_applied_whole_once_the_door_has_every_part(door, send, alice, bob, signers):
    def stored_template():
        with closing(sqlite3.connect(door.state / "policy.db")) as db:
            return db.execute("SELECT sealed FROM parts WHERE digest = ?", (alice.template,)).fetchall()

    before = stored_template()
    assert send([alice]).bundle.users == 1
    changed = [replace(alice, name="alicia"), bob]
    first = send(changed)
    assert (first.bundle, set(first.missing)) == (None, {Part.of(grant).digest for grant in changed})
    assert send(changed, first.missing).missing == [bob.template]
    assert door.ask(Check("0042")).user == "alice"

    assert send(changed, [*first.missing, bob.template]).bundle.users == 2
    assert (
        door.submit("alicia", signers.genuine("alice"))
        == door.submit("bob", signers.genuine("bob"))
        == "match"
    )
    assert why_not(door, "alice") == ("alice", None) and stored_template() == before


def test_a_shared_name_leads_to_nobody_and_a_shared_enrolment_is_one_signer(door, send, alice, signers):
    twin = replace(alice, person="0" * 16, badges=("9",))
    send([alice, twin], [Part.of(twin).digest])
    assert refusal(door.ask, Check("alice")).name == "NotEnrolled"
    assert twin.person in str(refusal(door.ask, Revoke("alice")))
    first, second = (
        door.ask(VerifyInk(claim, wire_samples(signers.genuine("alice").samples())))
        for claim in (alice.person, "9")
    )
    assert (first.person, second.person) == (alice.person, twin.person) and first.signer == second.signer
    assert [entry["badge"] for entry in log_of(door, user="9")][-1:] == ["9"]


def test_a_damaged_policy_is_mended_by_the_next_sync(door, send, alice, signers):
    with closing(sqlite3.connect(door.state / "policy.db")) as db, db:
        db.execute("UPDATE parts SET sealed = x'00' WHERE digest = ?", (alice.template,))
    assert refusal(door.submit, "alice", signers.genuine("alice")).code == "bundle_damaged"
    assert [warning.code for warning in door.ask(Status()).warnings] == ["bundle_damaged"]
    missing = send([alice]).missing
    assert send([alice], [*missing, alice.template]).bundle
    assert door.submit("alice", signers.genuine("alice")) == "match"


def test_a_narrowing_only_takes_away_and_lasts_until_a_later_policy(door, send, site, alice, bob):
    narrow(door, [replace(alice, badges=("5",)), bob, replace(bob, person="0" * 16)])
    narrow(door, [alice, replace(bob, schedule=Schedule(end=1))])
    narrow(door, [alice, bob])
    door.install(site.bundle)
    door.restart()
    assert door.ask(Check("alice")).user == "alice" and door.ask(Status()).narrowed
    assert [why_not(door, claim)[1] for claim in ("42", "5", "bob")] == ["badge_withdrawn", None, "expired"]
    assert sum(len(page.people) for page in door.follow(People())) == 2
    assert [entry["action"] for entry in log_of(door)].count("narrow") == 2 and tombstones_of(door) == []

    send([alice, bob])
    assert [door.ask(Check(claim)).user for claim in ("42", "bob")] == ["alice", "bob"]
    assert not door.ask(Status()).narrowed


def test_access_is_taken_away_on_a_full_disk(door, alice, bob):
    with full_disk(door):
        narrow(door, [alice])
        door.ask(admin.Withdraw([Tombstone("1", Withdrawn.ERASED, alice.person)]))
        assert {each.code for each in door.ask(Status()).warnings} == {
            "state_unwritable",
            "erasure_unfinished",
        }
    assert [why_not(door, claim) for claim in ("alice", "bob")] == [(None, "revoked"), ("bob", "suspended")]
    door.ask(admin.Withdraw([]))
    wait_until(lambda: not door.ask(Status()).warnings)
    door.restart()
    assert why_not(door, "bob") == ("bob", "suspended") and door.ask(Status()).bundle.users == 2


def test_tombstones_merge_and_only_a_signed_policy_readmits(door, send, alice, bob):
    lost = Tombstone("lost", Withdrawn.BADGE, claim_digest("42"), alice.person)
    with door.client() as client:
        answers = client.follow(Verify("0042"))
        next(answers)
        door.ask(admin.Withdraw([lost]))
        assert refusal(list, answers).name == "NotEnrolled"
    assert door.ask(Check("alice")).user == "alice"
    door.ask(Revoke("bob"))
    door.ask(Revoke("777"))
    door.restart()
    tombstones = tombstones_of(door)
    assert sorted(each.kind for each in tombstones) == ["badge", "claim", "enrolment", "person"]
    assert door.ask(Status()).tombstones == Tombstones(tombstones).digest

    grants = [replace(alice, badges=()), replace(bob, badges=("0777",))]
    bobs = tuple(each.id for each in tombstones if each.person == bob.person)
    send(grants, [Part.of(grant).digest for grant in grants], readmitted=bobs)
    assert [why_not(door, claim) for claim in ("42", "bob")] == [
        ("alice", "badge_withdrawn"),
        ("bob", "revoked"),
    ]
    send(grants, readmitted=tuple(each.id for each in tombstones))
    door.ask(admin.Withdraw(tombstones))
    assert door.ask(Check("777")).user == "bob" and tombstones_of(door) == []


def test_a_revocation_outlasts_a_readmission_that_was_on_its_way(door, send, alice, bob):
    door.ask(Revoke("bob"))
    lifted = tuple(each.id for each in tombstones_of(door))
    assert not door.ask(Revoke("bob")).changed
    send([alice, bob], readmitted=lifted)
    assert why_not(door, "bob") == ("bob", "revoked")


def test_a_leavers_badge_is_also_revoked_for_whoever_has_it_now(door, send, bob):
    door.ask(Revoke("alice"))
    send([bob])
    door.ask(Revoke("42"))
    rebadged = replace(bob, badges=("42",))
    send([rebadged], [Part.of(rebadged).digest])
    assert why_not(door, "42") == ("bob", "revoked")
    door.ask(Revoke("alice", lift=True))
    assert tombstones_of(door) == []


def test_a_revocation_that_the_disk_refused_fails_until_it_is_stored(door):
    folder = door.state / "ledger"
    aside = folder.rename(door.folder / "aside")
    folder.touch()  # even root can then write nothing in it
    for request in Revoke("bob"), Revoke("bob"), admin.Withdraw([]):
        assert refusal(door.ask, request).name == "Failed"
    assert [warning.code for warning in door.ask(Status()).warnings] == ["state_unwritable"]
    folder.unlink()
    aside.rename(folder)
    wait_until(lambda: not door.ask(Status()).warnings)
    door.kill()
    assert why_not(door.start(), "bob") == ("bob", "revoked")


def test_no_later_tombstone_brings_back_an_erased_name(door, alice):
    door.ask(Forget("alice"))
    late = [
        Tombstone("1", Withdrawn.PERSON, alice.person, alice.person, "alice"),
        Tombstone("2", Withdrawn.CLAIM, claim_digest("alice"), name="alice"),
        Tombstone("3", Withdrawn.BADGE, claim_digest("42")),
    ]
    door.ask(admin.Withdraw(late))
    assert why_not(door, "42") == (None, "badge_withdrawn")
    assert not [path for path in door.state.rglob("*") if path.is_file() and b"alice" in path.read_bytes()]


def test_the_site_refills_a_history_that_was_sealed_under_a_lost_key(door, signers):
    ink = signers.genuine("bob")
    assert door.submit("bob", ink) == "match"
    records = [record for page in door.follow(admin.Records()) for record in page.records]
    (door.state / "identity.key").write_text("damaged")
    door.ask(admin.Recover())
    door.ask(admin.Remember(records))
    assert door.submit("bob", ink) == "no_match"


@pytest.mark.parametrize("withdrawal", [Revoke("alice"), Forget("alice")])
def test_a_lift_leaves_the_pin_withdrawn_and_a_pin_is_never_logged(door, send, alice, withdrawal):
    grant = replace(alice, pin=hash_pin("90210555"))
    send([grant], [Part.of(grant).digest])
    for as_card in (90210555, 0x90210555):
        assert why_not(door, str(as_card))[0] is None
    assert "reverse_bytes" in why_not(door, str(42 << 24))[1]
    door.ask(withdrawal)
    door.ask(Revoke("42", lift=True))
    send([grant], [Part.of(grant).digest, grant.template])
    assert door.ask(VerifyPin("alice", "90210555")).state == "no_match"
    assert [each.kind for each in tombstones_of(door)] == ["pin"]


@pytest.mark.parametrize("withdrawal", [Revoke("alice"), Forget("alice")])
def test_a_repeated_request_is_no_match_after_a_revocation(door, signers, withdrawal):
    request = VerifyInk("alice", wire_samples(signers.genuine("alice").samples()), "order 1")
    answer = door.ask(request)
    assert answer.state == "match" and door.ask(request) == answer
    door.ask(withdrawal)
    assert refusal(door.ask, request).name == "NotEnrolled" and not door.ask(Stands(answer.attempt)).stands
    assert log_of(door, limit=1)[0]["reason"] == "revoked"


def test_settings_and_wiring_arrive_with_the_policy_or_not_at_all(door, send, alice, signers):
    text, original = door.ask(admin.Settings()).settings, door.config.read_text()
    assert "state" not in text and "pen" in text
    for bad in (
        "pen = ",
        text + "timeout = 0",
        text + 'callers = ["nobody at all"]',
        text.replace("isdv4", "x"),
    ):
        assert refusal(send, [alice], files=DoorFiles(bad, "a = 1")).name == "Failed"
    assert refusal(send, [alice], files=DoorFiles(wiring="[")).name == "Failed"
    files = DoorFiles(text + "lockout_failures = 1", "[lock]\n")
    assert send([replace(alice, name="x")], files=files).missing
    with full_disk(door):
        refusal(send, [alice], files=files)
    assert door.config.read_text() == original and not (door.folder / "door.toml").exists()

    send([alice], files=replace(files, settings='\ufeffstate = """\r\n/else"""\r\n' + files.settings))
    assert door.ask(Status()).files == admin.files_digest(files)
    door.submit("alice", signers.forged("alice"))
    assert door.ask(Status()).locks
    (door.folder / "door.toml").write_text("# changed on the kiosk\n")
    door.restart()
    assert door.ask(admin.Settings()) == admin.SettingsFiles(files.settings, "# changed on the kiosk\n")


def test_portable_texts_keep_all_but_the_kiosks_own_paths():
    text = '# mine\r\n"key" = "/a"\ncallers = [\n  "key = 1",\n]\nbundle = "b"'
    assert portable(DoorFiles(text, text)).settings == '# mine\ncallers = [\n  "key = 1",\n]\n'


@pytest.mark.parametrize("new", [b"a = 2\n", b"a = 2\nb = 3\n" + b"# more\n" * 9])
def test_a_cut_at_any_byte_leaves_one_whole_version(tmp_path, monkeypatch, new):
    path, old, states = tmp_path / "door.toml", b"a = 1\nb = 1\nc = 1\n", []
    real = overwriting._write

    def byte_by_byte(file, place, content):
        for offset in range(len(content)):
            step = overwriting.MARK if content == overwriting.MARK else content[offset : offset + 1]
            file.seek(place if content == overwriting.MARK else place + offset)
            file.write(step)
            states.append(shutil.copy(path, tmp_path / f"cut-{len(states)}"))
        real(file, place, content)

    path.write_bytes(old)
    monkeypatch.setattr(overwriting, "_write", byte_by_byte)
    with overwriting.replacing(path, new):
        pass
    assert path.read_bytes() == new
    assert {overwriting.read(state).rstrip() for state in states} == {old.rstrip(), new.rstrip()}
    assert all(b"\0" in state.read_bytes() or state.read_bytes().rstrip() == old.rstrip() for state in states)
