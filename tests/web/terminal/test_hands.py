"""Badge readers, keyboards and hasty fingers, in Chromium."""

import re

import pytest
from playwright.sync_api import expect

from edgesig.web.terminal.settings import phrases
from tests.support.browser import browsing
from tests.support.counter import Visitor, genuine
from tests.support.virtual_counter import VirtualCounter

pytestmark = pytest.mark.system

BADGE = "Badge (optional)"
NAME = "Name or badge"


@pytest.fixture
def staff(visit):
    staff = visit("staff")
    staff.sees("Welcome")
    return staff


def signs_as(visitor, name, text=""):
    expect(visitor.page.locator("#name")).to_have_text(name)
    expect(visitor.page.locator("#text")).to_have_text(text)


def refuses(staff, name):
    staff.sees("Not enrolled", "")
    expect(staff.field(NAME)).to_be_enabled()
    expect(staff.field(NAME)).to_have_value(name)


def test_an_order_does_not_pass_to_the_next_customers_badge(shop, staff):
    staff.type("nobody\t28 tablets\tRx 1\n")
    refuses(staff, "nobody")
    staff.scan("0077")
    signs_as(staff, "bob")
    staff.button("Cancel").click()

    staff.type_into("Name or badge", "nobody\t28 tablets\n")
    refuses(staff, "nobody")
    staff.type("0077\n")  # a slow reader
    refuses(staff, "nobody0077")
    shop.screen("begin", "customer", user="0077")
    signs_as(staff, "bob")
    expect(staff.field("Signing for")).to_have_value("")

    staff.type_into("Name or badge", "alice\t28 tablets")
    staff.scan("0077")
    expect(staff.note).to_contain_text("already has a name")
    staff.type("\n")
    signs_as(staff, "alice", "28 tablets")


@pytest.mark.parametrize(("badge", "end"), [("0005077687", "\n"), (";5077687=?", "\n"), ("123:45678", "\t")])
def test_a_scan_in_a_text_field_is_a_badge(shop, staff, badge, end):
    staff.type_into("Signing for", "28\t4711")  # a person's digits stay text
    staff.scan(badge, end)
    signs_as(staff, "bob", "28")
    assert shop.view()["reference"] == "4711"


def test_a_customers_scan_does_not_interrupt_the_typing_of_their_order(shop, staff):
    staff.type_into("Signing for", "28 tab")
    shop.screen("begin", "customer", user="0042")
    signs_as(staff, "alice")
    staff.type("lets\n")
    signs_as(staff, "alice", "28 tablets")


def test_a_customers_scan_does_not_interrupt_the_typing_of_a_name(shop, staff):
    staff.type_into(NAME, "ali")
    shop.screen("begin", "customer", user="0077")
    signs_as(staff, "bob")
    staff.type("ce\tSertra")
    shop.sign(genuine("bob"))
    staff.sees("Accepted", "bob")
    staff.type("line\n")
    signs_as(staff, "alice", "Sertraline")


def test_an_order_without_a_name_is_for_whoever_is_at_the_screen_now(shop, staff):
    staff.type_into("Signing for", "Sertraline")
    for badge, name in ("0077", "bob"), ("0042", "alice"):
        shop.screen("begin", "customer", user=badge)
        expect(staff.field(NAME)).to_have_attribute("placeholder", name)
    shop.clear()
    expect(staff.field(NAME)).to_have_attribute("placeholder", "")
    staff.type("\n")
    expect(staff.note).to_contain_text("Fill in")
    shop.screen("begin", "customer", user="0042")
    signs_as(staff, "alice")
    staff.button("Start").click()
    signs_as(staff, "alice", "Sertraline")


@pytest.mark.parametrize(("role", "typed"), [("staff", "Methadone\n28\n"), ("customer", "Methadone 5\n")])
def test_slow_typing_outside_a_field_is_no_claim(shop, visit, role, typed):
    visitor = visit(role)
    shop.screen("begin", user="alice")
    signs_as(visitor, "alice")
    with visitor.page.expect_request("**/begin") as first:
        visitor.type(typed)
        visitor.type("0077\n", gap=0.01 if role == "staff" else 0.2)
    assert first.value.post_data_json == {"user": "0077"}
    signs_as(visitor, "bob")


def test_a_misspelt_name_can_be_corrected_and_no_customer_sees_it(shop, staff):
    staff.type("alic\tSertraline\n")
    refuses(staff, "alic")
    assert not re.search("alic|Sertraline", str(shop.view("customer")))
    staff.type("e\n")
    signs_as(staff, "alice", "Sertraline")


def test_a_barcode_can_be_scanned_into_the_reference(shop, staff):
    staff.type("alice\tSertraline\t")
    with staff.page.expect_response("**/is-badge"):
        staff.scan("RX-100234")
    expect(staff.field("Reference")).to_have_value("RX-100234")
    staff.type("\n")
    signs_as(staff, "alice", "Sertraline")
    assert shop.view()["reference"] == "RX-100234"


