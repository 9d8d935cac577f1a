"""A shop with one box, whose site is sealed."""

import grp
import math
import os

import pytest
from playwright.sync_api import expect

from edgesig.bundle.keys import SiteKey, load_site_key
from edgesig.demo.generated import GeneratedWriter, write_enrolment_folder
from edgesig.demo.kiosk import VirtualKiosk
from edgesig.matching import screening
from edgesig.protocol.admin import Adopt, Authenticate, Forget, Log, Recover, Revoke, Status, Unlock, Withdraw
from edgesig.protocol.adoption import enrollers_proof
from edgesig.protocol.errors import Failed, PermissionDenied
from edgesig.protocol.samples import wire_samples
from edgesig.site import doors, editing
from edgesig.site.doors import connect
from edgesig.site.model import RosterEntry
from edgesig.site.opening import open_site
from edgesig.site.publishing import publish
from edgesig.site.recovery import sealing
from edgesig.site.recovery.adoption import adopt
from edgesig.site.revoking import report_lost, revoke
from edgesig.site.settings import set_door
from edgesig.web.terminal.applicants import Applicant
from edgesig.web.terminal.enrolment import CounterEnrolment, SiteLocation
from edgesig.web.terminal.refusal import CounterError
from tests.support.browser import browsing
from tests.support.counter import Shop, Visitor
from tests.support.virtual_counter import VirtualCounter

NOBODY = 65534
PASSPHRASE = "behind the counter"
ROSTER = """user,badge,doors,until
bob,00417,*,
carol,,shop;vault,
left,,shop,
local,,shop,
ended,,shop,2020-01-31
guard,,vault,
twin,501,shop,
"""


@pytest.fixture(scope="module")
def one_box(tmp_path_factory):
    folder = tmp_path_factory.mktemp("one-box")
    site = folder / "state/shop.sealed"
    with VirtualKiosk(pen="none", terminals=[os.getuid()]) as kiosk:
        with sealing.created(site, PASSPHRASE) as (people, key):
            write_enrolment_folder(people, {"bob": 2})
            (people / "users.csv").write_text("user,badge\nbob,0077\n")
            adopt(people, key, "shop", f"unix:{kiosk.socket}", kiosk.ask(Status()).fingerprint)
        with VirtualCounter(kiosk.socket, site.parent, "--site", site) as counter:
            yield Shop(kiosk, counter)


def enrol(shop, user, **details):
    return shop.screen("enrol", user=user, **{"passphrase": PASSPHRASE} | details)


def sit(shop, writer):
    shop.screen("consent", "customer", turn=shop.view()["turn"])
    return [shop.sign(writer.genuine(n)) for n in range(6)][-1]["verdict"]


def verdict_on(shop, claim, ink):
    shop.screen("begin", user=claim)
    return shop.sign(ink)["verdict"]


def test_a_name_that_would_collide_is_refused_at_once(one_box):
    assert enrol(one_box, "carol", passphrase="a guess")[1] == {"error": "wrong_passphrase"}
    assert enrol(one_box, "bob")[1] == {"error": "already_enrolled", "name": "bob"}
    for user, badge in [("Bob", ""), ("0077", ""), ("carol", "77")]:
        assert enrol(one_box, user, badge=badge)[1] == {"error": "name_taken", "other": "bob"}
    assert one_box.view()["phase"] == "idle"


def test_no_ink_is_taken_without_consent(one_box):
    turn = enrol(one_box, "erin")[1]["turn"]
    assert one_box.order("bob") == (409, {"error": "busy"})
    view = one_box.sign(GeneratedWriter(6).genuine(0))
    assert (view["phase"], view["step"]["number"]) == ("consent", 1)
    assert one_box.screen("decline", "customer", turn=turn)[1]["phase"] == "idle"


def test_staff_can_replace_someones_signatures_and_the_badge_stays(one_box):
    writer = GeneratedWriter(7)
    enrol(one_box, "bob", replace=True)
    assert sit(one_box, writer) == {"key": "enrolled", "name": "bob"}
    assert verdict_on(one_box, "0077", GeneratedWriter(2).genuine(6))["key"] == "no_match"
    assert verdict_on(one_box, "0077", writer.genuine(6)) == {"key": "match", "name": "bob"}


def test_a_bad_signature_is_survived_and_done_is_not_said_before_the_daemon_has_it(one_box):
    turn = one_box.screen("consent", turn=enrol(one_box, "frank")[1]["turn"])[1]["turn"]
    backwards = [{"t": -n, "x": n, "y": 0, "down": True} for n in range(50)]
    assert one_box.screen("sign", turn=turn, samples=backwards)[1]["verdict"]["key"] == "not_kept"
    one_box.kiosk.kill()
    try:
        assert sit(one_box, GeneratedWriter(10))["key"] == "enrolled_later"
    finally:
        one_box.kiosk.start()


