"""The command line against a running daemon."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from click.testing import CliRunner

from edgesig.cli.main import cli
from edgesig.demo.kiosk import wait_until
from tests.support.signers import ODD_NAME


def run(door, *arguments, **options):
    return CliRunner().invoke(cli, [*map(str, arguments), "--socket", str(door.socket)], **options)


@pytest.mark.parametrize(("kind", "state", "code"), [("genuine", "match", 0), ("forged", "no_match", 1)])
def test_verify_exits_with_the_verdict(door, signers, kind, state, code):
    assert door.sign("bob", signers.genuine("bob")) == "match"  # leaves the pad clear
    with ThreadPoolExecutor() as pool:
        result = pool.submit(run, door, "verify", "alice", "--json")
        wait_until(lambda: door.admin("Status")["pen"]["busy"])
        door.play(getattr(signers, kind)("alice"))
    assert (result.result().exit_code, json.loads(result.result().stdout)["state"]) == (code, state)


def test_verify_exits_with_3_on_anything_else(door):
    assert run(door, "verify").exit_code == 2
    silent, stranger = run(door, "verify", "bob", "--timeout", 0), run(door, "verify", "mallory", "--json")
    assert (silent.exit_code, silent.stdout) == (3, "timeout\n")
    assert (stranger.exit_code, json.loads(stranger.stdout)["error"]) == (3, "NotEnrolled")
    absent = CliRunner().invoke(cli, ["verify", "bob", "--socket", str(door.folder / "none")])
    assert absent.exit_code == 3 and "is the daemon running?" in absent.stderr


def test_an_administrators_day(start_door, site, signers):
    door = start_door(bundle=None, lockout_failures=1)
    assert "OUT OF ORDER\nproblem: there is no bundle yet" in run(door, "status").stdout
    assert run(door, "install", site.bundle).stdout.startswith("installed: 3 users, method dtw")
    piped = run(door, "install", "-", "--json", input=site.bundle.read_bytes())
    assert json.loads(piped.stdout)["bundle"]["users"] == 3
    refused = run(door, "install", site.kiosk_key)
    assert (refused.exit_code, refused.stderr) == (3, f"edgesig: {site.kiosk_key}: not an edgesig bundle\n")

    door.submit(ODD_NAME, signers.forged(ODD_NAME))
    assert run(door, "revoke", "0042").stdout == "alice is revoked\n"
    status = run(door, "status").stdout
    assert f"locked:  {ODD_NAME} for" in status and "revoked: alice" in status
    assert run(door, "revoke", "alice", "--lift").stdout == "alice is no longer revoked\n"
    assert run(door, "unlock", ODD_NAME).stdout == f"unlocked {ODD_NAME}\n"
    assert run(door, "unlock", "bbo").exit_code == 3
    assert "nothing was changed" in run(door, "recover").stdout

    actions = [entry["action"] for entry in json.loads(run(door, "log", "--json").stdout)["entries"]]
    assert actions == ["install"] * 3 + ["verify_ink", "revoke", "lift", "unlock"]
    assert run(door, "log", "--summary").stdout.splitlines()[1].split()[-3:] == ["1", "1", "100%"]
    run(door, "verify", "\u202egnp.exe")
    assert "\\u202egnp.exe" in run(door, "log", "-n", 1).stdout
