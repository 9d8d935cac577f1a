"""A receptionist's first week, in Chromium, against the real command and real daemons."""

import csv
import getpass
import re
from datetime import date, timedelta

import pytest
from playwright.sync_api import expect

from edgesig.demo.generated import GeneratedWriter
from edgesig.demo.kiosk import VirtualKiosk, wait_until
from edgesig.protocol.admin import Status
from edgesig.protocol.errors import Locked
from edgesig.protocol.verifier import VerifyPin
from edgesig.site.recovery.backups import restore
from edgesig.web.console.demo import near_miss
from tests.support.browser import browsing, chromium
from tests.support.reception import Reception

pytestmark = pytest.mark.system

ZOE, MALLET = "Zoë Müller", "<img src=x onerror=alert(1)>"
WRITERS = {ZOE: GeneratedWriter(1), MALLET: GeneratedWriter(2)}


@pytest.fixture
def reception(tmp_path):
    with (
        chromium() as browser,
        browsing(browser) as context,
        VirtualKiosk(lockout_failures=3, lockout_seconds=900) as front,
        VirtualKiosk() as lab,
    ):
        desk = Reception(tmp_path, context.new_page(), {"front": front, "lab": lab}, WRITERS)
        try:
            desk.start()
            yield desk
        finally:
            desk.kill()


def test_a_week(reception):
    for day in (
        first_door_and_person,
        second_door_and_person,
        badges_and_spreadsheets,
        refusals_and_pins,
        an_outage_and_a_restart,
        the_auditor_and_an_erasure,
        a_dead_kiosk,
    ):
        day(reception)


def first_door_and_person(desk):
    desk.sees("Welcome")
    with desk.page.context.browser.new_context() as stranger:
        assert stranger.new_page().goto(desk.page.url).status == 403
    assert desk.page.request.post(desk.page.url, headers={"Origin": "http://elsewhere.example"}).status == 403
    desk.add_door("front")
    desk.sees("Done: Add the door front")
    desk.press("Hire someone")
    desk.fill(Name=ZOE)
    desk.page.wait_for_load_state()
    desk.page.get_by_label("Badge").click()
    desk.swipe("00417", into="Badge")  # it must not send the form
    desk.page.get_by_label("All doors").first.check()
    desk.press("Hire")
    desk.sees(f"{ZOE} gains front")
    assert not (desk.site.folder / "users.csv").exists()
    desk.press("Confirm", "Enrol", "Start enrolling")
    desk.give_signature(ZOE, "Signature 1 of 5")
    desk.sees("Signature 2 of 5")
    has_ink = "c => c.getContext('2d').getImageData(0, 0, c.width, c.height).data.some(Boolean)"
    assert desk.page.get_by_label("The ink as it is written").evaluate(has_ink)
    desk.press("Redo the last one")
    desk.give_signature(ZOE, "Signature 1 of 5")
    desk.sees("Signature 2 of 5")
    desk.page.reload()
    desk.finish_enrolling(ZOE, first=2)
    assert desk.knows("front", "00417")


def second_door_and_person(desk):
    desk.press("Doors")
    desk.add_door("lab")
    desk.sees(re.compile(f"1 person gains lab.*{ZOE}", re.DOTALL))
    desk.press("Confirm")
    desk.sees("Done: Add the door lab")
    assert desk.knows("lab", ZOE)

    desk.press("People", "Hire someone")
    desk.fill(Name=MALLET, Badge="417", End_date=date.today() + timedelta(3))
    desk.page.get_by_label("front").first.check()
    desk.press("Hire")
    desk.sees(f"already stands for '{ZOE}'")
    desk.fill(Badge="=1+1")
    desk.press("Hire", "Confirm", "Enrol", "Start enrolling")
    desk.sees("Sign now")
    desk.press("Cancel", "Enrol", "Start enrolling")  # which needs the pad to have been freed
    desk.finish_enrolling(MALLET)
    assert desk.knows("front", MALLET)
    assert not desk.knows("lab", MALLET)
    desk.press("Today")
    desk.sees(f"Access for {MALLET} ends on")


def badges_and_spreadsheets(desk):
    desk.press("People")
    desk.fill(Search="zoe")
    desk.press("Find")
    expect(desk.page.locator("tbody tr")).to_have_count(1)
    desk.press(ZOE, "Re-badge")

    roster = desk.site.folder / "users.csv"
    zoe, mallet = csv.DictReader(roster.read_text("utf-8-sig").splitlines())
    with roster.open("w", encoding="utf-8", newline="") as file:
        sheet = csv.DictWriter(file, [*zoe, "team"])
        sheet.writeheader()
        sheet.writerows([zoe | {"team": "Nursing"}, mallet | {"doors": "front;lab", "team": "Temps"}])

    desk.swipe("00988", into="New badge")
    desk.sees("the column 'team' is unknown")
    desk.press("Today", "Answer", "It has nothing to do with access")
    desk.does_not_see("What does the column")
    desk.press("People", ZOE, "Re-badge")
    desk.swipe("00988", into="New badge")
    desk.sees("badge 00988 added at front and lab")
    desk.press("Confirm")
    desk.sees(f"Done: Change {ZOE}")
    assert desk.knows("lab", "00988")
    assert not desk.knows("lab", "00417")
    assert re.search("00988.*Nursing\n.*front;lab.*Temps", roster.read_text("utf-8"))
    assert not desk.knows("lab", MALLET)
    desk.press("Today", "Review changes")
    desk.sees(f"{MALLET} gains lab")
    desk.press("Confirm and apply")
    desk.sees("Done: Apply the changes")
    assert desk.knows("lab", MALLET)


