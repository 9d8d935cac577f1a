import random
from itertools import groupby

import pytest

from firmware_io.report import AWAY, PadReport
from firmware_io.serial.timing import PacketClock
from tests.support.pens import steps

INK, AIR = PadReport(1, 1, True), PadReport(1, 1, False)
SIGNATURE = [AIR] * 5 + ([INK] * 60 + [AIR] * 15) * 4
LAST_INK = len(SIGNATURE) - 16


def stamp(clock, arrivals, only_ink=False):
    """The times given to (arrival, report) pairs, with the clock called at its deadlines too."""
    stamped = []
    for now, batch in groupby(arrivals, key=lambda pair: pair[0]):
        while clock.deadline is not None and clock.deadline < now:
            stamped += clock.stamp([], clock.deadline)
        stamped += clock.stamp([report for _, report in batch], now)
    while clock.deadline is not None:
        stamped += clock.stamp([], clock.deadline)
    return [t for t, report in stamped if report.down or not only_ink]


def paced(reports, rate, start=0.0):
    return [(start + index / rate, report) for index, report in enumerate(reports)]


def stalled(arrivals, start, seconds):
    """As read by a process that did not run for a while."""
    return [(start + seconds if start <= t < start + seconds else t, report) for t, report in arrivals]


def bridged(arrivals, rng):
    """As read through a USB bridge that delivers every 16 ms, by a process that wakes up to 4 ms late."""
    phase, late = rng.random(), {}
    slots = [(int(t / 0.016 + phase) + 1, report) for t, report in arrivals]
    return [(slot * 0.016 + late.setdefault(slot, rng.uniform(0, 0.004)), report) for slot, report in slots]


def polled(arrivals, rng):
    """As read by a process that looks about every 20 ms."""
    now, read = arrivals[0][0], []
    for t, report in arrivals:
        while now < t:
            now += 0.02 + rng.expovariate(500)
        read.append((now, report))
    return read


@pytest.mark.parametrize("seconds", [0.1, 0.4, 0.9])
def test_a_late_reader_changes_nothing(seconds):
    for index in range(0, LAST_INK, 3):
        times = stamp(PacketClock(100), stalled(paced(SIGNATURE, 100), index / 100, seconds))
        assert steps(times) == pytest.approx([0.01] * (len(SIGNATURE) - 1))


def test_a_reader_that_slept_through_its_deadline_changes_nothing():
    clock = PacketClock(100)
    stamped = clock.stamp([INK], 0) + clock.stamp(SIGNATURE[5:], 8)
    assert steps([t for t, _ in stamped]) == pytest.approx([0.01] * 300)


def test_a_sender_that_stalls_in_range_changes_nothing():
    for index in range(1, len(SIGNATURE), 3):
        arrivals = paced(SIGNATURE[:index], 100) + paced(SIGNATURE[index:], 100, index / 100 + 0.25)
        assert steps(stamp(PacketClock(100), arrivals)) == pytest.approx([0.01] * (len(SIGNATURE) - 1))


@pytest.mark.parametrize("speed", [0.8, 3, 1000])
def test_the_pace_of_arrival_changes_nothing(speed):
    times = stamp(PacketClock(100), paced(SIGNATURE, 100 * speed))
    assert steps(times) == pytest.approx([0.01] * (len(SIGNATURE) - 1))


@pytest.mark.parametrize("lift", [AIR, AWAY])
@pytest.mark.parametrize(("start", "seconds"), [(0, 0), (0.45, 0.15), (0.75, 0.15), (0.4, 0.6)])
def test_a_silence_between_strokes_keeps_its_length_even_for_a_late_reader(lift, start, seconds):
    sent = paced([AIR] + [INK] * 49 + [lift], 100) + paced([INK] * 50, 100, start=0.8)
    times = stamp(PacketClock(100), stalled(sent, start, seconds))
    assert times == pytest.approx([t for t, _ in sent], abs=0.015)
    assert steps(times[51:]) == pytest.approx([0.01] * 49)


