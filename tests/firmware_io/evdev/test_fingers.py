import math
import random

import pytest

from tests.support.pens import evdev_decoder, events, samples, strokes, touch_panel

# Frame by frame, 5 ms apart: two strokes, a dot and an underline.
LOOPS = [
    (3000 + 12 * n + round(500 * math.cos(n / 8)), 3000 + round(700 * math.sin(n / 8))) for n in range(200)
]
FINGER = {
    **dict(enumerate(LOOPS[:100], start=400)),
    **dict(enumerate(LOOPS[100:], start=540)),
    **dict.fromkeys(range(680, 692), (5000, 2000)),
    **{730 + n: (3000 + 60 * n, 4200) for n in range(50)},
}


def palm(frames, jitter=0, slide=0, place=(9000, 8000)):
    rng, (x, y) = random.Random(0), place
    noise = [(rng.randint(-jitter, jitter), rng.randint(-jitter, jitter)) for _ in frames]
    return {
        n: (x + slide * i + dx, y + dy) for i, (n, (dx, dy)) in enumerate(zip(frames, noise, strict=True))
    }


def decoded(*contacts, flag="", rate=200):
    """Each contact has a slot, and gives its place by frame. As in the kernel, only changes are sent."""
    script = ""
    for n in range(0, 1200, step := 200 // rate):
        frame = ""
        for slot, places in enumerate(contacts):
            now, before = places.get(n), places.get(n - step)
            if now and (now != before or places is contacts[-1]):
                landing = "" if before else f"ID={n} {flag * (slot == 0)}"
                frame += f" SLOT={slot} {landing} MX={now[0]} MY={now[1]}"
            elif before and not now:
                frame += f" SLOT={slot} ID=-1"
        script += f"{frame}; +{5 * (step - 1)} " if frame else f" +{5 * step} "
    decoder = evdev_decoder(touch_panel())
    return samples(decoder.feed(events(script)) + decoder.finish())


@pytest.mark.parametrize("rate", [25, 100, 200])
@pytest.mark.parametrize("shrink", [1, 8])
def test_a_lone_finger_leaves_all_of_its_ink(shrink, rate):
    finger = {n: (x // shrink, y // shrink) for n, (x, y) in FINGER.items()}
    ink = decoded(finger, rate=rate)
    assert len(strokes(ink)) == 4
    assert [round(s.t * 200) for s in ink if s.down] == [n for n in finger if n % (200 // rate) == 0]


@pytest.mark.parametrize("motion", [{}, {"jitter": 40}, {"slide": 5}], ids=["still", "jittering", "sliding"])
@pytest.mark.parametrize(
    "frames",
    [range(360, 820), range(820), range(450, 820), range(510, 600), range(505, 530), range(800, 1000)],
    ids=["just before", "long before", "during", "in a pause", "within a pause", "after"],
)
def test_a_palm_leaves_no_ink(frames, motion):
    assert decoded(palm(frames, **motion), FINGER) == decoded(FINGER)


@pytest.mark.parametrize("jitter", [0, 40])
def test_a_palm_that_has_gone_before_the_finger_lands_leaves_no_ink(jitter):
    assert decoded(palm(range(100, 300), jitter), FINGER) == decoded(FINGER)


def test_a_palm_that_the_panel_flags_leaves_no_ink_however_it_moves():
    assert decoded(palm(range(100, 300), slide=25), FINGER, flag="TOOL=2") == decoded(FINGER)


@pytest.mark.parametrize("ghost", [palm([520], place=(4000, 3000)), palm(range(450, 470)), palm([300, 301])])
def test_a_tap_that_nobody_made_leaves_no_ink(ghost):
    assert decoded(ghost, FINGER) == decoded(FINGER)


def test_a_finger_that_rests_has_not_lifted():
    decoder = evdev_decoder(touch_panel())
    moves = "".join(f"MX={1000 + 100 * n};" for n in range(20))
    ink = decoder.feed(events(f"ID=1 MY=5 {moves} +1500 MX=2950; ID=-1;"))
    assert len(strokes(ink)) == 1 and not ink[-1].down


def test_a_new_contact_in_the_same_slot_is_a_new_stroke():
    moves = "".join(f"MX={1000 + 100 * n};" for n in range(20))
    ink = evdev_decoder(touch_panel()).feed(events(f"ID=1 MY=5 {moves} ID=2 {moves}"))
    assert [len(stroke) for stroke in strokes(ink)] == [20, 20]