def refusals_and_pins(desk):
    front = desk.kiosks["front"]
    assert front.sign("00988", near_miss(desk.site, ZOE, desk.fresh_ink(ZOE))) == "no_match"
    with pytest.raises(Locked):
        for number in range(3):
            front.sign(ZOE, WRITERS[MALLET].forged(number))
    desk.press("Today")
    desk.sees(f"{ZOE} is locked at front")
    desk.sees(f"{ZOE} is often refused")
    desk.press("Unlock")
    desk.sees(f"Done: Unlock {ZOE}")
    desk.sees("A second sitting takes a minute")
    desk.press("It was really them")
    expect(desk.page.get_by_role("img", name="Signature")).to_have_count(6)  # beside the five enrolled
    desk.press("Confirm and learn it")
    desk.does_not_see("A second sitting takes a minute")
    desk.sees("Confirmed by staff")
    desk.press("Undo")
    desk.sees("Undone")
    assert front.sign(ZOE, desk.fresh_ink(ZOE)) == "match"

    desk.press("Give a PIN")
    desk.sees(f"{ZOE} gains front and lab by PIN")
    desk.press("Give a PIN")
    desk.sees("Confirmed by front and lab")
    pin = desk.page.locator(".pin").inner_text()
    assert front.ask(VerifyPin(ZOE, pin)).state == "match"
    desk.page.reload()
    assert pin not in desk.page.content()


def an_outage_and_a_restart(desk):
    desk.kiosks["lab"].stop()
    desk.press("People", ZOE, "Shut out", "Shut out")
    desk.sees(f"Waiting for lab: Shut out {ZOE}")
    expect(desk.page.get_by_text("Done:")).to_have_count(0)
    assert not desk.knows("front", ZOE)
    desk.kill()
    desk.sees("The console has stopped")
    desk.start()
    desk.sees("lab is offline")
    desk.sees(f"{ZOE}: is revoked")
    desk.kiosks["lab"].start()
    wait_until(lambda: not desk.knows("lab", ZOE), "the console's own retry")
    expect(desk.page.get_by_text("lab is offline")).to_have_count(0)

    desk.press("People", ZOE, "Admit again")
    desk.sees(f"{ZOE} gains front and lab")
    desk.press("Admit again")
    desk.sees(f"Done: Admit {ZOE} again")
    assert desk.kiosks["lab"].sign(ZOE, desk.fresh_ink(ZOE)) == "match"


def the_auditor_and_an_erasure(desk):
    assert desk.kiosks["front"].sign("=1+1", desk.fresh_ink(MALLET)) == "match"
    desk.press("Log")
    desk.sees(f"Shut out by {getpass.getuser()}")
    # Not the first row: another door may have admitted someone in the same second.
    expect(desk.page.locator("tbody tr", has_text="By signature").filter(has_text=MALLET)).to_be_visible()
    desk.page.get_by_label("Door").select_option("front")
    desk.page.get_by_label("Outcome").select_option(label="Admitted")
    with desk.page.expect_download() as download:
        desk.press("Download CSV")  # of what the form shows, though Filter has not been pressed
    desk.press("Filter")
    expect(desk.page.locator("tbody tr td:nth-child(3) a")).to_have_text([MALLET, ZOE, ZOE])
    rows = [*csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines())]
    assert [row["user"] for row in rows] == [MALLET, ZOE, ZOE]
    assert rows[0]["badge"] == "'=1+1"

    desk.press(MALLET, "Erase")
    desk.sees("What will go")
    assert desk.knows("front", MALLET)
    desk.press("Erase for good")
    desk.sees("Done: Erase")
    assert not desk.knows("front", MALLET)
    for screen in "People", "Log", "Today":
        desk.press(screen)
        expect(desk.page.get_by_role("heading", level=1)).to_have_text(screen)
        assert "onerror" not in desk.page.content()

    desk.press("Back up")
    expect(desk.control("I have saved it")).to_have_count(0)
    desk.fill(Passphrase="correct horse", Type_it_again="correct horse")
    with desk.page.expect_download() as download:
        desk.press("Download a backup")
    assert (
        restore(download.value.path(), desk.root / "copy", desk.root / "copy.key", "correct horse").people
        == 1
    )
    desk.press("I have saved it")
    desk.sees("The last one was made")


def a_dead_kiosk(desk):
    desk.kiosks["lab"].stop()
    with VirtualKiosk() as spare:
        desk.press("Doors")
        lab = desk.page.get_by_role("region", name="lab")
        lab.get_by_role("link", name="Replace").click()
        desk.name_kiosk(spare)
        desk.press("Replace the kiosk")
        desk.sees("Done: Replace the kiosk at lab")
        assert spare.ask(Status()).bundle.users == 1
        desk.kill()
        desk.start()
        desk.sees("The old kiosk of lab may still admit people")
        desk.press("It is out of use", "Yes, it is out of use")
        desk.does_not_see("The old kiosk")
        desk.press("Doors")
        lab.get_by_role("link", name="Remove").click()
        desk.press("Remove the door")
        desk.sees("Done: Remove lab")
        assert spare.ask(Status()).bundle.users == 0
