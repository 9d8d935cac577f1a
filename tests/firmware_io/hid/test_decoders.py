import csv
import math

import pytest

from firmware_io.hid.hsb_decoder import HsbDecoder
from firmware_io.hid.models import MODELS, TIME, WACOM
from firmware_io.hid.stu_control import parse_capability
from firmware_io.hid.stu_decoder import StuDecoder
from firmware_io.pen import REPORTS_LOST
from firmware_io.spec import parse_pen
from tests.support.data import shared
from tests.support.pad_firmware import STU_MODELS, Stu, TopazHsb
from tests.support.pens import notices, samples, steps, strokes


def stroke(length=200, left=10):
    ink = [
        (left + n / 10, 12 + 5 * math.sin(n / 9), True, 0.5 + 0.2 * math.sin(n / 13)) for n in range(length)
    ]
    return [(left, 12, False, 0), *ink, None]


def stu(product=0xA8):
    firmware, model = Stu(product), MODELS[WACOM, product]
    firmware.counters = model.counters
    return firmware, StuDecoder(model, model.capability, parse_pen("stu"))


def fed(decoder, reports, start=100.0, per_read=5, rate=200):
    """As a reader gets them: in clumps, with None for each report that was never sent or was lost."""
    reports, decoded = list(reports), []
    for first in range(0, len(reports), per_read):
        now = start + (first + per_read) / rate
        if arrived := [report for report in reports[first : first + per_read] if report]:
            decoded += decoder.feed(arrived, now)
    return decoded


def at_rest(decoder):
    decoded = []
    while decoder.deadline is not None:
        decoded += decoder.feed([], decoder.deadline)
    return decoded


def ink_times(decoded):
    return [sample.t for sample in samples(decoded) if sample.down]


def test_a_report_is_read_by_its_published_layout():
    _, decoder = stu()
    (sample,) = decoder.feed([bytes.fromhex("34 92 00 15 18 0c a8 00 01 00 01")], 7)
    assert sample[:5] == pytest.approx((7, 54, 32.4, True, 512 / 1023))


@pytest.mark.parametrize("product", STU_MODELS)
def test_each_model_gives_its_strokes_at_200_hz_though_its_counters_wrap(product):
    firmware, decoder = stu(product)
    decoded = fed(decoder, firmware.reports([*stroke(), *[None] * 98, *stroke(left=50)]))
    assert strokes(decoded) == [[round(left + n / 10, 2) for n in range(200)] for left in (10, 50)]
    assert steps(ink_times(decoded)) == pytest.approx([0.005] * 199 + [0.505] + [0.005] * 199, rel=0.05)
    assert not notices(decoded)


@pytest.mark.parametrize("product", [0xA3, 0xA8])
def test_the_pad_s_own_clock_times_the_ink_however_it_arrives(product):
    firmware, decoder = stu(product)
    firmware.rate = 125
    assert MODELS[WACOM, product].counters & TIME
    decoded = fed(decoder, firmware.reports([*stroke(), *[None] * 50, *stroke()]), per_read=50, rate=5000)
    assert steps(ink_times(decoded)) == pytest.approx([0.008] * 199 + [0.424] + [0.008] * 199)


@pytest.mark.parametrize("pause", [1, 65.536 + 1, 1000])
@pytest.mark.parametrize("clock_after", [lambda ms: 0, lambda ms: ms], ids=["restarts", "stands still"])
def test_a_pause_lasts_as_long_whatever_the_pad_s_clock_did_meanwhile(pause, clock_after):
    firmware, decoder = stu()
    first = fed(decoder, firmware.reports(stroke(98)))
    firmware.milliseconds = clock_after(firmware.milliseconds)
    second = fed(decoder, firmware.reports(stroke()), start=100.5 + pause)
    assert ink_times(second)[0] - ink_times(first)[-1] == pytest.approx(pause, abs=0.06)


def test_a_pad_that_ignored_the_request_for_counters_is_still_read():
    firmware, decoder = stu()
    firmware.counters = 0
    assert steps(ink_times(fed(decoder, firmware.reports(stroke())))) == pytest.approx([0.005] * 199)


@pytest.mark.parametrize("product", [0xA1, 0xA8])
@pytest.mark.parametrize(("lost", "told"), [(3, []), (40, [REPORTS_LOST])])
def test_a_few_lost_reports_shift_no_times_and_many_void_the_attempt(product, lost, told):
    firmware, decoder = stu(product)
    reports = list(firmware.reports(stroke()))
    reports[50 : 50 + lost] = [None] * lost
    decoded = fed(decoder, reports)
    assert notices(decoded) == told
    assert told or ink_times(decoded)[-1] - ink_times(decoded)[0] == pytest.approx(0.995)


@pytest.mark.parametrize("make", [stu, lambda: (TopazHsb(), HsbDecoder(parse_pen("hsb?rate=100")))])
def test_a_full_queue_in_the_kernel_voids_the_attempt_before_any_lift(make):
    firmware, decoder = make()
    assert decoder.feed(list(firmware.reports(stroke(61))), 100)[0] == REPORTS_LOST


@pytest.mark.parametrize("product", [0xA2, 0xA8])
def test_silence_ends_a_stroke(product):
    firmware, decoder = stu(product)
    assert samples(fed(decoder, firmware.reports(stroke()[:-1])))[-1].down
    assert [sample.down for sample in at_rest(decoder)] == [False]


def test_other_and_short_reports_are_passed_over():
    _, decoder = stu()
    assert decoder.feed([b"\x10" + bytes(16), b"\x34\x90\x10", b""], 1) == []


@pytest.mark.parametrize("reply", [b"", b"\x09" + bytes(16), b"\x09" + b"\xff" * 16])
def test_the_model_s_figures_stand_in_for_a_missing_or_absurd_description(reply):
    assert parse_capability(reply, MODELS[WACOM, 0xA4])[:5] == (9600, 6000, 1023, 320, 200)


def test_a_real_topaz_pad_s_reports():
    rows = csv.DictReader(shared("hid", "reports.tsv").read_text().splitlines(), delimiter="\t")
    down, away = (bytes.fromhex(row["hex"]) for row in rows if "Topaz" in row["device"])
    decoded = HsbDecoder(parse_pen("hsb?rate=100")).feed([down, away], 1)
    assert [sample.down for sample in decoded] == [True, False]
    assert decoded[0][1:3] == pytest.approx((994 / 410 * 25.4, 523 / 410 * 25.4))


@pytest.mark.parametrize("size", [1, 3, 7])
def test_topaz_packets_may_straddle_reports_whose_count_has_a_flag(size):
    whole = list(TopazHsb().reports(stroke(10)))
    stream = b"".join(report[1:6] for report in whole)
    pieces = (stream[start : start + size] for start in range(0, len(stream), size))
    cut = [(bytes([0x20 | len(piece)]) + piece).ljust(8, b"\xc1") for piece in pieces]
    first, second = (HsbDecoder(parse_pen("hsb?rate=100")).feed(reports, 1) for reports in (whole, cut))
    assert first == second and len(strokes(first)[0]) == 10
