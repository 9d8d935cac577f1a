"""Receipts, and requests that are repeated."""

import json
from concurrent.futures import ThreadPoolExecutor

import msgspec
import pytest
from click.testing import CliRunner
from jwcrypto import jwk, jws
from msgspec.structs import replace

from edgesig.cli.main import cli
from edgesig.daemon.state.identity import OwnKeys
from edgesig.formats.signature_csv import write_csv
from edgesig.protocol.admin import Status
from edgesig.protocol.receipts import ink_hash, read_receipt
from edgesig.protocol.samples import ink_as_sent, wire_samples
from edgesig.protocol.verifier import Check, Verify, VerifyInk
from tests.support.signers import log_of, refusal


def order(ink, user="0042", **parameters):
    return VerifyInk(user, wire_samples(ink.samples()), **parameters)


def test_another_jose_library_checks_a_receipt(door, signers):
    answer, status = door.ask(order(signers.genuine("alice"), reference="Rx 17 – Zoë")), door.ask(Status())
    token = jws.JWS()
    token.deserialize(answer.receipt, jwk.JWK(**status.receipt_key))
    claims = json.loads(token.payload)
    assert claims.pop("text_sha256") is None
    assert set(claims) == {"user", "reference", "ink_sha256", "kiosk", "door", "time", "attempt", "person"}
    assert (claims["user"], claims["reference"], claims["kiosk"]) == (
        "alice",
        "Rx 17 – Zoë",
        status.fingerprint,
    )
    entry = log_of(door, limit=1)[0]
    assert (entry["attempt"], entry["receipt"]) == (claims["attempt"], answer.receipt)
    assert token.jose_header["kid"] == jwk.JWK(**status.receipt_key).thumbprint()
    assert "d" not in status.receipt_key


def test_the_pads_receipt_is_for_the_ink_that_the_terminal_saw(door, signers):
    with door.client() as client:
        answers = client.follow(Verify("bob", ink=True, reference="order 9"))
        next(answers)
        door.play(signers.genuine("bob"))
        *writing, last = answers
    claims = read_receipt(last.receipt, door.ask(Status()).receipt_key)
    assert claims.ink_sha256 == ink_hash(ink_as_sent([sample for each in writing for sample in each.ink]))


def test_the_command_passes_only_a_genuine_receipt_for_that_ink(door, signers, tmp_path):
    request = order(signers.genuine("alice"))
    request = replace(
        request, samples=[replace(s, pressure=0.5 * s.down) for s in request.samples]
    )  # a mouse
    receipt = door.ask(request).receipt
    header, payload, signature = receipt.split(".")
    moved = [replace(request.samples[0], x=request.samples[0].x + 0.01), *request.samples[1:]]
    files = {
        "receipt": f"\ufeff{receipt[:70]}\r\n{receipt[70:]}\r\n",
        "edited": f"{header}.{payload[:-6]}AAAAAA.{signature}",
        "unsigned": f"eyJhbGciOiJub25lIn0.{payload}.",
        "empty": "",
        "key": json.dumps(door.ask(Status()).receipt_key),
        "other": json.dumps(OwnKeys(bytes(32)).identity(None).receipt_key),
        "exchange": jwk.JWK.generate(kty="OKP", crv="X25519").export_public(),
        "ink": json.dumps(msgspec.to_builtins(request.samples), indent=1),
        "moved": json.dumps(msgspec.to_builtins(moved)),
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    write_csv(signers.genuine("alice"), tmp_path / "another.csv")

    def check(file="receipt", key="key", ink="ink"):
        arguments = [tmp_path / file, "--public-key", tmp_path / key, "--ink", tmp_path / ink, "--json"]
        return CliRunner().invoke(cli, ["receipt", *map(str, arguments)])

    assert json.loads(check().stdout)["user"] == "alice" and check().exit_code == 0
    wrong = [check(file=name) for name in ("edited", "unsigned", "empty", "key")]
    wrong += [check(key=name) for name in ("other", "exchange", "empty", "ink")]
    wrong += [check(ink=name) for name in ("moved", "another.csv", "empty")]
    assert {(result.exit_code, result.stdout, result.stderr.count("\n")) for result in wrong} == {(3, "", 1)}


def test_a_repeated_request_gets_its_first_answer_and_no_second_charge(start_door, signers):
    door = start_door(lockout_failures=2)
    good = order(signers.genuine("alice"), request="1", reference="order 1")
    bad = order(signers.forged("alice"), request="2")
    with ThreadPoolExecutor() as pool:
        first, again = pool.map(door.ask, [good, good])
    refused = door.ask(bad)
    assert first == again and (first.state, refused.state) == ("match", "no_match")

    door.kill()
    door.start()
    assert [door.ask(request) for request in (good, bad, bad)] == [first, refused, refused]
    assert len(log_of(door)) == 2
    door.ask(Check("alice"))
    for change in ({"reference": "order 2"}, {"user": "bob"}, {"samples": good.samples[:-9]}):
        assert refusal(door.ask, replace(good, **change)).name == "RequestReused"
    assert door.ask(replace(good, request="3")).state == "no_match"
    assert door.ask(good) == first  # though she is locked by now


@pytest.mark.parametrize("terminals", [[0], None])
def test_only_a_counter_is_in_order_without_a_pad(start_door, terminals):
    status = start_door(pen="auto", terminals=terminals).ask(Status())
    if status.pen.name:
        pytest.skip("this machine has a pen")
    found = [problem.code for problem in (status.warnings if terminals else status.faults)]
    assert found == ["no_pen"] and len(status.warnings + status.faults) == 1