def test_a_circle_is_refused_at_once_and_a_signature_may_follow(one_box):
    turn = one_box.screen("consent", turn=enrol(one_box, "grace")[1]["turn"])[1]["turn"]
    circle = [
        {"t": n / 100, "x": 20 * math.cos(n / 16), "y": 20 * math.sin(n / 16), "down": n < 100}
        for n in range(101)
    ]
    view = one_box.screen("sign", turn=turn, samples=circle)[1]
    assert (view["verdict"]["key"], view["step"]["number"]) == ("too_simple", 1)
    assert one_box.sign(GeneratedWriter(11).genuine(0))["step"]["number"] == 2
    one_box.clear()


def test_nobody_signs_for_a_daemon_that_cannot_take_the_result(tmp_path):
    set_door(tmp_path, "shop", f"unix:{tmp_path}/absent.sock")
    (tmp_path / "key").write_text(SiteKey.generate().to_text())
    with pytest.raises(CounterError) as refused:
        CounterEnrolment(SiteLocation(tmp_path, tmp_path / "key"), Applicant("carol"))
    assert "absent.sock" in refused.value.details["reason"]


@pytest.fixture(scope="module")
def two_doors(tmp_path_factory):
    folder = tmp_path_factory.mktemp("two-doors")
    people, key = folder / "people", folder / "key"
    write_enrolment_folder(people, {"bob": 2, "left": 3, "local": 5})
    (people / "users.csv").write_text(ROSTER)
    with VirtualKiosk() as kiosk:
        set_door(people, "vault", f"unix:{folder}/absent.sock")
        adopt(people, key, "shop", f"unix:{kiosk.socket}", kiosk.ask(Status()).fingerprint)
        editing.save(
            people, editing.Edit(RosterEntry("twin", ({"badge": "502", "doors": "shop"},)), is_namesake=True)
        )
        publish(people, key)
        revoke(people, key, "left")
        report_lost(people, key, "00417")
        kiosk.ask(Revoke("local"))
        yield SiteLocation(people, key, "shop")


def enrol_directly(site, applicant, seed):
    enrolment = CounterEnrolment(site, applicant)
    for number in range(6):
        enrolment.add_signature(wire_samples(GeneratedWriter(seed).genuine(number).samples()))
    return enrolment.save()


def granted(location):
    with open_site(location.path) as site, site.reading():
        return {(each.name, *each.granted.badges): each.granted for each in site.people.each()}


@pytest.mark.parametrize(
    ("applicant", "phrase"),
    [
        (Applicant("local"), "has_left"),  # revoked at the door, of which the site has not heard yet
        (Applicant("local", replace=True), "has_left"),
        (Applicant("left"), "has_left"),
        (Applicant("left", replace=True), "has_left"),
        (Applicant("ended"), "no_access"),
        (Applicant("guard"), "no_access"),
        (Applicant("newcomer", "417"), "badge_withdrawn"),
        (Applicant("twin"), "name_shared"),
    ],
    ids=str,
)
def test_someone_who_could_not_sign_afterwards_is_told_at_once(two_doors, applicant, phrase):
    with pytest.raises(CounterError, match=phrase):
        CounterEnrolment(two_doors, applicant)


def test_signatures_that_vary_too_much_are_taken_again_before_the_trial(two_doors, monkeypatch):
    monkeypatch.setattr(screening, "VARIABLE_DISTANCE", 0.01)
    enrolment = CounterEnrolment(two_doors, Applicant("vera"))
    inks = [GeneratedWriter(14).genuine(number) for number in range(5)]
    last = [enrolment.add_signature(wire_samples(ink.samples())) for ink in inks][-1]
    assert (last.key, enrolment.session.kept) == ("too_variable", [])


def test_a_badge_tells_which_of_two_namesakes_enrols(two_doors):
    assert enrol_directly(two_doors, Applicant("twin", "000502"), 12).key == "enrolled"
    people = granted(two_doors)
    assert people["twin", "502"].enrolment and not people["twin", "501"].enrolment


