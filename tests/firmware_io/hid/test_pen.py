import json
import time
from contextlib import closing

import pytest

from edgesig.demo.kiosk import wait_until
from firmware_io.errors import PenError
from firmware_io.hid import stu_control, stu_screen
from firmware_io.opening import open_pen
from firmware_io.screen import BLANK, Scene
from firmware_io.spec import parse_pen
from tests.support.data import shared
from tests.support.hidraw import HidrawPad
from tests.support.pad_firmware import BOOTING, ENCRYPTED, SETTABLE, STU_MODELS, Stu, TopazHsb
from tests.support.pens import read_until, strokes

pytestmark = pytest.mark.usefixtures("hidraw")

STROKE = [(10, 10, False, 0), *((10 + n / 10, 10, True, 0.5) for n in range(5)), None]
PROMPT = Scene(lambda width, height, _: (bytes(range(256)) * 200)[: (width + 7) // 8 * height], inking=True)


@pytest.fixture(autouse=True)
def hurry(monkeypatch):
    monkeypatch.setattr(stu_control, "BOOT_SECONDS", 0.3)
    monkeypatch.setattr(stu_screen, "RETRY_SECONDS", 0.02)


def opened(pad):
    return closing(open_pen(parse_pen(pad.spec)))


def reads_a_stroke(pad, pen):
    pad.write(STROKE)
    return [
        len(each) for each in strokes(read_until(pen, lambda items: strokes(items) and not items[-1].down))
    ] == [5]


@pytest.mark.parametrize("product", STU_MODELS)
def test_each_stu_is_read_shows_a_picture_and_is_left_blank_with_only_safe_reports_sent(product):
    with HidrawPad(firmware := Stu(product)) as pad:
        with opened(pad) as pen:
            assert "Wacom STU-" in pen.name and pen.channels == {"pressure"}
            assert firmware.counters == {0xA1: 2, 0xA2: 0, 0xA3: 1}.get(product, 3)
            pen.screen.show(PROMPT)
            wait_until(lambda: firmware.inking)
            assert firmware.pictures[-1] == PROMPT.draw(*firmware.capability[3:], 0)
            assert reads_a_stroke(pad, pen) and firmware.shows_ink
        wait_until(lambda: not pad.is_open)
    assert firmware.is_blank and not firmware.inking
    assert all(SETTABLE.get(report[0]) == len(report) for report in firmware.sent)
    assert b"\x04\x01" not in firmware.sent  # a reboot
    assert firmware.sent.count(b"\x20\x00") == 1  # which pauses the pen, and so is sent only on opening


def test_the_simulated_lengths_are_a_real_pad_s():
    real = json.loads(shared("hid", "stu-540-hid-report-sizes.json").read_text())["featureReports"]
    assert {number: real[str(number)] + 1 for number in SETTABLE} == SETTABLE


def test_a_topaz_pad_is_read_and_sent_nothing():
    with HidrawPad(firmware := TopazHsb()) as pad, opened(pad) as pen:
        assert reads_a_stroke(pad, pen) and pen.screen is None
    assert firmware.sent == []


def test_what_an_earlier_program_left_is_undone():
    firmware = Stu()
    firmware.state, firmware.operation_mode, firmware.inking, firmware.shows_ink = ENCRYPTED, 2, True, True
    with HidrawPad(firmware) as pad, opened(pad) as pen:
        assert reads_a_stroke(pad, pen) and firmware.is_blank


def test_a_pad_that_refuses_every_request_is_still_read():
    firmware = Stu(0xA4)
    firmware.refused = set(range(256))
    with HidrawPad(firmware) as pad, opened(pad) as pen:
        pen.screen.show(PROMPT)
        assert reads_a_stroke(pad, pen)


def test_a_pad_that_is_still_booting_is_named_and_sent_nothing():
    firmware = Stu()
    firmware.state = BOOTING
    with HidrawPad(firmware) as pad, pytest.raises(PenError, match="still booting"):
        opened(pad)
    assert firmware.sent == []


@pytest.mark.parametrize(
    ("vendor", "product", "cause"),
    [(0x056A, 0xA9, r"STU-541.*TLS"), (0x046D, 0xC31C, "046d:c31c"), (0x06A8, 0x43, "found a Topaz")],
)
def test_another_device_is_refused_by_name_and_sent_nothing(vendor, product, cause):
    with HidrawPad(firmware := Stu()) as pad, pytest.raises(PenError, match=cause):
        firmware.vendor, firmware.product = vendor, product
        opened(pad)
    assert firmware.sent == []


@pytest.mark.parametrize("firmware", [Stu, TopazHsb])
def test_a_pad_that_was_unplugged_opens_again(firmware):
    with HidrawPad(firmware()) as pad:
        with opened(pad) as pen, pytest.raises(PenError, match="unplugged"):
            pad.unplug()
            read_until(pen, bool)
        pad.plug()
        with opened(pad) as pen:
            assert reads_a_stroke(pad, pen)


def test_a_pad_that_refuses_a_compressed_image_gets_a_plain_one():
    with HidrawPad(firmware := Stu()) as pad, opened(pad) as pen:
        firmware.refuses_zlib = True
        pen.screen.show(PROMPT)
        wait_until(lambda: firmware.inking)
        assert firmware.pictures[-1] == PROMPT.draw(800, 480, 0)


def test_a_slow_screen_skips_what_is_outdated_and_a_scene_ends_by_itself():
    with HidrawPad(firmware := Stu()) as pad, opened(pad) as pen:
        firmware.image_seconds = 0.02
        for _ in range(100):
            pen.screen.show(PROMPT)
        pen.screen.show(last := Scene(lambda *_: bytes(48_000), seconds=0.05))
        wait_until(lambda: last.draw() in firmware.pictures and firmware.is_blank)
        assert len(firmware.pictures) < 6


def test_ink_is_cleared_though_images_have_stopped_working_but_not_while_someone_signs():
    with HidrawPad(firmware := Stu()) as pad, opened(pad) as pen:
        pen.screen.show(PROMPT)
        wait_until(lambda: firmware.inking)
        assert reads_a_stroke(pad, pen)
        firmware.refused = {0x26}
        pen.screen.show(PROMPT)
        time.sleep(0.1)
        assert firmware.shows_ink
        pen.screen.show(BLANK)
        wait_until(lambda: firmware.is_blank)


def test_a_screen_that_failed_is_tried_again_and_named_once(caplog):
    with HidrawPad(firmware := Stu()) as pad, opened(pad) as pen:
        firmware.refused = {0x25}
        pen.screen.show(PROMPT)
        wait_until(lambda: firmware.sent.count(b"\x25\x00") > 2)
        firmware.refused = set()
        wait_until(lambda: firmware.inking)
        assert caplog.text.count("screen does not work") == 1
