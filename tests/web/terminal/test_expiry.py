import time
from types import SimpleNamespace

import pytest

from edgesig.protocol.samples import wire_samples
from edgesig.web.terminal import counter as counter_module
from edgesig.web.terminal import transactions
from edgesig.web.terminal.addresses import Role
from edgesig.web.terminal.counter import Counter
from edgesig.web.terminal.enrolment import SiteLocation
from edgesig.web.terminal.refusal import CounterError
from edgesig.web.terminal.transactions import Book, Order, TransactionStatus
from edgesig.web.terminal.verifier import Lookup, VerifierClient
from tests.support.counter import genuine


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=time.time())
    clock.time = clock.monotonic = lambda: clock.now
    for module in (counter_module, transactions):
        monkeypatch.setattr(module, "time", clock)
    return clock


@pytest.fixture
def start(shop, tmp_path, clock):
    return lambda: Counter(
        VerifierClient(shop.kiosk.socket), Book(tmp_path), SiteLocation(tmp_path / "none", tmp_path / "key")
    )


def test_an_abandoned_transaction_ends_but_not_under_a_pen(start, clock):
    counter = start()
    transaction = counter.begin(Order("bob"), Role.TILL)
    clock.now += 119
    counter.attend(counter.turn)
    clock.now += 119
    counter.tick()
    assert transaction.status is TransactionStatus.WAITING
    clock.now += 2
    counter.tick()
    assert (transaction.status, counter.job) == (TransactionStatus.TIMEOUT, None)


def test_a_second_read_after_a_match_does_not_take_the_next_persons_signature(start, clock):
    counter = start()
    for badge, user in [("0042", "alice"), ("0077", "bob")]:
        counter.begin(Order(badge), Role.CUSTOMER)
        counter.sign(counter.turn, wire_samples(genuine(user).samples()))
        clock.now += 0.5
        counter.begin(Order(badge), Role.CUSTOMER)
        assert (counter.verdict, counter.job) == (("match", user), None)
    clock.now += 2
    assert counter.begin(Order("0077"), Role.CUSTOMER) is counter.job


def test_people_who_share_a_name_are_told_apart(start, monkeypatch):
    counter = start()
    monkeypatch.setattr(counter.verifier, "check", lambda badge: Lookup(None, "Ann Lee", f"owner of {badge}"))
    counter.begin(Order("501", text="tea"), Role.TILL)
    for order, role in [(Order("502"), Role.CUSTOMER), (Order("502", text="tea"), Role.TILL)]:
        with pytest.raises(CounterError, match="busy"):
            counter.begin(order, role)


def test_yesterdays_transaction_does_not_come_back(start, clock):
    start().begin(Order("bob"), Role.TILL)
    clock.now += 86400
    assert start().job is None


def test_a_verdict_goes_after_seconds_and_the_name_after_an_hour(start, clock, tmp_path):
    counter = start()
    counter.begin(Order("bob"), Role.TILL)
    counter.sign(counter.turn, wire_samples(genuine("bob").samples()))
    assert counter.verdict == ("match", "bob")
    clock.now += 7
    counter.tick()
    assert counter.verdict is None and "bob" in (tmp_path / "transactions.json").read_text()
    clock.now += 3600
    counter.tick()
    assert not counter.book.inks and "bob" not in (tmp_path / "transactions.json").read_text()


def test_a_damaged_book_does_not_close_the_counter(start, tmp_path):
    (tmp_path / "transactions.json").write_bytes(b'[{"order": \xff')
    assert start().begin(Order("bob"), Role.STAFF).status is TransactionStatus.WAITING
