"""A real daemon on a simulated Wacom STU."""

import pytest

from edgesig.daemon.pad.lettering import letter
from edgesig.daemon.pad.local import LocalPad
from edgesig.daemon.pad.pictures import CROSS, TICK, outcome_picture, prompt_picture
from edgesig.daemon.pad.prompts import WORDING
from edgesig.demo.kiosk import VirtualKiosk, wait_until
from edgesig.protocol.admin import Capture
from tests.support.hidraw import WRAPPER, HidrawPad, as_seen_by, use_sockets
from tests.support.pad_firmware import Stu

SIZE = 800, 480, 0


@pytest.fixture(scope="module")
def door(site):
    door = VirtualKiosk(site.bundle, site.kiosk_key, pad=HidrawPad(Stu()))
    try:
        yield door.start(wrapper=WRAPPER)
        assert "Traceback" not in door.output
    finally:
        door.close()


def sign(door, ink, once_ready=lambda: True):
    with door.client() as client:
        replies = client.stream("Verify", user="alice")
        assert next(replies)["state"] == "ready"
        wait_until(once_ready)
        door.pad.write(as_seen_by(door.pad.firmware, ink))
        return [*replies][-1]["state"]


def test_the_screen_prompts_shows_the_ink_and_the_verdict_and_goes_blank(door, signers):
    stu = door.pad.firmware
    assert sign(door, signers.genuine("alice"), lambda: stu.inking) == "match"
    wait_until(lambda: stu.is_blank)
    assert stu.pictures[-3:-1] == [
        prompt_picture("Sign now", *SIZE),
        outcome_picture(TICK, "Accepted", *SIZE),
    ]


def test_a_refusal_is_shown_and_a_caller_who_hangs_up_leaves_no_ink_on_show(door, signers):
    stu = door.pad.firmware
    assert sign(door, signers.forged("alice"), lambda: stu.inking) == "no_match"
    wait_until(lambda: stu.pictures[-1] == outcome_picture(CROSS, "Not accepted", *SIZE))
    with door.client() as client:
        next(client.stream("Verify", user="alice"))
        wait_until(lambda: stu.inking)
        assert stu.pictures[-1] == prompt_picture("Sign again", *SIZE)
        door.pad.write([(10, 10, True, 0.5), None])
        assert stu.shows_ink
    wait_until(lambda: stu.is_blank and not stu.inking)


def test_a_screen_that_hangs_holds_up_no_verdict(door, signers):
    stu = door.pad.firmware
    shown, stu.screen_works = len(stu.pictures), False
    try:
        assert sign(door, signers.genuine("alice")) == "match"
        assert len(stu.pictures) == shown
    finally:
        stu.screen_works = True


def test_it_recovers_from_unplugging_and_clears_the_screen_when_it_stops(door):
    door.pad.unplug()
    wait_until(lambda: "unplugged" in door.output)
    door.pad.firmware = stu = Stu()
    door.pad.plug()
    with door.client() as client:
        next(client.stream("Verify", user="alice"))
        wait_until(lambda: stu.inking)
        door.pad.write([(10, 10, True, 0.5), None])
        assert door.stop() == 0
    assert stu.is_blank and not stu.inking


@pytest.mark.parametrize(("language", "words"), [("de", "Jetzt unterschreiben"), ("nl", "Sign now")])
def test_enrolling_prompts_in_the_site_s_language_the_right_way_up(monkeypatch, language, words):
    use_sockets(monkeypatch.setattr)
    with HidrawPad(stu := Stu(0xA4)) as pad, LocalPad(f"{pad.spec}?rotate=180", language) as local:
        replies = local.follow(Capture())
        next(replies)
        wait_until(lambda: stu.inking)
        upright = prompt_picture(words, 320, 200, 0)
        assert stu.pictures[-1] == bytes(int(f"{byte:08b}"[::-1], 2) for byte in reversed(upright))


def test_every_language_has_every_message_in_letters_that_can_be_drawn():
    for words in WORDING.values():
        assert words.keys() == WORDING["en"].keys()
        assert all(letter(text)[0] for text in words.values())
