from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256

import pytest
from click.testing import CliRunner

from edgesig.cli.main import cli
from edgesig.demo.kiosk import wait_until
from edgesig.protocol.admin import Status
from edgesig.protocol.receipts import read_receipt
from tests.support.counter import as_json, genuine, strangers


@pytest.mark.parametrize(
    "spelling",
    ["5077687", "0005077687", ";5077687=?", "'5077687", "077,31415", "0x4D7AB7", "123:45678", "123,45678"],
)
def test_a_badge_is_the_same_person_in_every_spelling(shop, spelling):
    view = shop.screen("begin", "customer", user=spelling)[1]
    assert view["name"] == "bob"
    _, started = shop.order(spelling, reference="S1")
    assert shop.order("bob", reference="S1") == (201, started)
    assert shop.view("customer")["name"] == "bob"


def test_a_badge_number_is_never_shown_to_customers(shop):
    view = shop.screen("begin", "customer", user="12:345678")[1]
    assert view["verdict"] == {"key": "not_enrolled", "name": ""}
    shop.screen("begin", "customer", user="0042")
    assert shop.sign(strangers())["verdict"] == {"key": "no_match", "name": "alice"}


def test_an_order_takes_over_from_a_customer_who_scanned_first(shop):
    stale = shop.screen("begin", "customer", user="0042")[1]["turn"]
    status, started = shop.order("alice", text="tea")
    assert (status, shop.view("customer")["text"]) == (201, "tea")
    assert shop.screen("sign", turn=stale, samples=as_json(genuine("alice")))[1]["phase"] == "signing"
    shop.sign(genuine("alice"))
    result = shop.result(started)[1]
    claims = read_receipt(result["receipt"], shop.kiosk.ask(Status()).receipt_key)
    assert (claims.text_sha256, claims.person) == (sha256(b"tea").hexdigest(), result["person"])

    shop.screen("begin", "customer", user="0077")
    assert shop.sign(genuine("bob"))["verdict"]["key"] == "match_without_order"


def test_a_result_is_given_once_however_many_ask(shop):
    _, started = shop.order("bob", reference="B1")
    assert shop.result(started, wait=0) == (200, started | {"state": "waiting"})
    with ThreadPoolExecutor() as pool:
        asked = [pool.submit(shop.result, started) for _ in range(3)]
        shop.sign(genuine("bob"))
        (first, result), *others = sorted((each.result() for each in asked), key=lambda answer: answer[0])
    assert (first, result["state"], result["user"]) == (200, "match", "bob")
    assert others == [(410, {"error": "collected"})] * 2
    assert shop.result({"id": "other"}) == (404, {"error": "unknown"})


def test_one_transaction_at_a_time_but_a_till_may_repeat_itself(shop):
    _, started = shop.order("bob", reference="B2")
    assert shop.order("bob", reference="B2") == (201, started)
    assert shop.order("bob", reference="B3") == (409, {"error": "busy"})
    assert shop.screen("begin", "customer", user="alice")[0] == shop.screen("begin", user="alice")[0] == 409
    shop.sign(genuine("bob"))
    assert shop.order("bob", reference="B2") == (201, started)
    assert shop.counter.call("till", "DELETE", f"/till/transactions/{started['id']}") == (
        409,
        {"error": "signed"},
    )
    assert shop.result(started)[1]["state"] == "match"
    assert shop.order("bob", reference="B2")[1] != started


def test_the_other_ends_of_a_transaction_have_no_receipt(shop):
    unknown = shop.order("nobody")[1]
    cancelled = shop.order("bob")[1]
    assert shop.counter.call("till", "DELETE", f"/till/transactions/{cancelled['id']}")[0] == 204
    refused = shop.order("bob")[1]
    assert shop.sign(strangers()[:3])["verdict"]["key"] == "retry"
    assert [shop.sign(strangers())["verdict"]["key"] for _ in range(3)] == ["no_match", "no_match", "refused"]
    for started, state in [(unknown, "not_enrolled"), (cancelled, "cancelled"), (refused, "no_match")]:
        result = shop.result(started)[1]
        assert (result["state"], result["user"], result["receipt"], result["ink"]) == (
            state,
            None,
            None,
            None,
        )