def test_a_lead_never_hides_a_silence_and_is_paid_off_by_a_long_one():
    clock, burst = PacketClock(100), [INK] * 999 + [AWAY]
    first = stamp(clock, [(0, report) for report in burst])
    assert clock.lead == pytest.approx(9.99)
    second = stamp(clock, [(2.5, report) for report in burst])
    assert second[0] - first[-1] == pytest.approx(2.5)
    assert stamp(clock, [(60, INK)]) == [60]
    assert clock.lead == 0


def test_a_tip_resting_on_a_slow_pad_opens_no_gap_in_the_next_signature():
    resting = paced([INK] * 20_000 + [AIR], 98)
    times = stamp(PacketClock(100), resting + paced([INK] * 50, 98, start=resting[-1][0] + 0.2))
    assert max(steps(times)) == pytest.approx(0.2, abs=0.01)


@pytest.mark.parametrize("rate", [100, 133, 200])
@pytest.mark.parametrize("seed", range(10))
def test_usual_rates_are_measured_from_the_first_signature_on(rate, seed):
    rng = random.Random(seed)
    arrivals = stalled(polled(bridged(paced(SIGNATURE, rate), rng), rng), rng.uniform(0.05, 1.5), 0.1)
    times = stamp(PacketClock(None), arrivals)
    assert steps(times) == pytest.approx([1 / rate] * (len(SIGNATURE) - 1), rel=0.005)


@pytest.mark.parametrize("rate", [25, 40, 60, 115, 160, 250, 400])
def test_other_rates_are_measured_closely_by_the_second_signature(rate):
    for rng in map(random.Random, range(10)):
        times = stamp(PacketClock(None), polled(bridged(paced(SIGNATURE * 2, rate), rng), rng))
        assert steps(times[len(SIGNATURE) :]) == pytest.approx([1 / rate] * (len(SIGNATURE) - 1), rel=0.05)


def test_silences_between_strokes_do_not_slow_the_measured_rate():
    arrivals = [pair for n in range(8) for pair in paced([INK] * 30 + [AIR], 200, start=n * 0.3)]
    assert stamp(PacketClock(None), arrivals) == pytest.approx([t for t, _ in arrivals], abs=0.005)


@pytest.mark.parametrize("given", [None, 200])
@pytest.mark.parametrize(("length", "pause"), [(40, 0.08), (40, 0.2), (100, 0.25), (30, 0.5)])
@pytest.mark.parametrize("read", [lambda sent, _: sent, polled], ids=["at once", "polled"])
def test_a_pad_that_sends_only_ink_keeps_its_rate_and_its_pauses(read, length, pause, given):
    sent = []
    for n in range(8):
        start = sent[-1][0] + (1.3 if n == 6 else pause) if sent else 0
        sent += paced([PadReport(2000 * n + 10 * i, 5, True) for i in range(length)], 200, start)
    times = stamp(PacketClock(given), read(sent, random.Random(0)), only_ink=True)
    assert steps(times) == pytest.approx(steps([t for t, _ in sent]), rel=0.06, abs=0.03)
    assert sorted(steps(times))[len(times) // 2] == pytest.approx(0.005, rel=0.05)


def test_a_pause_at_a_leap_is_marked_as_a_lift():
    clock = PacketClock(100)
    sent = paced([PadReport(10 * n, 5, True) for n in range(9)], 100) + paced(
        [PadReport(900, 5, True)], 100, 0.2
    )
    stamped = [report for t, report in sent for _, report in clock.stamp([report], t)]
    assert [report.down for report in stamped] == [True] * 9 + [False, True]


def test_nothing_is_held_back_once_the_rate_is_known():
    clock = PacketClock(None)
    stamp(clock, paced(SIGNATURE, 200))
    assert clock.deadline is None
    assert clock.stamp([INK], 100) == [(100, INK)]