def test_a_draft_waits_out_of_sight_for_a_tills_order(shop, staff):
    staff.type("alice\tSertraline")
    shop.order("bob", text="Warfarin")
    expect(staff.note).to_contain_text("back afterwards")
    expect(staff.field("Signing for")).to_be_hidden()
    shop.clear()
    staff.button("Start").click()
    signs_as(staff, "alice", "Sertraline")


def test_a_badge_goes_into_the_badge_field_wherever_it_is_scanned(staff):
    staff.scan("9001")
    staff.sees("Not enrolled", "")
    staff.button("Enrol").click()
    expect(staff.field(BADGE)).to_have_value("9001")
    staff.type("Carol")
    staff.scan("9002")
    expect(staff.field(BADGE)).to_have_value("9002")
    staff.type(" Day")
    expect(staff.field("Name")).to_have_value("Carol Day")
    for badge, enter in [("9003\t", staff.type), ("9004\n", staff.type), ("K9005", staff.scan)]:
        staff.field(BADGE).click(click_count=3)
        enter(badge)
        expect(staff.field(BADGE)).to_have_value(badge.strip())
        expect(staff.field(BADGE)).not_to_be_focused()


def test_a_signature_goes_on_through_a_second_read_and_keeps_the_transaction_alive(shop, visit):
    customer = visit("customer")
    customer.sees("Welcome")
    customer.scan("0077")
    events = customer.events(genuine("bob"))
    customer.send(events[:40])
    with customer.page.expect_response("**/begin"):
        customer.scan("5077687")  # another of his badges
    customer.page.wait_for_timeout(3100)  # until the page reports the pen again
    with customer.page.expect_request("**/attend"):
        customer.send(events[40:])
    customer.submit()
    customer.sees("Accepted", "bob")


def test_ink_that_an_order_wipes_is_explained(shop, visit):
    customer = visit("customer")
    shop.screen("begin", "customer", user="0042")
    customer.write(genuine("alice")[:40])
    shop.order("alice", text="tea")
    expect(customer.note).to_contain_text("sign again")
    assert customer.inked_pixels() == 0


def test_a_double_tap_on_cancel_shows_nobodys_name(shop, staff):
    shop.screen("begin", user="alice")
    staff.awaits_ink()
    box = staff.button("Cancel").bounding_box()
    place = {"x": box["x"] + box["width"] - 20, "y": box["y"] + 20, "button": "left", "clickCount": 1}

    def tap(seconds):
        for kind in ("mousePressed", "mouseReleased"):
            when = {"timestamp": staff.clock + seconds}
            staff.devtools.send("Input.dispatchMouseEvent", {"type": kind} | place | when)

    tap(0)
    expect(staff.button("More")).to_be_enabled()
    tap(0.3)
    expect(staff.page.get_by_role("dialog")).to_have_count(0)
    tap(2)
    expect(staff.page.get_by_role("dialog")).to_be_visible()
    shop.order("bob")  # nor does the next customer find the list open
    expect(staff.page.get_by_role("dialog")).to_have_count(0)


def show(page, counter, **changes):
    """Gives the page this state in place of the server's."""
    view = counter.call("staff", "GET", "/screen/view")[1]
    view |= changes | {"staff": view["staff"] | changes.get("staff", {})}
    page.route(re.compile(r"view\?seen=."), lambda route: None)
    page.route(re.compile(r"view\?seen=$"), lambda route: route.fulfill(json=view))
    page.reload()


@pytest.mark.parametrize("language", ["de", "fr"])
def test_a_translated_page_on_a_small_screen(browser, shop, tmp_path, language):
    words = phrases(language)
    (tmp_path / "terminal.toml").write_text(f'language = "{language}"\nsite = "{tmp_path}"\n')
    with (
        VirtualCounter(shop.kiosk.socket, tmp_path, "--config", tmp_path / "terminal.toml") as counter,
        browsing(browser, viewport={"width": 640, "height": 360}) as context,
    ):
        staff = Visitor(context, counter.addresses["staff"])
        staff.sees(words["welcome"])
        staff.button(words["enrol"]).click()
        staff.type("\n")
        expect(staff.page.locator("#enrol-refusal")).to_have_text(words["required"])
        staff.type("carol\n")  # the folder is no site, which it says in English
        expect(staff.page.locator("#enrol-refusal")).to_contain_text(words["reason_in_journal"])
        expect(staff.button(words["enrol_begin"])).to_be_in_viewport(ratio=1)

        show(staff.page, counter, phase="consent", staff={"remark": "Not kept"})
        expect(staff.button(words["agree"])).to_be_visible()
        assert staff.cover.evaluate("cover => cover.scrollHeight <= cover.clientHeight")
        assert staff.page.locator("#remark").text_content() == ""

        staff.page.set_viewport_size({"width": 480, "height": 280})
        staff.page.reload()
        staff.sees(words["privacy"])
        expect(staff.button(words["agree"])).to_be_hidden()
        staff.button(words["read_on"]).click()
        assert staff.cover.evaluate("cover => cover.scrollTop") > 0
        staff.page.mouse.move(200, 120)
        staff.page.mouse.wheel(0, 1000)
        expect(staff.button(words["agree"])).to_be_visible()
