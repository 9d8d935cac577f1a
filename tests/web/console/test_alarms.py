"""Alarms, openings, a lockdown and the report in a browser, with a real daemon and door controller."""

import pytest
from playwright.sync_api import expect

from edgesig.demo.generated import write_enrolment_folder
from edgesig.demo.kiosk import VirtualKiosk, wait_until
from edgesig.protocol.admin import Identify
from edgesig.protocol.adoption import fingerprint
from edgesig.protocol.client import present_login
from edgesig.site.recovery.adoption import adopt
from tests.door.test_service import OFF, ON, PARTS, RELAY, SENSOR, WIRING
from tests.support.browser import browsing, chromium
from tests.support.reception import Reception
from tests.support.virtual_door import VirtualDoor

pytestmark = pytest.mark.system


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    with (
        chromium() as browser,
        browsing(browser) as context,
        VirtualKiosk() as cabinet,
        VirtualDoor() as door,
    ):
        desk = Reception(tmp_path_factory.mktemp("alarms"), context.new_page(), {"cabinet": cabinet}, {})
        write_enrolment_folder(desk.site.folder, {"ann": 1})
        (desk.site.folder / "users.csv").write_text("user,badge,doors\nann,1,cabinet\n")
        host, shown = f"unix:{cabinet.admin_socket}", fingerprint(cabinet.ask(Identify()))
        adopt(desk.site.folder, desk.site.key_path, "cabinet", host, shown)
        door.configure(cabinet.socket, WIRING.replace("60", "0.2"))
        desk.door, desk.controller = door, door.start(*PARTS)
        try:
            desk.start()
            yield desk
        finally:
            desk.kill()


def test_an_alarm_shows_on_a_form_and_stays_until_it_is_acknowledged(desk):
    desk.press("Today", "Hire someone")
    desk.fill(Name="Half typed")
    desk.door.drive(SENSOR, 0)
    desk.sees("Alarm: cabinet has been forced open")
    expect(desk.page).to_have_title("Alarm · Hire someone · edgesig")
    desk.page.keyboard.type(" on")
    expect(desk.page.get_by_label("Name").first).to_have_value("Half typed on")
    desk.door.drive(SENSOR, 1)
    desk.sees("Alarm: cabinet was forced open")
    desk.press("Acknowledge")
    desk.does_not_see("Alarm:")
    expect(desk.page.get_by_label("Name").first).to_have_value("Half typed on")
    desk.press("Log")
    desk.sees(f"Forced open by {present_login()}")


def test_a_double_click_opens_once_and_the_log_has_the_reason(desk):
    desk.press("Doors", "Open once")
    desk.fill(Reason="The locum forgot her badge")
    desk.control("Open the door").dblclick()
    desk.sees("Done: Open cabinet")
    wait_until(lambda: desk.door.levels(RELAY) == [OFF, ON, OFF])
    desk.press("Log")
    desk.sees(f"Opening from afar: The locum forgot her badge by {present_login()}")
    expect(desk.page.get_by_text("Opening requested", exact=True).locator("visible=true")).to_have_count(1)


def test_a_lockdown_is_on_today_until_it_is_lifted(desk):
    desk.press("Doors", "Lock down every door", "Lock down now")
    desk.sees("Done: Lock down every door")
    assert not desk.knows("cabinet", "ann")
    desk.press("Today")
    desk.sees("cabinet is locked down")
    desk.press("Lift the lockdown", "Lift it now")
    desk.sees("Done: Lift the lockdown")
    assert desk.knows("cabinet", "ann")


def test_a_stopped_controller_is_an_alarm_and_the_door_does_not_count_as_working(desk):
    desk.press("Today")
    desk.sees("1 of 1")
    desk.controller.terminate()
    for text in "Alarm: cabinet is out of order", "cabinet cannot open", "0 of 1":
        desk.sees(text)
    desk.controller = desk.door.start(*PARTS)
    for text in "Alarm: cabinet was out of order", "1 of 1":
        desk.sees(text)


def test_acknowledging_leaves_a_pin_on_the_screen(desk):
    desk.press("People", "ann", "Give a PIN")
    desk.page.get_by_label("Days that it lasts").press("Enter")
    pin = desk.page.locator(".pin").inner_text()
    desk.door.drive(SENSOR, 0)
    desk.sees("Alarm: cabinet has been forced open")
    desk.door.drive(SENSOR, 1)
    desk.sees("Alarm: cabinet was forced open")
    desk.press("Acknowledge")
    desk.does_not_see("Alarm: cabinet was forced open")
    desk.sees(pin)


def test_the_report_prints_and_downloads(desk):
    desk.press("Log", "Report for an auditor")
    with desk.page.expect_download() as download:
        desk.control("Download CSV").click()
    assert '"access","cabinet"' in download.value.path().read_text("utf-8-sig")
    desk.press("Show it for printing")
    expect(desk.page.get_by_role("row").filter(has_text="By signature").first).to_contain_text(
        present_login()
    )
    expect(desk.page.locator("table").first).to_have_css("border-collapse", "collapse")
    desk.page.go_back()
