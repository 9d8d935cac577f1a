"""What the page makes of pens, fingers and the hands around them."""

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.support.browser import browsing
from tests.support.counter import Visitor, genuine
from tests.support.virtual_counter import PIXELS_PER_MM

pytestmark = pytest.mark.system

TOUCH = "Input.dispatchTouchEvent"


@pytest.fixture
def customer(browser, shop):
    shop.screen("begin", user="alice")
    with browsing(browser, viewport={"width": 1024, "height": 600}, has_touch=True) as context:
        yield Visitor(context, shop.counter.addresses["customer"])


def assert_same_ink(samples, ink, columns=("t", "x", "y")):
    down = [sample for sample in samples if sample["down"]]
    for column in columns:
        ours, theirs = ink.column(column)[ink.down], np.array([sample[column] for sample in down])
        np.testing.assert_allclose(theirs - theirs[0], ours - ours[0], atol=0.002 if column == "t" else 0.02)
    assert len(samples) - len(down) == np.count_nonzero(np.diff(ink.down.astype(int)) < 0)


def palm(kind, time, creep=0, radius=1):
    point = {"x": 900 + creep, "y": 420, "id": 7, "radiusX": radius, "radiusY": radius}
    return TOUCH, {"type": kind, "touchPoints": [point], "timestamp": time}


def test_a_pens_every_sample_arrives_with_its_time_and_pressure_and_the_palm_is_left_out(customer):
    ink = genuine("alice")
    events = customer.events(ink, scale=PIXELS_PER_MM)
    start, end = events[0][1]["timestamp"], events[-1][1]["timestamp"]
    customer.send([palm("touchStart", start - 0.4), palm("touchMove", start - 0.2, creep=40)])
    customer.send(events)
    customer.send([palm("touchEnd", end + 0.2), palm("touchStart", end + 1.5), palm("touchEnd", end + 1.6)])
    assert_same_ink(customer.submit(), ink, ("t", "x", "y", "pressure"))
    customer.sees("Accepted", "alice")


def test_a_finger_writes_beside_a_hand_that_landed_first(customer):
    ink = genuine("alice")
    events = customer.events(ink, "touch", PIXELS_PER_MM)
    start = events[0][1]["timestamp"]
    customer.send([palm("touchStart", start - 0.3), palm("touchMove", start - 0.1, creep=15), *events])
    samples = customer.submit()
    assert_same_ink(samples, ink)
    assert not any("pressure" in sample for sample in samples)


def test_a_broad_hand_that_sweeps_the_box_first_is_no_ink(customer):
    ink = genuine("alice")
    events = customer.events(ink, "touch", PIXELS_PER_MM)
    start = events[0][1]["timestamp"]
    sweep = [("touchStart", -0.9, 0), ("touchMove", -0.8, -200), ("touchEnd", -0.7, -200)]
    customer.send([*(palm(kind, start + ago, creep, radius=80) for kind, ago, creep in sweep), *events])
    assert_same_ink(customer.submit(), ink)


def test_a_mouse_sends_no_pressure(customer):
    customer.write(genuine("alice"), "mouse")
    assert not any("pressure" in sample for sample in customer.submit())
    customer.sees("Accepted", "alice")


def test_a_cancelled_touch_keeps_its_ink_and_says_so(customer):
    events = customer.events(genuine("alice"), "touch")[:40]
    customer.send([*events, (TOUCH, {"type": "touchCancel", "touchPoints": []})])
    expect(customer.note).to_contain_text("interrupted")
    assert customer.inked_pixels() > 0
    assert [sample["down"] for sample in customer.submit()] == [True] * 40 + [False]


def test_ink_is_kept_when_the_screen_turns(customer):
    ink = genuine("alice")
    customer.write(ink, scale=2 * PIXELS_PER_MM)
    customer.page.set_viewport_size({"width": 320, "height": 568})
    customer.page.evaluate("new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)))")
    assert customer.inked_pixels() > 0
    customer.submit()
    customer.sees("Accepted", "alice")
