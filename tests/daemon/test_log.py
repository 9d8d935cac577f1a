"""The log, as an auditor and the site rely on it."""

import math
import time
from contextlib import closing
from itertools import pairwise

from msgspec.structs import replace

from edgesig.daemon.admin.health import FLOOD
from edgesig.daemon.config import DaemonSettings
from edgesig.daemon.state import audit
from edgesig.daemon.state.audit import PAGE, Entry, Kind, PendingEntry
from edgesig.daemon.state.store import Store
from edgesig.demo.kiosk import wait_until
from edgesig.durations import DAY
from edgesig.protocol import chain
from edgesig.protocol.admin import Forget, Log, Records, Revoke, Status, Unlock
from edgesig.protocol.tombstones import Tombstone, Withdrawn
from edgesig.protocol.varlink import ADMIN
from edgesig.protocol.verifier import Verify
from tests.support.signers import log_of, refusal, restart_on


def collected(door, after=0):
    return [entry for page in door.follow(Log(after=after)) for entry in page.entries]


def is_whole(entries):
    return all(map(chain.is_intact, entries)) and all(a.hash == b.previous for a, b in pairwise(entries))


def files_with(door, text):
    return [
        path.name for path in door.state.rglob("*") if path.is_file() and text.encode() in path.read_bytes()
    ]


def test_the_site_collects_a_chain_piece_by_piece(start_door, signers):
    door = start_door(lockout_failures=1)
    door.submit("0042", signers.genuine("alice"))
    with door.client(ADMIN) as admin:
        admin.introduce("maria")
        admin.withdraw(Tombstone(str(n), Withdrawn.PERSON, f"{n:016}") for n in range(2 * PAGE))
    with door.client() as client:
        next(client.follow(Verify("bob")))
        door.pad.play(signers.forged("bob").samples(), speed=math.inf, leave=False)
        wait_until(lambda: door.ask(Status()).locks)
        door.process.kill()
    door.kill()
    entries = collected(door.start())
    assert (entries[0].user, entries[0].badge, entries[1].peer) == ("alice", "0042", "maria")
    assert entries[-1].user == "bob" and entries[-1].outcome in ("interrupted", "no_match")

    door.ask(Unlock())
    entries += collected(door, entries[-1].number)
    head = door.ask(Status()).log
    assert [entry.number for entry in entries] == list(range(1, 2 * PAGE + 4))
    assert is_whole(entries) and (head.number, head.hash) == (entries[-1].number, entries[-1].hash)
    for edit in ({"user": "bob"}, {"outcome": "no_match"}, {"time": "1999"}, {"user": "bob", "erased": True}):
        assert not chain.is_intact(replace(entries[0], **edit))
    for edit in ({"person": None}, {"person": "0" * 16}, {"partner_person": "0" * 16}):
        assert not chain.is_intact(replace(entries[0], **edit))
    assert not is_whole([entries[0], entries[2]])


def test_a_flood_pushes_out_no_leavers_attempt_and_shows(start_door, amend):
    door = start_door(log_entries=FLOOD + 5)
    door.ask(Revoke("alice"))
    door.install(amend({"alice": None}))
    with door.client() as client:
        for claim in ["0042", *map(str, range(1000, 1000 + 3 * FLOOD))]:
            refusal(client.ask, Verify(claim))
    attempt = log_of(door, user="alice")[-1]
    assert (attempt["badge"], attempt["outcome"], attempt["reason"]) == ("0042", "not_enrolled", "revoked")
    assert len(log_of(door)) == FLOOD + 5 + 3
    assert [warning.code for warning in door.ask(Status()).warnings] == ["flood"]


def test_a_wrong_date_deletes_nothing(start_door, signers):
    door = start_door()
    door.submit("bob", signers.genuine("bob"))
    restart_on(door, days=100)
    assert [entry["outcome"] for entry in log_of(door)] == ["match"]


def test_entries_expire_by_running_time_or_by_a_date_that_two_machines_give(tmp_path):
    def work(db, now):
        for user, ran, dated in [("ran out", 91, 0), ("dated", 0, 91), ("recent", 89, 89)]:
            note = PendingEntry(Kind.SCORED, Entry("", "door", "verify", user, "match", None))
            audit.append(db, note, now - ran * DAY, time.time() - dated * DAY)

    def users_after(step):
        store.start(step).result()
        store.start(store._tidy).result()
        return [
            entry.user for entry in store.start(lambda db, _: audit.page(db, audit.Wanted(False), 0)).result()
        ]

    with closing(Store(tmp_path, DaemonSettings())) as store:
        store.clock._steady_lead -= 10 * DAY  # as after ten days without power
        assert users_after(work) == ["dated", "recent"]
        assert users_after(lambda db, _: store.clock.hear(time.time() + 365 * DAY, independent=True)) == [
            "dated",
            "recent",
        ]
        assert users_after(lambda db, _: store.clock.hear(time.time(), independent=True)) == ["recent"]


def test_erasure_reaches_badges_and_former_names_and_nobody_else(start_door, site, signers, amend):
    door = start_door(bundle=None)
    door.install(site.bundle)
    refusal(door.ask, Verify("77001122"))  # swiped before it was in the roster
    door.submit("0042", signers.genuine("alice"))
    door.install(amend({"alice": {"name": "alicia", "badges": ("77001122",)}, "bob": {"badges": ("0042",)}}))
    door.submit("0042", signers.genuine("bob"))

    assert door.ask(Forget("alicia")).remaining == []
    refusal(door.ask, Verify("77001122"))
    assert [(e["user"], e["badge"]) for e in log_of(door) if e["user"]] == [("bob", "0042")]
    assert [files_with(door, text) for text in ("alice", "alicia", "77001122")] == [[], [], []]
    entries = collected(door)
    assert is_whole(entries) and sum(entry.erased for entry in entries) == 2


def test_a_site_that_must_keep_its_records_does(start_door, signers, amend):
    door = start_door(amend({}, hold_log=True))
    door.submit("bob", signers.genuine("bob"))
    assert door.ask(Forget("bob")).held == 1
    assert [entry["action"] for entry in log_of(door, user="bob")] == ["verify_ink", "forget"]
    assert door.follow(Records())[0].records == []
