"""The console under real hands: double clicks, a page that refreshes under the focus, and small screens."""

import re
import time
from contextlib import suppress
from datetime import date
from itertools import count

import pytest
from playwright.sync_api import expect

from edgesig.demo.generated import GeneratedWriter, write_enrolment_folder
from edgesig.demo.kiosk import VirtualKiosk, wait_until
from edgesig.protocol.admin import Identify, Status, Unlock
from edgesig.protocol.adoption import fingerprint
from edgesig.protocol.errors import Locked, NotEnrolled
from edgesig.protocol.verifier import Verify, VerifyPin
from edgesig.site.operations import check_doors
from edgesig.site.recovery.adoption import adopt
from tests.support.browser import browsing, chromium
from tests.support.counter import CONTROL_KEYS
from tests.support.reception import Reception

pytestmark = pytest.mark.system

SEEDS = {"ann": 1, "bob": 2, "carol": 3}


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    """One site for all of these tests. Each leaves it as the others need it."""
    with (
        chromium() as browser,
        browsing(browser) as context,
        VirtualKiosk(lockout_failures=2, lockout_seconds=900) as front,
    ):
        writers = {name: GeneratedWriter(seed) for name, seed in SEEDS.items()}
        desk = Reception(tmp_path_factory.mktemp("hands"), context.new_page(), {"front": front}, writers)
        write_enrolment_folder(desk.site.folder, SEEDS)
        (desk.site.folder / "users.csv").write_text(
            "user,badge,doors\nann,1,front\nbob,2,front\ncarol,3,front\n"
        )
        host, shown = f"unix:{front.admin_socket}", fingerprint(front.ask(Identify()))
        adopt(desk.site.folder, desk.site.key_path, "front", host, shown)
        desk.numbers = count(5)
        try:
            desk.start()
            yield desk
        finally:
            desk.kill()


def lock(desk, name):
    with suppress(Locked):
        for number in count():
            desk.kiosks["front"].sign(name, GeneratedWriter(9).genuine(number + 10 * SEEDS[name]))


def locked(desk):
    return {each.user for each in desk.kiosks["front"].ask(Status()).locks if each.seconds}


def sync(desk):
    check_doors(desk.site.folder, desk.site.key_path)


def test_the_focus_stays_with_its_person_while_the_page_refreshes(desk):
    def unlock_of(name):
        return desk.page.get_by_role("listitem").filter(has_text=f"{name} is locked").get_by_role("button")

    for name in "bob", "carol":
        lock(desk, name)
    desk.press("Today")
    unlock_of("bob").focus()
    lock(desk, "ann")  # whose item goes above his
    sync(desk)
    desk.sees("ann is locked")
    expect(unlock_of("bob")).to_be_focused()
    desk.page.keyboard.press("Enter")
    desk.sees("Done: Unlock bob")
    assert locked(desk) == {"ann", "carol"}

    desk.press("Today")
    unlock_of("ann").focus()
    desk.kiosks["front"].ask(Unlock("ann"))  # so that carol's item takes the place of hers
    sync(desk)
    desk.does_not_see("ann is locked")
    assert desk.page.evaluate("document.activeElement.tagName") == "BODY"
    desk.kiosks["front"].ask(Unlock())


def test_a_click_does_nothing_to_a_button_that_has_moved_under_the_mouse(desk):
    def unlock_of(name):
        return desk.page.get_by_role("listitem").filter(has_text=f"{name} is locked").get_by_role("button")

    for name in "bob", "carol":
        lock(desk, name)
    sync(desk)
    desk.press("Today")
    unlock_of("carol").hover()
    place = unlock_of("carol").bounding_box()
    lock(desk, "ann")
    sync(desk)
    desk.sees("ann is locked")
    assert unlock_of("bob").bounding_box() == pytest.approx(place, abs=2)
    desk.page.mouse.down()
    desk.page.mouse.up()
    unlock_of("carol").click()
    desk.sees("Done: Unlock carol")
    assert locked(desk) == {"ann", "bob"}
    desk.kiosks["front"].ask(Unlock())


def test_the_browsers_back_finds_what_was_typed_and_sends_nothing_again(desk):
    desk.press("People", "Hire someone")
    desk.fill(Name="erin", Badge="555", Hours="Mon-Fri 08:00-18:00")
    desk.press("Hire")
    desk.sees("Please confirm")
    desk.page.go_back()
    expect(desk.page.get_by_label("Badge").first).to_have_value("555")
    desk.press("Hire")
    desk.sees("erin gains front Mon-Fri 08:00-18:00")
    desk.press("Confirm")
    desk.sees("Done: Hire erin")
    desk.page.go_back()
    expect(desk.page.get_by_label("Name").first).to_have_value("")


def test_a_badge_that_is_swiped_into_the_name_goes_to_its_own_field(desk):
    desk.press("People", "Hire someone")
    desk.fill(Name="finn")
    devtools, swiped_at = desk.page.context.new_cdp_session(desk.page), time.time() + 1
    for key in "0005077687\n":  # with its own times, so that a busy machine cannot make the reader seem slow
        press = CONTROL_KEYS.get(key, {"key": key, "text": key})
        devtools.send("Input.dispatchKeyEvent", {"type": "keyDown", "timestamp": swiped_at} | press)
    expect(desk.page.get_by_label("Badge").first).to_have_value("0005077687")
    expect(desk.page.get_by_label("Name").first).to_have_value("finn")