def test_enrolling_at_the_counter_opens_no_other_door(two_doors):
    assert enrol_directly(two_doors, Applicant("dora"), 13).key == "enrolled"
    feedback = enrol_directly(two_doors, Applicant("carol"), 4)
    assert feedback.key == "enrolled_later" and "vault" in feedback.remark
    people = granted(two_doors)
    assert people["dora",].doors.keys() == {"shop"} and people["carol",].enrolment is None


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can call as another user")
def test_the_counters_account_may_sync_its_open_site_and_do_nothing_else(tmp_path, monkeypatch):
    def connect_as_nobody(host, *options):
        os.seteuid(NOBODY)
        try:
            return connect(host, *options)
        finally:
            os.seteuid(0)

    people, key = tmp_path / "people", tmp_path / "key"
    write_enrolment_folder(people, {"bob": 2})
    with VirtualKiosk(enrollers=[NOBODY], socket_group=grp.getgrgid(os.getegid()).gr_name) as kiosk:
        host = f"unix:{kiosk.socket}"
        adopt(people, key, "shop", host, kiosk.ask(Status()).fingerprint)
        kiosk.folder.chmod(0o755)
        monkeypatch.setattr(doors, "connect", connect_as_nobody)
        assert (
            enrol_directly(SiteLocation(people, key), Applicant("bob", "7", replace=True), 4).key
            == "enrolled"
        )

        with connect_as_nobody(host) as admin:
            with pytest.raises(Failed):
                admin.ask(Authenticate(enrollers_proof(SiteKey.generate().kiosk_key("shop"))))
            for call in (Status(), Log(), Withdraw([]), Unlock()):
                with pytest.raises(PermissionDenied):
                    admin.ask(call)
            admin.ask(Authenticate(enrollers_proof(load_site_key(key).kiosk_key("shop"))))
            assert admin.ask(Status()).bundle.door == "shop"
            for call in (Unlock(), Revoke("bob", lift=True), Forget("bob"), Recover(), Adopt(b"")):
                with pytest.raises(PermissionDenied):
                    admin.ask(call)


def test_a_counter_without_a_site_only_verifies(shop):
    assert enrol(shop, "carol") == (409, {"error": "no_site"})


@pytest.mark.system
def test_a_namesake_with_a_new_badge_becomes_a_person_of_their_own(one_box, browser):
    first, second = GeneratedWriter(5), GeneratedWriter(12)
    enrol(one_box, "John Smith", badge="2002")
    sit(one_box, first)
    with browsing(browser) as context:
        staff = Visitor(context, one_box.counter.addresses["staff"])
        staff.button("Enrol").click()
        staff.type(f"John Smith\t3003\t{PASSPHRASE}\n")
        expect(staff.page.get_by_role("dialog")).to_contain_text("Is this someone else?")
        expect(staff.button("Replace signatures")).to_be_hidden()
        staff.button("No, the same person").click()
        expect(staff.button("Replace signatures")).to_be_visible()
        staff.type("\n")
        staff.button("Yes, someone else").press("Enter")
        staff.sees("Before you enrol")
    assert sit(one_box, second) == {"key": "enrolled", "name": "John Smith"}
    for badge, writer, verdict in (
        ("2002", second, "no_match"),
        ("2002", first, "match"),
        ("3003", second, "match"),
    ):
        assert verdict_on(one_box, badge, writer.genuine(6))["key"] == verdict
    one_box.clear()


@pytest.mark.system
def test_enrolled_upright_across_a_reload_and_accepted_larger_in_landscape(one_box, browser):
    writer = GeneratedWriter(4)
    with browsing(browser, viewport={"width": 390, "height": 720}, has_touch=True) as context:
        staff = Visitor(context, one_box.counter.addresses["staff"])
        staff.sees("Welcome")
        staff.button("Enrol").click()
        dialog = staff.page.get_by_role("dialog")
        staff.type("Bob\t0123\ta guess\n")
        expect(dialog).to_contain_text("not the shop's passphrase")
        staff.type(f"{PASSPHRASE}\n")  # the focus is back in the field that was wrong
        expect(dialog).to_contain_text("belongs to bob")
        staff.type("carol\n")

        customer = Visitor(context, one_box.counter.addresses["customer"])
        expect(customer.cover).to_contain_text("biometric data")
        expect(staff.page.get_by_label("passphrase")).to_have_value("")
        customer.button("I agree").click()
        customer.awaits_ink()
        one_box.sign(GeneratedWriter(8).genuine(0))
        expect(staff.page.get_by_text("Signature 2 of 5")).to_be_visible()
        staff.button("Start again").click()
        for number, step in enumerate([*(f"Signature {n} of 5" for n in range(1, 6)), "One more, as a test"]):
            if number == 2:
                customer.page.reload()
            expect(customer.page.get_by_text(step)).to_be_visible()
            customer.write(writer.genuine(number), "touch")
            upright = customer.submit("Next")
        customer.sees("Enrolled", "carol")

        customer.page.set_viewport_size({"width": 1024, "height": 600})
        customer.scan("0123")
        customer.write(writer.genuine(6), "touch")
        landscape = customer.submit()
        customer.sees("Accepted", "carol")
    assert max(sample["x"] for sample in landscape) > 1.7 * max(sample["x"] for sample in upright)
    stored = b"".join(path.read_bytes() for path in one_box.counter.state.iterdir())
    assert b"t,x,y" not in stored and PASSPHRASE.encode() not in stored
