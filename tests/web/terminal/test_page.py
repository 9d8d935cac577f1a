"""A day at the counter, in Chromium."""

import re
import signal
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from edgesig.protocol.admin import Unlock
from tests.support.counter import ODD_NAME, SHOP, genuine, strangers
from tests.support.virtual_counter import pointer_events

pytestmark = pytest.mark.system

OUT_OF_VIEW = """() => [...document.querySelectorAll("button, input, #pad, #cover p, #name")].filter((e) => {
    const box = e.getBoundingClientRect();
    const frame = (e.closest("aside, #box") ?? document.body).getBoundingClientRect();
    return e.checkVisibility() && box.height && (box.top < frame.top || box.left < frame.left
        || box.bottom > Math.min(frame.bottom, innerHeight) || box.right > Math.min(frame.right, innerWidth));
}).map((e) => e.outerHTML)"""


@contextmanager
def frozen(kiosk):
    kiosk.process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        kiosk.process.send_signal(signal.SIGCONT)


def test_two_customers_in_a_row_with_a_double_tap_and_a_scan(shop, visit):
    staff = visit("staff")
    staff.sees("Welcome")
    staff.type("0042\t28 tablets")
    staff.button("Start").click()
    customer = visit("customer")
    expect(customer.page.get_by_text("28 tablets")).to_be_visible()
    expect(customer.page.get_by_text(SHOP)).to_be_visible()
    assert customer.page.locator("input, dialog").count() == 0

    customer.write(genuine("alice"))
    customer.button("Verify").dblclick(delay=30)
    customer.sees("Accepted", "alice")
    assert customer.inked_pixels() == 0
    expect(customer.note).to_be_hidden()

    customer.scan("0077")  # the focus is wherever the last customer left it
    expect(customer.page.get_by_role("heading")).to_have_text("bob")
    expect(customer.page.locator("body")).not_to_contain_text(re.compile("alice|Accepted|tablets"))
    customer.write(genuine("bob"), "touch")
    customer.button("Verify").tap()
    customer.sees("Accepted", "bob")

    staff.button("More").click()
    expect(staff.page.get_by_role("row").nth(1)).to_contain_text("alice")
    with staff.page.expect_download() as saved:
        staff.page.get_by_role("link", name="Save").first.click()
    assert saved.value.path().read_text() == shop.view()["staff"]["receipts"][0]["receipt"]
    with staff.page.expect_download() as saved:
        staff.page.get_by_role("link", name="Text").first.click()
    assert saved.value.path().read_text() == "28 tablets"
    staff.button("Close").click()
    staff.scan("0042")
    expect(customer.page.get_by_role("heading")).to_have_text("alice")


def test_a_stranger_gains_nothing_from_ink_that_was_left_behind(shop, visit):
    customer = visit("customer")
    for pointer in ("pen", "touch"):
        shop.clear()
        customer.sees("Welcome")  # or the new turn could wipe what follows
        shop.screen("begin", user="alice")
        customer.write(genuine("alice"))
        customer.write(strangers(), pointer)
        customer.submit()
        customer.sees(re.compile("Not accepted|Please sign again"))

    customer.page.clock.install()
    customer.write(genuine("alice"))
    customer.page.clock.fast_forward(10_500)
    expect(customer.note).to_contain_text("waited too long")
    expect(customer.button("Verify")).to_be_disabled()
    assert customer.inked_pixels() == 0

    customer.write(genuine("alice"))
    customer.page.clock.set_system_time(customer.page.evaluate("Date.now()") / 1000 + 60)  # as after a sleep
    customer.write(strangers()[:30])
    assert 0 < sum(sample["down"] for sample in customer.submit()) <= 30


def test_a_verdict_goes_at_new_ink_at_clear_and_after_seconds(shop, visit):
    staff = visit("staff")
    staff.page.clock.install()
    shop.screen("begin", user=ODD_NAME)
    for dismiss in (lambda: staff.write(strangers()[:30]), staff.button("Clear").click):
        shop.sign(strangers())
        staff.sees("Not accepted", ODD_NAME)
        dismiss()
        assert staff.cover.inner_text() == ""
    shop.sign(genuine(ODD_NAME))
    staff.sees("Accepted", ODD_NAME)
    assert staff.page.locator("img").count() == 0
    staff.page.clock.fast_forward(6500)
    assert staff.page.locator("#headline").inner_text() == "Welcome"
    assert "onerror" not in staff.page.locator("main").inner_text()


def test_input_is_frozen_while_the_daemon_is_slow(shop, visit):
    staff = visit("staff")
    shop.screen("begin", user="alice")
    staff.write(genuine("alice"))
    with frozen(shop.kiosk):
        staff.button("Verify").click()
        staff.sees("Checking…")
        expect(staff.page.locator("body")).to_have_attribute("data-phase", "checking")  # the server has it
        staff.scan("0077")
        for name in ("Clear", "Verify", "Cancel"):
            expect(staff.button(name)).to_be_disabled()
        assert shop.screen("cancel", turn=shop.view()["turn"])[0] == 409
    staff.sees("Accepted", "alice")
    expect(staff.page.get_by_label("Name or badge")).to_have_value("")


def test_what_prevents_signing_is_said_beforehand_and_goes_by_itself(shop, visit):
    staff = visit("staff")
    staff.sees("Welcome")
    staff.type("nobody\n")
    staff.sees("Not enrolled", "")
    expect(staff.cover).to_contain_text("press Enrol")

    shop.screen("begin", user="bob")
    with frozen(shop.kiosk):
        staff.sees("Signing is paused")
        assert "/" not in staff.cover.inner_text()
    staff.awaits_ink()

    for _ in range(5):
        shop.screen("begin", user="bob")
        shop.sign(strangers())
    staff.sees("Too many tries")
    expect(staff.cover).to_contain_text(re.compile(r"in [01]:\d\d\."))
    expect(staff.cover).not_to_have_text(staff.cover.text_content())
    staff.send(pointer_at(staff))
    assert staff.inked_pixels() == 0
    shop.kiosk.ask(Unlock())
    staff.awaits_ink()


def pointer_at(visitor):
    return pointer_events(strangers()[:30], visitor.pad.bounding_box(), visitor.clock)


def test_the_page_and_a_signature_outlast_restarts(shop, visit):
    customer = visit("customer")
    _, started = shop.order("alice", reference="R1")
    customer.awaits_ink()
    shop.counter.kill()
    customer.sees("Reconnecting…")
    shop.counter.start()
    customer.write(genuine("alice"))
    shop.counter.kill()
    shop.kiosk.kill()
    customer.button("Verify").click()
    shop.counter.start()
    shop.kiosk.start()
    customer.sees("Accepted", "alice")
    assert shop.result(started)[1]["state"] == "match"


def test_everything_is_in_one_view_on_small_screens(shop, visit):
    staff = visit("staff")
    staff.page.clock.install()

    def check():
        for width, height in [(640, 360), (720, 390), (800, 480), (1024, 600), (320, 568)]:
            staff.page.set_viewport_size({"width": width, "height": height})
            assert staff.page.evaluate(OUT_OF_VIEW) == []
            assert staff.pad.bounding_box()["height"] >= 200

    shop.screen("begin", user="nobody")
    staff.sees("Not enrolled")
    check()
    shop.order(ODD_NAME, reference="x" * 256, text="a long order\n" * 150)
    staff.awaits_ink()
    check()
    shop.sign(strangers())
    staff.sees("Not accepted")
    check()