def test_ink_counts_only_in_the_turn_that_it_was_written_in(shop):
    stale = shop.screen("begin", user="alice")[1]["turn"]
    shop.clear()
    _, started = shop.order("alice", reference="something dearer")
    assert shop.screen("sign", turn=stale, samples=as_json(genuine("alice")))[1]["phase"] == "signing"
    assert shop.result(started, wait=0)[1]["state"] == "waiting"


def test_a_transaction_and_its_result_outlast_restarts_but_its_ink_is_not_stored(shop):
    addresses = shop.counter.addresses
    _, started = shop.order("alice", reference="A2", text="tea")
    signature = {"turn": shop.view()["turn"], "samples": as_json(genuine("alice"))}
    unsigned = (shop.counter.state / "transactions.json").read_bytes()
    shop.kiosk.kill()
    with ThreadPoolExecutor() as pool:
        sent = pool.submit(shop.screen, "sign", **signature)
        wait_until(lambda: shop.view()["phase"] == "checking")
        shop.kiosk.start()
        receipt = sent.result()[1]["staff"]["receipts"][0]["receipt"]
    assert read_receipt(receipt, shop.kiosk.ask(Status()).receipt_key).reference == "A2"
    assert b'"down"' not in (shop.counter.state / "transactions.json").read_bytes()

    shop.counter.kill()  # as if before it had noted the daemon's answer: the page sends the same ink again
    (shop.counter.state / "transactions.json").write_bytes(unsigned)
    shop.counter.start()
    assert shop.view("customer")["text"] == "tea"
    assert shop.screen("sign", **signature)[1]["verdict"]["key"] == "match"

    shop.counter.kill()
    shop.counter.start()
    assert shop.counter.addresses == addresses
    assert shop.result(started)[1]["receipt"] == receipt


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"[]",
        b"\xff",
        b'{"user": "\xff"}',
        b"[" * 9999,
        {},
        {"user": 42},
        {"user": " "},
        {"user": "a\nb"},
        {"user": "bob", "refrence": "1"},
        {"user": "bob", "text": "x" * 2001},
        {"user": "bob", "reference": "x" * 257},
    ],
    ids=lambda body: repr(body)[:30],
)
def test_a_wrong_order_is_refused_with_its_cause(shop, body):
    status, answer = shop.counter.call("till", "POST", "/till/transactions", body)
    assert (status, answer["error"]) == (400, "invalid") and answer["reason"]
    assert shop.view()["phase"] == "idle"


def test_each_secret_allows_only_its_own_calls(shop):
    call = shop.counter.call
    for role in ("customer", "till"):
        for action in ("enrol", "redo", "cancel"):
            assert shop.screen(action, role)[0] == 403
    for role in ("customer", "staff"):
        assert call(role, "POST", "/till/transactions", {"user": "bob"})[0] == 403
    assert call("till", "GET", "/screen/view")[0] == 403
    assert shop.screen("begin", "customer", user="bob", reference="my own")[0] == 403
    assert "staff" not in shop.view("customer")
    for headers in (
        {"Authorization": ""},
        {"Authorization": "Bearer é"},
        {"Origin": "null"},
        {"Host": "other.example"},
    ):
        assert call("staff", "GET", "/screen/view", **headers)[0] == 403
    assert (shop.counter.state / "addresses.json").stat().st_mode & 0o077 == 0
    printed = CliRunner().invoke(cli, ["terminal", "--addresses", "--state", str(shop.counter.state)]).output
    assert printed.split()[1::2] == list(shop.counter.addresses.values())