def test_a_slip_in_a_download_or_the_report_comes_back_to_its_form(desk):
    desk.press("Log")
    desk.fill(Outside_these_hours="nonsense")
    desk.press("Download CSV")
    desk.sees("are no hours")
    expect(desk.page.get_by_label("Outside these hours")).to_have_value("nonsense")
    desk.press("Report for an auditor")
    desk.fill(From=date(2099, 2, 1))
    desk.press("Show it for printing")
    expect(desk.page.locator("main .notice.bad:visible")).to_contain_text("2099")
    expect(desk.page.get_by_label("From")).to_have_value("2099-02-01")


def test_a_double_click_or_two_presses_act_once_and_show_the_result(desk):
    def twice(label):
        desk.control(label).dblclick(delay=60)
        desk.page.wait_for_load_state()

    desk.press("People", "Hire someone")
    desk.fill(Name="dana", Hours="Mon-Fri 08:00-18:00")
    twice("Hire")
    desk.sees("dana gains front Mon-Fri 08:00-18:00")
    twice("Confirm")
    desk.sees("Done: Hire dana")
    desk.press("Erase")
    twice("Erase for good")
    desk.sees("Done: Erase")

    desk.press("ann", "Give a PIN")
    desk.page.get_by_label("Days that it lasts").focus()
    for _ in range(2):
        desk.page.keyboard.press("Enter")
    desk.sees("Done: Give ann a PIN")
    pin = desk.page.locator(".pin").inner_text()
    assert desk.kiosks["front"].ask(VerifyPin("ann", pin)).state == "match"

    desk.press("Doors", "Add a door")
    with VirtualKiosk() as spare:
        desk.fill(Door_name="store")
        desk.name_kiosk(spare)
        twice("Add the door")
        desk.sees("Done: Add the door store")
        desk.page.get_by_role("region", name="store").get_by_role("link", name="Remove").click()
        twice("Remove the door")
        desk.sees("Done: Remove store")
    desk.press("Log", "Report for an auditor")
    expect(desk.page.get_by_label("Door")).to_contain_text("store (removed)")


def test_starting_again_keeps_the_mode_and_a_second_sitting_cures_often_refused(desk):
    for number in range(3):
        desk.kiosks["front"].ask(Unlock())
        desk.kiosks["front"].sign("carol", GeneratedWriter(8).genuine(number))
    desk.kiosks["front"].ask(Unlock())
    desk.press("Today")
    item = desk.page.get_by_role("listitem").filter(has_text="carol is often refused")
    item.get_by_role("link", name="Second sitting").click()
    expect(desk.page.get_by_label("Add five")).to_be_checked()
    desk.page.get_by_label("Replace them").check()
    desk.press("Start enrolling", "Start again")
    expect(desk.page.get_by_label("Replace them")).to_be_checked()
    desk.page.get_by_label("Add five").check()
    desk.press("Start enrolling")
    desk.finish_enrolling("carol")
    assert len([*(desk.site.folder / "carol").glob("*.csv")]) == 10
    desk.press("Today")
    desk.does_not_see("carol is often refused")


def test_a_check_is_done_only_once_the_pad_is_back(desk):
    front = desk.kiosks["front"]
    front.pad.unplug()
    wait_until(lambda: not front.ask(Status()).pen.name)
    desk.press("Today")
    desk.sees("front has no signature pad")
    desk.press("Check again")
    desk.sees("Not finished: Check front")
    desk.does_not_see(re.compile(r"/tmp|isdv4|`"))
    front.pad.plug()
    wait_until(lambda: front.ask(Status()).pen.name)
    desk.press("Check now")
    desk.sees("Done: Check the doors")
    desk.press("Today")
    desk.does_not_see("no signature pad")


def test_the_date_on_today_is_kept_up_to_date(desk):
    desk.press("Today")
    day = desk.page.locator("#heading p")
    day.evaluate("day => day.textContent = 'Yesterday'")  # as midnight leaves it
    expect(day).to_contain_text(f"{date.today():%b %Y}")


@pytest.mark.parametrize("width", [360, 768])
def test_every_screen_fits_and_the_log_keeps_its_place(desk, width):
    page = desk.page
    page.set_viewport_size({"width": width, "height": 300})
    for label in "Today", "People", "ann", "Edit", "Doors", "Log":
        desk.press(label)
        assert page.evaluate("document.documentElement.scrollWidth") <= width, label
    result = page.locator("tbody tr").nth(3).locator(".tag")
    result = page.locator(f"#{result.evaluate('tag => tag.closest(`tr`).id')} .tag")
    result.evaluate("tag => tag.scrollIntoView({block: 'center', inline: 'nearest'})")
    expect(result).to_be_in_viewport(ratio=1)
    before = result.bounding_box()
    with pytest.raises(NotEnrolled):
        desk.kiosks["front"].follow(Verify(f"stranger {width}"))
    sync(desk)
    desk.sees(f"stranger {width}")
    assert result.bounding_box() == pytest.approx(before, abs=1)
    page.set_viewport_size({"width": 1280, "height": 720})
